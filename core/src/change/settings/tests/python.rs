//! The scope of one Python environment.

use std::fs;

use super::*;
use crate::change::settings::bypass;
use crate::machine::process::{Environment, Job};
use crate::machine::shell::testing::{DEADLINE, tool};
use crate::model::snapshot::{Limit, Resource};

const SHOW: &str = "import os; print(os.environ.get('XLA_FLAGS'))";
const ANSWER: &str = "import ctypes; print(ctypes.CDLL('libanswer.so.1').answer())";

fn flag() -> [Edit; 1] {
    [add("XLA_FLAGS", List::Flags, "--fixed")]
}

fn python(scratch: &Scratch, environment: &str, code: &str) -> String {
    scratch.run(
        &scratch.text_path(&format!("{environment}/bin/python")),
        &["-c", code],
    )
}

fn site_packages(scope: &Scope) -> &Path {
    let Scope::Python { site_packages, .. } = scope else {
        panic!("{scope:?}")
    };
    Path::new(site_packages)
}

#[test]
fn it_reaches_a_venv_activated_or_not_and_no_second_one() {
    let mut scratch = Scratch::named("bash", "it's my é");
    let scope = scratch.venv("first");
    scratch.venv("second");
    // Another package's file, which has to run before ours.
    let other = "import os; os.environ['XLA_FLAGS'] = os.environ.get('XLA_FLAGS', '--own')\n";
    fs::write(site_packages(&scope).join("zope.pth"), other).unwrap();
    let before = scratch.tree();
    assert!(!scratch.arrives(&scope, &flag()));
    let id = scratch.fix(&scope, &flag());
    assert!(scratch.arrives(&scope, &flag()));
    assert_eq!(python(&scratch, "first", SHOW), "--own --fixed");
    let activated = format!("VIRTUAL_ENV=~/first PATH=~/first/bin:$PATH python -I -c \"{SHOW}\"");
    assert_eq!(scratch.type_in(&activated), "--own --fixed");
    assert_eq!(python(&scratch, "second", SHOW), "None");
    assert_eq!(
        fs::read_dir(scratch.user.folders.data.join("fixes"))
            .unwrap()
            .count(),
        1
    );

    let base = scratch.user.base.clone();
    bypass(&mut scratch.user.base, &id);
    assert_eq!(python(&scratch, "first", SHOW), "--own");
    scratch.user.base = base;
    scratch.user.base.set("GPU_READY_DISABLE", "1");
    assert_eq!(python(&scratch, "first", SHOW), "--own");
    scratch.undo(&id);
    assert_eq!(scratch.tree(), before);
}

#[test]
fn children_get_just_what_the_program_gives_them_and_python_is_left_as_it_is() {
    let mut scratch = Scratch::new("bash");
    let scope = scratch.venv("venv");
    scratch.user.base.set("XLA_FLAGS", "--own");
    let loaded = "import sys; print(sorted(sys.modules), sys.meta_path[0], len(sys.meta_path), \
        sys.modules['site'].execsitecustomize.__module__)";
    let before = python(&scratch, "venv", loaded);
    scratch.fix(&scope, &flag());
    assert_eq!(python(&scratch, "venv", loaded), before);

    let start = "import os, subprocess\n\
        show = lambda name, **options: subprocess.run(f'echo [${name}]', shell=True, **options)\n\
        show('XLA_FLAGS')\n\
        show('XLA_FLAGS', env={'XLA_FLAGS': '--own --fixed'})\n\
        show('XLA_FLAGS', env={})\n\
        os.putenv('PUT', '1'); show('PUT')";
    assert_eq!(
        python(&scratch, "venv", start),
        "[--own --fixed]\n[--own --fixed]\n[]\n[1]"
    );
}

