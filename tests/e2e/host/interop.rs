//! Windows programs that may not be started, fail, or never answer.

use std::fs;

use super::assert_mentions;
use super::system::System;
use super::windows::{CMD, NVIDIA_SMI, POWERSHELL, WHOAMI};

fn with_programs_that(body: &str) -> System {
    let system = System::wsl();
    // With two users, only Windows can say whose folder is meant.
    system.write("/mnt/c/Users/other/AppData/desktop.ini", "");
    for program in [CMD, POWERSHELL, NVIDIA_SMI, WHOAMI] {
        system.script(program, body);
    }
    system
}

/// A working machine stays ready, and a broken one gets its likeliest cause. Both say what was
/// left out, and why.
#[track_caller]
fn is_survived(system: &System, reason: &str) {
    let healthy = system.check(&[]).expect_code(0);
    assert_eq!(healthy.alarm_ids(), [""; 0]);
    assert_mentions(&healthy.json()["coverage"], &["not fully checked", reason]);

    system.remove_windows_driver();
    let broken = system.check(&[]).expect_code(1);
    assert_eq!(
        broken.alarm_ids(),
        ["wsl-windows-driver-missing"],
        "{broken}"
    );
    assert_mentions(&broken.alarms()[0], &["probably", "not checked"]);
    assert_eq!(system.machine.leftover_children(), [""; 0]);
}

#[test]
fn with_interop_off_no_windows_program_is_started() {
    let system = with_programs_that("touch /started");
    system.write("/etc/wsl.conf", "[interop]\nenabled=false\n");
    is_survived(&system, "turned off");
    assert!(!system.path("/started").exists());
}

#[test]
fn programs_that_hang_are_given_up_on_and_ended() {
    is_survived(&with_programs_that("exec sleep 600"), "cmd.exe");
}

#[test]
fn programs_that_fail_are_survived() {
    is_survived(
        &with_programs_that("echo 'UtilAcceptVsock: accept4 failed' >&2; exit 1"),
        "cmd.exe",
    );
}

#[test]
fn an_unmounted_windows_drive_is_survived() {
    let system = System::wsl();
    fs::remove_dir_all(system.path("/mnt/c")).unwrap();
    is_survived(&system, "not mounted");
}
