//! `setup`, for someone who has nothing yet.

use std::fs;

use serde_json::Value;

use super::index::{Index, file};
use super::{GET_STUCK, after_uv_installs, assert_says, give_uv, start_until_stuck, stop};
use crate::support::Machine;

const SET_UP_JAX: &[&str] = &["setup", "jax", "--yes"];

/// JAX for CUDA 13 needs Python 3.11, so on an older one the index answers for CUDA 12 too.
pub fn newcomer() -> (Machine, Index) {
    let machine = Machine::with_home("Zoë's home");
    let index = Index::new(&machine);
    let plugin = |extra| format!("jax-cuda13-plugin[with-cuda]==0.8.0; extra == '{extra}'");
    let requires = ["jaxlib==0.8.0", &plugin("cuda12"), &plugin("cuda13")];
    index.add("jax", "0.8.0", &requires, super::index::fake("jax"));
    index.add(
        "torchvision",
        "0.26.0",
        &["torch"],
        file(
            "torchvision/__init__.py",
            include_str!("../../fake/python/torchvision/__init__.py"),
        ),
    );
    index.add(
        "ipykernel",
        "7.0",
        &[],
        file("ipykernel_launcher.py", "print('kernel')"),
    );
    (machine, index)
}

#[test]
fn uv_makes_a_tested_environment_with_a_notebook_kernel() {
    let (machine, _index) = newcomer();
    give_uv(&machine);
    let outcome = machine.run(&["setup", "PyTorch", "--yes"]).expect_code(0);
    assert_says(
        &outcome,
        "choose the kernel \"PyTorch on the GPU (pytorch-gpu)\"",
    );
    let activate = outcome
        .stdout
        .lines()
        .find(|line| line.contains("source "))
        .unwrap();
    let work = "import torch, torchvision; assert torch.tensor([2.0], device='cuda').is_cuda";
    machine
        .terminal(&format!("{activate} && python -c \"{work}\""))
        .expect_code(0);

    let kernel = machine
        .home()
        .join(".local/share/jupyter/kernels/pytorch-gpu/kernel.json");
    let kernel: Value = serde_json::from_slice(&fs::read(kernel).unwrap()).unwrap();
    let words: Vec<&str> = kernel["argv"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(Value::as_str)
        .collect();
    assert_eq!(
        machine
            .launch(words[0])
            .args(&words[1..])
            .output()
            .unwrap()
            .stdout,
        b"kernel\n"
    );
    assert!(
        !machine
            .check(&[])
            .expect_code(0)
            .stages("torch", "passed")
            .is_empty()
    );
    assert_says(
        &machine.run(&["setup", "torch", "--dry-run"]).expect_code(0),
        "pytorch-gpu-2",
    );

    let history = machine.run(&["history", "--json"]).expect_code(0).json();
    let listed = &history["fixes"][0];
    assert_eq!(
        (&listed["id"], &listed["kind"]),
        (&"s1".into(), &"setup".into())
    );
    assert_says(&machine.run(&["history"]), "Set-up s1");
    for call in [&["undo", "--yes"][..], &["undo", "--all", "--yes"]] {
        assert_says(&machine.run(call).expect_code(0), "There is no fix to undo");
    }
    assert_says(
        &machine.run(&["undo", "s1", "--yes"]).expect_code(2),
        "To remove it: gpu-ready setup --remove s1",
    );
    machine
        .terminal(&format!("{activate} && python -c \"{work}\""))
        .expect_code(0);
}

#[test]
fn without_uv_venv_and_pip_make_it_even_where_there_is_no_ipykernel() {
    let (machine, index) = newcomer();
    index.remove("ipykernel", "7.0");
    let outcome = machine
        .run(&["setup", "jax", "--yes", "--path", "my env"])
        .expect_code(0);
    assert_says(&outcome, "ipykernel could not be installed");
    machine
        .terminal("'my env/bin/python' -m pip show nvidia-cudnn-cu13")
        .expect_code(0);
    assert!(!machine.home().join(".local/share/jupyter").exists());
}

#[track_caller]
fn assert_nothing_is_left(machine: &Machine) {
    for path in [".venvs", ".local/share/jupyter"] {
        assert!(!machine.home().join(path).exists(), "{path} is left");
    }
}

#[test]
fn a_failed_download_leaves_nothing() {
    let (machine, index) = newcomer();
    give_uv(&machine);
    index.remove("nvidia-cublas", "13.1.0.3");
    assert_says(
        &machine.run(SET_UP_JAX).expect_code(2),
        "nothing was set up",
    );
    assert_nothing_is_left(&machine);
}

#[test]
fn a_cancel_or_a_kill_leaves_nothing() {
    let (machine, _index) = newcomer();
    give_uv(&machine);
    after_uv_installs(&machine, "jax", GET_STUCK);
    assert_says(
        &stop(start_until_stuck(&machine, SET_UP_JAX), "INT").expect_code(2),
        "cancelled",
    );
    assert_nothing_is_left(&machine);

    fs::remove_file(machine.home().join(".cache/stuck")).unwrap();
    stop(start_until_stuck(&machine, SET_UP_JAX), "KILL");
    assert!(machine.home().join(".venvs/jax-gpu/pyvenv.cfg").exists());
    machine.run(&["history"]).expect_code(0);
    assert_nothing_is_left(&machine);
}

#[test]
fn the_plan_follows_the_card_and_nothing_happens_without_consent() {
    let machine = Machine::new();
    give_uv(&machine);
    machine.driver().set("compute_capability", 61);
    assert_says(
        &machine
            .run(&["setup", "pytorch", "--dry-run"])
            .expect_code(0),
        "Build: cu126",
    );
    assert_says(
        &machine.run(&["setup", "tensorflow"]).expect_code(2),
        "add --yes",
    );
    assert_nothing_is_left(&machine);
}

#[test]
fn a_folder_in_use_and_a_machine_without_a_gpu_are_refused() {
    let (machine, _index) = newcomer();
    let own = machine.write("work/bin/own", "mine");
    let outcome = machine
        .run(&["setup", "jax", "--yes", "--path", "work"])
        .expect_code(2);
    assert_says(&outcome, "already exists");
    assert!(own.exists());

    machine
        .driver()
        .remove("libcuda.so.1")
        .remove("libcuda.so")
        .set("gpus", 0);
    assert_says(
        &machine.run(SET_UP_JAX).expect_code(2),
        "no working NVIDIA graphics card",
    );
}
