//! The user's apps, from launch to an open page.

use super::cases::FIXED;
use super::{Window, record_calls};
use crate::apps::opening::SERVER;
use crate::apps::{install, keep_from_root, relabel_torch};
use crate::envs::ollama::with_layers_on_card;
use crate::packages::give_uv;
use crate::packages::index::{Index, file};
use crate::packages::setup::newcomer;
use crate::support::{Fault, Machine};

fn with_comfyui(mut machine: Machine) -> Machine {
    install(&mut machine, "comfyui", "");
    machine.write("ComfyUI/main.py", SERVER);
    machine
}

fn with_cpu_only_comfyui(machine: Machine) -> (Machine, Index) {
    let mut machine = with_comfyui(machine);
    let index = Index::new(&machine);
    give_uv(&machine);
    relabel_torch(&mut machine, "ComfyUI/venv", "2.11.0+cpu", "None");
    keep_from_root(&machine, "ComfyUI");
    (machine, index)
}

#[test]
fn a_cpu_only_comfyui_is_named_with_no_click_repaired_in_two_and_opened_in_one() {
    let (mut machine, _index) = with_cpu_only_comfyui(with_layers_on_card(33));
    install(&mut machine, "jupyter", "");
    keep_from_root(&machine, "notebooks");
    let browser_call = record_calls(&mut machine, "xdg-open");
    let window = Window::open(machine.app());
    window.wait_for("Repair ComfyUI");
    for text in [
        "ComfyUI can't use",
        "Driver: Working",
        "PyTorch: Not working",
    ] {
        assert!(window.shows(text), "{text}: {:#?}", window.texts());
    }
    window.assert_plain();
    window.photograph("home");
    window.click("Repair ComfyUI");
    window.wait_for("Installs: ");
    window.photograph("repair");
    assert!(window.shows("torch 2.11.0, in place of 2.11.0+cpu"));
    window.click("Download and repair");
    window.wait_for(FIXED);
    window.wait_for("ComfyUI: Working");
    window.photograph("fixed");
    window.click("Open ComfyUI");
    assert!(browser_call().starts_with("http://127.0.0.1:"));
    window.wait_for("ComfyUI is running on the graphics card");

    window.click("Details of ComfyUI");
    window.click("Close ComfyUI");
    window.wait_for("ComfyUI is closed");
}

#[test]
fn a_pasted_error_that_names_no_app_reaches_the_repair_of_the_app_that_has_its_fault() {
    let (machine, _index) = with_cpu_only_comfyui(Machine::new());
    let window = Window::open(machine.app());
    window.wait_for("Check again");
    let error = "AssertionError: Torch not compiled with CUDA enabled";
    window.neighbour().copy(error.to_owned()).unwrap();
    window.click("Paste an error");
    window.wait_for("This probably came from ComfyUI");
    window.wait_for("Confirmed on this computer");
    window.photograph("error");
    window.click("Repair ComfyUI");
    window.click("Download and repair");
    window.wait_for(FIXED);
    machine.check(&["--app", "comfyui"]).expect_code(0);
}

#[test]
fn an_untested_app_is_tested_on_a_click_and_counts_until_it_is_marked_as_not_used() {
    let machine = with_comfyui(Machine::new());
    keep_from_root(&machine, "ComfyUI");
    let error = "CUDA error: no kernel image is available for execution on the device";
    machine
        .driver()
        .steer("torch.attention", Fault::Raises(error), &[]);
    let log = machine.write("ComfyUI/last.log", error);
    let window = Window::open(machine.app());
    window.wait_for("Not tested yet: ComfyUI");
    window.neighbour().drop_file(&log).unwrap();
    window.wait_for("This came from ComfyUI");
    window.click("Test ComfyUI");
    window.wait_for("Confirmed on this computer");

    window.click("Home");
    window.click("Check again");
    window.wait_for("ComfyUI can't use");
    window.click("Show the problem of ComfyUI");
    window.click("I don't use this app");
    window.wait_for("I use this app");
    window.click("Home");
    window.wait_for("Your graphics card is ready");
}

#[test]
fn an_option_for_the_processor_is_changed_only_after_its_own_question() {
    let machine = with_comfyui(Machine::new());
    let script = machine.write("ComfyUI/run.sh", "python main.py --cpu\n");
    let read = || std::fs::read_to_string(&script).unwrap();
    let window = Window::open(machine.app());
    window.click("Change the option…");
    window.wait_for("on purpose?");
    assert!(read().contains("--cpu"));
    window.click("Change it");
    window.wait_for(FIXED);
    assert_eq!(read(), "python main.py\n");
}

#[test]
fn a_set_up_ends_in_an_open_jupyterlab_and_can_be_deleted() {
    let (mut machine, index) = newcomer();
    index.add("jupyterlab", "4.0", &[], file("jupyterlab.py", SERVER));
    give_uv(&machine);
    let browser_call = record_calls(&mut machine, "xdg-open");
    let folder = machine.home().join(".venvs/pytorch-gpu");
    let window = Window::open(machine.app());
    window.click("Set up PyTorch");
    window.wait_for("Ready to download");
    window.photograph("setup");
    assert!(!folder.exists());
    window.click("Download and set up");
    assert!(browser_call().ends_with("/lab?token=abc"));
    window.wait_for("PyTorch is set up, and passed its test");
    window.wait_for("ready for Jupyter and PyTorch");

    window.click("Details of Jupyter");
    window.click("Close Jupyter");
    window.wait_for("Jupyter is closed");
    window.click("Changes");
    window.click("Delete it…");
    window.click("Delete for good");
    window.wait_for("The environment is deleted");
    assert!(!folder.exists());
}
