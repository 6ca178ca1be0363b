//! Each layer of `core` imports only from the layers before it.

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

const LAYERS: [&str; 7] = [
    "base", "model", "judge", "machine", "change", "flow", "report",
];
/// They are compiled for tests alone, and serve those of every layer.
const TEST_SUPPORT: [&str; 2] = ["fuzz", "testing"];

/// What a file names at the top of the crate and may not. `file` is relative to `src`.
///
/// A re-export such as `crate::Check`, or a group such as `crate::{..}`, would hide its layer.
fn forbidden_names(file: &Path, text: &str) -> Vec<String> {
    let own = LAYERS.iter().position(|layer| file.starts_with(layer));
    let allowed = &LAYERS[..=own.unwrap_or_else(|| panic!("{} is in no layer", file.display()))];
    let depth = file.iter().count() - usize::from(file.ends_with("mod.rs"));
    let from_the_top = format!(r"(?:\bcrate::|(?:super::){{{depth}}})(\w+|\{{|\*)");
    let from_the_top = Regex::new(&from_the_top).expect("the pattern is valid");
    let code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(|line| from_the_top.captures_iter(line))
        .map(|found| found[1].to_owned())
        .filter(|name| !allowed.contains(&name.as_str()) && !TEST_SUPPORT.contains(&name.as_str()))
        .collect()
}

#[test]
fn no_file_imports_from_a_later_layer() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut breaches = Vec::new();
    for entry in WalkDir::new(&source) {
        let path = entry.unwrap().into_path();
        let file = path.strip_prefix(&source).unwrap();
        let is_test_support = TEST_SUPPORT
            .iter()
            .any(|name| file.with_extension("").starts_with(name));
        if file.extension() == Some("rs".as_ref()) && file != "lib.rs" && !is_test_support {
            let names = forbidden_names(file, &fs::read_to_string(&path).unwrap());
            breaches.extend(
                names
                    .iter()
                    .map(|name| format!("{} uses {name}", file.display())),
            );
        }
    }
    assert!(breaches.is_empty(), "{breaches:#?}");
}

#[test]
fn every_way_of_naming_a_later_layer_is_noticed() {
    let found = |text| forbidden_names(Path::new("judge/cards.rs"), text);
    assert_eq!(found("use crate::machine::process::Job;"), ["machine"]);
    assert_eq!(found("let _ = crate::flow::check::run();"), ["flow"]);
    assert_eq!(found("use super::super::report::Report;"), ["report"]);
    assert_eq!(found("use crate::Check;"), ["Check"]);
    assert_eq!(found("use crate::{base, flow};"), ["{"]);
    assert!(found("use crate::model::snapshot::Run;\nuse super::rules;").is_empty());
}