#[test]
fn no_file_of_the_users_is_imported_or_hidden_by_it() {
    let mut scratch = Scratch::new("bash");
    let scope = scratch.venv("venv");
    for module in [
        "ast",
        "ctypes",
        "importlib",
        "re",
        "resource",
        "struct",
        "subprocess",
        "types",
    ] {
        scratch.write(&format!("own/{module}.py"), "print('own', __name__)");
    }
    scratch.user.base.set("PYTHONPATH", scratch.path("own"));
    let from = scratch.user.base.limits[&Resource::OpenFiles];
    let to = Limit {
        soft: Some(200),
        ..from
    };
    let paths = vec![scratch.library("good/libanswer.so.1.2", 42)];
    scratch.fix(
        &scope,
        &[
            flag()[0].clone(),
            add("LD_LIBRARY_PATH", List::Paths, "/usr/lib"),
            Edit::Preload { paths },
            Edit::Limit {
                resource: Resource::OpenFiles,
                from,
                to,
            },
        ],
    );
    let show = "import os; print('libanswer' in open('/proc/self/maps').read(), \
        os.sysconf('SC_OPEN_MAX')); import resource";
    assert_eq!(python(&scratch, "venv", show), "True 200\nown resource");
}

#[test]
fn a_mask_that_python_sets_at_start_gives_way_to_the_callers() {
    let mut scratch = Scratch::new("bash");
    let scope = scratch.venv("venv");
    fs::write(
        site_packages(&scope).join("a.pth"),
        "import os; os.environ['CUDA_VISIBLE_DEVICES'] = '9'",
    )
    .unwrap();
    scratch.fix(&scope, &[unset("CUDA_VISIBLE_DEVICES", "9")]);
    let show = "import os; print(os.environ.get('CUDA_VISIBLE_DEVICES'))";
    assert_eq!(python(&scratch, "venv", show), "None");
    for given in ["2", "9"] {
        scratch.user.base.set("CUDA_VISIBLE_DEVICES", given);
        assert_eq!(python(&scratch, "venv", show), given);
    }
}

#[test]
fn a_fix_of_the_system_python_does_not_reach_a_venv_that_sees_its_packages() {
    let scratch = Scratch::new("bash");
    scratch.run(
        "python3",
        &[
            "-m",
            "venv",
            "--without-pip",
            "--system-site-packages",
            "venv",
        ],
    );
    let ask = |code| scratch.run("python3", &["-c", code]);
    let scope = Scope::Python {
        interpreter: tool("python3").to_str().unwrap().into(),
        prefix: ask("import sys; print(sys.prefix)"),
        site_packages: ask("import site; print(site.getusersitepackages())"),
    };
    let before = scratch.tree();
    let id = scratch.fix(&scope, &flag());
    assert_eq!(ask(SHOW), "--fixed");
    assert_eq!(python(&scratch, "venv", SHOW), "None");
    scratch.undo(&id);
    assert_eq!(scratch.tree(), before);
}

#[test]
fn a_change_for_the_loader_takes_one_restart_that_keeps_arguments_input_and_flags() {
    let mut scratch = Scratch::new("bash");
    let scope = scratch.venv("venv");
    let good = scratch.library("good/libanswer.so.1.2", 42);
    scratch.library("bad/libanswer.so.1", 7);
    scratch
        .user
        .base
        .set("LD_LIBRARY_PATH", scratch.path("bad"));
    assert_eq!(python(&scratch, "venv", ANSWER), "7");
    let edits = [link("libanswer.so.1", &good)];
    scratch.fix(&scope, &edits);
    assert!(scratch.arrives(&scope, &edits));
    let program = format!(
        "{ANSWER}\nimport os, sys\nprint(sys.argv, sys.flags.optimize, sys.prefix[-4:], \
         [name for name in os.environ if 'READY' in name])"
    );
    scratch.write("program.py", program);
    let traced =
        "strace -e trace=execve -o starts venv/bin/python -X dev -OO - '' 'a b' <program.py";
    let finished = scratch.start("sh", &["-c", traced]);
    assert_eq!(finished.stderr_text(), "");
    // Every child that the test starts has this variable. The restart leaves none of its own.
    assert_eq!(
        finished.stdout_text(),
        "42\n['-', '', 'a b'] 2 venv ['GPU_READY_JOB']\n"
    );
    assert_eq!(scratch.read("starts").matches("execve(").count(), 2);
}

#[test]
fn settings_of_python_itself_arrive_and_those_it_cannot_undo_are_unreachable() {
    let mut scratch = Scratch::new("bash");
    let scope = scratch.venv("venv");
    scratch.write("shadow/shadowed.py", "");
    scratch.user.base.set("PYTHONPATH", scratch.path("shadow"));
    scratch.fix(
        &scope,
        &[drop_entry(
            "PYTHONPATH",
            List::Paths,
            &scratch.text_path("shadow"),
        )],
    );
    let find = "import importlib.util; print(importlib.util.find_spec('shadowed'))";
    assert_eq!(python(&scratch, "venv", find), "None");
    let refusal = plan_for(&scratch.user, request(&scope, &[unset("PYTHONHOME", "/x")]));
    assert_eq!(
        refusal.unwrap_err().line_to_copy.as_deref(),
        Some("unset PYTHONHOME")
    );
}

