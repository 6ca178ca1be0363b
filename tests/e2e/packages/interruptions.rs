//! An install that fails, is cancelled or is killed.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::index::{CUBLAS, Index, file};
use super::{
    FIX, GET_STUCK, JAX_WITHOUT_WHEELS, Manager, after_uv_installs, assert_says, dead_address,
    install, is_installed, machine_with, start_until_stuck, stop,
};
use crate::support::Machine;

/// Its uv installs the wheels, loses a file of another package, and then runs `commands`.
/// One package is a link that leaves the environment.
fn half_installing(commands: &str) -> (Machine, Index) {
    let (machine, index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    let (link, outside) = (
        machine.site_packages().join("jax_cuda13_plugin"),
        machine.home().join("shared"),
    );
    fs::rename(&link, &outside).unwrap();
    symlink(outside, link).unwrap();
    let lose = "rm -r \"$HOME\"/project/.venv/lib/*/site-packages/jaxlib";
    after_uv_installs(&machine, "nvidia", &format!("{lose}; {commands}"));
    (machine, index)
}

#[test]
fn a_plan_that_does_not_solve_is_never_run() {
    for manager in [Manager::Pip, Manager::Uv] {
        let (machine, index) = machine_with(manager, JAX_WITHOUT_WHEELS);
        index.remove("nvidia-cublas", "13.1.0.3");
        let before = machine.fingerprint();
        assert_says(
            &machine.run(FIX).expect_code(1),
            "Nothing was changed: no set of packages was found",
        );
        assert_eq!(machine.changed_since(&before), [""; 0]);
        assert_eq!(
            machine.run(&["history", "--json"]).json()["fixes"],
            json!([])
        );
    }
}

#[test]
fn a_mirror_that_does_not_answer_is_not_called_a_lost_internet() {
    let (machine, _index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    machine.write(
        ".config/pip/pip.conf",
        format!("[global]\nindex-url = {}", dead_address()),
    );
    machine.bashrc("export UV_HTTP_RETRIES=0");
    let before = machine.fingerprint();
    assert_says(
        &machine.run(FIX).expect_code(1),
        "the package server in your settings could not be reached",
    );
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn a_failing_pip_leaves_the_environment_as_it_was() {
    let (machine, index) = machine_with(Manager::Pip, JAX_WITHOUT_WHEELS);
    // It is found out only when it is unpacked, after other packages.
    index.add("nvidia-cublas", "13.2", &[], file("../outside.py", ""));
    let before = machine.fingerprint();
    assert_says(
        &machine.run(FIX).expect_code(1),
        "The packages are as they were before",
    );
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn an_installer_that_removes_more_than_it_said_is_rolled_back() {
    let (machine, _index) =
        half_installing("rm -r \"$HOME\"/project/.venv/lib/*/site-packages/jaxlib-*");
    let before = machine.fingerprint();
    assert_says(&machine.run(FIX).expect_code(1), "also removed jaxlib");
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn an_installer_that_fails_half_way_is_rolled_back() {
    let (machine, _index) = half_installing("echo 'No space left on device' >&2; exit 1");
    let before = machine.fingerprint();
    assert_says(&machine.run(FIX).expect_code(1), "the disk is full");
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn a_cancelled_install_is_rolled_back() {
    let (machine, _index) = half_installing(GET_STUCK);
    let before = machine.fingerprint();
    let running = start_until_stuck(&machine, FIX);
    // Another copy leaves a repair that is under way alone.
    machine.run(&["history"]).expect_code(0);
    assert!(machine.site_packages().join(CUBLAS).exists());

    assert_says(&stop(running, "INT").expect_code(1), "it was cancelled");
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn a_killed_install_is_rolled_back_at_the_next_start() {
    let (machine, _index) = half_installing(GET_STUCK);
    let before = machine.fingerprint();
    stop(start_until_stuck(&machine, FIX), "KILL");
    assert!(machine.site_packages().join(CUBLAS).exists());
    assert_says(
        &machine.run(&["history"]).expect_code(0),
        "It was interrupted",
    );
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn what_the_user_installed_after_a_kill_outlasts_the_recovery() {
    let (machine, index) = half_installing(GET_STUCK);
    stop(start_until_stuck(&machine, FIX), "KILL");
    index.add("own", "1", &[], file("own.py", ""));
    install(&machine, &index, Manager::Uv, &["own", "jax==0.8.0"]);
    let next_day = SystemTime::now() + Duration::from_secs(24 * 60 * 60);
    for name in ["own-1", "jax-0.8.0", "jaxlib-0.8.0"] {
        let record = machine
            .site_packages()
            .join(format!("{name}.dist-info/RECORD"));
        File::open(record).unwrap().set_modified(next_day).unwrap();
    }
    machine.run(&["history"]).expect_code(0);
    let site = machine.site_packages();
    assert!(site.join("own.py").exists() && site.join("jax/__init__.py").exists());
    assert!(is_installed(&machine, "jax-0.8.0") && !site.join("jax-0.7.2.dist-info").exists());
    assert!(!site.join(CUBLAS).exists());
}
