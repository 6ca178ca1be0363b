//! Repairs and set-ups, with real pip and uv on small local wheels.

mod builds;
mod by_hand;
pub mod index;
mod interruptions;
mod projects;
mod real;
mod real_tools;
mod repairs;
pub mod setup;

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::{Machine, Outcome, succeed};
use index::Index;

pub const FIX: &[&str] = &["fix", "--yes", "--packages"];
pub const JAX_WITHOUT_WHEELS: &[&str] = &["jax==0.7.2", "jax-cuda13-plugin==0.7.2"];

#[derive(Clone, Copy, PartialEq)]
pub enum Manager {
    Pip,
    Uv,
}

fn real_uv() -> PathBuf {
    let uv = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/tools/python/bin/uv");
    uv.canonicalize().expect("tests/run installs uv")
}

fn users_uv(machine: &Machine) -> PathBuf {
    machine.home().join(".local/bin/uv")
}

pub fn give_uv(machine: &Machine) {
    fs::create_dir_all(machine.home().join(".local/bin")).unwrap();
    symlink(real_uv(), users_uv(machine)).unwrap();
}

/// Makes `uv pip install` run these shell commands once it has installed this package.
pub fn after_uv_installs(machine: &Machine, package: &str, commands: &str) {
    let uv = real_uv();
    let script = format!(
        "#!/bin/sh\n'{}' \"$@\" || exit\ncase \"$*\" in *--dry-run*) ;; 'pip install'*{package}*) {commands};; esac\n",
        uv.display()
    );
    fs::remove_file(users_uv(machine)).unwrap();
    // Written by a child, since a file that any thread here has open for writing cannot be run.
    succeed(
        Command::new("cp")
            .arg(machine.write(".cache/uv.sh", script))
            .arg(users_uv(machine)),
    );
    fs::set_permissions(users_uv(machine), fs::Permissions::from_mode(0o755)).unwrap();
}

/// A machine whose venv has these packages, and whose pip settings name a local index.
pub fn machine_with(manager: Manager, requirements: &[&str]) -> (Machine, Index) {
    let machine = Machine::with_home("Zoë's home");
    let index = Index::new(&machine);
    match manager {
        Manager::Uv => give_uv(&machine),
        Manager::Pip => succeed(machine.launch(machine.python()).args(["-m", "ensurepip"])),
    }
    install(&machine, &index, manager, requirements);
    (machine, index)
}

pub fn install(machine: &Machine, index: &Index, manager: Manager, requirements: &[&str]) {
    let python = machine.python();
    let mut command = machine.launch(if manager == Manager::Uv {
        real_uv()
    } else {
        python.clone()
    });
    match manager {
        Manager::Pip => command.args(["-m", "pip", "install"]),
        Manager::Uv => command
            .args(["pip", "install", "--link-mode=copy", "--python"])
            .arg(python),
    };
    succeed(
        command
            .arg("--no-index")
            .arg("--find-links")
            .arg(&index.folder)
            .args(requirements),
    );
}

fn is_installed(machine: &Machine, name_and_version: &str) -> bool {
    machine
        .site_packages()
        .join(format!("{name_and_version}.dist-info/RECORD"))
        .exists()
}

#[track_caller]
fn assert_says(outcome: &Outcome, text: &str) {
    assert!(
        outcome.to_string().contains(text),
        "no {text:?} in {outcome}"
    );
}

/// Starts the app, and waits until uv has run [`GET_STUCK`].
pub fn start_until_stuck(machine: &Machine, arguments: &[&str]) -> Child {
    let mut command = machine.app();
    command
        .args(arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let (mut child, start) = (command.spawn().unwrap(), Instant::now());
    while !machine.home().join(".cache/stuck").exists() {
        if child.try_wait().unwrap().is_some() || start.elapsed() > Duration::from_secs(300) {
            child.kill().ok();
            panic!(
                "uv was not reached: {}",
                Outcome::from(child.wait_with_output().unwrap())
            );
        }
        sleep(Duration::from_millis(20));
    }
    child
}

pub const GET_STUCK: &str = ": > \"$HOME/.cache/stuck\"; exec sleep 600";

pub fn stop(child: Child, signal: &str) -> Outcome {
    succeed(
        Command::new("sh")
            .arg("-c")
            .arg(format!("kill -s {signal} {}", child.id())),
    );
    child.wait_with_output().unwrap().into()
}

/// That of a server of the test's own, which has just been shut down.
fn dead_address() -> String {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    format!("http://{}/simple", server.local_addr().unwrap())
}
