//! Repairs with real packages, and with a real conda.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::index::{CUDNN, Files, Index, fake, file};
use super::{FIX, JAX_WITHOUT_WHEELS, assert_says};
use crate::support::{Machine, succeed};

#[test]
#[ignore = "downloads JAX"]
fn the_plan_for_the_wheels_that_an_old_pip_left_out_keeps_jax() {
    let machine = Machine::new();
    let python = machine.python();
    succeed(Command::new(&python).args(["-m", "ensurepip"]));
    for requirement in ["pip==22.0.2", "jax[cuda12]==0.5.3"] {
        succeed(Command::new(&python).args(["-m", "pip", "install", requirement]));
    }
    let outcome = machine
        .run(&["fix", "--dry-run", "--packages"])
        .expect_code(1);
    for text in [
        "[cuda-wheels-missing]",
        "nvidia-cudnn-cu12>=9.1",
        "Keep: jax==0.5.3",
        " GB",
    ] {
        assert_says(&outcome, text);
    }
}

/// Packs PyTorch for conda, and gives its entry for the channel's list.
fn conda_package(channel: &Path, build: &str, mut files: Files) -> (String, serde_json::Value) {
    let metadata = "Metadata-Version: 2.1\nName: torch\nVersion: 2.11.0\n";
    files.extend(file("torch-2.11.0.dist-info/METADATA", metadata));
    files.extend(file("torch-2.11.0.dist-info/INSTALLER", "conda"));
    files
        .iter_mut()
        .for_each(|(path, _)| path.insert_str(0, "lib/python3.12/site-packages/"));
    let list: String = files.iter().map(|(path, _)| format!("{path}\n")).collect();
    let mut entry = json!({
        "name": "pytorch", "version": "2.11.0", "build": build, "build_number": 0, "depends": [],
    });
    files.extend(
        [
            file("info/files", list),
            file("info/index.json", entry.to_string()),
        ]
        .concat(),
    );
    let (contents, name) = (
        channel.join(build),
        format!("pytorch-2.11.0-{build}.tar.bz2"),
    );
    for (path, bytes) in files {
        fs::create_dir_all(contents.join(&path).parent().unwrap()).unwrap();
        fs::write(contents.join(path), bytes).unwrap();
    }
    let archive = channel.join("noarch").join(&name);
    succeed(
        Command::new("tar")
            .arg("-cjf")
            .arg(&archive)
            .args(["info", "lib"])
            .current_dir(contents),
    );
    let checksum = Command::new("sha256sum")
        .arg(&archive)
        .output()
        .unwrap()
        .stdout;
    entry["sha256"] = String::from_utf8_lossy(&checksum[..64]).into();
    entry["size"] = archive.metadata().unwrap().len().into();
    (name, entry)
}

/// Returns the path of the micromamba that made it.
fn make_conda_environment(machine: &Machine, prefix: &Path) -> String {
    let create = [
        "create",
        "--yes",
        "--channel",
        "conda-forge",
        "python=3.12",
        "pip",
        "--prefix",
    ];
    let found = Command::new("sh")
        .args(["-c", "command -v micromamba"])
        .output()
        .unwrap()
        .stdout;
    let micromamba = String::from_utf8(found).unwrap().trim().to_owned();
    assert!(!micromamba.is_empty(), "this test needs micromamba on PATH");
    // It would otherwise register the environment in the real home.
    succeed(
        Command::new(&micromamba)
            .env("HOME", machine.home())
            .args(create)
            .arg(prefix),
    );
    micromamba
}

#[test]
#[ignore = "needs micromamba, and downloads Python"]
fn pip_in_a_conda_environment_removes_nothing_from_the_users_own_folder() {
    let machine = Machine::new();
    let python = machine.home().join("env/bin/python");
    make_conda_environment(&machine, &machine.home().join("env"));
    let index = Index::new(&machine);
    ["1", "2"]
        .iter()
        .for_each(|version| index.add("helper", version, &[], file("helper.py", *version)));
    index.add(
        "nvidia-cudnn-cu13",
        "9.18",
        &["helper==2"],
        index.library(CUDNN),
    );
    for words in [JAX_WITHOUT_WHEELS, &["--user", "helper==1"]] {
        succeed(
            machine
                .launch(&python)
                .args(["-m", "pip", "install"])
                .args(words),
        );
    }
    machine
        .run(&[FIX, &["--python", python.to_str().unwrap()]].concat())
        .expect_code(0);
    let helper = |prefix| {
        fs::read_to_string(
            machine
                .home()
                .join(prefix)
                .join("lib/python3.12/site-packages/helper.py"),
        )
    };
    assert_eq!(
        [".local", "env"].map(|prefix| helper(prefix).unwrap()),
        ["1", "2"]
    );
}

#[test]
#[ignore = "needs micromamba, and downloads Python"]
fn conda_replaces_its_own_cpu_build_and_undo_brings_it_back() {
    let machine = Machine::new();
    let (prefix, channel) = (
        machine.home().join("env"),
        machine.root().join("conda-forge"),
    );
    let micromamba = make_conda_environment(&machine, &prefix);

    let index = Index::new(&machine);
    let libraries = [
        "libcudart.so.13",
        "libcublas.so.13",
        "libcublasLt.so.13",
        "libcudnn.so.9",
    ];
    let libraries = libraries.map(|name| index.library(&format!("nvidia/cu13/lib/{name}")));
    let cpu = file(
        "torch/version.py",
        "__version__ = '2.11.0'\ncuda = None\nhip = None\n",
    );
    let mut cpu_build = fake("torch");
    cpu_build.retain(|(path, _)| path != "torch/version.py");
    fs::create_dir_all(channel.join("noarch")).unwrap();
    let packages = serde_json::Map::from_iter([
        conda_package(&channel, "cpu_0", [cpu_build, cpu].concat()),
        conda_package(
            &channel,
            "cuda130_0",
            [fake("torch"), libraries.concat()].concat(),
        ),
    ]);
    fs::write(
        channel.join("noarch/repodata.json"),
        json!({"packages": packages}).to_string(),
    )
    .unwrap();
    let root = machine.root().display();
    machine.write(
        ".condarc",
        format!("channel_alias: file://{root}\nchannels: [conda-forge]\n"),
    );
    machine.bashrc(&format!(
        "export MAMBA_EXE='{micromamba}' PATH=\"$HOME/env/bin:$PATH\""
    ));
    machine
        .terminal("$MAMBA_EXE install -y -p ~/env 'pytorch=*=cpu*'")
        .expect_code(0);
    let before = machine.fingerprint();

    assert_says(
        &machine.run(FIX).expect_code(0),
        "conda-forge::pytorch=2.11.0=*cuda*",
    );
    assert!(machine.works_in_terminal("torch"));
    machine.run(&["undo", "--yes"]).expect_code(0);
    let mut changed = machine.changed_since(&before);
    changed.retain(|path| path.starts_with("env/"));
    assert_eq!(changed, [""; 0]);
}
