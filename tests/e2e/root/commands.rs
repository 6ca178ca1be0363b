//! `fix --system`, `undo` and `--resume`, for someone who is root in a staged WSL.

use std::fs;

use super::{assert_says, read, settings_of};
use crate::host::system::System;
use crate::host::windows::LIBRARIES;

const UNMOUNTED: &str = "/usr/lib/wsl/unmounted";

fn with_gpu_switched_off() -> System {
    let system = System::wsl().with_helper();
    system.write("/etc/wsl.conf", "[gpu]\nenabled=false\n");
    fs::rename(system.path(LIBRARIES), system.path(UNMOUNTED)).unwrap();
    system
}

#[test]
fn a_system_change_needs_its_own_flag_and_is_undone_only_by_its_id() {
    let system = with_gpu_switched_off();
    let before = settings_of(&system);
    assert_eq!(
        system.check(&[]).finding("wsl-gpu-disabled")["fixes"][0]["kind"],
        "system"
    );
    assert_says(
        &system
            .run(&["fix", "--yes", "--packages"])
            .expect_code(1)
            .stdout,
        &["needs --system"],
    );
    let preview = system
        .run(&["fix", "--system", "--dry-run"])
        .expect_code(1)
        .stdout;
    assert_says(
        &preview,
        &[
            "In /etc/wsl.conf:\n  - enabled=false\n  + enabled=true",
            "You can undo it",
        ],
    );
    assert_says(
        &system.run(&["fix", "--system"]).expect_code(2).stderr,
        &["no terminal to ask on"],
    );
    assert_eq!(settings_of(&system), before);

    let fixed = system.run(&["fix", "--system", "--yes"]).expect_code(1);
    assert_says(
        &fixed.stdout,
        &["Waiting for a restart", "gpu-ready undo y1"],
    );
    system.run(&["undo", "--all", "--yes"]).expect_code(0);
    system.run(&["undo", "--yes"]).expect_code(0);
    assert_eq!(read(&system, "/etc/wsl.conf"), "[gpu]\nenabled=true\n");
    assert_says(
        &system.run(&["undo", "y1", "--yes"]).expect_code(0).stdout,
        &["once WSL has been restarted"],
    );
    assert_eq!(settings_of(&system), before);
    assert!(
        !system
            .run(&["--resume"])
            .stdout
            .contains("Waiting for a restart")
    );
}

#[test]
fn it_is_called_fixed_only_once_the_card_works_after_the_restart() {
    let system = with_gpu_switched_off();
    system.run(&["fix", "--system", "--yes"]).expect_code(1);
    assert_says(
        &system.run(&["--resume"]).expect_code(1).stdout,
        &["Waiting for a restart"],
    );
    let state = || system.run(&["history", "--json"]).json()["fixes"][0]["state"].clone();
    assert_eq!(state(), "applied");

    fs::rename(system.path(UNMOUNTED), system.path(LIBRARIES)).unwrap();
    assert_says(
        &system.run(&["--resume"]).expect_code(0).stdout,
        &["Fixed, and retested", "undo y1"],
    );
    assert_eq!(state(), "verified");
    assert!(!system.run(&["--resume"]).stdout.contains("Fixed"));

    system.write("/etc/wsl.conf", "[gpu]\nenabled=true\n[user]\n");
    assert_says(
        &system.run(&["undo", "y1", "--yes"]).expect_code(2).stdout,
        &["has been edited"],
    );
}

#[test]
fn the_real_loader_finds_wsls_driver_after_the_change_and_not_after_its_undo() {
    let system = System::wsl().with_helper();
    fs::remove_file(system.path("/etc/ld.so.conf.d/ld.wsl.conf")).unwrap();
    system.update_loader_cache();
    let (before, home) = (settings_of(&system), system.machine.fingerprint());
    let fixed = system.run(&["fix", "--system", "--yes"]).expect_code(0);
    assert_says(&fixed.stdout, &["Run: ldconfig", "Fixed, and retested"]);
    assert_eq!(system.machine.changed_since(&home), [""; 0]);
    system.run(&["undo", "y1", "--yes"]).expect_code(0);
    assert_eq!(settings_of(&system), before);
    assert_eq!(
        system.check(&[]).alarm_ids(),
        ["wsl-libraries-not-on-loader-path"]
    );
}

#[test]
fn a_change_that_does_not_help_says_so_and_one_that_fails_leaves_no_entry() {
    let system = System::wsl().with_helper();
    fs::remove_file(system.path("/etc/ld.so.conf.d/ld.wsl.conf")).unwrap();
    system.update_loader_cache();
    let of_system = || {
        let all = system.run(&["history", "--json"]).json()["fixes"].clone();
        all.as_array()
            .unwrap()
            .iter()
            .filter(|entry| entry["kind"] == "system")
            .count()
    };
    system.script("/usr/sbin/ldconfig", "echo Read-only file system; exit 1");
    assert_says(
        &system.run(&["fix", "--system", "--yes"]).stdout,
        &["Not fixed", "Read-only file system"],
    );
    assert_eq!(of_system(), 0);

    system.run(&["undo", "--all", "--yes"]).expect_code(0);
    system.script("/usr/sbin/ldconfig", "");
    assert_says(
        &system.run(&["fix", "--system", "--yes"]).stdout,
        &["Changed, but not fixed", "still there", "undo y1"],
    );
    assert_eq!(of_system(), 1);
}
