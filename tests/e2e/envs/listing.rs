//! `envs`, on folders laid out as each manager does. Their Pythons only note that they were run.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{assert_has, listed, named};
use crate::support::Machine;

const VENV: &str = "home = /usr/bin\nversion = 3.12.3\n";

fn installation(machine: &Machine, folder: &str, marks: &[(&str, &str)]) -> PathBuf {
    let prefix = machine.home().join(folder);
    machine.executable(prefix.join("bin/python"), "#!/bin/sh\n: > \"$HOME/ran\"\n");
    fs::create_dir_all(prefix.join("lib/python3.12/site-packages")).unwrap();
    for (file, contents) in marks {
        machine.write(prefix.join(file), contents);
    }
    prefix
}

fn venv(machine: &Machine, folder: &str) -> PathBuf {
    installation(machine, folder, &[("pyvenv.cfg", VENV)])
}

fn conda(machine: &Machine, folder: &str) -> PathBuf {
    installation(
        machine,
        folder,
        &[("conda-meta/python-3.12.7-hc5c86c4_0_cpython.json", "{}")],
    )
}

fn package(machine: &Machine, prefix: &Path, name: &str, version: &str, file: (&str, &str)) {
    let site = prefix.join("lib/python3.12/site-packages");
    let metadata = format!("{}-{version}.dist-info/METADATA", name.replace('-', "_"));
    machine.write(
        site.join(metadata),
        format!("Name: {name}\nVersion: {version}\n"),
    );
    machine.write(site.join(file.0), file.1);
}

fn kernel(machine: &Machine, name: &str, program: &Path) {
    let specification =
        json!({"argv": [program, "-m", "ipykernel_launcher"], "display_name": name});
    let file = format!(".local/share/jupyter/kernels/{name}/kernel.json");
    machine.write(file, format!("\u{feff}{specification}\r\n"));
}

fn names_and_kinds(machine: &Machine) -> Vec<String> {
    let word = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    listed(machine)
        .iter()
        .map(|it| word(&it["name"]) + ": " + &word(&it["kind"]))
        .collect()
}

