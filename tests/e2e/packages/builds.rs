//! Repairs that replace one build of PyTorch with another, and make the choice last.

use super::index::{Index, fake, file};
use super::{FIX, Manager, assert_says, install, is_installed, machine_with};
use crate::support::Machine;

/// `built_for` is the end of its `version.py`.
fn add_torch(index: &Index, version: &str, built_for: &str, on_start: &str) {
    let mut files = fake("torch");
    files.retain(|(path, _)| path != "torch/version.py");
    files.extend(file(
        "torch/version.py",
        format!("__version__ = '{version}'\n{built_for}\n"),
    ));
    for (_, code) in files.iter_mut().filter(|(path, _)| path == "fake_gpu.py") {
        *code = String::from_utf8_lossy(code)
            .replace("version.value < 13000", on_start)
            .into();
    }
    index.add(
        "torch",
        version,
        &["nvidia-cuda-runtime", "nvidia-cublas", "nvidia-cudnn-cu13"],
        files,
    );
}

fn on_a_cuda_12_driver() -> (Machine, Index) {
    let (machine, index) = machine_with(Manager::Pip, &["torch"]);
    add_torch(
        &index,
        "2.10.0",
        "cuda = '12.8'\nhip = None",
        "version.value < 12000",
    );
    machine
        .driver()
        .set("cuda_version", 12020)
        .set("driver_version", "535.261.03");
    (machine, index)
}

#[test]
fn an_older_build_replaces_one_that_is_too_new_and_outlasts_an_upgrade() {
    let (machine, _index) = on_a_cuda_12_driver();
    let before = machine.fingerprint();
    let outcome = machine.run(FIX).expect_code(0);
    for text in [
        "[driver-too-old]",
        "torch 2.10.0, in place of 2.11.0",
        "next best choice",
        "keep to torch==2.10.0",
    ] {
        assert_says(&outcome, text);
    }
    machine
        .terminal("python -m pip install --upgrade torch")
        .expect_code(0);
    assert!(is_installed(&machine, "torch-2.10.0") && machine.works_in_terminal("torch"));
    machine.run(&["undo", "--yes"]).expect_code(0);
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn an_update_to_a_build_for_amd_is_named_with_its_time_and_repaired() {
    let (machine, index) = machine_with(Manager::Uv, &["torch"]);
    machine.check(&[]).expect_code(0);
    // Times are recorded to the second.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    add_torch(
        &index,
        "2.11.0+rocm7.1",
        "cuda = None\nhip = '7.1.0'",
        "True",
    );
    install(&machine, &index, Manager::Uv, &["torch==2.11.0+rocm7.1"]);
    let outcome = machine.run(FIX).expect_code(1);
    for text in [
        "[wrong-vendor-build]",
        "an update replaced torch 2.11.0 with 2.11.0+rocm7.1",
        "not for NVIDIA's cards",
    ] {
        assert!(
            outcome
                .stdout
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
                .contains(text),
            "no {text} in {outcome}"
        );
    }
    index.remove("torch", "2.11.0+rocm7.1");
    machine.run(FIX).expect_code(0);
    assert!(machine.works_in_terminal("torch"));
}
