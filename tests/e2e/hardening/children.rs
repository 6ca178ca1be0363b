//! Interpreters and programs that flood, fork, ignore signals or read standard input.

use std::io::Write;
use std::process::Stdio;

use super::{FORKS, assert_nothing_is_left, machine, script};
use crate::support::{Machine, Outcome};

/// A Python that does something first, as a shim or a wrapper may.
fn check_python_after(machine: &Machine, commands: &str, options: &[&str]) -> Outcome {
    let wrapper = format!("{commands}\nexec '{}' \"$@\"", machine.python().display());
    machine.check(
        &[
            &["--python", &script(machine, "shims/python", &wrapper)],
            options,
        ]
        .concat(),
    )
}

#[test]
fn a_flood_of_bytes_that_are_not_text_hides_no_result() {
    let machine = machine();
    machine.install_jax();
    let flood = "import os\nfor pipe in 1, 2: os.write(pipe, (b'\\xff\\0' * 5000 + b'\\n') * 1300)";
    machine.write(
        machine.site_packages().join("jax_cuda13_plugin/flood.py"),
        flood,
    );
    machine.on_jax_import("import jax_cuda13_plugin.flood");
    let check = machine.check(&[]).expect_code(0);
    assert!(
        check.stages("jax", "passed").contains(&"matmul".to_owned()),
        "{check}"
    );
    assert!(check.stdout.len() < 100_000);
    assert_nothing_is_left(&machine);
}

#[test]
fn a_program_that_floods_for_ever_is_stopped_and_is_not_called_ready() {
    let machine = machine();
    let flood = format!("yes {}", ".".repeat(500));
    let check = machine
        .check(&["--quick", "--run", &flood, "--timeout", "5"])
        .expect_code(1);
    assert_eq!(check.json()["verdict"], "incomplete", "{check}");
    assert_nothing_is_left(&machine);
}

#[test]
fn what_a_passing_test_has_forked_is_ended_wherever_it_went() {
    let machine = machine();
    machine.install_jax();
    let check = check_python_after(&machine, FORKS, &[]).expect_code(0);
    assert!(!check.stages("jax", "passed").is_empty(), "{check}");
    assert_nothing_is_left(&machine);
}

#[test]
fn a_program_that_ignores_signals_and_keeps_forking_is_ended() {
    let machine = machine();
    let commands = format!("trap '' TERM INT HUP; while :; do {FORKS}; sleep 1; done");
    let program = script(&machine, "stubborn", &commands);
    let check = machine
        .check(&["--quick", "--run", &program, "--timeout", "5"])
        .expect_code(1);
    assert_eq!(
        check.stages("program", "not_checked"),
        ["start-cuda"],
        "{check}"
    );
    assert_nothing_is_left(&machine);
}

#[test]
fn a_child_that_reads_gets_neither_what_the_user_types_nor_a_wait() {
    let machine = machine();
    let commands = "cat - /dev/tty >> ~/read; exec /usr/bin/python3 \"$@\"";
    let python = script(&machine, "shims/python", commands);
    let mut app = machine.app();
    app.args(["check", "--json", "--python", &python]);
    let mut app = app
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut keyboard = app.stdin.take().unwrap();
    keyboard.write_all(b"typed\n").unwrap();
    Outcome::from(app.wait_with_output().unwrap()).expect_code(0);
    assert_eq!(std::fs::read(machine.home().join("read")).unwrap(), b"");
    assert_nothing_is_left(&machine);
}
