//! The driver's test, against every way in which a driver can misbehave.

use crate::support::{Fault, Machine, When};

const NEEDED: [&str; 8] = [
    "load", "init", "devices", "context", "allocate", "copy", "compile", "kernel",
];

#[track_caller]
fn assert_one_finding_names(stage: &str, function: &str, fault: Fault, words: &str) {
    let machine = Machine::new();
    machine.driver().steer(function, fault, &[]);
    let timeout = if matches!(fault, Fault::Hangs) {
        "3"
    } else {
        "60"
    };
    let outcome = machine
        .check(&["--quick", "--timeout", timeout])
        .expect_code(1);
    assert_eq!(outcome.stages("driver", "failed"), [stage], "{outcome}");
    let [alarm] = &outcome.alarms()[..] else {
        panic!("not one alarm: {outcome}")
    };
    let cause = alarm["cause"].as_str().unwrap();
    assert!(
        cause.contains(&format!("\"{stage}\"")) && cause.contains(words),
        "{cause}"
    );
    assert_eq!(machine.leftover_children(), [""; 0]);
}

#[test]
fn an_error_gives_one_finding_that_names_the_stage() {
    for (stage, function) in [
        ("devices", "cuDeviceGetCount"),
        ("context", "cuDevicePrimaryCtxRetain"),
        ("allocate", "cuMemAlloc_v2"),
        ("copy", "cuMemcpyHtoD_v2"),
        ("compile", "cuModuleLoadDataEx"),
        ("kernel", "cuLaunchKernel"),
    ] {
        assert_one_finding_names(stage, function, Fault::Returns(700), function);
    }
}

#[test]
fn a_crash_or_an_early_exit_gives_one_finding_that_names_the_stage() {
    assert_one_finding_names("init", "cuInit", Fault::Crashes, "segmentation fault");
    assert_one_finding_names("kernel", "cuLaunchKernel", Fault::Exits(0), "exited");
}

#[test]
fn a_hang_gives_one_finding_that_names_the_stage() {
    assert_one_finding_names("allocate", "cuMemAlloc_v2", Fault::Hangs, "in time");
}

#[test]
fn a_wrong_value_gives_one_finding_that_names_the_stage() {
    assert_one_finding_names("copy", "cuMemcpyDtoH_v2", Fault::WrongValue, "wrong value");
    assert_one_finding_names("kernel", "cuLaunchKernel", Fault::WrongValue, "wrong value");
}

#[test]
fn a_healthy_driver_passes_every_route_that_it_supports() {
    let machine = Machine::new();
    let passed = || {
        machine
            .check(&["--quick"])
            .expect_code(0)
            .stages("driver", "passed")
    };
    let routes = [
        "allocate-pool",
        "allocate-virtual",
        "allocate-virtual-rdma",
        "load-unversioned",
    ];
    assert_eq!(passed(), [&NEEDED[..], &routes].concat());

    machine.driver().set("rdma_supported", 0);
    assert_eq!(
        passed(),
        [&NEEDED[..], &[routes[0], routes[1], routes[3]]].concat()
    );
}

#[test]
fn a_broken_route_that_nothing_takes_raises_no_alarm() {
    let machine = Machine::new();
    machine.driver().set("rdma_bug", 1);
    machine.install_torch();
    let outcome = machine.check(&[]).expect_code(0);
    assert_eq!(
        outcome.stages("driver", "failed"),
        ["allocate-virtual-rdma"]
    );
    assert_eq!(outcome.alarm_ids(), [""; 0]);
}

#[test]
fn every_visible_gpu_is_tested_and_no_hidden_one() {
    let machine = Machine::new();
    machine.driver().set("gpus", 2).steer(
        "cuLaunchKernel",
        Fault::WrongValue,
        &[When::OnDevice(1)],
    );
    let outcome = machine.check(&["--quick"]).expect_code(1);
    assert_eq!(outcome.stages("driver", "failed"), ["kernel"]);
    assert!(outcome.stdout.contains("on GPU 1"), "{outcome}");
    assert!(
        outcome.stdout.contains("test passed on GPU 0."),
        "{outcome}"
    );

    machine.bashrc("export CUDA_VISIBLE_DEVICES=0");
    machine.check(&["--quick"]).expect_code(0);
}

#[test]
fn a_crash_in_nvml_does_not_stop_the_check() {
    let machine = Machine::new();
    machine
        .driver()
        .steer("nvmlDeviceGetName", Fault::Crashes, &[]);
    assert_eq!(
        machine.check(&["--quick"]).expect_code(0).alarm_ids(),
        [""; 0]
    );
}

#[test]
fn a_kepler_card_gets_a_kernel_that_it_can_compile() {
    let machine = Machine::new();
    machine.driver().set("compute_capability", 37);
    let passed = machine
        .check(&["--quick"])
        .expect_code(0)
        .stages("driver", "passed");
    assert_eq!(passed[..NEEDED.len()], NEEDED);
}

#[test]
fn a_list_of_processes_that_the_driver_garbles_is_left_out() {
    let cause = |version| {
        let machine = Machine::new();
        let driver = machine.driver();
        driver
            .set("driver_version", version)
            .set("memory_free", 1 << 20)
            .set("programs", 2);
        driver.steer("cuMemAlloc_v2", Fault::Returns(2), &[]);
        let alarms = machine.check(&["--quick"]).expect_code(1).alarms();
        let full = alarms.iter().find(|alarm| alarm["id"] == "gpu-memory-full");
        full.unwrap()["cause"].to_string()
    };
    assert!(cause("535.104.05").contains("train-model (process 4242"));
    assert!(!cause("535.54.03").contains("process"));
}
