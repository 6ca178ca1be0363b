//! A later check looks again at the fixes that are in place.

use super::with_jax;
use crate::support::{Fault, Machine, When};

fn with_allocator_fix() -> Machine {
    let machine = with_jax();
    machine.driver().set("rdma_bug", 1);
    machine.run(&["fix", "--yes"]).expect_code(0);
    machine
}

#[test]
fn a_fix_is_offered_for_removal_only_once_it_is_not_needed() {
    let machine = with_allocator_fix();
    assert!(!machine.check(&[]).stdout.contains("fix-no-longer-needed"));
    machine.driver().reset();
    let note = machine
        .check(&[])
        .expect_code(0)
        .finding("fix-no-longer-needed");
    assert!(
        note["fixes"][0]["preview"]
            .as_str()
            .unwrap()
            .starts_with("gpu-ready undo ")
    );
}

#[test]
fn a_fix_that_now_does_harm_is_blamed_and_removed() {
    let machine = with_allocator_fix();
    machine.driver().reset().steer(
        "jax.allocate",
        Fault::Returns(999),
        &[When::Set("XLA_PYTHON_CLIENT_ALLOCATOR")],
    );
    assert_eq!(
        machine.check(&[]).expect_code(1).alarm_ids(),
        ["fix-causes-harm"]
    );
    machine.run(&["fix", "--yes"]).expect_code(0);
    assert!(machine.works_in_terminal("jax"));
    assert_eq!(
        machine.run(&["history", "--json"]).json()["fixes"][0]["active"],
        false
    );
}

#[test]
fn a_terminal_fix_is_not_needed_once_the_user_has_removed_their_line() {
    let machine = Machine::new();
    machine.write("mask.sh", "export CUDA_VISIBLE_DEVICES=\n");
    machine.bashrc(". ~/mask.sh");
    machine.run(&["fix", "--yes"]).expect_code(0);
    assert!(!machine.check(&[]).stdout.contains("fix-no-longer-needed"));
    machine.write("mask.sh", "");
    machine
        .check(&[])
        .expect_code(0)
        .finding("fix-no-longer-needed");
}

#[test]
fn a_fix_that_cannot_arrive_is_rolled_back_with_the_line_to_change() {
    let machine = Machine::new();
    machine.bashrc("export CUDA_VISIBLE_DEVICES=; readonly CUDA_VISIBLE_DEVICES");
    let before = machine.fingerprint();
    let fix = machine.run(&["fix", "--yes"]).expect_code(1);
    assert!(
        fix.stdout.contains("Not fixed") && fix.stdout.contains("change line"),
        "{fix}"
    );
    assert_eq!(machine.changed_since(&before), [""; 0]);
}
