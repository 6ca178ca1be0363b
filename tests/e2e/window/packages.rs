//! Repairs and set-ups, with real uv on small local wheels.

use std::process::Command;

use super::Window;
use super::cases::is_fixed_by;
use super::desktop::serve;
use crate::packages::index::{CUBLAS, file};
use crate::packages::{
    GET_STUCK, JAX_WITHOUT_WHEELS, Manager, after_uv_installs, install, machine_with,
};

#[test]
fn missing_wheels_are_installed_in_two_clicks_and_can_be_undone() {
    let (machine, _index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    let before = machine.fingerprint();
    let works = || machine.works_in_terminal("jax");
    let window = is_fixed_by(&machine, &["Repair…", "Download and repair"], works);
    window.click("Undo");
    window.wait_for("Repair…");
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn missing_wheels_beside_a_healthy_environment_are_installed_in_two_clicks_too() {
    let (mut machine, index) = machine_with(Manager::Uv, &["torch"]);
    let python = machine.another_venv("thesis/.venv", |thesis| {
        install(thesis, &index, Manager::Uv, JAX_WITHOUT_WHEELS);
    });
    let works = || machine.check(&["--python", python.to_str().unwrap()]).code == 0;
    is_fixed_by(
        &machine,
        &["I work in thesis", "Download and repair"],
        works,
    );
}

#[test]
fn a_repair_that_does_not_solve_says_why_and_is_offered_once_it_does() {
    let (machine, index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    index.remove("nvidia-cublas", "13.1.0.3");
    let before = machine.fingerprint();
    let window = Window::open(machine.app());
    window.click("Repair…");
    window.wait_for("No set of packages was found");
    assert!(!window.shows("Download and repair") && !window.shows("No solution"));
    window.click("What the installer said");
    window.wait_for("No solution");

    index.add("nvidia-cublas", "13.1.0.3", &[], index.library(CUBLAS));
    window.click("Try again");
    window.wait_for("It installs 3 packages and removes none");
    window.click("What will change");
    window.wait_for("Keep: jax==0.7.2");
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn a_repair_shows_its_progress_and_is_rolled_back_by_cancel_or_by_closing() {
    let (machine, index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    let padded = [index.library(CUBLAS), file("padding", vec![0; 3_000_000])];
    index.add("nvidia-cublas", "13.1.0.3", &[], padded.concat());
    let mut server = Command::new("python3");
    server.args(["-um", "http.server", "0", "--bind", "127.0.0.1", "-d"]);
    let (_server, greeting) = serve(server.arg(&index.folder));
    let address = greeting.split(['(', ')']).nth(1).unwrap();
    let settings = format!("[global]\nno-index = yes\nfind-links = {address}\n");
    machine.write(".config/pip/pip.conf", settings);
    after_uv_installs(&machine, "nvidia", GET_STUCK);
    let (before, stuck) = (machine.fingerprint(), machine.home().join(".cache/stuck"));
    let window = Window::open(machine.app());
    let repair = || {
        window.click("Repair…");
        window.wait_for("nvidia-cudnn-cu13");
        window.click("Download and repair");
        super::wait_until(
            || std::fs::remove_file(&stuck).ok(),
            || "uv never ran".to_owned(),
        );
        window.wait_for("Repairing the packages");
    };
    repair();
    window.wait_for(" MB of 791 MB");
    window.click("Cancel");
    window.wait_for("This fix was not made");
    assert_eq!(machine.changed_since(&before), [""; 0]);

    window.click("Check again");
    repair();
    assert!(window.close().success());
    assert_eq!(machine.changed_since(&before), [""; 0]);
    assert_eq!(machine.leftover_children(), [""; 0]);
}
