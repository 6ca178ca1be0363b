//! The faults that only an app's own start, options or log show.

use std::fs;

use super::{app, assert_has, keep_from_root, machine_with, read, relabel_torch};
use crate::support::{Fault, Machine};

const COMFYUI: &[&str] = &["--app", "comfyui"];
const FORGE: &[&str] = &["--app", "forge"];
const FORGE_OPTIONS: &str = "AI/forge/webui-user.sh";

fn fix(machine: &Machine, app: &[&str]) {
    machine
        .run(&[&["fix", "--yes"], app].concat())
        .expect_code(0);
}

#[test]
fn an_allocator_that_the_card_refuses_is_turned_off_in_the_apps_own_way() {
    let machine = machine_with("comfyui");
    machine
        .driver()
        .steer("cuMemAllocAsync", Fault::Returns(801), &[]);
    machine.check(&["--python", "ComfyUI/venv"]).expect_code(0);
    let finding = machine
        .check(COMFYUI)
        .expect_code(1)
        .finding("async-allocator-unsupported");
    assert_has(&finding["fixes"][0]["steps"], "--disable-cuda-malloc");
    machine.write("ComfyUI/run.sh", "python main.py --listen\n");
    fix(&machine, COMFYUI);
    assert_eq!(
        read(&machine, "ComfyUI/run.sh"),
        "python main.py --disable-cuda-malloc --listen\n"
    );

    let machine = machine_with("forge");
    machine
        .driver()
        .steer("cuMemAllocAsync", Fault::Returns(801), &[]);
    machine.check(FORGE).expect_code(0);
    machine.write(FORGE_OPTIONS, "export COMMANDLINE_ARGS='--cuda-malloc'\n");
    fix(&machine, FORGE);
    assert_eq!(
        read(&machine, FORGE_OPTIONS),
        "export COMMANDLINE_ARGS=''\n"
    );
}

#[test]
fn an_option_that_hides_the_error_stays_until_the_fault_is_gone() {
    let mut machine = machine_with("forge");
    machine.write(
        FORGE_OPTIONS,
        "export COMMANDLINE_ARGS='--skip-torch-cuda-test'\n",
    );
    assert_eq!(
        machine
            .check(FORGE)
            .expect_code(0)
            .finding("app-option-hides-error")["severity"],
        "note"
    );
    relabel_torch(&mut machine, "AI/forge/venv", "2.11.0+cpu", "None");
    let check = machine.check(FORGE).expect_code(1);
    assert_eq!(
        check.alarm_ids(),
        ["cpu-only-build", "app-option-hides-error"]
    );
    assert_eq!(
        check.finding("app-option-hides-error")["fixes"][0]["kind"],
        "manual"
    );
}

#[test]
fn a_pinned_build_is_kept_from_undoing_a_repair_only_on_a_card_that_it_misses() {
    let machine = machine_with("forge");
    assert_eq!(machine.check(FORGE).alarm_ids(), [""; 0]);
    machine.driver().set("compute_capability", 120);
    assert_eq!(
        machine.check(FORGE).expect_code(0).alarm_ids(),
        ["app-reinstalls-wrong-build"]
    );
    fix(&machine, FORGE);
    assert_has(
        &read(&machine, FORGE_OPTIONS),
        "export TORCH_COMMAND='pip install torch==2.11.0 torchvision --index-url https://download.pytorch.org/whl/cu130'",
    );
    assert_eq!(machine.check(FORGE).alarm_ids(), [""; 0]);
    machine.run(&["undo", "--yes"]).expect_code(0);
    assert_eq!(read(&machine, FORGE_OPTIONS), "");
}

#[test]
fn the_last_start_in_the_log_names_an_add_on_and_a_model() {
    let machine = machine_with("comfyui");
    let trouble = "Device: cuda:0 NVIDIA\n\
        Cannot import /x/fast module for custom nodes: fast.so: undefined symbol: _ZN3c10\n\
        Cannot import /x/other module for custom nodes: No module named 'cv2'\n\
        torch.OutOfMemoryError: Allocation on device\n";
    machine.write("ComfyUI/user/comfyui_8188.log", trouble);
    let check = machine.check(COMFYUI).expect_code(0);
    assert_eq!(
        check.alarm_ids(),
        ["app-add-on-broken", "app-model-too-large"]
    );
    assert_has(&check.finding("app-add-on-broken")["cause"], "/x/fast");
    machine.write(
        "ComfyUI/user/comfyui_8188.log",
        format!("{trouble}Device: cpu\n"),
    );
    let check = machine.check(COMFYUI).expect_code(0);
    assert_eq!(
        (
            check.alarms().len(),
            &check.finding("app-ran-on-cpu")["severity"]
        ),
        (0, &"note".into())
    );
}

