//! "Test my program".

use std::fs;

use super::{Window, wait_until};
use crate::support::Machine;

#[test]
fn the_users_program_runs_only_on_a_click_with_its_arguments_in_its_folder() {
    let machine = Machine::new();
    machine.write("my work/job.sh", "echo \"$1\" > ran\n");
    let ran = machine.home().join("my work/ran");
    let window = Window::open(machine.app());
    window.click("It crashes");
    window.click("Test my program");
    window.click("Choose the program");
    window.click("my work");
    window.click("job.sh");
    window.type_into("Arguments (optional)", "'two words'");
    assert!(!ran.exists());
    window.click("Run and test it");
    window.wait_for("Run it again");
    assert_eq!(fs::read_to_string(&ran).unwrap(), "two words\n");

    fs::remove_file(&ran).unwrap();
    window.click("Home");
    window.wait_for("job.sh");
    window.click("Check again");
    window.wait_for("Your graphics card is ready");
    assert!(!ran.exists());
}

#[test]
fn a_program_that_fails_keeps_the_home_page_from_being_green_until_it_is_forgotten() {
    let machine = Machine::new();
    let job = machine.write(
        "job.sh",
        "echo 'no kernel image is available' >&2; exit 1\n",
    );
    let window = Window::open(machine.app());
    window.wait_for("Your graphics card is ready");
    window.neighbour().drop_file(&job).unwrap();
    window.click("Run and test it");
    window.wait_for("Run it again");
    window.click("Home");
    window.wait_for("Still not right?");
    assert!(!window.shows("is ready"), "{:#?}", window.texts());
    window.click("Show problem");
    window.click("Forget this program");
    window.click("Home");
    window.wait_for("Your graphics card is ready");
}

#[test]
#[ignore = "waits out a program's deadline of a minute"]
fn a_server_is_kept_running_until_it_is_stopped_or_the_window_closes() {
    let machine = Machine::new();
    let server = machine.write("server.sh", "exec sleep 12345\n");
    let is_running = || {
        machine
            .leftover_children()
            .iter()
            .any(|it| it.contains("sleep 12345"))
    };
    let wait_for_server = |runs: bool| {
        wait_until(
            || (is_running() == runs).then_some(()),
            || format!("runs: {}", !runs),
        )
    };
    let window = Window::open(machine.app());
    window.neighbour().drop_file(&server).unwrap();
    window.click("Run and test it");
    window.wait_for("did not end by itself");
    assert!(!is_running());
    window.click("Keep it running");
    wait_for_server(true);
    window.click("Stop it");
    wait_for_server(false);
    window.click("Keep it running");
    wait_for_server(true);
    assert!(window.close().success());
    assert_eq!(machine.leftover_children(), [""; 0]);
}