#[test]
fn every_managers_environments_are_found_once_and_none_is_run() {
    let machine = Machine::with_home("Zoë's home");
    conda(&machine, "miniforge3");
    conda(&machine, "miniforge3/envs/mamba work");
    let far = conda(&machine, "../scratch/far-conda");
    let list = format!("\u{feff}{}\r\n\r\n/gone/env\r\n{0}/\r\n", far.display());
    machine.write(".conda/environments.txt", list);
    conda(&machine, "code/robot/.pixi/envs/default");
    installation(
        &machine,
        ".pyenv/versions/3.12.1",
        &[("../../shims/python", "")],
    );
    venv(&machine, ".cache/pypoetry/virtualenvs/poem-Xy3-aB9z-py3.12");
    let pipx = [("pyvenv.cfg", VENV), ("pipx_metadata.json", "{}")];
    installation(&machine, ".local/share/pipx/venvs/whisper", &pipx);
    let by_uv = "\u{feff}HOME = /usr/bin\r\nUV = 0.9.2\r\nversion_info = 3.12.3\r\n";
    installation(&machine, "code/thèse/.venv", &[("pyvenv.cfg", by_uv)]);
    venv(&machine, ".virtualenvs/wrapped");
    let obsolete = installation(&machine, ".pyenv/versions/2.7.18", &[]).join("bin/python");
    fs::rename(&obsolete, obsolete.with_file_name("python2.7")).unwrap();
    symlink("python2.7", obsolete).unwrap();
    symlink(
        venv(&machine, "ComfyUI/venv"),
        machine.home().join("ComfyUI/shortcut"),
    )
    .unwrap();
    let for_notebooks = venv(&machine, "../scratch/course");
    kernel(&machine, "Course", &for_notebooks.join("bin/python"));
    kernel(&machine, "R", Path::new("/usr/lib/R/bin/R"));
    machine.write(".local/share/jupyter/kernels/damaged/kernel.json", "{");
    let before = machine.fingerprint();

    let expected = [
        "ComfyUI: venv",
        "conda base: conda",
        "course: venv",
        "far-conda: conda",
        "mamba work: conda",
        "poem: poetry",
        "Python 3.12.1: pyenv",
        "robot: pixi",
        "thèse: uv",
        "whisper: pipx",
        "wrapped: venv",
    ];
    assert_eq!(names_and_kinds(&machine), expected);
    assert_eq!(named(&machine, "course")["kernels"], json!(["Course"]));
    assert_eq!(named(&machine, "conda base")["version"], "3.12.7");
    assert_eq!(named(&machine, "thèse")["version"], "3.12.3");
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn frameworks_are_listed_with_their_builds_and_come_first() {
    let machine = Machine::new();
    let (cuda, cpu) = (venv(&machine, "with-cuda"), venv(&machine, "with-none"));
    let built = "cuda: Optional[str] = '12.8'\r\nhip: Optional[str] = None\r\n";
    package(
        &machine,
        &cuda,
        "torch",
        "2.8.0+cu128",
        ("torch/version.py", built),
    );
    for name in ["jax", "jaxlib", "jax-cuda12-plugin"] {
        package(&machine, &cuda, name, "0.5.3", ("jax/__init__.py", ""));
    }
    package(
        &machine,
        &cuda,
        "cupy-cuda13x",
        "14.2.0",
        ("cupy/__init__.py", ""),
    );
    package(
        &machine,
        &cpu,
        "torch",
        "2.9.0",
        ("torch/version.py", "cuda = None\nhip = None\n"),
    );
    package(
        &machine,
        &venv(&machine, "analysis"),
        "numba",
        "0.61.0",
        ("numba/__init__.py", ""),
    );

    assert_eq!(
        names_and_kinds(&machine),
        ["with-cuda: venv", "with-none: venv", "analysis: venv"]
    );
    let text = machine.run(&["envs"]).expect_code(0).stdout;
    for tools in [
        "JAX 0.5.3 (CUDA 12), PyTorch 2.8.0 (CUDA 12.8), CuPy 14.2.0 (CUDA 13)\n",
        "PyTorch 2.9.0 (CPU only)\n",
    ] {
        assert!(text.contains(tools), "{text}");
    }
    assert_eq!(named(&machine, "analysis")["frameworks"], json!([]));
}

#[test]
fn the_system_python_is_listed_with_the_users_own_packages() {
    let machine = Machine::new();
    let version = Path::new("/usr/bin/python3").canonicalize().unwrap();
    let site = Path::new(".local/lib")
        .join(version.file_name().unwrap())
        .join("site-packages");
    machine.write(
        site.join("cupy_cuda12x-13.6.0.dist-info/METADATA"),
        "Name: cupy-cuda12x\nVersion: 13.6.0",
    );
    machine.write(site.join("cupy/__init__.py"), "");
    let all = machine.run(&["envs", "--json"]).json();
    let first = &all["environments"][0];
    assert_eq!(
        (&first["name"], &first["is_default"]),
        (&json!("System Python"), &json!(true))
    );
    assert_has(&first["frameworks"], "CuPy");
}

#[test]
fn broken_environments_are_listed_as_broken() {
    let mut machine = Machine::new();
    let dangling = venv(&machine, "dangling").join("bin/python");
    fs::remove_file(&dangling).unwrap();
    symlink("/usr/bin/python3.5", &dangling).unwrap();
    kernel(&machine, "Old", &machine.home().join("deleted/bin/python"));
    let upgraded = machine.another_venv("upgraded", |machine| {
        let version = machine.site_packages().parent().unwrap().to_owned();
        fs::rename(&version, version.with_file_name("python3.6")).unwrap();
    });
    venv(&machine, "whole");

    assert_has(&named(&machine, "dangling")["broken"], "/usr/bin/python3.5");
    assert_has(&named(&machine, "deleted")["broken"], "no longer exists");
    assert_has(
        &named(&machine, "upgraded")["broken"],
        "made for Python 3.6",
    );
    assert!(named(&machine, "whole")["broken"].is_null());
    let outcome = machine
        .check(&["--python", upgraded.to_str().unwrap()])
        .expect_code(1);
    assert_eq!(outcome.alarm_ids(), ["python-environment-broken"]);
}

#[test]
fn the_search_is_bounded_and_a_picked_folder_stays_listed() {
    let machine = Machine::new();
    venv(&machine, "a/b/c/shallow/venv");
    venv(&machine, "a/b/c/d/deep/venv");
    venv(&machine, "web/node_modules/tool/venv");
    symlink(machine.home(), machine.home().join("a/loop")).unwrap();
    assert_eq!(names_and_kinds(&machine), ["shallow: venv"]);

    machine
        .run(&["envs", "--add", "a/b/c/d/deep"])
        .expect_code(0);
    assert_eq!(names_and_kinds(&machine), ["deep: venv", "shallow: venv"]);
}

#[test]
fn a_folder_that_is_not_one_environment_is_refused_with_the_reason() {
    let machine = Machine::new();
    venv(&machine, "two/one");
    venv(&machine, "two/other");
    machine.write("from-windows/.venv/pyvenv.cfg", "home = C:\\Python312\r\n");
    machine.write("from-windows/.venv/Scripts/python.exe", "");
    machine.write("letters/letter.txt", "");
    for (path, reason) in [
        ("two", "has 2 Python environments"),
        ("from-windows", "for Windows"),
        ("letters", "has no Python environment"),
        ("letters/letter.txt", "is not a Python interpreter"),
        ("absent", "is not a Python interpreter"),
    ] {
        let outcome = machine.run(&["envs", "--choose", path]).expect_code(2);
        assert!(outcome.stderr.contains(reason), "{outcome}");
    }
    assert_eq!(listed(&machine).len(), 2);
}

#[test]
fn the_first_stored_format_is_read_and_a_newer_one_is_left_alone() {
    let machine = Machine::new();
    venv(&machine, "../elsewhere");
    let stored = include_str!("../../fixtures/format-1/environments.json");
    let file = ".local/state/gpu-ready/environments.json";
    machine.write(
        file,
        stored.replace("/data", machine.root().to_str().unwrap()),
    );
    let listing = named(&machine, "elsewhere");
    assert_eq!(listing["is_chosen"], true);
    assert_eq!(listing["last_result"]["verdict"], "problem");

    let file = machine.write(file, r#"{"format": 2}"#);
    assert!(
        machine
            .run(&["envs", "--forget"])
            .expect_code(2)
            .stderr
            .contains("newer")
    );
    machine.check(&[]).expect_code(0);
    assert_eq!(fs::read_to_string(file).unwrap(), r#"{"format": 2}"#);
}
