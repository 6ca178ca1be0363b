//! "Check my notebook", in a real Jupyter kernel.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{assert_has, named};
use crate::support::{Machine, Outcome};

const RESULT: &str = ".local/state/gpu-ready/notebook.json";

/// Registers a kernel whose Python is not a terminal's default, and runs `before` and the cell.
fn run_cell(machine: &mut Machine, variables: Value, before: &str) -> Outcome {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let tools = project.join("target/tools/python");
    let version = fs::read_dir(tools.join("lib")).expect("tests/run installs the Python tools");
    let jupyter = version
        .flatten()
        .next()
        .unwrap()
        .path()
        .join("site-packages");
    let python = machine.another_venv("Übung 1/.venv", |kernel| {
        kernel.install_jax();
        kernel.write(
            kernel.site_packages().join("jupyter.pth"),
            jupyter.to_str().unwrap(),
        );
    });
    let argv = json!([
        python,
        "-m",
        "ipykernel_launcher",
        "-f",
        "{connection_file}"
    ]);
    let specification = json!({"argv": argv, "display_name": "Course", "env": variables});
    machine.write(
        ".local/share/jupyter/kernels/course/kernel.json",
        specification.to_string(),
    );
    let cell = machine
        .run(&["envs", "--notebook-cell"])
        .expect_code(0)
        .stdout;
    let mut client = machine.launch(tools.join("bin/python"));
    client.arg(project.join("core/src/change/settings/tests/kernel_client.py"));
    let outcome = client
        .args(["course", &format!("{before}\n{cell}")])
        .output()
        .unwrap();
    Outcome::from(outcome).expect_code(0)
}

fn for_the_window(machine: &Machine) -> Value {
    let json = fs::read_to_string(machine.home().join(RESULT)).unwrap();
    serde_json::from_str::<Value>(&json).unwrap()["result"].clone()
}

#[test]
fn the_cell_tests_the_kernels_own_python_and_reports_to_both_places() {
    let mut machine = Machine::with_home("Zoë's \"home\"");
    machine.install_torch();
    let elsewhere = json!({"XDG_STATE_HOME": machine.root().join("state")});
    // The loader reads this variable only at start-up, so a later change must not count.
    let outcome = run_cell(&mut machine, elsewhere, "%env LD_LIBRARY_PATH=/nowhere");
    assert!(
        outcome
            .stdout
            .contains("Your graphics card is ready for JAX"),
        "{outcome}"
    );
    let result = for_the_window(&machine);
    assert_eq!(result["diagnosis"]["verdict"], "ready");
    assert_eq!(
        result["interpreter"],
        named(&machine, "Übung 1")["interpreter"]
    );
}

#[test]
fn a_setting_that_only_the_notebook_has_is_found_and_placed() {
    for (variables, before, place) in [
        (json!({"JAX_PLATFORMS": "cpu"}), "", "course/kernel.json"),
        (
            json!({}),
            "import os; os.environ['JAX_PLATFORMS'] = 'cpu'",
            "cells",
        ),
    ] {
        let mut machine = Machine::new();
        let outcome = run_cell(&mut machine, variables, before);
        assert!(outcome.stdout.contains("[forced-to-cpu]"), "{outcome}");
        let result = for_the_window(&machine);
        assert_has(
            &result["diagnosis"]["findings"][0]["fixes"][0]["steps"][0]["text"],
            place,
        );
        let python = result["interpreter"].as_str().unwrap();
        machine.check(&["--python", python]).expect_code(0);
    }
}

#[test]
fn a_notebook_on_another_computer_is_told_so() {
    let machine = Machine::new();
    let cell = machine.run(&["envs", "--notebook-cell"]).stdout;
    let cell = cell.replace(env!("CARGO_BIN_EXE_gpu-ready"), "/elsewhere/gpu-ready");
    let outcome: Outcome = machine
        .launch("python3")
        .args(["-c", &cell])
        .output()
        .unwrap()
        .into();
    assert!(
        outcome
            .expect_code(0)
            .stdout
            .contains("on another computer")
    );
}
