//! Which apps are found, which are run, and which count.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use serde_json::json;

use super::{app, assert_has, install, keep_from_root, listed, machine_with, read, relabel_torch};
use crate::support::{Machine, Outcome, repository};

/// From linux/capability.h. With these, root reads any folder.
const READING_CAPABILITIES: [libc::c_ulong; 2] = [1, 2];

fn check_with_mode(machine: &Machine, folder: &str, mode: u32, options: &[&str]) -> Outcome {
    let folder = machine.home().join(folder);
    fs::set_permissions(&folder, fs::Permissions::from_mode(mode)).unwrap();
    let mut command = machine.app();
    // SAFETY: it makes plain system calls.
    unsafe {
        command.pre_exec(|| {
            for capability in READING_CAPABILITIES {
                libc::prctl(libc::PR_CAPBSET_DROP, capability);
            }
            Ok(())
        })
    };
    let output = command.args(["check", "--json"]).args(options).output();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
    Outcome::from(output.unwrap())
}

#[test]
fn an_app_that_nobody_vouches_for_is_read_and_run_only_when_asked() {
    let mut machine = Machine::new();
    install(&mut machine, "comfyui", "Downloads/");
    let mark = machine.root().join("was-run");
    machine.write(
        "Downloads/ComfyUI/cuda_malloc.py",
        format!("open({mark:?}, 'w')"),
    );
    machine.write(
        "Downloads/ComfyUI/venv/bin/activate",
        format!("touch {mark:?}"),
    );
    keep_from_root(&machine, "Downloads");
    listed(&machine);
    let check = machine.check(&[]).expect_code(0);
    assert_eq!(
        check.json()["headline"],
        "Your graphics card is ready. Not tested yet: ComfyUI"
    );
    assert_eq!(app(&check, "comfyui")["status"], "not_checked");
    assert!(!mark.exists());

    let all = machine.check(&["--all"]).expect_code(0);
    assert_eq!(
        all.json()["headline"],
        "Your graphics card is ready for ComfyUI"
    );
    let stages = all.stages("comfyui/torch", "passed");
    assert_has(
        &stages.join(" "),
        "convolution-half attention solver app-core",
    );
    assert!(mark.exists());
    assert!(listed(&machine)[0]["last_worked"].is_string());
}

#[test]
fn a_wrong_build_is_named_from_its_files_and_counts_until_it_is_ignored() {
    let mut machine = machine_with("comfyui");
    relabel_torch(&mut machine, "ComfyUI/venv", "2.11.0+cpu", "None");
    keep_from_root(&machine, "ComfyUI");
    assert_eq!(listed(&machine)[0]["status"], "not_working");
    let check = machine.check(&[]).expect_code(1);
    assert_eq!(
        check.json()["headline"],
        "ComfyUI can't use your graphics card yet"
    );
    let finding = check.finding("cpu-only-build");
    assert_eq!(
        (&finding["app"], &finding["fixes"][0]["kind"]),
        (&json!("comfyui"), &json!("package"))
    );
    assert_eq!(app(&check, "comfyui")["is_tested"], false);

    for narrow in [&["--quick"][..], &["--python", "/usr/bin/python3"]] {
        assert_eq!(
            machine.check(narrow).expect_code(0).json().get("apps"),
            None
        );
    }
    machine.run(&["apps", "--ignore", "ComfyUI"]).expect_code(0);
    assert_eq!(
        app(&machine.check(&[]).expect_code(0), "comfyui")["is_ignored"],
        true
    );
    machine.check(&["--app", "comfyui"]).expect_code(1);
    machine
        .run(&["apps", "--unignore", "comfyui"])
        .expect_code(0);
    machine.check(&[]).expect_code(1);
}

#[test]
fn a_build_that_is_too_old_for_the_card_is_named_from_its_files() {
    let mut machine = machine_with("comfyui");
    relabel_torch(&mut machine, "ComfyUI/venv", "2.6.0+cu126", "'12.6'");
    keep_from_root(&machine, "ComfyUI");
    machine.check(&[]).expect_code(0);
    machine.driver().set("compute_capability", 120);
    let finding = machine
        .check(&[])
        .expect_code(1)
        .finding("no-kernels-for-gpu");
    assert_has(&finding["fixes"][0]["summary"], "such as cu130");
    assert_has(&finding["fixes"][0]["preview"], "torch>=2.11");
}

