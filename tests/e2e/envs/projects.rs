//! The environment that a command, a script or a folder points to.

use crate::support::{Fault, Machine, Outcome, When, repository};

const PROJECT: &str = "[project]\nname = 'thesis'\nversion = '1'\nrequires-python = '>=3.8'\n";
const SCRIPT: &str = "#!/usr/bin/env python3\nimport jax\njax.devices()\n";

/// The terminal's own Python has PyTorch, and the one in `folder` has JAX.
fn with_jax_in(folder: &str) -> Machine {
    let mut machine = Machine::new();
    machine.install_torch();
    machine.another_venv(folder, Machine::install_jax);
    machine
}

#[track_caller]
fn assert_tests(outcome: &Outcome, module: &str) {
    assert!(!outcome.stages(module, "passed").is_empty(), "{outcome}");
}

fn check_in(machine: &Machine, folder: &str, options: &[&str]) -> Outcome {
    let mut command = machine.app();
    command.current_dir(machine.home().join(folder));
    command
        .args(["check", "--json", "--env", "terminal"])
        .args(options);
    command.output().unwrap().into()
}

#[test]
fn fix_tests_the_environment_that_was_activated_by_hand() {
    let machine = with_jax_in("thesis/venv");
    machine.bashrc("export JAX_PLATFORMS=gpu");
    let typed = |command: &str| {
        let app = machine.binary.display();
        machine.terminal(&format!(
            ". thesis/venv/bin/activate; '{app}' {command}; exit $?"
        ))
    };
    let found = typed("check --json").expect_code(1).alarm_ids();
    assert_eq!(
        typed("fix --dry-run --json").expect_code(1).alarm_ids(),
        found
    );
    assert_tests(&typed("fix --yes --json").expect_code(0), "jax");
    assert_tests(&machine.check(&[]), "torch");
}

#[test]
fn a_venv_is_tested_with_what_its_activate_script_sets() {
    let machine = with_jax_in("thesis/venv");
    let unless_set = [When::Unset("FROM_SCRIPT")];
    machine
        .driver()
        .steer("jax.matmul", Fault::Raises("not activated"), &unless_set);
    machine.check(&["--python", "thesis"]).expect_code(1);
    machine.write("thesis/venv/bin/activate", "export FROM_SCRIPT=1\n");
    machine.check(&["--python", "thesis"]).expect_code(0);
}

#[test]
fn a_script_runs_in_its_projects_environment_but_not_in_that_of_a_folder_above() {
    let machine = with_jax_in("thesis/.venv");
    machine.write("thesis/src/train.py", SCRIPT);
    let check = |more: &[&str]| machine.check(&[&["--run", "thesis/src/train.py"], more].concat());
    assert_tests(&check(&[]), "jax");
    machine.write("thesis/src/train.py", "");
    assert_tests(&check(&["--python", "project"]), "torch");
    machine.write("thesis/src/.git/HEAD", "");
    assert_tests(&check(&[]), "torch");
}

#[test]
fn the_environment_behind_the_real_uv_is_tested() {
    let machine = with_jax_in("thesis/.venv");
    machine.write("thesis/pyproject.toml", PROJECT);
    machine.write("thesis/src/train.py", SCRIPT);
    let uv = repository().join("target/tools/python/bin/uv");
    for (folder, words) in [
        ("thesis/src", "run train.py"),
        (
            "",
            "run --project thesis python thesis/src/train.py --directory elsewhere",
        ),
    ] {
        let command = format!("'{}' --offline {words}", uv.display());
        let check = check_in(&machine, folder, &["--run", &command]);
        assert_tests(&check, "jax");
        assert_eq!(check.alarm_ids(), [""; 0], "{check}");
    }
}

#[test]
fn a_poetry_project_leads_to_its_environment_in_the_store() {
    let mut machine = Machine::new();
    machine.write("thesis/pyproject.toml", PROJECT);
    machine.write("thesis/poetry.toml", "[virtualenvs]\npath = '~/store'\n");
    machine.another_venv("store/thesis-AAAAAAAA-py3.11", Machine::install_torch);
    machine.check(&["--python", "thesis"]).expect_code(2);
    let hash = machine.terminal(
        "python3 -c 'import base64, hashlib, os; path = os.path.realpath(b\"thesis\"); \
         print(base64.urlsafe_b64encode(hashlib.sha256(path).digest()).decode()[:8], end=\"\")' >hash",
    );
    hash.expect_code(0);
    let hash = std::fs::read_to_string(machine.home().join("hash")).unwrap();
    machine.another_venv(&format!("store/thesis-{hash}-py3.11"), Machine::install_jax);
    machine.another_venv(
        &format!("store/thesis-{hash}-py3.12"),
        Machine::install_cupy,
    );
    machine.write(
        "store/envs.toml",
        format!("[thesis-{hash}]\nminor = '3.11'\n"),
    );
    assert_tests(&machine.check(&["--python", "thesis"]), "jax");
    machine.executable("poetry", "#!/usr/bin/python3\n");
    assert_tests(
        &machine.check(&["--run", "./poetry -C thesis run train"]),
        "jax",
    );
}

#[test]
fn the_current_folders_environment_is_named_and_judged_but_not_run() {
    let mut machine = with_jax_in("../thesis/.venv");
    let coverage = |machine: &Machine| {
        check_in(machine, "../thesis", &[]).expect_code(0).json()["coverage"].to_string()
    };
    machine.another_venv("../thesis/.venv", |thesis| {
        let trace = thesis.home().join("was-run");
        thesis.write(
            thesis.site_packages().join("trace.pth"),
            format!("import os; open({trace:?}, 'w')\n"),
        );
    });
    assert!(coverage(&machine).contains("“thesis”, which was not run. It has JAX"));
    machine.another_venv("../thesis/.venv", |thesis| {
        thesis.remove_package("jax-cuda13-plugin");
        thesis.remove_package("jax-cuda13-pjrt");
    });
    assert!(coverage(&machine).contains("Its JAX can't use a graphics card"));
    assert!(!machine.home().join("was-run").exists());
    assert!(
        !check_in(&machine, "project", &[])
            .to_string()
            .contains("This folder")
    );
}
