//! Which programs a check starts, and what it keeps out of its own process.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::{Machine, Outcome};

fn script(machine: &Machine, path: &str, commands: &str) -> std::io::Result<()> {
    let file = machine.write(path, format!("#!/bin/sh\n{commands}\n"));
    fs::set_permissions(file, Permissions::from_mode(0o755))
}

#[test]
fn an_interpreter_that_is_only_lying_about_is_not_run() {
    let machine = Machine::new();
    machine.install_jax();
    for environment in [".venv", "download/.venv"] {
        machine.write(
            format!("{environment}/pyvenv.cfg"),
            "home = /usr/bin\nversion = 3.11.2\n",
        );
        script(&machine, &format!("{environment}/bin/python"), ": > ~/ran").unwrap();
    }
    machine.check(&[]).expect_code(0);
    assert!(!machine.home().join("ran").exists());
    machine.check(&["--python", ".venv"]);
    assert!(machine.home().join("ran").exists());
}

#[test]
fn a_shim_is_asked_again_each_time_and_its_venv_is_kept() {
    let machine = Machine::new();
    machine.install_jax();
    machine.bashrc("PATH=~/shims:$PATH");
    for (python, has_jax) in [
        ("/usr/bin/python3", false),
        ("~/project/.venv/bin/python", true),
    ] {
        script(&machine, "shims/python", &format!("exec {python} \"$@\"")).unwrap();
        let check = machine.check(&["--python", "shims/python"]).expect_code(0);
        assert_eq!(
            !check.stages("jax", "passed").is_empty(),
            has_jax,
            "{check}"
        );
    }
}

#[test]
fn an_interpreter_that_never_answers_is_given_up_on() {
    let machine = Machine::without_driver();
    script(&machine, "stuck/python", "exec sleep 600").unwrap();
    let check = machine
        .check(&["--python", "stuck/python", "--timeout", "1"])
        .expect_code(1);
    assert!(check.stages("python", "passed").is_empty(), "{check}");
    assert_eq!(machine.leftover_children(), [""; 0]);
}

#[test]
fn no_nvidia_library_is_loaded_into_the_apps_own_process() {
    let machine = Machine::new();
    let mut app = machine.app();
    app.args(["check", "--quick"]).env("LD_DEBUG", "files");
    app.env("LD_DEBUG_OUTPUT", machine.root().join("loaded"));
    let app = app
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::piped());
    let app = app.spawn().unwrap();
    let own = machine.root().join(format!("loaded.{}", app.id()));
    Outcome::from(app.wait_with_output().unwrap()).expect_code(0);
    let files = fs::read_dir(machine.root())
        .unwrap()
        .map(|file| file.unwrap().path());
    let loaders: Vec<_> = files
        .filter(|path| {
            let log = fs::read_to_string(path).unwrap_or_default();
            log.contains("file=libcuda.so") || log.contains("file=libnvidia-ml.so")
        })
        .collect();
    assert!(
        own.exists() && !loaders.is_empty() && !loaders.contains(&own),
        "{loaders:?}"
    );
}
