//! The Python probes, against fake frameworks in a real virtual environment.

use crate::support::{Fault, Machine, When};

const STAGES: [&str; 9] = [
    "import",
    "device",
    "allocate",
    "elementwise",
    "matmul-small",
    "matmul",
    "matmul-half",
    "convolution",
    "solver",
];

#[test]
fn banners_stray_modules_and_odd_paths_confuse_nothing() {
    let machine = Machine::with_home("Zoë's home");
    machine.install_jax();
    machine.install_torch();
    machine.install_cupy();
    let banner = "import os, sys\nos.write(1, b'Welcome \\xff')\nsys.stdout = None\n";
    machine.write("site/sitecustomize.py", banner);
    machine.write("jax.py", "raise SystemExit('the stray file ran')");
    machine.bashrc("export PYTHONPATH=~/site PYTHONSAFEPATH=1 PYTHONOPTIMIZE=2");
    let before = machine.fingerprint();

    let outcome = machine.check(&[]).expect_code(0);
    assert_eq!(outcome.stages("jax", "passed"), STAGES);
    assert_eq!(outcome.stages("torch", "passed"), STAGES);
    assert_eq!(
        outcome.stages("cupy", "passed"),
        [&STAGES[..7], &STAGES[8..]].concat()
    );
    assert_eq!(machine.changed_since(&before), [""; 0]);
    assert!(!machine.site_packages().join("jax/__pycache__").exists());
}

#[test]
fn each_way_of_failing_names_its_stage() {
    for (step, fault, stage) in [
        ("torch.import", Fault::Crashes, "import"),
        ("torch.half", Fault::WrongValue, "matmul-half"),
        (
            "torch.convolution",
            Fault::Raises("it broke"),
            "convolution",
        ),
        ("torch.solver", Fault::Exits(0), "solver"),
    ] {
        let machine = Machine::new();
        machine.install_torch();
        machine.driver().steer(step, fault, &[]);
        let outcome = machine.check(&[]).expect_code(1);
        assert_eq!(outcome.stages("torch", "failed"), [stage]);
        assert_eq!(outcome.alarm_ids(), ["unexplained-failure"]);
    }
}

#[test]
fn work_on_the_cpu_fails_and_says_why_cuda_did_not_start() {
    let machine = Machine::new();
    machine.install_jax();
    machine
        .driver()
        .steer("jax.device", Fault::Raises("the plugin gave up"), &[]);
    let outcome = machine.check(&[]).expect_code(1);
    assert_eq!(outcome.stages("jax", "failed"), ["device"]);
    let cause = outcome.alarms()[0]["cause"].to_string();
    assert!(
        cause.contains("on the CPU") && cause.contains("the plugin gave up"),
        "{cause}"
    );
}

#[test]
fn a_probe_never_preallocates() {
    let machine = Machine::new();
    machine.install_jax();
    let preallocating = When::Lacks("XLA_PYTHON_CLIENT_PREALLOCATE", "false");
    machine.driver().steer(
        "jax.allocate",
        Fault::Raises("took all the memory"),
        &[preallocating],
    );
    machine.bashrc("export XLA_PYTHON_CLIENT_PREALLOCATE=true");
    assert!(!machine.works_in_terminal("jax"));
    assert_eq!(
        machine.check(&[]).expect_code(0).stages("jax", "passed"),
        STAGES
    );
}

#[test]
fn a_variable_that_python_sets_at_start_is_seen() {
    let machine = Machine::new();
    machine.install_jax();
    let line = "import os; os.environ.update(JAX_PLATFORMS='cpu', HF_TOKEN='hunter2')\n";
    machine.write(machine.site_packages().join("mine.pth"), line);
    let outcome = machine.check(&[]).expect_code(1);
    assert!(
        outcome.alarms()[0]["cause"]
            .to_string()
            .contains("JAX_PLATFORMS"),
        "{outcome}"
    );
    assert!(!outcome.stdout.contains("hunter2"));
}
