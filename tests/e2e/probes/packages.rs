//! Package faults, from the files on disk to the finding.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Fault, Machine};

#[test]
fn missing_wheels_are_listed_unless_a_toolkit_serves() {
    let machine = Machine::new();
    machine.install_jax();
    machine.remove_package("nvidia-cublas");
    machine.remove_package("nvidia-cudnn-cu13");
    let outcome = machine.check(&[]).expect_code(1);
    assert_eq!(outcome.alarm_ids(), ["cuda-wheels-missing"]);
    let finding = outcome.finding("cuda-wheels-missing");
    assert!(
        finding["cause"]
            .to_string()
            .contains("nvidia-cublas and nvidia-cudnn-cu13")
    );
    assert!(
        finding["fixes"][0]["preview"]
            .to_string()
            .contains("jax==0.7.2")
    );

    let toolkit = machine.libraries("cuda/lib64");
    machine.library_path(
        toolkit
            .add("libcublas.so.13")
            .add("libcublasLt.so.13")
            .add("libcudnn.so.9"),
    );
    assert_eq!(machine.check(&[]).expect_code(0).alarm_ids(), [""; 0]);
}

#[test]
fn a_cpu_build_is_named_even_beside_a_broken_driver() {
    let machine = Machine::new();
    machine.install_torch();
    let version = "__version__ = '2.11.0+cpu'\r\ncuda: object = None\r\nhip = None\r\n";
    machine.write(machine.site_packages().join("torch/version.py"), version);
    let outcome = machine.check(&[]).expect_code(1);
    assert_eq!(outcome.alarm_ids(), ["cpu-only-build"]);
    assert!(outcome.stdout.contains("torch==2.11.0"), "{outcome}");

    machine
        .driver()
        .steer("cuMemAlloc_v2", Fault::Returns(700), &[]);
    assert_eq!(
        machine.check(&[]).alarm_ids(),
        ["unexplained-failure", "cpu-only-build"]
    );
}

#[test]
fn cpu_packages_that_only_came_along_are_not_run() {
    let machine = Machine::new();
    machine.install_torch();
    for module in ["onnxruntime", "numba"] {
        let file = machine.site_packages().join(module).join("__init__.py");
        machine.add_package(
            module,
            "1.0",
            &[],
            &[machine.write(file, "raise SystemExit")],
        );
    }
    // An uninstall can leave an empty folder behind, which is not the package.
    fs::create_dir(machine.site_packages().join("jax")).unwrap();
    let outcome = machine.check(&[]).expect_code(0);
    assert_eq!(outcome.alarm_ids(), [""; 0]);
    assert!(
        outcome.finding("cpu-only-build")["cause"]
            .to_string()
            .contains("onnxruntime 1.0")
    );
}

#[test]
fn a_library_that_is_cut_short_is_told_from_one_that_another_wheel_replaced() {
    let machine = Machine::new();
    machine.install_torch();
    let library = machine
        .site_packages()
        .join("nvidia/cudnn/lib/libcudnn.so.9");
    let bytes = fs::read(&library).unwrap();
    fs::write(&library, &bytes[..bytes.len() / 4]).unwrap();
    assert_eq!(machine.check(&[]).alarm_ids(), ["library-file-damaged"]);

    fs::write(&library, [&bytes[..], b"another build"].concat()).unwrap();
    machine.add_package("nvidia-cudnn-cu12", "9.10.2.21", &[], &[library]);
    let working = machine.check(&[]).expect_code(0);
    assert_eq!(
        working.finding("wheels-overwrite-each-other")["severity"],
        "note"
    );

    machine
        .wheel_libraries("nvidia/cudnn/lib")
        .steer("cudnnCreate", Fault::Returns(4000), &[]);
    let failing = machine.check(&[]);
    assert_eq!(failing.alarm_ids(), ["wheels-overwrite-each-other"]);
    assert!(
        failing.stdout.contains("nvidia-cudnn-cu13==9.17.1.4"),
        "{failing}"
    );
}

#[test]
fn a_cpu_build_explains_only_a_program_that_meets_it() {
    let machine = Machine::new();
    machine.install_torch();
    let version = "__version__ = '2.11.0+cpu'\ncuda = None\n";
    machine.write(machine.site_packages().join("torch/version.py"), version);
    let alarms = |script: &str| {
        machine.write("train.py", script);
        machine.check(&["--run", "python train.py"]).alarm_ids()
    };
    assert_eq!(
        alarms("import torch; torch.cuda.init()"),
        ["cpu-only-build"]
    );
    assert_eq!(
        alarms("import torch; torch.cuda.is_available()"),
        ["cpu-only-build"]
    );
    assert_eq!(alarms("import fake_gpu; fake_gpu.start(); 1 / 0").len(), 2);
}

#[test]
fn a_missing_or_damaged_package_is_named_after_one_run_and_beside_a_broken_driver() {
    let empty = |machine: &Machine| {
        machine.write(
            machine
                .site_packages()
                .join("nvidia/cudnn/lib/libcudnn.so.9"),
            "",
        );
    };
    let remove = |machine: &Machine| machine.remove_package("nvidia-cudnn-cu13");
    for (fault, id) in [
        (empty as fn(&Machine), "library-file-damaged"),
        (remove, "cuda-wheels-missing"),
    ] {
        let machine = Machine::new();
        machine.install_torch();
        let counting = "import os\n\
                        with open(os.path.expanduser('~/runs'), 'a') as runs: runs.write('.')\n\
                        __version__, cuda = '2.11.0', '13.0'";
        machine.write(machine.site_packages().join("torch/version.py"), counting);
        fault(&machine);
        assert_eq!(machine.check(&[]).alarm_ids(), [id]);
        assert_eq!(
            fs::read_to_string(machine.home().join("runs")).unwrap(),
            "."
        );

        machine
            .driver()
            .steer("cuMemAlloc_v2", Fault::Returns(700), &[]);
        assert_eq!(machine.check(&[]).alarm_ids(), ["unexplained-failure", id]);
    }
}

#[test]
fn a_dangling_interpreter_is_a_broken_environment() {
    let machine = Machine::new();
    let python = machine.python();
    let link = python.with_file_name("python3");
    fs::remove_file(&link).unwrap();
    symlink(machine.root().join("python3.9"), link).unwrap();
    let outcome = machine
        .check(&["--python", python.to_str().unwrap()])
        .expect_code(1);
    assert_eq!(outcome.alarm_ids(), ["python-environment-broken"]);
    assert!(
        outcome.alarms()[0]["cause"]
            .to_string()
            .contains("python3.9")
    );
}
