//! A failing check says what has changed since the last one that passed.

use super::{add_stub, save};
use crate::support::Machine;

#[test]
fn a_failure_after_a_pass_says_what_changed_with_the_likeliest_first() {
    let machine = Machine::new();
    machine.install_jax();
    machine.check(&[]).expect_code(0);
    machine.add_package("requests", "2.32.0", &[], &[]);
    machine.driver().set("driver_version", "580.105.08");
    add_stub(&machine);
    // The second failure is still compared with the pass, and not with the first failure.
    machine.check(&[]).expect_code(1);
    let finding = machine.check(&[]).expect_code(1).finding("stub-libcuda");

    assert!(
        finding["effect"]
            .as_str()
            .unwrap()
            .contains("What changed since then: 1 setting"),
        "{finding}"
    );
    let evidence = finding["evidence"].as_array().unwrap().iter();
    let changes: Vec<&str> = evidence
        .filter_map(|line| {
            line["text"]
                .as_str()?
                .strip_prefix("Changed since it worked: ")
        })
        .collect();
    assert_eq!(
        changes[0],
        format!(
            "LD_LIBRARY_PATH gained {}/cuda/lib64/stubs",
            machine.home().display()
        )
    );
    assert!(
        changes.contains(&"NVIDIA driver was 580.95.05 and is now 580.105.08"),
        "{changes:?}"
    );
    assert!(
        changes
            .iter()
            .any(|change| change.starts_with("libcuda.so.1 was")),
        "{changes:?}"
    );
    assert_eq!(
        changes.last(),
        Some(&"requests was not installed and is now 2.32.0")
    );

    let report = save(&machine, "report.json", &[]);
    let opened = Machine::without_driver().run(&["open", report.to_str().unwrap(), "--json"]);
    assert!(
        opened
            .stdout
            .contains("LD_LIBRARY_PATH gained /home/USER_1/cuda/lib64/stubs"),
        "{opened}"
    );
}

#[test]
fn only_a_pass_of_the_work_that_now_fails_counts() {
    let machine = Machine::new();
    machine.install_jax();
    let mentions_a_pass = || {
        machine
            .check(&[])
            .expect_code(1)
            .stdout
            .contains("A check passed")
    };
    machine.check(&["--quick"]).expect_code(0);
    machine.driver().set("rdma_bug", 1);
    assert!(!mentions_a_pass());
    machine.driver().reset();
    machine.check(&[]).expect_code(0);
    machine.driver().set("rdma_bug", 1);
    assert!(mentions_a_pass());
}

#[test]
fn a_machine_that_never_passed_is_compared_with_no_earlier_check() {
    let machine = super::machine_with_stub();
    machine.check(&[]).expect_code(1);
    assert!(!machine.check(&[]).stdout.contains("A check passed"));
}