#[test]
fn a_program_with_python_inside_is_never_started_again() {
    let scratch = Scratch::new("bash");
    let scope = scratch.venv("venv");
    scratch.fix(
        &scope,
        &[
            add("LD_LIBRARY_PATH", List::Paths, "/usr/lib"),
            flag()[0].clone(),
        ],
    );
    // To Python, a copy of its binary under another name is such a program.
    fs::copy(
        scratch.path("venv/bin/python"),
        scratch.path("venv/bin/blender"),
    )
    .unwrap();
    let traced = [
        "-e",
        "trace=execve",
        "-o",
        "starts",
        "venv/bin/blender",
        "-c",
        SHOW,
    ];
    assert_eq!(scratch.run("strace", &traced), "--fixed");
    assert_eq!(scratch.read("starts").matches("execve(").count(), 1);
}

#[test]
fn a_program_that_reads_the_pth_files_later_is_never_started_again() {
    let scratch = Scratch::new("bash");
    let scope = scratch.venv("venv");
    scratch.fix(&scope, &[add("LD_LIBRARY_PATH", List::Paths, "/usr/lib")]);
    let program = "print('once', flush=True); import site; site.main()";
    assert_eq!(
        scratch.run(
            &scratch.text_path("venv/bin/python"),
            &["-S", "-c", program]
        ),
        "once"
    );
}

#[test]
fn it_has_the_last_word_over_sitecustomize() {
    let mut scratch = Scratch::new("bash");
    let scope = scratch.venv("venv");
    scratch.write(
        "custom/sitecustomize.py",
        "import os; os.environ['XLA_FLAGS'] = '--own --bad'",
    );
    scratch.user.base.set("PYTHONPATH", scratch.path("custom"));
    scratch.fix(&scope, &[drop_entry("XLA_FLAGS", List::Flags, "--bad")]);
    assert_eq!(python(&scratch, "venv", SHOW), "--own");
}

#[test]
fn a_preloaded_library_beats_an_rpath_and_its_loss_does_not_break_python() {
    let scratch = Scratch::new("bash");
    let scope = scratch.venv("venv");
    let good = scratch.library("good/libanswer.so.1.2", 42);
    let bad = scratch.library("bad/libanswer.so.1", 7);
    scratch.write(
        "user.c",
        "int answer(void); int ask(void) { return answer(); }",
    );
    let rpath = "-Wl,--disable-new-dtags,-rpath,$ORIGIN/bad";
    scratch.run(
        "cc",
        &["-shared", "-fPIC", "user.c", &bad, rpath, "-o", "user.so"],
    );
    let ask = "import ctypes; print(ctypes.CDLL('./user.so').ask())";
    let edits = [Edit::Preload {
        paths: vec![good.clone()],
    }];
    assert!(plan_for(&scratch.user, request(&Scope::Terminals, &edits)).is_err());
    scratch.fix(&scope, &edits);
    assert!(scratch.arrives(&scope, &edits));
    assert_eq!(python(&scratch, "venv", ask), "42");
    fs::remove_file(good).unwrap();
    assert_eq!(python(&scratch, "venv", ask), "7");
    assert!(!scratch.arrives(&scope, &edits));
}

