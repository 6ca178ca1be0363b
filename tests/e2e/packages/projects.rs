//! A project that uv's lock file owns. Poetry and pixi are in `real_tools`.

use std::fs;

use super::index::{CUBLAS, Index};
use super::{
    FIX, GET_STUCK, after_uv_installs, assert_says, dead_address, give_uv, start_until_stuck, stop,
};
use crate::support::{Machine, Outcome};

/// It has JAX without NVIDIA's wheels, and a package of its own in the folder beside it.
fn project() -> (Machine, Index) {
    let machine = Machine::with_home("Zoë's home");
    let index = Index::new(&machine);
    give_uv(&machine);
    machine.venv();
    index.add("beside", "1", &[], super::index::file("beside.py", ""));
    let wheel = "beside-1-py3-none-any.whl";
    fs::rename(
        index.folder.join(wheel),
        machine.write(format!("vendor/{wheel}"), ""),
    )
    .unwrap();
    let manifest = format!(
        "# Mine\n[project]\nname = 'work'\nversion = '1'\nrequires-python = '>=3.9'\n\
         dependencies = ['jax==0.7.2', 'jax-cuda13-plugin', 'beside']\n\n\
         [tool.uv]\nno-index = true\nfind-links = ['{}']\nlink-mode = 'copy'\n\
         constraint-dependencies = ['jax-cuda13-plugin==0.7.2']\n\
         sources.beside.path = '../vendor/{wheel}'\n",
        index.folder.display()
    );
    machine.write("project/pyproject.toml", manifest);
    uv(&machine, "sync").expect_code(0);
    (machine, index)
}

fn uv(machine: &Machine, arguments: &str) -> Outcome {
    machine.terminal(&format!("cd project && ~/.local/bin/uv {arguments}"))
}

fn manifest(machine: &Machine) -> String {
    fs::read_to_string(machine.home().join("project/pyproject.toml")).unwrap()
}

#[test]
fn a_repair_outlasts_a_sync_and_undo_restores_the_manifest_and_the_lock() {
    let (machine, _index) = project();
    let before = machine.fingerprint();
    let preview = machine
        .run(&["fix", "--dry-run", "--packages"])
        .expect_code(1);
    for text in [
        "It installs 3 packages and removes none",
        "changes pyproject.toml and uv.lock",
    ] {
        assert_says(&preview, text);
    }
    assert_eq!(machine.changed_since(&before), [""; 0]);

    machine.run(FIX).expect_code(0);
    assert!(
        manifest(&machine).starts_with("# Mine\n") && manifest(&machine).contains("nvidia-cublas")
    );
    uv(&machine, "sync --locked").expect_code(0);
    assert!(machine.works_in_terminal("jax"));

    let repaired = manifest(&machine);
    machine.write("project/pyproject.toml", format!("{repaired}# Later\n"));
    assert_says(
        &machine.run(&["undo", "r1", "--yes"]).expect_code(2),
        "pyproject.toml has been changed since",
    );
    machine.write("project/pyproject.toml", repaired);
    machine.run(&["undo", "--yes"]).expect_code(0);
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn a_failed_solve_or_a_lost_network_leaves_the_project_as_it_was() {
    let (machine, index) = project();
    index.remove("nvidia-cublas", "13.1.0.3");
    let lost = manifest(&machine).replace(
        "no-index = true",
        &format!("index-url = '{}'", dead_address()),
    );
    machine.bashrc("export UV_HTTP_RETRIES=0");
    for (manifest, reason) in [
        (manifest(&machine), "no set of packages"),
        (lost, "could not be reached"),
    ] {
        machine.write("project/pyproject.toml", manifest);
        let before = machine.fingerprint();
        assert_says(&machine.run(FIX).expect_code(1), reason);
        assert_eq!(machine.changed_since(&before), [""; 0]);
    }
}

#[test]
fn a_download_that_breaks_off_or_fills_the_disk_leaves_the_project_as_it_was() {
    let (machine, _index) = project();
    for (error, reason) in [
        ("No space left on device", "the disk is full"),
        ("connection reset", "the package server"),
    ] {
        after_uv_installs(&machine, "pylock", &format!("echo '{error}' >&2; exit 1"));
        let before = machine.fingerprint();
        assert_says(
            &machine.run(FIX).expect_code(1),
            &format!("as they were before: {reason}"),
        );
        assert_eq!(machine.changed_since(&before), [""; 0]);
    }
}

#[test]
fn after_a_kill_the_next_start_puts_the_project_back() {
    let (machine, _index) = project();
    after_uv_installs(&machine, "pylock", GET_STUCK);
    let before = machine.fingerprint();
    stop(start_until_stuck(&machine, FIX), "KILL");
    assert!(
        manifest(&machine).contains("nvidia-cublas")
            && machine.site_packages().join(CUBLAS).exists()
    );
    assert_says(
        &machine.run(&["history"]).expect_code(0),
        "It was interrupted",
    );
    assert_eq!(machine.changed_since(&before), [""; 0]);
}
