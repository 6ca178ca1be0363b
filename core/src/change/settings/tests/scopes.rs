//! Where the fixes for terminals, programs and the desktop arrive.

use std::fs;

use super::*;
use crate::machine::shell::testing::SHELLS;
use crate::machine::shell::{Capture, capture_for};

#[test]
fn a_fix_arrives_in_every_shell_yields_to_a_deliberate_value_and_is_undone_without_trace() {
    for shell in SHELLS {
        let scratch = Scratch::new(shell);
        scratch.write(scratch.startup_file(), "export JAX_PLATFORMS=cpu\n");
        let (before, edits) = (scratch.tree(), [unset("JAX_PLATFORMS", "cpu")]);
        assert!(!scratch.arrives(&Scope::Terminals, &edits));
        let id = scratch.fix(&Scope::Terminals, &edits);
        assert!(scratch.arrives(&Scope::Terminals, &edits), "{shell}");
        let show = "python3 -c 'import os; print(os.environ.get(\"JAX_PLATFORMS\"))'";
        assert_eq!(scratch.type_in(show), "None", "{shell}");
        assert_eq!(
            scratch.type_in(&format!("JAX_PLATFORMS=cpu {show}")),
            "cpu",
            "{shell}"
        );
        scratch.undo(&id);
        assert_eq!(scratch.tree(), before, "{shell}");
        assert_eq!(scratch.type_in(show), "cpu", "{shell}");
    }
}

#[test]
fn the_preview_names_every_file_and_line_and_touches_nothing() {
    for shell in SHELLS {
        let scratch = Scratch::new(shell);
        for scope in [Scope::Terminals, Scope::Desktop, scratch.venv("venv")] {
            let edits = [
                add("XLA_FLAGS", List::Flags, "--a='b c'"),
                link("libx.so", "/bin/sh"),
            ];
            let before = scratch.tree();
            let preview = plan_for(&scratch.user, request(&scope, &edits))
                .unwrap()
                .preview;
            assert_eq!(scratch.tree(), before);
            let id = scratch.fix(&scope, &edits);
            for (name, file) in scratch.tree() {
                let path = scratch.user.home().join(&name);
                if path.is_file() && before.get(&name) != Some(&file) {
                    let text = fs::read_to_string(&path).unwrap();
                    let shown = format!(
                        "{}:\n    {}\n",
                        path.display(),
                        text.lines().last().unwrap()
                    );
                    assert!(preview.contains(&shown), "{shown} in {preview}");
                }
            }
            let mut lines = preview.lines();
            let script = lines
                .next()
                .unwrap()
                .split_once(", ")
                .unwrap()
                .1
                .trim_end_matches(':');
            let script = fs::read_to_string(script).unwrap();
            assert!(lines.take(2).all(|line| script.contains(line)), "{preview}");
            scratch.undo(&id);
        }
    }
}

#[test]
fn one_fix_or_all_can_be_bypassed() {
    for shell in SHELLS {
        let mut scratch = Scratch::new(shell);
        let first = scratch.fix(&Scope::Terminals, &[set("FIRST", "1", None)]);
        scratch.fix(&Scope::Terminals, &[set("SECOND", "2", None)]);
        let options = Capture {
            bypass: Some(&first),
        };
        let (terminal, _) = capture_for(&scratch.user, &options, &Cancel::default());
        assert_eq!(
            (terminal.get("FIRST"), terminal.get("SECOND")),
            (None, Some("2")),
            "{shell}"
        );
        scratch.user.base.set("GPU_READY_DISABLE", "1");
        assert_eq!(scratch.terminal().get("SECOND"), None, "{shell}");
    }
}

