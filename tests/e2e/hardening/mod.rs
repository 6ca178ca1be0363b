//! Machines that misbehave: each check still gives a clear result, and leaves nothing behind.

mod children;
mod homes;
mod interruptions;
mod repetition;
mod startup_files;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use crate::support::Machine;

const PATIENCE: Duration = Duration::from_secs(120);
/// One descendant stays in the process group, one leaves it, and one is a daemon.
const FORKS: &str = "sleep 601 & setsid sleep 602 & (setsid sleep 603 >/dev/null 2>&1 &)";

/// With a temporary folder of its own, so that what is left there shows.
fn machine() -> Machine {
    let mut machine = Machine::new();
    fs::create_dir(temporary_folder(&machine)).unwrap();
    machine.set_variable("TMPDIR", temporary_folder(&machine));
    machine
}

fn temporary_folder(machine: &Machine) -> PathBuf {
    machine.root().join("tmp")
}

fn temporary_files(machine: &Machine) -> Vec<PathBuf> {
    fs::read_dir(temporary_folder(machine))
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect()
}

/// Gives the full path.
fn script(machine: &Machine, path: &str, commands: &str) -> String {
    let file = machine.write(path, format!("#!/bin/sh\n{commands}\n"));
    set_mode(&file, 0o755);
    file.display().to_string()
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn comes_true(condition: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > PATIENCE {
            return false;
        }
        thread::sleep(Duration::from_millis(20));
    }
    true
}

/// A killed process takes a moment to go.
#[track_caller]
fn assert_nothing_is_left(machine: &Machine) {
    let left = || (machine.leftover_children(), temporary_files(machine));
    assert!(comes_true(|| left() == (vec![], vec![])), "{:?}", left());
}
