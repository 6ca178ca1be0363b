//! Ollama's own CUDA libraries are absent, damaged or failing, while the driver works.

use super::state::State;
use super::{state, steps};
use crate::judge::rules::Rule;
use crate::model::apps::ollama::Build;
use crate::model::diagnosis::{Finding, Fix};
use crate::model::snapshot::Snapshot;
use crate::model::snapshot::cuda_status::INSUFFICIENT_DRIVER;
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "ollama-libraries-broken",
    observe,
    ..Rule::SILENT
};

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let (ollama, state) = state::of(snapshot)?;
    let folder = ollama.library_folder.as_ref()?;
    let (title, cause) = match state {
        State::NoCudaBuild => (
            "This copy of Ollama has no support for NVIDIA graphics cards",
            format!(
                "{folder} has no CUDA libraries. Either this build is for the processor only, or \
                 its installation was cut short."
            ),
        ),
        State::LibrariesFail => (
            "Ollama's own graphics card libraries don't work",
            format!("The driver works, but none of the CUDA builds in {folder} does."),
        ),
        _ => return None,
    };
    let mut finding = super::finding(ollama, RULE.id, title, cause);
    for symptom in ollama.builds.iter().filter_map(symptom) {
        finding = finding.with_evidence(symptom);
    }
    let wants_newer_driver = |build: &Build| {
        build
            .runs
            .iter()
            .any(|run| run.code() == Some(INSUFFICIENT_DRIVER))
    };
    // The last build is the one for the oldest drivers.
    let (summary, first) = if ollama.builds.last().is_some_and(wants_newer_driver) {
        ("Update the NVIDIA driver.", steps::update_driver(snapshot))
    } else {
        ("Install Ollama again.", steps::reinstall())
    };
    let steps = vec![first, steps::restart(ollama), steps::check_again()];
    Some(finding.with_fix(Fix::manual(summary, steps)))
}

fn symptom(build: &Build) -> Option<String> {
    let of_run = |run| {
        Some(format!(
            "{}: {}",
            build.folder,
            wording::symptom(run, run.failure()?)
        ))
    };
    build
        .damage
        .clone()
        .or_else(|| build.runs.iter().find_map(of_run))
}
