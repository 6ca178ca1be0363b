//! Reports that the released version saved, opened by today's on a computer with no GPU.

use serde_json::Value;

use super::assert_keeps;
use crate::support::{Machine, Outcome};

const DESCRIPTION: &str = "It stopped on Tuesday";
const ERROR: &str = "RuntimeError: no backend";

/// Later rules may reword a finding.
fn causes(diagnosis: &Outcome) -> Vec<[Value; 2]> {
    let cause = |finding: &Value| ["id", "severity"].map(|field| finding[field].clone());
    diagnosis.findings().iter().map(cause).collect()
}

#[track_caller]
fn assert_reports_open(mut sender: Machine, alarms: &[&str]) {
    sender.use_released_app();
    sender.write("error.txt", ERROR);
    for name in ["report.zip", "report.json"] {
        let path = sender.root().join(name);
        let path = path.to_str().unwrap();
        let notes = ["--description", DESCRIPTION, "--error", "error.txt"];
        let save = ["report", "--env", "terminal", "--output", path];
        sender.run(&[&save[..], &notes].concat()).expect_code(0);

        let mut reader = Machine::without_driver();
        reader.use_released_app();
        let released = reader.run(&["open", path, "--json"]).expect_code(0);
        assert_eq!(released.alarm_ids(), alarms, "{released}");

        reader.upgrade_app();
        let today = reader.run(&["open", path, "--json"]).expect_code(0);
        assert_eq!(causes(&today), causes(&released), "{name}");
        for field in ["format", "verdict", "tests"] {
            let value = released.json().get(field).expect(field).clone();
            assert_keeps(&value, &today.json()[field], field);
        }
        let text = reader.run(&["open", path]).expect_code(0).stdout;
        assert!(text.contains(DESCRIPTION) && text.contains(ERROR), "{text}");
    }
}

#[test]
#[ignore = "compiles the released commit"]
fn a_report_of_a_working_computer_opens_with_no_alarm() {
    let machine = Machine::new();
    machine.install_torch();
    assert_reports_open(machine, &[]);
}

#[test]
#[ignore = "compiles the released commit"]
fn a_report_of_two_bad_settings_opens_with_both_causes() {
    let machine = Machine::new();
    machine.install_jax();
    machine.library_path(machine.libraries("cuda/lib64/stubs").add_stub_driver());
    machine.bashrc("export XLA_FLAGS=--xla_gpu_graph_level=0");
    assert_reports_open(machine, &["stub-libcuda", "xla-flags-invalid"]);
}

#[test]
#[ignore = "compiles the released commit"]
fn a_report_of_a_missing_package_opens_with_its_cause() {
    let machine = Machine::new();
    machine.install_jax();
    machine.remove_package("nvidia-cudnn-cu13");
    assert_reports_open(machine, &["cuda-wheels-missing"]);
}