#[test]
fn a_damaged_or_closed_folder_is_a_finding_for_that_app_alone() {
    let mut machine = machine_with("comfyui");
    install(&mut machine, "forge", "");
    install(&mut machine, "sd-webui", "");
    machine.write("AI/forge/venv/pyvenv.cfg", "home = /gone/bin\n");
    let check = check_with_mode(&machine, "stable-diffusion-webui", 0o000, &["--all"]);
    let about: Vec<_> = check
        .alarms()
        .iter()
        .map(|it| json!([it["id"], it["app"], it["severity"]]))
        .collect();
    assert_eq!(
        about,
        [
            json!(["app-damaged", "forge", "error"]),
            json!(["app-damaged", "sd-webui", "warning"])
        ]
    );
    assert_eq!(app(&check, "comfyui")["status"], "working");
    assert_eq!(
        check.json()["headline"],
        "Forge can't use your graphics card yet"
    );
}

#[test]
fn a_closed_part_of_an_app_is_not_taken_for_a_missing_one() {
    let machine = machine_with("comfyui");
    keep_from_root(&machine, "ComfyUI");
    let lib = fs::read_dir(machine.home().join("ComfyUI/venv/lib"));
    let site = lib
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path()
        .join("site-packages");
    for (folder, mode) in [
        ("ComfyUI", 0o444),
        ("ComfyUI/venv", 0o000),
        ("ComfyUI/venv/bin", 0o000),
        ("ComfyUI/venv/lib", 0o000),
        (site.to_str().unwrap(), 0o000),
    ] {
        let finding = check_with_mode(&machine, folder, mode, &[]).finding("app-damaged");
        assert_eq!(finding["title"], "ComfyUI can't be read", "{folder}");
    }
}

#[test]
fn an_apps_own_broken_code_is_not_blamed_on_its_framework() {
    let machine = machine_with("comfyui");
    let alarms = || {
        machine
            .check(&["--app", "comfyui"])
            .expect_code(1)
            .alarm_ids()
    };
    machine.write(
        "ComfyUI/comfy/model_management.py",
        "raise RuntimeError('odd')",
    );
    assert_eq!(alarms(), ["unexplained-failure"]);
    machine.write(
        "ComfyUI/comfy/model_management.py",
        "import new_requirement",
    );
    assert_eq!(alarms(), ["app-damaged"]);
    machine.write("ComfyUI/comfy/options.py", "<<<<<<< HEAD");
    assert_eq!(alarms(), ["app-damaged"]);
}

#[test]
fn launchers_records_lead_to_copies_that_no_search_reaches() {
    let mut machine = Machine::new();
    for below in [
        "../cli/",
        "../desktop/",
        "../library/Packages/",
        "../pinokio/api/comfy.git/",
    ] {
        install(&mut machine, "comfyui", below);
    }
    let root = machine.root().to_owned();
    let project = root.join("pinokio/api/comfy.git");
    fs::rename(project.join("ComfyUI"), project.join("app")).unwrap();
    machine.write(
        project.join("start.js"),
        "message: [\n  \"python main.py --cpu\"\n]\n",
    );
    machine.write(
        ".pinokio/config.json",
        json!({"home": root.join("pinokio")}).to_string(),
    );
    let workspace = format!(
        "[DEFAULT]\r\ndefault_workspace = {}/cli/ComfyUI\r\ndefault_launch_extras = --cpu\r\n",
        root.display()
    );
    machine.write(".config/comfy-cli/config.ini", workspace);
    let installations =
        json!([{"installPath": root.join("desktop"), "launchArgs": "--cpu"}, {"name": "cloud"}]);
    machine.write(
        ".local/share/comfyui-desktop-2/installations.json",
        installations.to_string(),
    );
    let library = json!({"LibraryPath": root.join("library")});
    machine.write(
        ".config/StabilityMatrix/library.json",
        format!("\u{feff}{library}"),
    );
    let option = json!({"Name": "--cpu", "Type": "Bool", "OptionValue": true});
    let settings =
        json!({"InstalledPackages": [{"LibraryPath": "Packages/ComfyUI", "LaunchArgs": [option]}]});
    machine.write("../library/settings.json", format!("{settings:#}"));

    let mut names: Vec<String> = listed(&machine)
        .iter()
        .map(|it| it["name"].as_str().unwrap().to_owned())
        .collect();
    names.sort();
    let launchers = ["Comfy Desktop", "Pinokio", "Stability Matrix", "comfy-cli"];
    assert_eq!(names, launchers.map(|it| format!("ComfyUI ({it})")));
    let check = machine.check(&[]).expect_code(0);
    assert_eq!(check.alarm_ids(), ["app-option-keeps-cpu"; 4]);
    assert_eq!(
        check.json()["apps"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["is_tested"] == true)
            .count(),
        4
    );
    machine
        .run(&["fix", "--yes", "--app", "comfyui"])
        .expect_code(0);
    machine.run(&["undo", "--all", "--yes"]).expect_code(0);
    assert_eq!(
        read(&machine, "../library/settings.json"),
        format!("{settings:#}")
    );
}

