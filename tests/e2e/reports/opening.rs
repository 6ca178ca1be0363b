//! A report made on one machine, opened on another that has no GPU.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::{machine_with_stub, save, unzip};
use crate::support::{Fault, Machine};

fn judgement(diagnosis: &Value) -> (&Value, Vec<[&Value; 3]>) {
    let findings = diagnosis["findings"].as_array().unwrap().iter();
    (
        &diagnosis["verdict"],
        findings
            .map(|finding| ["id", "severity", "title"].map(|field| &finding[field]))
            .collect(),
    )
}

/// Only the ids above a note, since later rules may reword a finding or add a note.
fn alarms(diagnosis: &Value) -> Vec<&Value> {
    let findings = diagnosis["findings"].as_array().unwrap().iter();
    findings
        .filter(|finding| finding["severity"] != "note")
        .map(|finding| &finding["id"])
        .collect()
}

fn open_elsewhere(report: &Path) -> Value {
    Machine::without_driver()
        .run(&["open", report.to_str().unwrap(), "--json"])
        .expect_code(0)
        .json()
}

#[track_caller]
fn assert_travels(machine: &Machine, options: &[&str], cause: &str) {
    let checked = machine.check(options);
    assert_eq!(checked.alarm_ids(), [cause], "{checked}");
    let opened = open_elsewhere(&save(machine, "report.zip", options));
    assert_eq!(judgement(&opened), judgement(&checked.json()));
}

#[test]
fn a_failing_first_allocation_gives_the_same_findings_elsewhere() {
    let machine = Machine::new();
    machine.install_jax();
    machine.driver().set("rdma_bug", 1);
    assert_travels(&machine, &[], "vmm-allocation-broken");
}

#[test]
fn a_crashing_runtime_gives_the_same_findings_elsewhere() {
    let machine = Machine::new();
    machine.libraries("ollama/lib").add("libcudart.so.13");
    machine.library_path(machine.libraries("working/lib").add("libcudart.so.13"));
    let crashing = machine.libraries("cuda/lib64");
    machine.library_path(crashing.add("libcudart.so.13").steer(
        "cudaGetDeviceCount",
        Fault::Crashes,
        &[],
    ));
    let code = "int cudaGetDeviceCount(int *); int main() { int count; return cudaGetDeviceCount(&count); }";
    let program = machine.program("model", code, &[crashing.path.join("libcudart.so.13")]);
    assert_travels(
        &machine,
        &["--run", program.to_str().unwrap()],
        "runtime-crashes",
    );
}

#[test]
fn a_missing_libcuda_so_gives_the_same_findings_elsewhere() {
    let machine = Machine::new();
    machine.driver().remove("libcuda.so");
    let code = "#include <dlfcn.h>\nint main() { void *cuda = dlopen(\"libcuda.so\", RTLD_NOW); \
                return !cuda || ((int (*)(int))dlsym(cuda, \"cuInit\"))(0); }";
    let program = machine.program("model", code, &[]);
    assert_travels(
        &machine,
        &["--run", program.to_str().unwrap()],
        "libcuda-so-name-missing",
    );
}

#[test]
fn a_rejected_matmul_gives_the_same_findings_elsewhere() {
    let machine = Machine::new();
    machine.install_jax();
    machine.library_path(machine.libraries("old/lib").add_rejecting_cublaslt());
    assert_travels(&machine, &[], "ld-path-shadows-wheel-libs");
}

#[test]
fn every_kept_bundle_still_opens_with_the_findings_that_it_was_saved_with() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/e2e/reports/fixtures");
    let files = fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().path());
    let bundles: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|end| end == "zip"))
        .collect();
    assert!(!bundles.is_empty());
    for bundle in bundles {
        let saved: Value = serde_json::from_str(&unzip(&bundle)["report.json"]).unwrap();
        let opened = open_elsewhere(&bundle);
        assert_eq!(opened["verdict"], saved["verdict"], "{}", bundle.display());
        assert_eq!(alarms(&opened), alarms(&saved), "{}", bundle.display());
    }
}

#[test]
fn opening_marks_the_other_machine_and_runs_and_writes_nothing() {
    let machine = machine_with_stub();
    let trace = machine.root().join("it-ran");
    let bundle = save(
        &machine,
        "report.zip",
        &["--run", &format!("/usr/bin/touch {}", trace.display())],
    );
    fs::remove_file(&trace).unwrap();
    let mut helper = Machine::without_driver();
    helper.set_variable("TMPDIR", helper.home());
    let before = helper.fingerprint();
    let opened = helper
        .run(&["open", bundle.to_str().unwrap()])
        .expect_code(0);
    assert!(
        opened
            .stdout
            .starts_with("This is a saved report from another machine"),
        "{opened}"
    );
    assert!(
        opened.stdout.contains("$ /usr/bin/touch") && opened.stdout.contains("LD_LIBRARY_PATH"),
        "{opened}"
    );
    assert!(!opened.stdout.contains("gpu-ready fix"), "{opened}");
    assert!(!trace.exists());
    assert_eq!(helper.changed_since(&before), [""; 0]);
    let state = fs::read_dir(helper.home().join(".local/state/gpu-ready"))
        .into_iter()
        .flatten();
    assert!(
        state
            .flatten()
            .all(|file| file.file_name() == "gpu-ready.log")
    );
}

#[test]
fn an_unusable_report_is_refused_with_status_2() {
    let machine = Machine::without_driver();
    machine.write("cut.json", "{\"format\": 1, \"snapshot\": {");
    machine.write("later.json", "{\"format\": 2}");
    for (file, reason) in [
        ("cut.json", "cut short"),
        ("later.json", "newer"),
        ("absent.zip", "No such file"),
        (".", "directory"),
    ] {
        let refused = machine.run(&["open", file]).expect_code(2);
        assert!(
            refused.stderr.contains(reason) && refused.stdout.is_empty(),
            "{refused}"
        );
    }
}
