//! One window that checks again and again, as one that is left open for weeks would.

use std::fs;

use super::{assert_nothing_is_left, comes_true, machine, temporary_files};
use crate::support::{Fault, Machine, When};
use crate::window::desktop::Window;

const CHECKS: usize = 200;
/// By then the window has met each fault, and its caches are full.
const WARM_UP_CHECKS: usize = 20;
const MOST_GROWTH_KIB: usize = 10 << 10;
/// A failure that a trial cures, so that the search and the tracing of start-up files run too.
const CURABLE: &[When] = &[When::Set("HARMFUL")];
const FAULTS: [(&str, Fault, &[When]); 6] = [
    ("cuInit", Fault::Returns(999), CURABLE),
    ("cuInit", Fault::Crashes, &[]),
    ("cuMemAlloc_v2", Fault::Returns(2), &[]),
    ("cuLaunchKernel", Fault::WrongValue, &[]),
    ("*", Fault::Exits(3), &[]),
    ("cuInit", Fault::Hangs, &[]),
];

/// Open files, threads, and children, dead or alive.
fn holdings(id: u32) -> [usize; 3] {
    let count = |folder| {
        fs::read_dir(format!("/proc/{id}/{folder}"))
            .unwrap()
            .count()
    };
    let statuses = (fs::read_dir("/proc").unwrap().flatten())
        .filter_map(|process| fs::read_to_string(process.path().join("status")).ok());
    let children = statuses.filter(|status| status.contains(&format!("\nPPid:\t{id}\n")));
    [count("fd"), count("task"), children.count()]
}

/// The last process that wrote "started" in the log: the first one only watches it.
fn window_process(machine: &Machine) -> u32 {
    let log = machine.home().join(".local/state/gpu-ready/gpu-ready.log");
    let log = fs::read_to_string(log).unwrap();
    log.rsplit_once(" process=")
        .unwrap()
        .1
        .lines()
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

fn heap_kib(id: u32) -> usize {
    let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap();
    status
        .split_once("RssAnon:")
        .unwrap()
        .1
        .split_whitespace()
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
#[ignore = "runs 200 checks"]
fn checks_in_a_row_with_a_faulty_driver_leak_nothing() {
    let machine = machine();
    machine.bashrc("export HARMFUL=1");
    let before = machine.fingerprint();
    let window = Window::open(machine.app());
    window.wait_for("Check again");
    let id = window_process(&machine);
    // Each finished check replaces this file.
    let history = machine.home().join(".local/state/gpu-ready/checks.json");
    let finished_checks = || history.metadata().unwrap().modified().unwrap();
    let mut warm = None;
    for (number, (function, fault, conditions)) in (1..=CHECKS).zip(FAULTS.iter().cycle()) {
        machine.driver().reset().steer(function, *fault, conditions);
        let earlier = finished_checks();
        window.click("Check again");
        if matches!(fault, Fault::Hangs) {
            let hangs = || {
                machine
                    .leftover_children()
                    .iter()
                    .any(|child| child.contains("driver"))
            };
            assert!(comes_true(hangs));
            window.click("Cancel");
        } else {
            assert!(
                comes_true(|| finished_checks() != earlier),
                "check {number} never ended"
            );
        }
        window.wait_for("Check again");
        if number == WARM_UP_CHECKS {
            warm = Some((holdings(id), heap_kib(id)));
        }
    }
    let (held, heap) = warm.unwrap();
    let holds_no_more = || {
        holdings(id)
            .iter()
            .zip(held)
            .all(|(now, then)| *now <= then)
    };
    assert!(
        comes_true(holds_no_more),
        "{held:?}, then {:?}",
        holdings(id)
    );
    let last = (holdings(id), heap_kib(id));
    println!("files, threads and children, and KiB of heap: {warm:?}, then {last:?}");
    assert!(last.1 < heap + MOST_GROWTH_KIB);
    assert!(temporary_files(&machine).is_empty() && window.close().success());
    assert_eq!(machine.changed_since(&before), [""; 0]);
    assert_nothing_is_left(&machine);
}
