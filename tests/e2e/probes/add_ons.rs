//! A framework's add-ons are imported and run.

use crate::support::{Fault, Machine};

fn with_torchvision(requirement: &str) -> Machine {
    let machine = Machine::new();
    machine.install_torch();
    machine.install_fake("torchvision", "torchvision", "0.26.0", &[requirement]);
    machine
}

#[test]
fn each_way_of_failing_is_an_error_that_names_the_add_on() {
    let machine = with_torchvision("torch==2.11.0");
    let passed = machine.check(&[]).expect_code(0).stages("torch", "passed");
    assert_eq!(passed[passed.len() - 2..], ["extensions", "torchvision"]);

    let hidden = Fault::Raises("Couldn't load custom C++ ops.");
    for (step, fault, id) in [
        ("torchvision.import", Fault::Crashes, "add-on-broken"),
        ("torch.nms", hidden, "torch-extension-abi"),
        ("torch.nms", Fault::WrongValue, "add-on-broken"),
    ] {
        machine.driver().reset().steer(step, fault, &[]);
        let outcome = machine.check(&[]).expect_code(1);
        assert_eq!(outcome.alarm_ids(), [id]);
        let cause = outcome.finding(id)["cause"].to_string();
        assert!(cause.contains("torchvision 0.26.0 fails"), "{cause}");
    }
}

#[test]
fn an_add_on_for_another_pytorch_counts_only_if_it_fails_and_explains_the_program_too() {
    let machine = with_torchvision("torch==2.7.1");
    assert_eq!(machine.check(&[]).expect_code(0).alarm_ids(), [""; 0]);

    let fault = Fault::Raises("it broke");
    machine.driver().steer("torchvision.import", fault, &[]);
    machine.write("train.py", "import torchvision");
    let outcome = machine.check(&["--run", "python train.py"]).expect_code(1);
    assert_eq!(outcome.alarm_ids(), ["torch-extension-abi"]);
    assert_eq!(
        outcome.alarms()[0]["targets"].to_string(),
        r#"["torch","program"]"#
    );
    assert!(outcome.stdout.contains("requires torch==2.7.1"));
}

#[test]
fn an_add_on_that_is_not_meant_for_this_card_is_a_note() {
    let machine = Machine::new();
    machine.install_torch();
    machine.write(machine.site_packages().join("flash_attn/__init__.py"), "");
    machine.driver().set("compute_capability", 75);
    let outcome = machine.check(&[]).expect_code(0);
    assert_eq!(outcome.alarm_ids(), [""; 0]);
    assert_eq!(outcome.finding("no-kernels-for-gpu")["severity"], "note");
}
