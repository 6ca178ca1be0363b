//! The speed test in the real window.

use std::fs;

use super::machine;
use crate::window::desktop::Window;

#[test]
fn a_test_is_started_stopped_repeated_and_reported_by_clicks() {
    let (machine, _) = machine();
    let is_testing = || {
        machine
            .leftover_children()
            .iter()
            .any(|child| child.contains("__child"))
    };
    let window = Window::open(machine.app());
    window.wait_for("Check again");
    window.click("Graphics card");
    window.click("Start the speed test");
    window.wait_for("1530 MHz");
    window.click("Stop");
    window.wait_for("The speed test was stopped");
    assert!(!is_testing());

    window.click("Test again");
    window.wait_for("Your graphics card is healthy");
    window.click("Put this in a report");
    window.click("Another kind of file, or another place");
    window.click("Save as…");
    window.type_into("File name", "report.md");
    window.click("Save");
    window.wait_for("The report is saved");
    let report = fs::read_to_string(machine.home().join("report.md")).unwrap();
    assert!(
        report.contains("Memory speed: Working. 400 GB/s"),
        "{report}"
    );
}

#[test]
fn a_check_stops_the_test() {
    let (machine, _) = machine();
    let window = Window::open(machine.app());
    window.wait_for("Check again");
    window.click("Graphics card");
    window.click("Start the speed test");
    window.wait_for("1530 MHz");
    window.click("Home");
    window.click("Check again");
    window.click("Graphics card");
    window.wait_for("The speed test was stopped");
}

#[test]
fn a_card_that_has_just_been_too_hot_is_not_green_in_the_next_window() {
    let (machine, _) = machine();
    machine
        .driver()
        .set("celsius", 93)
        .set("megahertz", 580)
        .set("clock_reasons", 32);
    super::bench(&machine);
    let window = Window::open(machine.app());
    window.wait_for("Graphics card: Needs attention");
    assert!(window.shows("gets too hot") && !window.shows("is ready"));
}
