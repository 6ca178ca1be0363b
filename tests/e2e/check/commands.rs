//! Flags, exit codes, JSON and text.

use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{assert_says, with_jax};
use crate::support::{Fault, Machine};

#[track_caller]
pub fn assert_matches_schema(output: &Value) {
    let schema: Value =
        serde_json::from_str(include_str!("../../../docs/schema/check.json")).unwrap();
    jsonschema::validate(&schema, output).unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn with_no_nvidia_gpu_there_is_one_cause_in_plain_words() {
    let check = Machine::without_driver().check(&[]).expect_code(1);
    assert_matches_schema(&check.json());
    let [alarm] = &check.alarms()[..] else {
        panic!("{check}")
    };
    assert_ne!(alarm["id"], "unexplained-failure");
    assert!(
        !alarm["title"].as_str().unwrap().contains(['/', '_']),
        "{alarm}"
    );
}

#[test]
fn with_a_working_gpu_and_no_python_the_verdict_is_ready_and_says_what_it_covers() {
    let mut machine = Machine::new();
    machine.hide_python();
    let check = machine.check(&[]).expect_code(0).json();
    assert_matches_schema(&check);
    assert_eq!(check["verdict"], "ready");
    assert_says(
        &check["coverage"],
        "This covers the NVIDIA driver. No Python was found",
    );
}

#[test]
fn with_no_display_and_no_command_it_checks_and_keeps_a_log() {
    let machine = Machine::new();
    let output = machine.run(&[]).expect_code(0);
    assert!(
        output.stdout.starts_with("Your graphics card is ready\n"),
        "{output}"
    );
    assert!(output.stderr.contains("Testing the NVIDIA driver..."));
    let log = std::fs::read_to_string(machine.home().join(".local/state/gpu-ready/gpu-ready.log"))
        .unwrap();
    assert!(log.contains("check finished"));
}

#[test]
fn check_tests_the_current_settings_unless_told_otherwise_and_quick_stops_at_the_driver() {
    let machine = with_jax();
    machine.bashrc("export JAX_PLATFORMS=gpu");
    let venv = machine.venv().display().to_string();
    assert!(
        machine
            .run(&["check", "--python", &venv])
            .expect_code(0)
            .stdout
            .contains("ready for JAX")
    );
    machine.check(&[]).expect_code(1);
    let quick = machine.check(&["--quick"]).expect_code(0).json();
    assert!(
        quick["tests"]
            .as_array()
            .unwrap()
            .iter()
            .all(|test| test["target"] == "driver")
    );
}

#[test]
fn a_wrong_call_exits_2_and_names_the_cause() {
    let machine = Machine::new();
    for (call, cause) in [
        (
            &["check", "--python", "/no/python"][..],
            "/no/python is not a Python interpreter",
        ),
        (
            &["check", "--run", "no-such-program"],
            "no-such-program was not found",
        ),
        (&["check", "--run", " "], "is empty"),
        (&["check", "--timeout", "0"], "above zero"),
        (&["undo", "99", "--yes"], "no fix 99"),
        (&["frobnicate"], "frobnicate"),
    ] {
        let output = machine.run(call).expect_code(2);
        assert!(
            output.stderr.contains(cause) && output.stdout.is_empty(),
            "{output}"
        );
    }
}

#[test]
fn nothing_changes_in_a_dry_run_or_with_nobody_to_ask() {
    let machine = Machine::new();
    machine.bashrc("export CUDA_VISIBLE_DEVICES=");
    let before = machine.fingerprint();
    let dry_run = machine.run(&["fix", "--dry-run"]).expect_code(1);
    assert!(
        dry_run.stdout.contains("Proven fix") && dry_run.stdout.contains(".bashrc"),
        "{dry_run}"
    );
    assert!(
        machine
            .run(&["fix"])
            .expect_code(2)
            .stderr
            .contains("--yes")
    );
    assert_eq!(machine.changed_since(&before), [""; 0]);

    machine.run(&["fix", "--yes"]).expect_code(0);
    machine.run(&["undo"]).expect_code(2);
    machine.check(&[]).expect_code(0);
}

#[test]
fn history_lists_fixes_and_undo_takes_the_newest_or_a_named_one() {
    let machine = with_jax();
    machine.bashrc("export CUDA_VISIBLE_DEVICES= JAX_PLATFORMS=gpu");
    machine.run(&["fix", "--yes"]).expect_code(0);
    let fixes = machine.run(&["history", "--json"]).expect_code(0).json()["fixes"].clone();
    assert_eq!(
        (&fixes[0]["cause"], &fixes[1]["cause"]),
        (
            &"jax-platforms-invalid".into(),
            &"visible-devices-mask".into()
        )
    );
    assert!(
        machine
            .run(&["history"])
            .stdout
            .contains("A setting hides your graphics card")
    );

    machine.run(&["undo", "--yes"]).expect_code(0);
    assert_eq!(machine.check(&[]).alarm_ids(), ["jax-platforms-invalid"]);
    machine
        .run(&["undo", fixes[1]["id"].as_str().unwrap(), "--yes"])
        .expect_code(0);
    assert_eq!(machine.check(&[]).alarms().len(), 2);
    assert!(
        machine
            .run(&["undo", "--yes"])
            .expect_code(0)
            .stdout
            .contains("no fix to undo")
    );
}

#[test]
fn ctrl_c_ends_a_check_as_incomplete_and_leaves_no_child() {
    let machine = Machine::new();
    machine.driver().steer("cuInit", Fault::Hangs, &[]);
    let app = machine
        .app()
        .args(["check", "--json", "--timeout", "600"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let deadline = Instant::now() + Duration::from_secs(120);
    while !machine
        .leftover_children()
        .iter()
        .any(|child| child.contains("driver"))
    {
        assert!(Instant::now() < deadline, "the driver test never started");
        std::thread::sleep(Duration::from_millis(20));
    }
    // SAFETY: the id is that of our own child, which has not been reaped.
    unsafe { libc::kill(app.id().cast_signed(), libc::SIGINT) };
    let output = app.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["verdict"],
        "incomplete"
    );
    assert_eq!(machine.leftover_children(), [""; 0]);
}