#[test]
fn a_program_is_found_in_a_conda_environment_that_has_no_python() {
    let machine = Machine::new();
    for prefix in ["micromamba/envs/chat", "work/tools"] {
        machine.write(format!("{prefix}/conda-meta/history"), "");
        machine.executable(format!("{prefix}/bin/llama-server"), "");
        machine.executable(format!("{prefix}/bin/llama-cli"), "");
    }
    let names = Vec::from_iter(listed(&machine).iter().map(|it| it["name"].clone()));
    assert_eq!(names, ["llama.cpp (chat)", "llama.cpp (tools)"]);
}

#[test]
fn any_folder_or_program_can_be_added_and_forgotten() {
    let mut machine = Machine::new();
    machine.another_venv("../elsewhere/painter/.venv", Machine::install_torch);
    let script = machine.executable("../elsewhere/work.sh", "#!/bin/sh\ntouch \"$0.ran\"\n");
    let add = |path: &str| machine.run(&["apps", "--add", path]);
    add("../elsewhere/painter").expect_code(0);
    add(script.to_str().unwrap()).expect_code(0);
    assert_has(&add("../nowhere").expect_code(2), "could not find");
    assert_has(&add(".bashrc").expect_code(2), "is not a program");
    assert_has(
        &machine.check(&["--app", "paintr"]).expect_code(2),
        "no app called \"paintr\"",
    );

    let headline = machine.check(&[]).expect_code(0).json()["headline"].clone();
    assert_eq!(
        headline,
        "Your graphics card is ready for painter. Not tested yet: work.sh"
    );
    assert!(!script.with_extension("sh.ran").exists());
    machine.check(&["--app", "work.sh"]).expect_code(1);
    assert!(script.with_extension("sh.ran").exists());

    fs::remove_file(script).unwrap();
    assert_eq!(machine.check(&[]).alarm_ids(), ["app-damaged"]);
    for name in ["work.sh", "painter"] {
        machine.run(&["apps", "--forget", name]).expect_code(0);
    }
    assert!(listed(&machine).is_empty());
}

#[test]
fn notebooks_count_by_their_kernels_and_are_no_alarm_without_gpu_work() {
    let mut machine = Machine::new();
    machine.another_venv("lab", |machine| {
        machine.add_package("jupyterlab", "4.0", &[], &[])
    });
    let check = machine.check(&[]).expect_code(0);
    assert_eq!(
        (check.findings().len(), &app(&check, "jupyter")["status"]),
        (0, &json!("not_checked"))
    );

    let python = machine.another_venv("work/.venv", Machine::install_torch);
    let kernel =
        json!({"argv": [python], "display_name": "Mine", "env": {"CUDA_VISIBLE_DEVICES": ""}});
    let file = machine.write(
        ".local/share/jupyter/kernels/mine/kernel.json",
        kernel.to_string(),
    );
    let check = machine.check(&[]).expect_code(1);
    assert_eq!(
        check.json()["headline"],
        "Jupyter (Mine) can't use your graphics card yet"
    );
    assert_eq!(
        check.finding("visible-devices-mask")["evidence"][0]["file"],
        json!(file)
    );
}

#[test]
fn the_stored_list_of_format_1_opens_whole() {
    let machine = machine_with("comfyui");
    let stored = fs::read_to_string(repository().join("tests/fixtures/apps-1.json")).unwrap();
    let stored = stored.replace("/home/user", machine.home().to_str().unwrap());
    machine.write(".local/state/gpu-ready/apps.json", stored);
    let app = listed(&machine).remove(0);
    assert_eq!(
        json!([app["is_added"], app["is_ignored"], app["last_worked"]]),
        json!([true, true, "2026-12-24T09:05:00Z"])
    );
}

#[test]
fn a_report_has_the_apps_without_private_names_or_other_options() {
    let mut machine = machine_with("forge");
    let options = "export COMMANDLINE_ARGS='--always-cpu --gradio-auth zoe:hunter2'\nexport HF_TOKEN=hunter3\n";
    machine.write("AI/forge/webui-user.sh", options);
    install(&mut machine, "forge", "<img src=x>\u{1b}[31m/");
    for format in ["json", "md", "html"] {
        let file = format!("report.{format}");
        machine.run(&["report", "--all", "--output", &file]);
        let report = read(&machine, &file);
        assert_has(&report, "--always-cpu");
        for private in ["hunter", "Zoë", "\u{1b}"] {
            assert!(!report.contains(private), "{private:?} is in the {format}");
        }
        assert!(format != "html" || !report.contains("<img"));
    }
    let opened = machine.run(&["open", "report.json"]);
    assert_has(&opened, "is set to use the processor only");
    assert!(!machine.run(&["apps"]).stdout.contains('\u{1b}'));
}