#[test]
fn a_native_program_for_the_processor_is_named_with_and_without_a_test() {
    let machine = machine_with("llama-cpp");
    fs::remove_file(machine.home().join("llama.cpp/build/bin/libggml-cuda.so")).unwrap();
    machine.executable(
        "llama.cpp/build/bin/llama-server",
        "#!/bin/sh\necho 'Available devices:'\n",
    );
    keep_from_root(&machine, "llama.cpp");
    assert_eq!(
        machine.check(&[]).expect_code(1).alarm_ids(),
        ["cpu-only-build"]
    );
    // One that is linked statically has no such files.
    fs::remove_file(machine.home().join("llama.cpp/build/bin/libggml-cpu.so")).unwrap();
    machine.check(&[]).expect_code(0);
    assert_eq!(
        machine.check(&["--all"]).expect_code(1).alarm_ids(),
        ["cpu-only-build"]
    );
    // One from before the option cannot be judged.
    machine.executable(
        "llama.cpp/build/bin/llama-server",
        "#!/bin/sh\necho 'unknown argument'; exit 1\n",
    );
    assert_eq!(
        app(&machine.check(&["--all"]).expect_code(0), "llama-cpp")["status"],
        "not_checked"
    );
    assert_eq!(
        machine.check(&["--app", "llama.cpp"]).expect_code(1).json()["verdict"],
        "incomplete"
    );
}

#[test]
fn a_card_that_was_never_chosen_is_a_note_in_an_unused_app_and_else_a_warning() {
    let machine = machine_with("blender");
    let saved = |value: &str| format!("BLENDER-v405{value}DATA compute_device_type\0next_field");
    let value = |zeros, byte: &str| {
        let (before, after) = ("\0".repeat(zeros), "\0".repeat(25));
        saved(&format!("compute_device_type{before}{byte}{after}"))
    };
    let preferences = machine.write(".config/blender/4.5/config/userpref.blend", saved(""));
    let severity = |options: &[&str]| {
        machine.check(options).finding("app-option-keeps-cpu")["severity"].clone()
    };
    assert_eq!(severity(&[]), "warning");
    machine.write(&preferences, value(73, "\0"));
    assert_eq!(severity(&["--app", "blender"]), "error");
    fs::remove_file(preferences).unwrap();
    assert_eq!(severity(&[]), "note");
    let portable = "Downloads/blender-4.5.0-linux-x64/portable/config/userpref.blend";
    machine.write(portable, value(81, "\u{1}"));
    machine.check(&["--app", "blender"]).expect_code(0);
}

#[test]
fn a_build_without_kernels_is_told_from_one_that_finds_no_card() {
    let machine = machine_with("blender");
    let alarms = |said: &str| {
        let script = format!("#!/bin/sh\n{said}echo 'gpu-ready: Cycles lists no CUDA device'\n");
        machine.executable("Downloads/blender-4.5.0-linux-x64/blender", script);
        machine.check(&["--app", "blender"]).expect_code(1)
    };
    assert_has(
        &alarms("").finding("cpu-only-build")["fixes"],
        "blender.org",
    );
    assert_eq!(
        alarms("echo 'gpu-ready: has code for CUDA'\n").alarm_ids(),
        ["unexplained-failure"]
    );
}

#[test]
fn an_installer_that_remembers_the_processor_is_told_of_the_card() {
    let machine = machine_with("text-generation-webui");
    let (file, app) = (
        "text-generation-webui/.installer_state.json",
        "text-generation-webui",
    );
    machine.write(file, r#"{"gpu_choice": "NONE", "last": "NONE"}"#);
    fix(&machine, &["--app", app]);
    assert_eq!(
        read(&machine, file),
        r#"{"gpu_choice": "NVIDIA_CUDA128", "last": "NONE"}"#
    );
}

#[test]
fn a_broken_driver_is_told_once_and_every_app_waits_for_it() {
    let machine = machine_with("comfyui");
    machine.driver().steer("cuInit", Fault::Returns(803), &[]);
    let check = machine.check(&["--all"]).expect_code(1);
    assert_eq!(check.alarms().len(), 1, "{check}");
    let app = app(&check, "comfyui");
    assert_eq!(
        (&app["summary"], &app["fault"]),
        (&"Waiting for the driver.".into(), &"driver".into())
    );
}
