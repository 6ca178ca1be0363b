//! A pasted error, and steps for a person.

use std::fs;
use std::os::unix::fs::symlink;

use super::cases::FIXED;
use super::{Window, machine_with_a_stub_driver, record_calls};
use crate::envs::ollama::{put_layers_on_card, with_layers_on_card};
use crate::support::Machine;

#[test]
fn an_error_is_pasted_typed_or_dropped_and_a_confirmed_one_leads_to_its_fix() {
    let machine = machine_with_a_stub_driver();
    let window = Window::open(machine.app());
    window.wait_for("Check again");
    window.click("Paste an error");
    window.wait_for("The clipboard has no text");

    window.type_into("The error message", "no kernel image is available");
    window.wait_for("Likely causes");
    assert!(!window.shows("Confirmed on this computer"));

    let log = machine.write(
        "my log.txt",
        "start\r\nsteps\r\nCUDA error: out of memory\r\n",
    );
    window.neighbour().drop_file(&log).unwrap();
    window.wait_for("line 3 of my log.txt");

    let long_log = format!(
        "cuInit: CUDA_ERROR_STUB_LIBRARY\n{}",
        "shutting down\n".repeat(5000)
    );
    window.neighbour().copy(long_log).unwrap();
    window.click("Paste");
    window.wait_for("Confirmed on this computer");
    window.click("Fix this");
    window.wait_for(FIXED);
    assert!(machine.works_in_terminal("jax"));
}

#[test]
fn the_python_that_a_traceback_names_is_tested_on_a_click() {
    let mut machine = Machine::new();
    machine.install_torch();
    let mut site = None;
    machine.another_venv("thesis/.venv", |thesis| {
        thesis.install_jax();
        thesis.remove_package("nvidia-cudnn-cu13");
        site = Some(thesis.site_packages());
    });
    let traceback = format!(
        "Traceback (most recent call last):\n  File \"{}/jax/x.py\", line 1, in f\n\
         ImportError: libcudnn.so.9: cannot open shared object file: No such file or directory\n",
        site.unwrap().display()
    );
    let window = Window::open(machine.app());
    window.wait_for("Check again");
    window.neighbour().copy(traceback).unwrap();
    window.press("ctrl+v");
    window.wait_for("This came from thesis");
    assert!(!window.shows("Confirmed on this computer"));
    window.click("Test thesis");
    window.wait_for("Confirmed on this computer");
}

#[test]
fn steps_come_one_at_a_time_and_each_says_what_came_of_it() {
    let mut machine = with_layers_on_card(0);
    let terminal_call = record_calls(&mut machine, "xdg-terminal-exec");
    let command = "sudo systemctl daemon-reload && sudo systemctl restart ollama.service";
    let window = Window::open(machine.app());
    window.wait_for("Step 1 of 3");
    assert!(!window.shows(command) && !window.shows("In Linux"));
    window.click("Done");
    window.wait_for("The problem is still there");
    window.wait_for(command);
    window.photograph("step");
    window.click("Copy");
    assert_eq!(window.wait_for_clipboard(command), command);
    window.click("Open a terminal");
    assert_eq!(terminal_call(), "");
    window.click("See the next step");
    window.click("Done, check again");
    window.wait_for("What is still wrong: None of its layers");
    put_layers_on_card(&machine, 33);
    window.click("Done, check again");
    window.wait_for("That worked");
    window.wait_for("Your graphics card is ready");
}

#[test]
fn an_environment_that_has_lost_its_python_leads_to_a_set_up_and_not_to_a_terminal() {
    let machine = Machine::new();
    let python = machine.venv().join("bin/python3");
    fs::remove_file(&python).unwrap();
    symlink("/gone/python3", &python).unwrap();
    let window = Window::open(machine.app());
    window.wait_for("Set up a new one");
    window.assert_plain();
    window.click("Set up a new one");
    window.wait_for("Set up TensorFlow");
}
