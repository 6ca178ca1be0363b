//! Repairs and set-ups, with real uv on small local wheels.

use super::Window;
use super::cases::is_fixed_by;
use crate::packages::{GET_STUCK, JAX_WITHOUT_WHEELS, Manager, after_uv_installs, machine_with};

#[test]
fn missing_wheels_are_installed_in_two_clicks_and_can_be_undone() {
    let (machine, _index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    let before = machine.fingerprint();
    let works = || machine.works_in_terminal("jax");
    let window = is_fixed_by(&machine, &["Repair…", "Download and repair"], works);
    window.click("Undo");
    window.wait_for("Repair…");
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn a_repair_shows_its_progress_and_is_rolled_back_by_cancel_or_by_closing() {
    let (machine, _index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    after_uv_installs(&machine, "nvidia", GET_STUCK);
    let (before, stuck) = (machine.fingerprint(), machine.home().join(".cache/stuck"));
    let window = Window::open(machine.app());
    let repair = || {
        window.click("Repair…");
        window.wait_for("nvidia-cudnn-cu13");
        window.click("Download and repair");
        super::wait_until(
            || std::fs::remove_file(&stuck).ok(),
            || "uv never ran".to_owned(),
        );
        window.wait_for("Repairing the packages");
    };
    repair();
    window.click("Cancel");
    window.wait_for("This fix was not made");
    assert_eq!(machine.changed_since(&before), [""; 0]);

    window.click("Check again");
    repair();
    assert!(window.close().success());
    assert_eq!(machine.changed_since(&before), [""; 0]);
    assert_eq!(machine.leftover_children(), [""; 0]);
}
