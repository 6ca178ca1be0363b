//! Installed packages.

use serde_json::json;

use super::{judge_with, run_of, tree, write};
use crate::machine::system::{elf, python};
use crate::model::snapshot::{Snapshot, StageStatus, Target};

const FILES: &[&str] = &[
    "any-1.dist-info/METADATA",
    "any-1.dist-info/RECORD",
    "any-1.dist-info/INSTALLER",
    "onnxruntime/capi/build_and_package_info.py",
    "tensorflow/python/platform/build_info.py",
    "torch/version.py",
];

pub(super) fn metadata(input: &[u8]) {
    let site = tree(FILES, input);
    for name in ["torch", "nvidia_cudnn_cu12"] {
        let headers = format!("Name: {name}\nVersion: 2.5.1\n");
        let folder = site.path().join(format!("{name}-2.5.1.dist-info"));
        write(
            &folder.join("METADATA"),
            [headers.as_bytes(), input].concat(),
        );
    }
    let mut start = run_of(Target::Python, StageStatus::Passed, "");
    start.facts.extend(
        [
            ("search_path", json!([site.path()]).to_string()),
            ("modules", "jax onnxruntime tensorflow torch".to_owned()),
            ("version", "3.12.3".to_owned()),
        ]
        .map(|(name, value)| (name.to_owned(), value)),
    );
    let snapshot = Snapshot {
        python: python::describe(&start),
        ..Snapshot::default()
    };
    let packages = &snapshot
        .python
        .value()
        .expect("bad metadata hides no environment")
        .packages;
    assert!(packages.is_sorted_by(|first, second| first.name < second.name));
    assert!(
        packages
            .iter()
            .all(|package| !package.name.contains(['_', '.']))
    );
    python::installed_frameworks(&[site.path().to_owned()]);
    let module = ["jax", "torch"][input.len() % 2].to_owned();
    let error = "libcudnn.so.9: cannot open shared object file";
    judge_with(
        snapshot,
        run_of(Target::Framework(module), StageStatus::Failed, error),
    );
}

pub(super) fn libraries(input: &[u8]) {
    let folder = tree(&["library.so"], input);
    let file = folder.path().join("library.so");
    let (damage, needed) = (elf::damage(&file), elf::needed(&file));
    assert!(input.starts_with(b"\x7fELF") || damage.is_some() && needed.is_empty());
}
