//! Which environment is tested unasked, and what the verdict says about the others.

use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use super::{assert_has, named};
use crate::support::{Fault, Machine, Outcome, When};

const QUESTION: &str = "Which Python environment do you work in?";

fn tested_frameworks(outcome: &Outcome) -> Vec<&'static str> {
    let was_tested = |module: &&str| !outcome.stages(module, "passed").is_empty();
    ["jax", "torch", "cupy"]
        .into_iter()
        .filter(was_tested)
        .collect()
}

fn asks(outcome: &Outcome) -> bool {
    outcome.json()["headline"].to_string().contains(QUESTION)
}

fn mark_as_conda(machine: &Machine) {
    machine.write(machine.venv().join("conda-meta/history"), "");
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[test]
fn a_healthy_base_beside_a_broken_environment_asks_and_remembers_the_answer() {
    let mut machine = Machine::new();
    machine.another_venv("miniconda3", |base| {
        base.install_torch();
        mark_as_conda(base);
    });
    machine.bashrc("export PATH=~/miniconda3/bin:$PATH CONDA_PREFIX=~/miniconda3");
    let thesis = machine.another_venv("miniconda3/envs/thesis", |thesis| {
        thesis.install_jax();
        thesis.remove_package("jax-cuda13-plugin");
        thesis.remove_package("jax-cuda13-pjrt");
        mark_as_conda(thesis);
    });

    let first = machine.check(&[]).expect_code(0);
    assert!(asks(&first), "{first}");
    assert_has(
        &first.json()["coverage"],
        "“conda base”. One other environment with GPU tools has not",
    );
    assert_eq!(
        named(&machine, "conda base")["last_result"]["verdict"],
        "ready"
    );
    assert!(named(&machine, "thesis")["last_result"].is_null());

    machine.check(&["--python", text(&thesis)]).expect_code(1);
    assert_eq!(
        named(&machine, "thesis")["last_result"]["verdict"],
        "problem"
    );
    let knowing = machine.check(&[]);
    assert!(asks(&knowing));
    assert_has(&knowing.json()["coverage"], "is not working");

    machine
        .run(&["envs", "--choose", "miniconda3/envs/thesis"])
        .expect_code(0);
    assert_eq!(
        machine.check(&[]).expect_code(1).alarm_ids(),
        ["cpu-only-build"]
    );
    machine
        .run(&["envs", "--choose", "miniconda3"])
        .expect_code(0);
    assert!(!asks(&machine.check(&[]).expect_code(0)));
    machine.run(&["envs", "--forget"]).expect_code(0);
    assert!(asks(&machine.check(&[])));
}

#[test]
fn nothing_is_asked_while_every_gpu_environment_has_passed() {
    let mut machine = Machine::new();
    machine.install_torch();
    machine.another_venv("website/venv", |_| {});
    assert!(!asks(&machine.check(&[]).expect_code(0)));

    let other = machine.another_venv("other/venv", Machine::install_cupy);
    assert!(!asks(
        &machine.check(&["--python", text(&other)]).expect_code(0)
    ));
    assert!(!asks(&machine.check(&[])));

    machine.another_venv("other/venv", |other| {
        other.add_package("numpy", "3.0", &[], &[])
    });
    assert!(asks(&machine.check(&[])));
}

#[test]
fn with_no_tools_in_the_default_python_the_last_used_registered_one_is_tested() {
    let mut machine = Machine::new();
    machine.venv();
    machine.another_venv("Downloads/unknown/venv", Machine::install_cupy);
    let unregistered_only = machine.check(&[]).expect_code(0);
    assert_eq!(tested_frameworks(&unregistered_only), [""; 0]);
    assert!(asks(&unregistered_only));

    machine.another_venv(".virtualenvs/recent", Machine::install_jax);
    machine.another_venv(".virtualenvs/stale", |stale| {
        stale.install_torch();
        File::open(stale.site_packages())
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH)
            .unwrap();
    });
    assert_eq!(tested_frameworks(&machine.check(&[])), ["jax"]);

    // The default Python now imports PyTorch, though its own folder has none.
    machine.bashrc("export PYTHONPATH=$(echo ~/.virtualenvs/stale/lib/*/site-packages)");
    assert_eq!(tested_frameworks(&machine.check(&[])), ["torch"]);
}

#[test]
fn a_tool_with_a_cpu_package_that_only_came_along_is_neither_tested_nor_asked_about() {
    let mut machine = Machine::new();
    machine.venv();
    machine.another_venv(".local/share/pipx/venvs/converter", |tool| {
        let file = tool.write(tool.site_packages().join("onnxruntime/__init__.py"), "");
        tool.add_package("onnxruntime", "1.23.0", &[], &[file]);
    });
    assert_has(&named(&machine, "converter")["frameworks"], "CPU only");
    assert!(!asks(&machine.check(&[]).expect_code(0)));
}

#[test]
fn an_activated_environment_beats_the_choice_and_a_deleted_choice_is_passed_over() {
    let mut machine = Machine::new();
    machine.install_torch();
    machine.another_venv("chosen", Machine::install_jax);
    machine.run(&["envs", "--choose", "chosen"]).expect_code(0);
    assert_eq!(tested_frameworks(&machine.check(&[])), ["jax"]);
    let typed = format!("'{}' check --json", env!("CARGO_BIN_EXE_gpu-ready"));
    assert_eq!(tested_frameworks(&machine.terminal(&typed)), ["torch"]);

    fs::remove_dir_all(machine.home().join("chosen")).unwrap();
    assert_eq!(
        tested_frameworks(&machine.check(&[]).expect_code(0)),
        ["torch"]
    );
}

#[test]
fn a_conda_environment_is_tested_as_activated() {
    let mut machine = Machine::with_home("Zoë's home");
    let needs = [
        When::Lacks("FROM_SCRIPT", "work/lib"),
        When::Unset("FROM_CONFIG"),
    ];
    for need in needs {
        machine
            .driver()
            .steer("jax.matmul", Fault::Raises("not activated"), &[need]);
    }
    let python = machine.another_venv("work", |work| {
        work.install_jax();
        let script = "echo hello\nexport FROM_SCRIPT=\"$CONDA_PREFIX/lib\"\n";
        work.write("work/etc/conda/activate.d/cuda.sh", script);
    });
    let check = || machine.check(&["--python", text(&python)]);
    assert_eq!(check().stages("jax", "failed"), ["matmul-small"]);

    machine.write(
        "work/conda-meta/state",
        r#"{"env_vars": {"FROM_CONFIG": "1"}}"#,
    );
    assert_eq!(check().expect_code(0).alarm_ids(), [""; 0]);
}
