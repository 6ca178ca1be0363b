//! The environments, and "Check my notebook".

use super::Window;
use crate::support::{Fault, Machine, Outcome};

const QUESTION: &str = "Which Python environment do you work in?";

#[test]
fn a_healthy_environment_beside_a_broken_one_is_a_question_even_after_testing_all() {
    let mut machine = Machine::new();
    machine.install_torch();
    machine.another_venv("thesis/.venv", Machine::install_jax);
    machine.driver().steer("jax.solver", Fault::Crashes, &[]);
    let outside = machine.root().join("outside/simulation");
    machine.another_venv(outside.to_str().unwrap(), Machine::install_cupy);
    let window = Window::open(machine.app());
    window.wait_for(QUESTION);

    window.click("My apps");
    window.wait_for("Not tested yet");
    assert!(!window.shows("CuPy"));
    window.click("Add an app");
    window.click("Choose its folder…");
    window.click("Up one folder");
    window.click("outside");
    window.wait_for("simulation");
    window.type_into("Or type a folder (optional)", "simulation");
    window.click("Use this folder");
    window.wait_for("Where it is");

    window.click("My apps");
    window.click("Test all");
    window.wait_for("JAX failed");
    window.click("Home");
    window.wait_for(QUESTION);
    window.click("I work in thesis");
    window.wait_for("JAX can't use");
    assert!(!window.shows(QUESTION));
}

#[test]
fn the_copied_cell_tests_the_notebooks_python_and_the_window_shows_and_fixes_it() {
    let mut machine = Machine::new();
    machine.install_torch();
    let python = machine.another_venv("thesis/.venv", Machine::install_jax);
    machine.driver().set("rdma_bug", 1);
    let window = Window::open(machine.app());
    window.click("Not sure? Check my notebook");
    window.click("Copy the cell");
    let cell = window.wait_for_clipboard("subprocess");
    let printed = Outcome::from(machine.launch(python).args(["-c", &cell]).output().unwrap());
    assert!(printed.stdout.contains("JAX can't use"), "{printed}");
    window.wait_for("JAX can't use");
    window.click("Find the fix");
    window.click("Fix this");
    window.wait_for("ready for JAX");
}

#[test]
fn test_more_finds_what_the_first_check_left_out() {
    let machine = Machine::new();
    machine.install_torch();
    let code = "raise RuntimeError('Failed to find C compiler')";
    let triton = machine.write(machine.site_packages().join("triton/__init__.py"), code);
    machine.add_package("triton", "3.6.0", &[], &[triton]);
    let window = Window::open(machine.app());
    window.wait_for("ready for PyTorch");
    window.click("Test more");
    window.wait_for("failed");
    assert!(!window.shows("Test more"));
}
