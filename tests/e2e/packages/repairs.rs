//! Repairs that run to their end: kept, rolled back, or undone.

use std::fs;
use std::os::unix::fs::symlink;

use super::index::{CUBLAS, CUDNN, Index, fake, file};
use super::{FIX, JAX_WITHOUT_WHEELS, Manager, assert_says, install, is_installed, machine_with};
use crate::support::{Fault, Machine};

fn missing_wheels_are_installed_and_undone(manager: Manager, installer: &str) {
    let (machine, index) = machine_with(manager, JAX_WITHOUT_WHEELS);
    let before = machine.fingerprint();
    let unasked = machine.run(&["fix", "--yes"]).expect_code(1);
    for text in [
        "[cuda-wheels-missing]",
        "Install: nvidia-cublas, nvidia-cuda-runtime, nvidia-cudnn-cu13",
        "Keep: jax==0.7.2",
        "Download: about 790 MB",
        "needs --packages",
    ] {
        assert_says(&unasked, text);
    }
    assert_eq!(machine.changed_since(&before), [""; 0]);

    let solved = machine
        .run(&["fix", "--dry-run", "--packages"])
        .expect_code(1);
    assert_says(&solved, "It installs 3 packages and removes none.");
    assert_says(&solved, "Install: nvidia-cublas 13.1.0.3");
    assert_eq!(machine.changed_since(&before), [""; 0]);

    assert_says(
        &machine.run(FIX).expect_code(0),
        "Installing the packages...",
    );
    assert!(machine.works_in_terminal("jax") && is_installed(&machine, "jax-0.7.2"));
    let recorded = machine
        .site_packages()
        .join("nvidia_cublas-13.1.0.3.dist-info/INSTALLER");
    assert_eq!(fs::read_to_string(recorded).unwrap().trim(), installer);
    let history = machine.run(&["history", "--json"]).json();
    assert_eq!(history["fixes"][0]["cause"], "cuda-wheels-missing");
    assert_eq!(history["fixes"][0]["active"], true);

    fs::remove_dir_all(index.folder).unwrap();
    machine.run(&["undo", "--yes"]).expect_code(0);
    assert_eq!(machine.changed_since(&before), [""; 0]);
    assert!(!machine.site_packages().join("nvidia").exists());
}

#[test]
fn pip_installs_the_missing_wheels_and_jax_keeps_its_version() {
    missing_wheels_are_installed_and_undone(Manager::Pip, "pip");
}

#[test]
fn uv_installs_the_missing_wheels_and_jax_keeps_its_version() {
    missing_wheels_are_installed_and_undone(Manager::Uv, "uv");
}

