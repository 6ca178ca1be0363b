//! Signals in the middle of a check.

use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use super::{FORKS, assert_nothing_is_left, comes_true, machine, script, temporary_files};
use crate::support::{Machine, Outcome};

/// Signals the app's whole process group, as a terminal does, once a child has forked and hangs.
fn interrupt(machine: &Machine, arguments: &[&str], signal: i32) -> Outcome {
    let mut app = machine.launch("/bin/sh");
    app.args([
        "-c",
        "umask 0; exec \"$@\"",
        "sh",
        env!("CARGO_BIN_EXE_gpu-ready"),
    ])
    .args(arguments);
    let app = app
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let has_started = comes_true(|| machine.home().join("hangs").exists());
    let modes: Vec<u32> = (temporary_files(machine).iter())
        .filter_map(|file| Some(file.metadata().ok()?.mode() & 0o777))
        .collect();
    // SAFETY: the group is that of our own child, which has not been reaped.
    unsafe { libc::kill(-app.id().cast_signed(), signal) };
    let outcome = Outcome::from(app.wait_with_output().unwrap());
    assert!(has_started, "{outcome}");
    assert!(modes.iter().all(|mode| *mode == 0o700), "{modes:?}");
    assert_nothing_is_left(machine);
    std::fs::remove_file(machine.home().join("hangs")).unwrap();
    outcome
}

fn hang() -> String {
    format!("{FORKS}; : > ~/hangs; sleep 600")
}

#[test]
fn ctrl_c_a_closed_terminal_and_a_shutdown_each_give_incomplete() {
    let machine = machine();
    machine.install_jax();
    let code = format!("import os; os.system('{}')", hang());
    machine.write(machine.site_packages().join("jax/__init__.py"), code);
    for signal in [libc::SIGINT, libc::SIGHUP, libc::SIGTERM] {
        let check = interrupt(&machine, &["check", "--json", "--env", "terminal"], signal);
        assert_eq!(check.json()["verdict"], "incomplete", "{check}");
        assert_eq!(check.expect_code(1).alarm_ids(), [""; 0]);
    }
}

#[test]
fn a_killed_app_leaves_neither_descendants_nor_temporary_files() {
    let machine = machine();
    let program = script(&machine, "server", &hang());
    interrupt(&machine, &["check", "--run", &program], libc::SIGKILL);

    machine.install_jax();
    let code = format!("import os; os.system('{}')", hang());
    machine.write(machine.site_packages().join("jax/__init__.py"), code);
    interrupt(&machine, &["check", "--env", "terminal"], libc::SIGKILL);

    machine.bashrc(&hang());
    interrupt(&machine, &["check", "--env", "terminal"], libc::SIGKILL);
}

#[test]
fn ctrl_c_while_a_fix_is_being_verified_takes_it_back() {
    let machine = machine();
    machine.bashrc("export CUDA_VISIBLE_DEVICES=");
    machine.bashrc(&format!(
        "if grep -q 'by GPU [R]eady' ~/.bashrc; then {}; fi",
        hang()
    ));
    let before = machine.fingerprint();
    let fix = interrupt(&machine, &["fix", "--quick", "--yes"], libc::SIGINT).expect_code(1);
    assert!(fix.stdout.contains("cancelled"), "{fix}");
    assert_eq!(machine.changed_since(&before), [""; 0]);
}
