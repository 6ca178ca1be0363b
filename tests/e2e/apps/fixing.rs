//! Where an app's fix goes, what it needs, and how it is taken back.

use std::fs;

use super::{app, assert_has, keep_from_root, machine_with, read, relabel_torch};
use crate::packages::index::{Index, fake};
use crate::packages::{FIX, give_uv};
use crate::support::{Fault, When};

const SCRIPT: &str = "ComfyUI/run.sh";
const FIX_IT: &[&str] = &["fix", "--yes", "--app", "comfyui"];

#[test]
fn a_plain_fix_leaves_an_option_that_may_be_meant() {
    let machine = machine_with("comfyui");
    machine.write(SCRIPT, "python main.py --cpu\n");
    let outcome = machine.run(&["fix", "--yes"]).expect_code(0);
    assert_has(
        &outcome,
        "with a warning: ComfyUI is set to use the processor only",
    );
    assert_has(&outcome, "- python main.py --cpu\n  + python main.py\n");
    assert_eq!(read(&machine, SCRIPT), "python main.py --cpu\n");
    machine.write("ComfyUI/with-card.sh", "python main.py\n");
    assert_eq!(
        machine
            .check(&["--app", "comfyui"])
            .expect_code(0)
            .alarm_ids(),
        [""; 0]
    );
}

#[test]
fn an_option_stays_where_the_app_would_fail_without_it() {
    let machine = machine_with("comfyui");
    machine.write(SCRIPT, "python main.py --cpu\n");
    machine.driver().steer(
        "torch.attention",
        Fault::Raises("no kernel image is available"),
        &[],
    );
    assert_eq!(
        machine
            .check(&["--all"])
            .expect_code(0)
            .finding("no-kernels-for-gpu")["severity"],
        "warning"
    );
    machine.run(FIX_IT).expect_code(1);
    assert_eq!(read(&machine, SCRIPT), "python main.py --cpu\n");
}

#[test]
fn undo_keeps_later_edits_and_refuses_where_its_own_line_has_changed() {
    let machine = machine_with("comfyui");
    machine.write(SCRIPT, "cd .\r\npython main.py --cpu");
    machine.run(FIX_IT).expect_code(0);
    machine.write(SCRIPT, "cd .\r\npython main.py --fast");
    assert_has(
        &machine.run(&["undo", "--yes"]).expect_code(2),
        "has been changed or removed since",
    );
    machine.write(SCRIPT, "# mine\r\ncd ..\r\npython main.py");
    machine.run(&["undo", "--yes"]).expect_code(0);
    assert_eq!(
        read(&machine, SCRIPT),
        "# mine\r\ncd ..\r\npython main.py --cpu"
    );
}

#[test]
fn a_variable_in_the_apps_own_file_is_fixed_there() {
    let machine = machine_with("forge");
    machine.write("AI/forge/webui-user.sh", "export CUDA_VISIBLE_DEVICES=-1\n");
    let before = machine.fingerprint();
    let check = machine.check(&["--all"]).expect_code(1);
    assert_eq!(
        check.json()["headline"],
        "Forge can't use your graphics card yet"
    );
    assert_eq!(check.json()["cards"][1]["status"], "working");
    machine.run(&["fix", "--yes", "--all"]).expect_code(0);
    assert_eq!(machine.changed_since(&before), ["AI/forge/webui-user.sh"]);
    assert_eq!(
        read(&machine, "AI/forge/webui-user.sh"),
        "unset CUDA_VISIBLE_DEVICES\n"
    );
}

#[test]
fn a_terminals_setting_reaches_an_app_only_if_a_terminal_starts_it() {
    let machine = machine_with("comfyui");
    machine.bashrc("export CUDA_VISIBLE_DEVICES=");
    machine.check(&["--app", "comfyui"]).expect_code(1);
    let entry = "[Desktop Entry]\nExec=sh -c \"cd ~/ComfyUI && venv/bin/python main.py\"\n";
    let entry = machine.write(".local/share/applications/comfy.desktop", entry);
    machine.check(&["--app", "comfyui"]).expect_code(0);
    assert_eq!(
        app(&machine.check(&["--all"]).expect_code(1), "comfyui")["status"],
        "working"
    );
    fs::remove_file(entry).unwrap();
    assert_has(&machine.run(FIX_IT).expect_code(0), "ready for ComfyUI");
}

#[test]
fn a_setting_that_breaks_only_the_apps_own_work_is_fixed_in_its_python() {
    let machine = machine_with("comfyui");
    let fault = Fault::Raises("CUDA error: invalid argument");
    machine
        .driver()
        .steer("torch.attention", fault, &[When::Set("TORCH_ODD")]);
    machine.bashrc("export TORCH_ODD=1");
    assert_has(&machine.run(FIX_IT).expect_code(0), "Fixed, and retested");
    machine.run(&["undo", "--yes"]).expect_code(0);
    machine.check(&["--app", "comfyui"]).expect_code(1);
}

#[test]
fn an_app_that_was_only_read_gets_its_packages_repaired_and_is_then_tested() {
    let mut machine = machine_with("comfyui");
    let _index = Index::new(&machine);
    give_uv(&machine);
    relabel_torch(&mut machine, "ComfyUI/venv", "2.11.0+cpu", "None");
    keep_from_root(&machine, "ComfyUI");
    let outcome = machine.run(FIX).expect_code(0);
    assert_has(&outcome, "Fixed, and retested");
    assert_has(&outcome, "If ComfyUI is running, close it");
    assert_has(&outcome, "ready for ComfyUI");
}

#[test]
fn one_fix_repairs_an_app_lifts_its_option_and_has_a_rebuild_keep_the_repair() {
    let mut machine = machine_with("forge");
    let _index = Index::new(&machine);
    give_uv(&machine);
    machine.driver().set("compute_capability", 120);
    relabel_torch(&mut machine, "AI/forge/venv", "2.11.0+cpu", "None");
    let options = "AI/forge/webui-user.sh";
    machine.write(options, "export COMMANDLINE_ARGS='--always-cpu'\n");
    let before = machine.fingerprint();
    let fixed = machine.run(&[FIX, &["--app", "forge"]].concat());
    assert_has(
        &fixed.expect_code(0),
        "Your graphics card is ready for Forge\n",
    );
    assert_eq!(
        read(&machine, options),
        "export COMMANDLINE_ARGS=''\nexport TORCH_COMMAND='pip install torch==2.11.0 torchvision \
         --index-url https://download.pytorch.org/whl/cu130'\n"
    );
    machine.run(&["undo", "--all", "--yes"]).expect_code(0);
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn a_repair_takes_a_release_that_the_apps_own_requirements_will_leave_in_place() {
    let mut machine = machine_with("forge");
    let index = Index::new(&machine);
    index.add("torch", "2.12.0", &["setuptools>=77"], fake("torch"));
    for version in ["69.5.1", "80.0"] {
        index.add("setuptools", version, &[], Vec::new());
    }
    give_uv(&machine);
    machine.driver().set("compute_capability", 120);
    relabel_torch(&mut machine, "AI/forge/venv", "2.3.1+cu121", "'12.1'");
    machine.another_venv("AI/forge/venv", |it| {
        it.add_package("setuptools", "69.5.1", &[], &[])
    });
    keep_from_root(&machine, "AI");
    assert_has(
        &machine.run(&["fix", "--packages", "--dry-run"]),
        "Install: torch 2.11.0",
    );
}