fn nothing_is_written_through_a_link(manager: Manager) {
    let (machine, _index) = machine_with(manager, &["torch"]);
    let (site, shared) = (machine.site_packages(), machine.home().join("shared"));
    fs::create_dir(&shared).unwrap();
    for name in ["nvidia", "torch"] {
        fs::rename(site.join(name), shared.join(name)).unwrap();
        symlink(shared.join(name), site.join(name)).unwrap();
    }
    let bytes = fs::read(shared.join(CUBLAS)).unwrap();
    fs::write(shared.join(CUBLAS), &bytes[..bytes.len() / 4]).unwrap();
    let before = machine.fingerprint();

    assert_says(&machine.run(FIX).expect_code(0), "[library-file-damaged]");
    assert!(machine.works_in_terminal("torch") && site.join("torch").is_symlink());
    let changed = machine.changed_since(&before);
    assert!(
        changed
            .iter()
            .all(|path| path.starts_with("project/.venv/")),
        "{changed:?}"
    );

    machine.run(&["undo", "--all", "--yes"]).expect_code(0);
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn pip_mends_a_damaged_library_and_leaves_a_linked_folder_alone() {
    nothing_is_written_through_a_link(Manager::Pip);
}

#[test]
fn uv_mends_a_damaged_library_and_leaves_a_linked_folder_alone() {
    nothing_is_written_through_a_link(Manager::Uv);
}

#[test]
fn pip_does_not_write_through_a_dangling_link() {
    let (machine, _index) = machine_with(Manager::Pip, JAX_WITHOUT_WHEELS);
    let (link, outside) = (
        machine.site_packages().join(CUDNN),
        machine.home().join("outside"),
    );
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(&outside, &link).unwrap();
    machine.run(FIX).expect_code(0);
    assert!(link.is_file() && !outside.exists());
}

#[test]
fn packages_that_lie_outside_the_environment_are_refused() {
    let (machine, _index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    let (site, outside) = (machine.site_packages(), machine.home().join("other disk"));
    fs::rename(&site, &outside).unwrap();
    symlink(outside, site).unwrap();
    let before = machine.fingerprint();
    assert_says(
        &machine.run(FIX).expect_code(1),
        "keeps its packages outside itself",
    );
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

/// A CPU build of PyTorch and its torchvision, which no index has any more.
fn with_local_cpu_build(new_torchvision: &str) -> (Machine, Index) {
    let (machine, index) = machine_with(Manager::Uv, &["nvidia-cuda-runtime"]);
    let mut torch = fake("torch");
    torch.retain(|(path, _)| path != "torch/version.py");
    torch.extend(file(
        "torch/version.py",
        "__version__ = '2.11.0+cpu'\ncuda = None\nhip = None\n",
    ));
    index.add("torch", "2.11.0+cpu", &[], torch);
    let module = |code| file("torchvision/__init__.py", code);
    index.add(
        "torchvision",
        "0.26.0+cpu",
        &["torch==2.11.0"],
        module("import torch"),
    );
    install(
        &machine,
        &index,
        Manager::Uv,
        &["torch==2.11.0+cpu", "torchvision"],
    );
    index.remove("torch", "2.11.0+cpu");
    index.remove("torchvision", "0.26.0+cpu");
    index.add(
        "torchvision",
        "0.26.0",
        &["torch==2.11.0"],
        module(new_torchvision),
    );
    index.add(
        "torchvision",
        "0.27.0",
        &["torch==2.12.0"],
        module("import torch"),
    );
    index.add("torch", "2.12.0", &[], fake("torch"));
    (machine, index)
}

#[test]
fn a_companion_moves_with_the_framework() {
    let (machine, _index) =
        with_local_cpu_build(include_str!("../../fake/python/torchvision/__init__.py"));
    assert_says(&machine.run(FIX).expect_code(0), "[cpu-only-build]");
    assert!(is_installed(&machine, "torch-2.11.0") && is_installed(&machine, "torchvision-0.26.0"));
    assert!(machine.works_in_terminal("torch"));
}

#[test]
fn a_repair_that_breaks_a_companion_brings_the_local_build_back() {
    let (machine, _index) = with_local_cpu_build("raise ImportError");
    let before = machine.fingerprint();
    assert_says(
        &machine.run(FIX).expect_code(1),
        "torchvision stopped working",
    );
    assert_eq!(machine.changed_since(&before), [""; 0]);
    assert_eq!(machine.terminal("python -c 'import torchvision'").code, 0);
}

#[test]
fn a_repair_that_does_not_cure_is_rolled_back() {
    let (machine, index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    index.add("nvidia-cudnn-cu13", "9.99", &[], file(CUDNN, "no library"));
    let before = machine.fingerprint();
    assert_says(&machine.run(FIX).expect_code(1), "the test still failed");
    assert_eq!(machine.changed_since(&before), [""; 0]);
    assert_eq!(
        machine.run(&["history", "--json"]).json()["fixes"][0]["state"],
        "undone"
    );
}

#[test]
fn of_two_wheels_that_share_a_file_the_needed_one_is_installed_again() {
    let (machine, index) = machine_with(Manager::Uv, &["torch"]);
    index.add(
        "nvidia-cudnn-cu12",
        "9.10.2.21",
        &[],
        file(CUDNN, "for another CUDA"),
    );
    install(&machine, &index, Manager::Uv, &["nvidia-cudnn-cu12"]);
    assert_says(
        &machine.run(FIX).expect_code(0),
        "[wheels-overwrite-each-other]",
    );
    assert!(!is_installed(&machine, "nvidia_cudnn_cu12-9.10.2.21"));
}

#[test]
fn numpy_goes_back_and_the_package_that_wants_the_new_one_is_named() {
    let (machine, index) = machine_with(Manager::Uv, &["nvidia-cuda-runtime"]);
    index.add("numpy", "2.4.0", &[], file("numpy.py", "row_stack = None"));
    index.add("numpy", "2.5.2", &[], file("numpy.py", ""));
    index.add("newest", "1", &["numpy>=2.5"], file("newest.py", ""));
    install(&machine, &index, Manager::Uv, &["torch", "newest"]);
    let torch = machine.site_packages().join("torch/__init__.py");
    let source = fs::read_to_string(&torch).unwrap();
    fs::write(torch, source + "\nimport numpy\nnumpy.row_stack\n").unwrap();
    assert_says(
        &machine.run(FIX).expect_code(0),
        "newest asks for numpy>=2.5",
    );
    assert!(is_installed(&machine, "numpy-2.4.0"));
}

#[test]
fn beside_a_broken_driver_a_repair_stays_and_says_that_it_is_untested() {
    let (machine, _index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    machine.driver().steer("cuInit", Fault::Returns(999), &[]);
    let fix = machine.run(FIX).expect_code(1);
    assert_says(&fix, "Changed, but not yet tested");
    assert_says(&fix, "tested only once the driver works");
    machine.driver().reset();
    assert!(machine.works_in_terminal("jax"));
}

#[test]
fn a_setting_and_a_repair_are_made_together() {
    let (machine, _index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    machine.bashrc("export CUDA_VISIBLE_DEVICES=");
    let before = machine.fingerprint();
    machine.run(FIX).expect_code(0);
    assert!(machine.works_in_terminal("jax"));
    machine.run(&["undo", "--all", "--yes"]).expect_code(0);
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn undo_keeps_what_the_user_installed_later_and_never_mixes_versions() {
    let (machine, index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    machine.run(FIX).expect_code(0);
    index.add("nvidia-own", "1", &[], file("nvidia/own.py", ""));
    install(&machine, &index, Manager::Uv, &["nvidia-own"]);
    machine.run(&["undo", "--yes"]).expect_code(0);
    assert!(machine.site_packages().join("nvidia/own.py").exists());
    assert!(!machine.site_packages().join(CUDNN).exists());

    machine.run(FIX).expect_code(0);
    index.add("nvidia-cudnn-cu13", "9.20", &[], index.library(CUDNN));
    install(&machine, &index, Manager::Uv, &["nvidia-cudnn-cu13==9.20"]);
    assert_says(
        &machine.run(&["history"]),
        "nvidia-cudnn-cu13 has been changed",
    );
    machine.run(&["undo", "r2", "--yes"]).expect_code(2);
    assert_says(
        &machine.run(&["undo", "--yes"]).expect_code(2),
        "fix r2 cannot be undone",
    );
    assert_says(
        &machine.run(&["undo", "--all", "--yes"]).expect_code(0),
        "Fix r2 stays",
    );
    assert!(machine.works_in_terminal("jax"));
}

#[test]
fn a_record_in_the_first_format_is_read_and_a_newer_one_is_refused() {
    let machine = Machine::new();
    let record = include_str!("fixtures/packages-1.json");
    let path = machine.write(".local/state/gpu-ready/packages.json", record);
    let history = machine.run(&["history", "--json"]).expect_code(0).json();
    assert_eq!(history["fixes"][0]["changes"][0], "Install: nvidia-cublas");
    assert!(
        history["fixes"][0]["notes"][0]
            .to_string()
            .contains("are gone")
    );

    fs::write(path, record.replace("\"format\": 1", "\"format\": 2")).unwrap();
    assert_says(
        &machine.run(&["history"]).expect_code(2),
        "from a newer GPU Ready",
    );
}

#[test]
fn a_confirmed_repair_that_an_earlier_one_made_needless_says_so() {
    let (machine, index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);

    install(&machine, &index, Manager::Uv, &["--no-deps", "torch"]);
    let outcome = machine.run(FIX).expect_code(0);
    let count = |text| outcome.stdout.matches(text).count();
    assert_eq!(count("The change for"), 2, "{outcome}");
    assert_eq!(
        count("Fixed, and retested") + count("No longer needed"),
        2,
        "{outcome}"
    );
}
