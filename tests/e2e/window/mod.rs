//! The real binary's window, driven by clicks and keys.

mod apps;
mod card;
mod cases;
pub mod desktop;
mod errors;
mod neighbour;
mod packages;
mod palette;
mod program;
mod pythons;
mod reader;
mod reports;

use std::fs;

use desktop::{Window, wait_until};

use crate::support::{Fault, Machine, When};

const OTHER_WAYS: &str = "Another kind of file, or another place";

fn headline(machine: &Machine) -> String {
    machine.check(&[]).json()["headline"]
        .as_str()
        .expect("a headline")
        .to_owned()
}

/// Stands in for a program of the desktop. Gives a function that waits for a call's arguments.
fn record_calls(machine: &mut Machine, program: &str) -> impl Fn() -> String + use<> {
    let (folder, log) = (machine.root().join("desktop"), machine.root().join(program));
    let script = format!("#!/bin/sh\necho \"$*\" >{log:?}\n");
    machine.executable(folder.join(program), script);
    machine.set_variable("PATH", format!("{}:/usr/bin:/bin", folder.display()));
    move || {
        let call = || {
            Some(
                fs::read_to_string(&log)
                    .ok()?
                    .strip_suffix('\n')?
                    .to_owned(),
            )
        };
        wait_until(call, || format!("{} was never called", log.display()))
    }
}

/// A terminal here loads the toolkit's placeholder in place of the driver.
fn machine_with_a_stub_driver() -> Machine {
    let machine = Machine::new();
    machine.install_jax();
    machine.library_path(machine.libraries("cuda/lib64/stubs").add_stub_driver());
    machine
}

#[test]
fn a_problem_is_fixed_undone_and_reported_by_clicks() {
    let machine = machine_with_a_stub_driver();
    let before = machine.fingerprint();
    let problem = headline(&machine);
    let window = Window::open(machine.app());
    window.wait_for(&problem);
    assert!(window.shows("Driver: Working") && window.shows("Settings: Not working"));
    assert!(!window.shows("LD_LIBRARY_PATH"), "{:#?}", window.texts());

    window.click("Fix this");
    window.wait_for("Fixed");
    assert!(machine.works_in_terminal("jax"));
    let ready = machine.check(&[]).expect_code(0).json();
    window.wait_for(ready["headline"].as_str().unwrap());

    window.click("Undo");
    window.wait_for("Fix this");
    window.wait_for(&problem);
    assert!(!machine.works_in_terminal("jax"));

    window.click("Get help");
    window.type_into("What went wrong? (optional)", "Nothing runs at Initech");
    window.type_into("Other words to hide (optional)", "Initech");
    window.click(OTHER_WAYS);
    window.click("Save as…");
    window.type_into("File name", "report.md");
    window.click("Save");
    window.wait_for("The report is saved");
    assert!(window.close().success());

    let report = fs::read_to_string(machine.home().join("report.md")).unwrap();
    assert!(
        report.contains("Nothing runs at") && report.contains("stubs"),
        "{report}"
    );
    assert!(!report.contains("Initech") && !report.contains(machine.home().to_str().unwrap()));
    assert_eq!(machine.changed_since(&before), ["report.md"]);
    assert!(
        !machine.home().join(".cache").exists(),
        "the window left a cache"
    );
    assert_eq!(machine.leftover_children(), [""; 0]);
}

#[test]
fn without_a_gpu_the_window_says_what_check_says() {
    let machine = Machine::without_driver();
    let check = machine.check(&[]).expect_code(1);
    let window = Window::open(machine.app());
    window.wait_for(check.json()["headline"].as_str().unwrap());
    let [cause] = &check.alarms()[..] else {
        panic!("one cause: {check}")
    };
    window.wait_for(cause["title"].as_str().unwrap());
    assert!(!window.shows("Fix this"));
}

#[test]
fn a_hanging_driver_can_be_cancelled_and_closed_on_and_leaves_no_child() {
    let machine = Machine::new();
    machine.driver().steer("cuInit", Fault::Hangs, &[]);
    let window = Window::open(machine.app());
    let is_probing = || {
        machine
            .leftover_children()
            .iter()
            .any(|child| child.contains("probe"))
    };
    let wait_for_probe = || wait_until(|| is_probing().then_some(()), || "no probe".to_owned());
    wait_for_probe();
    window.click("Cancel");
    window.wait_for("Check again");
    assert!(!is_probing());
    window.click("Check again");
    wait_for_probe();
    assert!(window.close().success());
    assert_eq!(machine.leftover_children(), [""; 0]);
}

#[test]
fn the_windows_own_variables_do_not_reach_the_tests() {
    let machine = Machine::new();
    let ready = headline(&machine);
    machine.driver().steer(
        "cuInit",
        Fault::Returns(999),
        &[When::Set("MESA_SHADER_CACHE_DIR")],
    );
    let window = Window::open(machine.app());
    window.wait_for("Check again");
    assert!(window.shows(&ready), "{:#?}", window.texts());
}

#[test]
fn an_earlier_fix_is_undone_from_changes_by_keyboard_alone() {
    let machine = machine_with_a_stub_driver();
    machine.run(&["fix", "--yes"]).expect_code(0);
    let window = Window::open(machine.app());
    window.wait_for("Check again");
    window.press("ctrl+4");
    window.wait_for("In place");
    window.press("Tab");
    window.wait_for_focus("Undo");
    window.press("Return");
    window.wait_for("The fix is undone");
    assert!(!machine.works_in_terminal("jax"));
}

#[test]
fn the_zoom_the_colours_and_the_shortcut_last() {
    let machine = Machine::new();
    let window = Window::open(machine.app());
    window.click("Settings");
    window.wait_for(concat!("GPU Ready ", env!("CARGO_PKG_VERSION")));
    window.click("Add a shortcut");
    window.wait_for("Dismiss");
    window.click("Dark colours");
    window.click("Larger text");
    window.wait_for("110%");
    window.press("ctrl+0");
    window.wait_for("100%");
    window.press("ctrl+plus");
    window.wait_for("110%");
    assert!(window.close().success());
    assert!(
        machine
            .home()
            .join(".local/share/applications/gpu-ready.desktop")
            .exists()
    );

    let window = Window::open(machine.app());
    window.click("Settings");
    window.wait_for("110%");
    assert!(!window.shows("Add a shortcut"));
    window.wait_for_choice("Dark colours");
    window.click("Read the guide");
    window.wait_for("A first guide");
}