#[test]
fn it_reaches_a_real_notebook_kernel_with_or_without_a_kernelspec() {
    let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/tools/python");
    assert!(
        tools.exists(),
        "{} is missing; tests/run makes it",
        tools.display()
    );
    let scratch = Scratch::new("bash");
    let jupyter = scratch.environment(&tools);
    let [first, second] = ["first", "second"].map(|name| scratch.venv(name));
    for (name, scope) in [("first", &first), ("second", &second)] {
        let borrowed = site_packages(&jupyter).to_str().unwrap();
        fs::write(site_packages(scope).join("jupyter.pth"), borrowed).unwrap();
        let python = scratch.text_path(&format!("{name}/bin/python"));
        let command = [
            &python,
            "-m",
            "ipykernel_launcher",
            "-f",
            "{connection_file}",
        ];
        let specification = serde_json::json!({"argv": command, "display_name": name});
        let path = format!(".local/share/jupyter/kernels/{name}/kernel.json");
        scratch.write(&path, specification.to_string());
    }
    let good = scratch.library("good/libanswer.so.1.2", 42);
    scratch.fix(&first, &[flag()[0].clone(), link("libanswer.so.1", &good)]);
    let client = scratch.write("client.py", include_str!("kernel_client.py"));
    let run = |server: &str, kernel: &str, code: &str| {
        scratch.run(server, &[client.to_str().unwrap(), kernel, code])
    };
    let (editor, both) = (tools.join("bin/python"), format!("{SHOW}; {ANSWER}"));
    let fixed = scratch.text_path("first/bin/python");
    assert_eq!(run(editor.to_str().unwrap(), "first", &both), "--fixed\n42");
    assert_eq!(run(editor.to_str().unwrap(), &fixed, &both), "--fixed\n42");
    // Jupyter's own command, in the fixed environment, starts a kernel of each.
    let (jupyter, script) = (
        tools.join("bin/jupyter-run"),
        scratch.write("show.py", SHOW),
    );
    let in_kernel = |name| {
        let arguments = [
            jupyter.to_str().unwrap(),
            "--kernel",
            name,
            script.to_str().unwrap(),
        ];
        scratch.run(&fixed, &arguments)
    };
    assert_eq!(
        [in_kernel("first"), in_kernel("second")],
        ["--fixed", "None"]
    );
}

#[test]
#[ignore = "needs micromamba, and downloads Python"]
fn it_reaches_a_real_conda_environment_however_it_is_started() {
    let mut outside = Environment::current();
    let micromamba = outside
        .which("micromamba")
        .expect("this test needs micromamba on PATH");
    let scratch = Scratch::new("bash");
    let (micromamba, prefix) = (micromamba.to_str().unwrap(), scratch.text_path("conda"));
    let cache = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/tools/micromamba");
    outside.set("MAMBA_ROOT_PREFIX", cache);
    outside.set("MAMBA_REGISTER_ENVS", "false");
    let create = [
        "create",
        "-qy",
        "-p",
        &prefix,
        "-c",
        "conda-forge",
        "python=3.12",
    ];
    let made = Job::new(micromamba, &outside, 5 * DEADLINE)
        .arguments(create)
        .run(&Cancel::default());
    assert!(made.succeeded(), "{}", made.stderr_text());

    let scope = scratch.environment(Path::new(&prefix));
    let good = scratch.library("good/libanswer.so.1.2", 42);
    // conda's Python searches its own lib first, through its RPATH.
    scratch.library("conda/lib/libanswer.so.1", 7);
    scratch.write(
        "conda/etc/conda/activate.d/flags.sh",
        "export XLA_FLAGS=--bad\n",
    );
    let activate =
        format!("eval \"$({micromamba} shell hook -s bash)\"\nmicromamba activate ~/conda\n");
    scratch.write(".bashrc", activate);
    let bad = drop_entry("XLA_FLAGS", List::Flags, "--bad");
    let origins = crate::machine::shell::origins_for(
        &scratch.user,
        std::slice::from_ref(&bad),
        &Cancel::default(),
    );
    assert!(
        origins[0].file.ends_with("activate.d/flags.sh"),
        "{origins:?}"
    );

    let edits = [bad, flag()[0].clone(), Edit::Preload { paths: vec![good] }];
    let both = format!("{SHOW}; {ANSWER}");
    assert_eq!(
        scratch.type_in(&format!("python -c \"{both}\"")),
        "--bad\n7"
    );
    scratch.fix(&scope, &edits);
    assert!(scratch.arrives(&scope, &edits));
    assert_eq!(
        scratch.type_in(&format!("python -c \"{both}\"")),
        "--fixed\n42"
    );
    assert_eq!(python(&scratch, "conda", &both), "--fixed\n42");
    let run = ["run", "-p", &prefix, "python", "-c", &both];
    assert_eq!(scratch.run(micromamba, &run), "--fixed\n42");
    scratch.run(
        &format!("{prefix}/bin/python"),
        &[
            "-m",
            "venv",
            "--without-pip",
            "--system-site-packages",
            "venv",
        ],
    );
    assert_eq!(python(&scratch, "venv", SHOW), "None");
}
