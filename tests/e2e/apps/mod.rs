//! The user's apps, in layouts of our own making from tests/fixtures/apps.

mod faults;
mod finding;
mod fixing;
mod fixtures;
pub mod opening;

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::support::{Machine, Outcome, repository, succeed};

const NOBODY: &str = "65534";

fn fixture(id: &str) -> Value {
    let file = repository().join(format!("tests/fixtures/apps/{id}.json"));
    let text = fs::read(&file).unwrap_or_else(|_| panic!("{} is missing", file.display()));
    serde_json::from_slice(&text).unwrap()
}

pub fn machine_with(id: &str) -> Machine {
    let mut machine = Machine::with_home("Zoë's home");
    install(&mut machine, id, "");
    machine
}

/// Lays an app's fixture out below a folder of the home.
pub fn install(machine: &mut Machine, id: &str, below: &str) {
    let fixture = fixture(id);
    let table = |name: &str| fixture[name].as_object().cloned().unwrap_or_default();
    for (path, text) in table("files") {
        machine.write(format!("{below}{path}"), text.as_str().unwrap());
    }
    for (path, text) in table("programs") {
        machine.executable(format!("{below}{path}"), text.as_str().unwrap());
    }
    if let Some(folder) = fixture["environment"].as_str() {
        machine.another_venv(&format!("{below}{folder}"), |machine| {
            if fixture["has_torch"] == true {
                machine.install_torch();
            }
            for name in fixture["packages"].as_array().into_iter().flatten() {
                machine.add_package(name.as_str().unwrap(), "1.0", &[], &[]);
            }
        });
    }
}

/// `cuda` is as `torch/version.py` writes it, such as `None` or `'12.6'`.
pub fn relabel_torch(machine: &mut Machine, environment: &str, version: &str, cuda: &str) {
    machine.another_venv(environment, |machine| {
        let site = machine.site_packages();
        let label = format!("__version__ = '{version}'\ncuda = {cuda}\nhip = None\n");
        machine.write(site.join("torch/version.py"), label);
        fs::remove_dir_all(site.join("torch-2.11.0.dist-info")).unwrap();
        let metadata = format!("torch-{version}.dist-info/METADATA");
        let files = ["torch/__init__.py", "torch/version.py", &metadata].map(|it| site.join(it));
        machine.write(&files[2], "");
        machine.add_package("torch", version, &[], &files);
    });
}

/// What root owns is tested unasked, so a test that root runs gives the folder away.
pub fn keep_from_root(machine: &Machine, folder: &str) {
    // SAFETY: it only reads this process's id.
    if unsafe { libc::geteuid() } == 0 {
        succeed(
            Command::new("chown")
                .args(["-hR", NOBODY])
                .arg(machine.home().join(folder)),
        );
    }
}

fn listed(machine: &Machine) -> Vec<Value> {
    let list = machine.run(&["apps", "--json"]).expect_code(0).json();
    list["apps"].as_array().unwrap().clone()
}

#[track_caller]
fn app(outcome: &Outcome, id: &str) -> Value {
    let apps = outcome.json()["apps"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    let found = apps.into_iter().find(|app| app["id"] == id);
    found.unwrap_or_else(|| panic!("no app {id} in {}", outcome.stdout))
}

fn read(machine: &Machine, file: &str) -> String {
    fs::read_to_string(machine.home().join(file)).unwrap()
}

#[track_caller]
fn assert_has(text: &impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no {part:?} in {text}");
}
