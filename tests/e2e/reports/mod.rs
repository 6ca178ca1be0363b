//! Saving, opening and comparing reports.

mod browser;
mod comparing;
mod formats;
mod opening;
mod page;
mod privacy;
mod reproducing;
mod yesterday;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::Machine;

/// Markup for each format and for a terminal, in one value.
const HOSTILE: &str = "</pre></details><img src=planted.png><script>document.title='ran'</script>\n\
                       ```\n````\n# Planted\n[planted](planted.html) @planted \x1b[2J\x1b]0;x\x07\u{9b}31m";

/// Checks a new terminal's environment and saves the report beside the home folder.
fn save(machine: &Machine, name: &str, options: &[&str]) -> PathBuf {
    let path = machine.root().join(name);
    let command = [
        "report",
        "--env",
        "terminal",
        "--output",
        path.to_str().unwrap(),
    ];
    machine.run(&[&command, options].concat()).expect_code(0);
    path
}

fn unzip(path: &Path) -> BTreeMap<String, String> {
    let mut archive = zip::ZipArchive::new(File::open(path).unwrap()).unwrap();
    let names: Vec<String> = archive
        .file_names()
        .map(|name| name.unwrap().into_owned())
        .collect();
    let file = |name: String| {
        let text = std::io::read_to_string(archive.by_name(&name).unwrap()).unwrap();
        (name, text)
    };
    names.into_iter().map(file).collect()
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn add_stub(machine: &Machine) {
    machine.library_path(machine.libraries("cuda/lib64/stubs").add_stub_driver());
}

fn machine_with_stub() -> Machine {
    let machine = Machine::new();
    add_stub(&machine);
    machine
}

/// A failing machine with [`HOSTILE`] in a variable, the description, the error and the output.
fn hostile_bundle() -> (Machine, PathBuf) {
    let mut machine = machine_with_stub();
    machine.set_variable("CUDA_NOTE", HOSTILE);
    machine.bashrc(&format!(
        "export CUDA_NOTE=\"$(cat '{}')\"",
        machine.write("note", HOSTILE).display()
    ));
    let options = [
        "--description",
        HOSTILE,
        "--error",
        "note",
        "--run",
        "/bin/cat note",
    ];
    let bundle = save(&machine, "report.zip", &options);
    (machine, bundle)
}

#[track_caller]
fn assert_no_controls(name: &str, text: &str) {
    let control = text
        .chars()
        .find(|c| c.is_control() && !matches!(c, '\n' | '\t'));
    assert_eq!(control, None, "{name}");
}
