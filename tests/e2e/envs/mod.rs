//! Finding and choosing Python environments, notebooks and Ollama, through the real binary.

mod choosing;
mod listing;
mod notebook;
pub mod ollama;
mod projects;
mod terminals;

use serde_json::Value;

use crate::support::Machine;

/// The environments of `envs --json` that lie in the scratch machine, and not the host's own.
fn listed(machine: &Machine) -> Vec<Value> {
    let json = machine.run(&["envs", "--json"]).expect_code(0).json();
    let root = machine.root().to_string_lossy();
    let all = json["environments"].as_array().into_iter().flatten();
    all.filter(|it| it["interpreter"].to_string().contains(&*root))
        .cloned()
        .collect()
}

#[track_caller]
fn named(machine: &Machine, name: &str) -> Value {
    let all = listed(machine);
    let found = all.iter().find(|it| it["name"] == name).cloned();
    found.unwrap_or_else(|| panic!("no environment {name} in {all:#?}"))
}

#[track_caller]
fn assert_has(text: &Value, part: &str) {
    assert!(text.to_string().contains(part), "{text} lacks {part}");
}
