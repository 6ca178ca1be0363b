//! The copies of cuBLAS that the test can measure.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::machine::options::{EnvironmentChoice, Options};
use crate::machine::process::{Cancel, Environment};
use crate::machine::{environments, probe, system};
use crate::model::libraries;
use crate::model::snapshot::{Fact, Target};

/// One copy of each major version, since one process can load no more. Those of the user's Python
/// come first, as their work runs on them, and then the newest.
pub(crate) fn find(
    settings: EnvironmentChoice,
    environment: &Environment,
    cancel: &Cancel,
) -> Vec<String> {
    let options = Options {
        environment: settings,
        ..Options::default()
    };
    let interpreter = environments::interpreter_to_test(&options, environment, cancel);
    let python = interpreter
        .ok()
        .flatten()
        .map_or(Fact::Absent, |interpreter| {
            let setup = probe::Setup {
                interpreter: Some(&interpreter),
                ..probe::Setup::default()
            };
            system::python::describe(&probe::run(&Target::Python, environment, &setup, cancel))
        });
    let python = python.value();
    let wheels = python.map_or(&[][..], |python| &python.libraries);
    let stems = BTreeSet::from(["libcublas".to_owned()]);
    let mut copies = system::copies::find(&stems, environment, python);
    copies.retain(|copy| libraries::LIBRARIES.contains(&copy.name.as_str()));
    copies.sort_by_key(|copy| {
        let is_pythons = wheels
            .iter()
            .any(|library| library.real_path == copy.real_path);
        Reverse((is_pythons, copy.name.clone()))
    });
    let mut names = BTreeSet::new();
    copies.retain(|copy| names.insert(copy.name.clone()));
    copies.into_iter().map(|copy| copy.path).collect()
}
