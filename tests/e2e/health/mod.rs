//! `bench` against the fake driver, whose clock makes its speeds exact.

mod restraint;
mod results;
mod window;

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::support::{Libraries, Machine, Outcome};

/// So little free memory that `bench` takes its smallest buffers, which keeps the tests quick.
const FREE_BYTES: u64 = 1100 << 20;

/// The first folder on the loader's path has cuBLAS, so no copy on the host comes before it.
fn machine() -> (Machine, Libraries) {
    let mut machine = Machine::new();
    machine.driver().set("memory_free", FREE_BYTES);
    machine.hide_python();
    let toolkit = machine.libraries("cuda/lib64");
    toolkit.add("libcublas.so.13").add("libcublasLt.so.13");
    let path = std::env::join_paths([&toolkit.path, &machine.driver().path]).unwrap();
    machine.set_variable("LD_LIBRARY_PATH", path);
    (machine, toolkit)
}

fn bench(machine: &Machine) -> Value {
    machine
        .run(&["bench", "--json", "--yes"])
        .expect_code(0)
        .json()
}

/// Starts `bench`, does something once it has announced a step, and gives its result.
fn during(machine: &Machine, step: &str, act: impl FnOnce(&Child)) -> Value {
    let mut command = machine.app();
    command
        .args(["bench", "--json", "--yes"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut steps = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(steps.any(|line| line.unwrap().starts_with(step)));
    act(&child);
    Outcome::from(child.wait_with_output().unwrap())
        .expect_code(0)
        .json()
}

/// One field of each item in a list of a GPU.
fn each(gpu: &Value, list: &str, field: &str) -> Vec<Value> {
    gpu[list]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].clone())
        .collect()
}
