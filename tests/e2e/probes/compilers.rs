//! "Test more", and the compiler faults that it brings out.

use crate::support::{Fault, Machine};

fn with_triton() -> Machine {
    let machine = Machine::new();
    machine.install_torch();
    machine.install_fake("triton", "triton", "3.6.0", &[]);
    machine
}

#[test]
fn compile_tests_run_only_when_asked_and_leave_the_cache_as_it_was() {
    let machine = with_triton();
    let before = machine.fingerprint();
    let last_stages = |options| {
        let mut stages = machine
            .check(options)
            .expect_code(0)
            .stages("torch", "passed");
        stages.split_off(stages.len() - 2)
    };
    assert_eq!(last_stages(&[]), ["convolution", "solver"]);
    assert_eq!(last_stages(&["--more"]), ["triton", "torch-compile"]);
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn a_cached_kernel_does_not_hide_a_missing_compiler() {
    let machine = with_triton();
    machine.write(".triton/cache/kernel", "");
    machine.driver().steer(
        "triton.compile",
        Fault::Raises("Failed to find C compiler."),
        &[],
    );
    machine.check(&[]).expect_code(0);
    let outcome = machine.check(&["--more"]).expect_code(1);
    assert_eq!(outcome.alarm_ids(), ["jit-prerequisite-missing"]);
}

#[test]
fn a_ptxas_that_does_not_know_the_gpu_is_set_aside() {
    for (capability, variable) in [
        (86, "TRITON_PTXAS_PATH"),
        (120, "TRITON_PTXAS_BLACKWELL_PATH"),
    ] {
        let machine = with_triton();
        machine.driver().set("compute_capability", capability);
        let refusal = "ptxas fatal : Value 'sm_120a' is not defined for option 'gpu-name'";
        machine.executable(
            "old/ptxas",
            format!("#!/bin/sh\necho \"{refusal}\" >&2; exit 1"),
        );
        machine.bashrc(&format!("export {variable}=~/old/ptxas"));
        let outcome = machine.check(&["--more"]).expect_code(1);
        assert_eq!(outcome.alarm_ids(), ["wrong-ptxas"]);
        assert!(
            outcome.alarms()[0]["cause"].to_string().contains(variable),
            "{outcome}"
        );
        machine.run(&["fix", "--more", "--yes"]).expect_code(0);
    }
}

#[test]
fn a_compilers_own_error_names_its_cause() {
    for (message, id) in [
        (
            "main.c:5:10: fatal error: Python.h: No such file or directory",
            "jit-prerequisite-missing",
        ),
        (
            "unsupported GNU version! gcc versions later than 13 are not supported!",
            "host-compiler-too-new",
        ),
        (
            "the provided PTX was compiled with an unsupported toolchain.",
            "ptx-newer-than-driver",
        ),
        ("out of resource: shared memory", "unexplained-failure"),
    ] {
        let machine = with_triton();
        machine
            .driver()
            .steer("triton.compile", Fault::Raises(message), &[]);
        assert_eq!(machine.check(&["--more"]).expect_code(1).alarm_ids(), [id]);
    }
}
