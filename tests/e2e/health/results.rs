//! What `bench` measures, and what it makes of that.

use std::fs;

use serde_json::Value;

use super::{bench, during, each, machine};
use crate::support::{Fault, Machine, When};

#[test]
fn a_healthy_gpu_is_measured_and_goes_into_the_report() {
    let (machine, _) = machine();
    let before = machine.fingerprint();
    let health = bench(&machine);
    let gpu = &health["gpus"][0];
    assert_eq!(health["verdict"], "healthy", "{health}");
    assert_eq!(
        each(gpu, "measurements", "value"),
        [400.0, 24.0, 24.0, 60.0, 0.0]
    );
    assert_eq!(
        each(gpu, "measurements", "ceiling")[..4],
        [448.06, 31.5, 31.5, 76.68]
    );
    assert_eq!(gpu["findings"], Value::Array(vec![]));
    let reading = &gpu["readings"][0];
    assert_eq!(
        [
            &reading["celsius"],
            &reading["megahertz"],
            &reading["watts"]
        ],
        [61, 1530, 60]
    );
    assert_eq!(machine.changed_since(&before), [""; 0]);

    // A run that stops for a busy GPU does not replace the earlier result.
    machine.driver().set("busy_percent", 100);
    assert_eq!(bench(&machine)["verdict"], "incomplete");
    for name in ["report.md", "report.json"] {
        machine
            .run(&["report", "--quick", "--output", name])
            .expect_code(0);
        let report = fs::read_to_string(machine.home().join(name)).unwrap();
        assert!(report.contains("400 GB/s, 89% of the 448"), "{report}");
        assert!(
            !report.contains(machine.home().to_str().unwrap()),
            "{report}"
        );
    }
    let opened = machine.run(&["open", "report.json"]).expect_code(0);
    assert!(
        opened.stdout.contains("Your graphics card is healthy"),
        "{opened}"
    );
}

#[test]
fn heat_and_a_narrow_link_are_named_in_plain_text() {
    let (machine, _) = machine();
    let driver = machine.driver();
    driver
        .set("celsius", 92)
        .set("megahertz", 780)
        .set("clock_reasons", 0x20);
    driver.set("link_lanes", 1).set("transfer_speed", 1);
    let outcome = machine.run(&["bench", "--yes"]).expect_code(0);
    for words in [
        "slower than it could be",
        "[too-hot]",
        "92 °C",
        "[narrow-link]",
        "50% of",
    ] {
        assert!(outcome.stdout.contains(words), "{words}: {outcome}");
    }
}

#[test]
fn each_gpu_is_judged_alone_and_a_wrong_value_is_caught() {
    let (machine, _) = machine();
    machine.driver().set("gpus", 2).steer(
        "cuLaunchKernel",
        Fault::WrongValue,
        &[When::OnDevice(1)],
    );
    let health = bench(&machine);
    assert_eq!(each(&health, "gpus", "verdict"), ["healthy", "faulty"]);
    assert_eq!(
        health["headline"],
        "One of your graphics cards makes mistakes"
    );
    assert_eq!(each(&health["gpus"][1], "findings", "id"), ["wrong-values"]);
}

#[test]
fn missing_sensors_pinning_and_a_crashing_cublas_raise_no_alarm() {
    let (machine, toolkit) = machine();
    toolkit.steer("cublasGemmEx", Fault::Crashes, &[]);
    machine
        .driver()
        .remove("libnvidia-ml.so.1")
        .steer("cuMemAllocHost_v2", Fault::Returns(2), &[]);
    let health = bench(&machine);
    let gpu = &health["gpus"][0];
    assert_eq!(health["verdict"], "healthy", "{health}");
    assert_eq!(
        each(gpu, "measurements", "status"),
        [
            "working",
            "not_checked",
            "not_checked",
            "not_checked",
            "working"
        ]
    );
    assert!(
        gpu["details"]
            .to_string()
            .contains("cuBLAS failed: the test crashed"),
        "{gpu}"
    );
}

#[test]
fn a_test_that_fails_is_never_healthy() {
    let (crashing, _) = machine();
    crashing
        .driver()
        .steer("cuEventSynchronize", Fault::Crashes, &[]);
    for (machine, words) in [
        (crashing, "segmentation"),
        (Machine::without_driver(), "libcuda.so.1"),
    ] {
        let health = bench(&machine);
        assert_eq!(health["verdict"], "incomplete");
        assert!(
            health["gpus"][0]["details"][0]
                .as_str()
                .unwrap()
                .contains(words),
            "{health}"
        );
    }
}

#[test]
fn a_gpu_that_runs_nothing_does_not_pass_for_want_of_errors() {
    let (machine, _) = machine();
    machine.driver().set("skips_kernels", 1);
    let health = bench(&machine);
    assert_eq!(health["verdict"], "incomplete");
    assert!(
        health.to_string().contains("made wrong on purpose"),
        "{health}"
    );
}

#[test]
fn a_link_that_is_crowded_for_a_while_is_measured_at_its_best() {
    let (machine, _) = machine();
    machine.driver().set("transfer_speed", 3);
    let health = during(
        &machine,
        "Working the card hard and checking its answers",
        |_| {
            machine.driver().set("transfer_speed", 24);
        },
    );
    let gpu = &health["gpus"][0];
    assert_eq!(
        each(gpu, "measurements", "value")[1..3],
        [24.0, 24.0],
        "{health}"
    );
    assert_eq!(gpu["findings"], Value::Array(vec![]));
}
