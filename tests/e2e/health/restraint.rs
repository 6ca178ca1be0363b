//! `bench` asks first, stops when told, and leaves other work alone.

use std::fs::File;
use std::io::Write;
use std::os::fd::FromRawFd;
use std::ptr::{null, null_mut};

use super::{FREE_BYTES, bench, during, each, machine};
use crate::support::{Fault, Outcome};

#[test]
fn nothing_runs_without_a_yes() {
    let (machine, _) = machine();
    let unasked = machine.run(&["bench"]).expect_code(2);
    assert!(
        unasked.stderr.contains("--yes") && unasked.stdout.is_empty(),
        "{unasked}"
    );

    let (mut keyboard, mut terminal) = (0, 0);
    // SAFETY: both numbers outlive the call, and each becomes a descriptor that nothing else owns.
    let [mut keyboard, terminal] = unsafe {
        assert_eq!(
            libc::openpty(&mut keyboard, &mut terminal, null_mut(), null(), null()),
            0
        );
        [keyboard, terminal].map(|descriptor| File::from_raw_fd(descriptor))
    };
    keyboard.write_all(b"n\n").unwrap();
    let declined = Outcome::from(machine.app().arg("bench").stdin(terminal).output().unwrap());
    assert!(
        declined
            .stderr
            .ends_with("Start? [y/N] Nothing was tested.\n"),
        "{declined}"
    );
}

#[test]
fn ctrl_c_stops_a_gpu_that_hangs_and_leaves_no_process() {
    let (machine, _) = machine();
    machine
        .driver()
        .set("gpus", 2)
        .steer("cuEventSynchronize", Fault::Hangs, &[]);
    let health = during(&machine, "Measuring the card's memory", |child| {
        // SAFETY: the child has not been waited for, so the id is still its own.
        unsafe { libc::kill(child.id().cast_signed(), libc::SIGINT) };
    });
    assert_eq!(health["headline"], "The speed test was stopped");
    assert_eq!(each(&health, "gpus", "verdict"), ["incomplete"]);
    assert_eq!(machine.leftover_children(), [""; 0]);
}

#[test]
fn a_busy_or_nearly_full_gpu_is_not_touched() {
    for (name, value) in [("busy_percent", 40), ("memory_free", 900 << 20)] {
        let (machine, _) = machine();
        let driver = machine.driver();
        driver.set("programs", 1).set(name, value);
        driver.steer("cuDevicePrimaryCtxRetain", Fault::Crashes, &[]);
        let health = bench(&machine);
        assert_eq!(
            health["headline"], "Your graphics card is in use right now",
            "{health}"
        );
        assert_eq!(
            each(&health["gpus"][0], "findings", "cause"),
            ["The driver lists train-model."]
        );
    }
}

#[test]
fn the_test_gives_way_to_a_job_that_starts_meanwhile() {
    let (machine, _) = machine();
    let health = during(&machine, "Preparing", |_| {
        machine.driver().set("programs", 2);
    });
    assert_eq!(health["verdict"], "incomplete");
    assert_eq!(
        each(&health["gpus"][0], "findings", "id"),
        ["another-program"]
    );
}

#[test]
fn beside_an_idle_program_a_quarter_of_the_free_memory_is_enough() {
    let (machine, _) = machine();
    machine
        .driver()
        .set("programs", 1)
        .set("allocation_budget", FREE_BYTES / 4);
    let health = bench(&machine);
    assert_eq!(
        each(&health["gpus"][0], "measurements", "status"),
        ["working"; 5],
        "{health}"
    );
}

#[test]
fn a_gpu_that_one_program_has_to_itself_is_in_use_and_not_broken() {
    let (machine, _) = machine();
    machine
        .driver()
        .set("programs", 1)
        .steer("cuDevicePrimaryCtxRetain", Fault::Returns(46), &[]);
    assert_eq!(
        bench(&machine)["headline"],
        "Your graphics card is in use right now"
    );
}

#[test]
fn a_mig_instance_with_a_program_on_it_is_not_touched() {
    let (machine, _) = machine();
    let driver = machine.driver();
    driver
        .set("mig", 1)
        .steer("nvmlDeviceGetUtilizationRates", Fault::Returns(3), &[]);
    assert_eq!(bench(&machine)["verdict"], "healthy");
    driver
        .set("programs", 1)
        .steer("cuDevicePrimaryCtxRetain", Fault::Crashes, &[]);
    assert_eq!(
        bench(&machine)["headline"],
        "Your graphics card is in use right now"
    );
}
