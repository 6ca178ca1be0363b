//! The scripts in a bug report fail as the GPU test did, and pass once the fault is gone.

use super::{save, unzip};
use crate::support::{Fault, Machine};

/// Runs every script of the bug report, before and after `remove_fault`.
fn assert_reproduces(machine: &Machine, expected: &[&str], remove_fault: impl Fn()) {
    let report = unzip(&save(machine, "report.zip", &[]))
        .remove("bug-report.md")
        .unwrap();
    let scripts: Vec<&str> = report
        .split("```python\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    assert_eq!(scripts.len(), expected.len(), "{report}");
    let run = |script: &str| {
        machine.write("reproduce.py", script);
        machine.terminal("python3 reproduce.py")
    };
    for (script, expected) in scripts.iter().zip(expected) {
        let failed = run(script).expect_code(1);
        assert!(failed.stderr.contains(expected), "{script}\n{failed}");
    }
    remove_fault();
    for script in scripts {
        run(script).expect_code(0);
    }
}

#[test]
fn a_failing_driver_call_is_reproduced() {
    for function in ["cuInit", "cuMemAlloc_v2", "cuMemcpyHtoD_v2"] {
        let machine = Machine::new();
        machine.driver().steer(function, Fault::Returns(999), &[]);
        assert_reproduces(&machine, &[&format!("{function} returned 999")], || {
            machine.driver().reset();
        });
    }
}

#[test]
fn the_driver_bug_behind_a_failing_framework_is_reproduced() {
    let machine = Machine::new();
    machine.install_jax();
    machine.driver().set("rdma_bug", 1);
    assert_reproduces(
        &machine,
        &["cuMemSetAccess returned", "CUDA_ERROR_UNKNOWN"],
        || {
            machine.driver().reset();
        },
    );
}

#[test]
fn each_failing_framework_is_reproduced() {
    let machine = Machine::new();
    machine.install_jax();
    machine.install_torch();
    machine
        .driver()
        .steer("jax.convolution", Fault::Returns(999), &[])
        .steer("torch.solver", Fault::Returns(999), &[]);
    assert_reproduces(&machine, &["conv", "inverse"], || {
        machine.driver().reset();
    });
}
