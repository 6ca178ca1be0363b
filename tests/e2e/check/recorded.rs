//! Today's rules on the reports of a real GPU.

use std::fs;
use std::path::Path;

use crate::support::Machine;

const CAUSES: &[(&str, &[&str])] = &[
    ("healthy", &[]),
    ("healthy-with-clutter", &[]),
    ("healthy-with-old-workaround", &[]),
    ("first-allocation-fails", &["vmm-allocation-broken"]),
    ("matmul-needs-flags", &["xla-matmul-rejected"]),
    ("matmul-rejected", &["ld-path-shadows-wheel-libs"]),
    ("runtime-crashes", &["runtime-crashes"]),
    ("stub-driver-first", &["stub-libcuda"]),
    ("unversioned-libcuda-missing", &["libcuda-so-name-missing"]),
    ("xla-flag-removed", &["xla-flags-invalid"]),
];

#[test]
fn each_recorded_machine_gets_its_cause_and_its_stored_text() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/machines");
    let machine = Machine::without_driver();
    for (name, causes) in CAUSES {
        let report = folder.join(format!("{name}.json")).display().to_string();
        let opened = machine.run(&["open", &report, "--json"]).expect_code(0);
        assert_eq!(opened.alarm_ids(), *causes, "{name}: {opened}");
        assert_eq!(
            opened.json()["verdict"] == "ready",
            causes.is_empty(),
            "{name}"
        );

        let (text, kept) = (
            machine.run(&["open", &report]).stdout,
            folder.join(format!("{name}.txt")),
        );
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&kept, &text).unwrap();
        }
        assert_eq!(text, fs::read_to_string(kept).unwrap(), "{name}");
    }
}
