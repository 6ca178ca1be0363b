//! The card's memory and load, and what they do to the verdict.

use super::{Window, wait_until};
use crate::support::{Fault, Machine};

const READY: &str = "Your graphics card is ready";

fn wait_for_sampler(machine: &Machine, runs: bool) {
    let is_sampling = || {
        machine
            .leftover_children()
            .iter()
            .any(|it| it.contains("live"))
    };
    wait_until(
        || (is_sampling() == runs).then_some(()),
        || format!("sampling: {}", !runs),
    );
}

#[test]
fn a_full_card_is_not_green_and_the_program_that_holds_it_is_named() {
    let machine = Machine::new();
    machine.driver().set("memory_free", 381 << 20);
    let window = Window::open(machine.app());
    window.wait_for("381 MB of 16 GB is free");
    assert!(window.shows("train-model holds 15 GB") && !window.shows(READY));
    wait_for_sampler(&machine, false);

    window.click("Out of memory");
    window.wait_for("train-model holds 15 GB of the card's memory");
    window.photograph("memory");
    wait_for_sampler(&machine, true);
    window.click("Home");
    wait_for_sampler(&machine, false);

    window.click("Done, check again");
    window.wait_for("something else still holds the memory");
    machine.driver().reset();
    window.click("Done, check again");
    window.wait_for("That made room: 15 GB of 16 GB is free");
    window.wait_for(READY);
}

#[test]
fn a_model_that_is_mostly_on_the_processor_is_not_green() {
    let machine = crate::envs::ollama::with_layers_on_card(9);
    let window = Window::open(machine.app());
    window.wait_for("Check again");
    for text in ["did not fit", "Ollama: Needs attention", "9 of 33"] {
        assert!(window.shows(text), "{text}: {:#?}", window.texts());
    }
    assert!(!window.shows(READY));
    window.assert_plain();
}

#[test]
fn the_live_view_follows_the_card_and_outlives_a_driver_that_crashes() {
    let machine = Machine::new();
    let window = Window::open(machine.app());
    window.wait_for(READY);
    window.click("Graphics card");
    window.wait_for("Up to 24B");
    assert!(window.shows("61 °C, which is normal"));
    machine.driver().set("celsius", 93);
    window.wait_for("93 °C, which is hot");
    machine
        .driver()
        .steer("nvmlDeviceGetTemperature", Fault::Crashes, &[]);
    window.wait_for("The card cannot be read");
    machine.driver().reset();
    window.click("Try again");
    window.wait_for("61 °C");
    assert!(window.close().success());
    assert_eq!(machine.leftover_children(), [""; 0]);
}

#[test]
fn watching_slow_work_finds_an_idle_card_and_then_a_hot_one_which_home_shows_too() {
    let machine = Machine::new();
    let window = Window::open(machine.app());
    window.wait_for(READY);
    window.click("It's slow");
    window.click("Show the result");
    window.wait_for("was not used");
    assert!(window.shows("Test my program"));

    for (sensor, value) in [
        ("busy_percent", 99),
        ("celsius", 93),
        ("megahertz", 600),
        ("clock_reasons", 32),
    ] {
        machine.driver().set(sensor, value);
    }
    window.click("Watch again");
    window.wait_for("Your graphics card was held back");
    wait_for_sampler(&machine, false);
    window.click("Home");
    window.wait_for("Graphics card: Needs attention");
    assert!(window.shows("gets too hot") && !window.shows(READY));
}