#[test]
fn a_native_program_finds_the_linked_library_before_the_users_own() {
    let scratch = Scratch::new("bash");
    let good = scratch.library("good/libanswer.so.1.2", 42);
    let bad = scratch.library("bad/libanswer.so.1", 7);
    scratch.write(
        "main.c",
        "int answer(void); int main(void) { return answer(); }",
    );
    scratch.run("cc", &["main.c", &bad, "-o", "program"]);
    scratch.write(".bashrc", "export LD_LIBRARY_PATH=~/bad\n");
    assert_eq!(scratch.type_in("./program; echo $?"), "7");
    let scope = Scope::Program {
        command: "./program".into(),
    };
    let edits = [link("libanswer.so.1", &good)];
    let id = scratch.fix(&scope, &edits);
    assert!(scratch.arrives(&scope, &edits));
    assert_eq!(scratch.type_in("./program; echo $?"), "42");
    scratch.undo(&id);
    assert_eq!(scratch.type_in("./program; echo $?"), "7");
    assert_eq!(
        fs::read_dir(scratch.user.folders.data.join("fixes"))
            .unwrap()
            .count(),
        0
    );
}

#[test]
fn a_desktop_fix_reaches_both_ways_of_starting_a_session() {
    for shell in SHELLS {
        let scratch = Scratch::new(shell);
        scratch.write(".bash_profile", "");
        let before = scratch.tree();
        let id = scratch.fix(&Scope::Desktop, &[set("CLICKED", "1", None)]);
        assert_eq!(
            scratch.run("dash", &["-c", ". ~/.profile; printenv CLICKED"]),
            "1"
        );
        assert_eq!(
            scratch.run(shell, &["-l", "-c", "printenv CLICKED"]),
            "1",
            "{shell}"
        );
        scratch.undo(&id);
        assert_eq!(scratch.tree(), before, "{shell}");
    }
}

#[test]
fn a_shell_that_the_first_one_starts_gets_the_fix_too() {
    let scratch = Scratch::new("bash");
    scratch.write(".zshrc", "export JAX_PLATFORMS=gpu\n");
    scratch.fix(
        &Scope::Terminals,
        &[set("JAX_PLATFORMS", "cuda", Some("gpu"))],
    );
    assert_eq!(
        scratch.run("zsh", &["-ic", "printenv JAX_PLATFORMS"]),
        "cuda"
    );
    assert!(!scratch.path(".config/fish").exists());
}

#[test]
fn a_fix_that_loses_to_a_later_line_has_not_arrived() {
    let scratch = Scratch::new("bash");
    let edits = [set("JAX_PLATFORMS", "cuda", None)];
    scratch.fix(&Scope::Terminals, &edits);
    scratch.write(
        ".bashrc",
        scratch.read(".bashrc") + "export JAX_PLATFORMS=cpu\n",
    );
    assert!(!scratch.arrives(&Scope::Terminals, &edits));
}

#[test]
fn a_universal_variable_of_fish_is_hidden_but_never_erased() {
    let scratch = Scratch::new("fish");
    scratch.run(
        "fish",
        &[
            "-c",
            "set -Ux JAX_PLATFORMS gpu; set -Ux CUDA_VISIBLE_DEVICES -1",
        ],
    );
    let before = scratch.tree();
    let edits = [
        set("JAX_PLATFORMS", "cuda", Some("gpu")),
        unset("CUDA_VISIBLE_DEVICES", "-1"),
    ];
    let id = scratch.fix(&Scope::Terminals, &edits);
    assert!(scratch.arrives(&Scope::Terminals, &edits[..1]));
    scratch.undo(&id);
    assert_eq!(scratch.tree(), before);
}

#[test]
fn shells_and_python_keep_working_once_gpu_readys_folders_are_deleted() {
    for shell in ["bash", "zsh", "fish", "dash"] {
        let scratch = Scratch::new(shell);
        scratch.write(
            scratch.startup_file(),
            if shell == "fish" { "" } else { "set -eu\n" },
        );
        scratch.fix(&Scope::Desktop, &[set("FIXED", "1", None)]);
        scratch.fix(&scratch.venv("venv"), &[set("FIXED", "1", None)]);
        fs::remove_dir_all(&scratch.user.folders.data).unwrap();
        fs::remove_dir_all(&scratch.user.folders.state).unwrap();
        let command = format!(
            "{} {}; venv/bin/python -c 'print(1)'",
            if shell == "fish" { "source" } else { "." },
            scratch.text_path(scratch.startup_file())
        );
        let finished = scratch.start(shell, &["-c", &command]);
        assert_eq!(
            (finished.stdout_text(), finished.stderr_text()),
            ("1\n".into(), String::new())
        );
    }
}
