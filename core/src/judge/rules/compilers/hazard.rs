//! A fault that will break compiling, and is known before anything is compiled. It is a warning
//! with steps until a test runs into it, and then an error whose fix a trial has proven.

use gpu_ready_root::{Action, PackageSet};

use super::{architecture_list_wrong, obstacles, wrong_ptxas, wrong_toolkit};
use crate::base::quoting::quote;
use crate::judge::rules::{Cured, Experiment, Failure};
use crate::model::diagnosis::{Area, Evidence, Finding, Fix, Severity, Step};
use crate::model::packages::builds::{Capability, capability};
use crate::model::snapshot::compiling::CompileJob;
use crate::model::snapshot::{Edit, Snapshot};
use crate::model::wording;

/// Triton has no code for older cards, whatever the settings are.
const OLDEST_FOR_TRITON: Capability = (7, 0);

#[derive(Default)]
pub(super) struct Hazard {
    pub id: &'static str,
    pub jobs: Vec<CompileJob>,
    pub title: &'static str,
    pub cause: String,
    /// A test that runs into it says one of these.
    pub signs: Vec<String>,
    /// Edits of one variable, each of which may cure it, the best first.
    pub remedies: Vec<Edit>,
    /// For when no variable can.
    pub steps: Vec<Step>,
    /// What those steps install.
    pub packages: Option<PackageSet>,
}

pub(super) fn unset(name: &str, value: &str) -> Edit {
    Edit::Unset {
        name: name.to_owned(),
        value: Some(value.to_owned()),
    }
}

pub(super) fn set(name: &str, value: &str, replaces: Option<&str>) -> Edit {
    Edit::Set {
        name: name.to_owned(),
        value: value.to_owned(),
        replaces: replaces.map(str::to_owned),
    }
}

pub(super) fn signs(phrases: &[&str]) -> Vec<String> {
    let phrases = phrases.iter().filter(|phrase| !phrase.is_empty());
    phrases.map(|phrase| (*phrase).to_owned()).collect()
}

fn all(snapshot: &Snapshot) -> Vec<Hazard> {
    let Some(card) = capability(snapshot) else {
        return Vec::new();
    };
    let mut hazards = obstacles::hazards(snapshot);
    hazards.extend(wrong_ptxas::hazard(snapshot, card));
    hazards.extend(wrong_toolkit::hazard(snapshot, card));
    hazards.extend(architecture_list_wrong::hazards(snapshot, card));
    hazards.retain_mut(|hazard| {
        let jobs = &mut hazard.jobs;
        jobs.retain(|job| *job != CompileJob::Triton || card >= OLDEST_FOR_TRITON);
        !jobs.is_empty()
    });
    hazards
}

/// Those that the cures of the first `rounds` rounds have left.
fn remaining(snapshot: &Snapshot, rounds: usize) -> Vec<Hazard> {
    let cures = snapshot.rounds.iter().take(rounds).flat_map(|it| &it.cure);
    let edited: Vec<&str> = (cures.flat_map(|cure| &cure.edits))
        .filter_map(Edit::variable)
        .collect();
    let mut hazards = all(snapshot);
    hazards.retain(|hazard| hazard.variable().is_none_or(|name| !edited.contains(&name)));
    hazards
}

/// One edit for each variable that is seen to break compiling.
pub(crate) fn compiler_suspects(snapshot: &Snapshot) -> Vec<Edit> {
    let hazards = remaining(snapshot, snapshot.rounds.len()).into_iter();
    hazards
        .filter_map(|hazard| hazard.remedies.into_iter().next())
        .collect()
}

fn met_by(failure: &Failure) -> impl Iterator<Item = Hazard> {
    let hazards = remaining(failure.snapshot, failure.round_index).into_iter();
    hazards.filter(|hazard| {
        let signs: Vec<&str> = hazard.signs.iter().map(String::as_str).collect();
        failure.target().is_workload() && failure.mentions(&signs)
    })
}

pub(in crate::judge::rules) fn propose(failure: &Failure, id: &str) -> Vec<Experiment> {
    let own = met_by(failure).filter(|hazard| hazard.id == id);
    let alone = own.flat_map(|hazard| hazard.remedies);
    let mut experiments: Vec<Experiment> = alone.map(|edit| vec![edit]).collect();
    // A build fails until all are right, and CC and CXX usually go stale together.
    let together: Experiment = met_by(failure)
        .filter_map(|hazard| hazard.remedies.into_iter().next())
        .collect();
    if !experiments.is_empty() && together.len() > 1 {
        experiments.push(together);
    }
    experiments
}

/// Goes by the variable, so it also names what the blind search finds.
pub(in crate::judge::rules) fn cured(cured: &Cured) -> Option<Finding> {
    let name = cured.variable_name()?;
    let mut hazards = remaining(cured.snapshot, cured.round_index).into_iter();
    let hazard = hazards.find(|hazard| hazard.variable() == Some(name))?;
    let summary = match cured.edits[0] {
        Edit::Unset { .. } => "Leave that setting out.",
        _ => "Use a setting with which compiling works.",
    };
    let finding = cured.finding(hazard.id, hazard.title, &hazard.cause);
    Some(finding.with_fix(cured.fix(summary)))
}

pub(in crate::judge::rules) fn uncured(failure: &Failure, id: &str) -> Option<Finding> {
    let hazard = met_by(failure).find(|hazard| hazard.id == id)?;
    let finding = failure.finding(id, hazard.title, &hazard.cause);
    Some(with_steps(finding, &[hazard], failure.snapshot))
}

pub(in crate::judge::rules) fn warning(snapshot: &Snapshot, id: &str) -> Option<Finding> {
    let mut hazards = remaining(snapshot, snapshot.rounds.len());
    hazards.retain(|hazard| hazard.id == id);
    let first = hazards.first()?;
    let causes: Vec<&str> = hazards.iter().map(|it| it.cause.as_str()).collect();
    let stops = |job| hazards.iter().any(|hazard| hazard.jobs.contains(&job));
    let work = [
        (CompileJob::Triton, "PyTorch's compiled mode"),
        (CompileJob::Extension, "building PyTorch add-ons"),
        (CompileJob::Cupy, "new kinds of CuPy work"),
        (CompileJob::Build, "building CUDA programs"),
    ];
    let work = work.into_iter().filter(|(job, _)| stops(*job));
    let effect = format!(
        "This will stop {}. Work that compiles nothing is not affected.",
        wording::list(work.map(|(_, name)| name))
    );
    let area = if stops(CompileJob::Build) {
        Area::Cuda
    } else {
        Area::Python
    };
    let finding = Finding::new(id, area, first.title, causes.join(" "))
        .with_severity(Severity::Warning)
        .with_effect(effect);
    Some(with_steps(finding, &hazards, snapshot))
}

fn with_steps(mut finding: Finding, hazards: &[Hazard], snapshot: &Snapshot) -> Finding {
    let mut steps = Vec::new();
    for hazard in hazards {
        let Some(edit) = hazard.remedies.first() else {
            steps.extend_from_slice(&hazard.steps);
            continue;
        };
        let name = edit.setting();
        let origin = (snapshot.compiling.origins.iter()).find(|origin| origin.setting == name);
        let change = match edit {
            Edit::Set { value, .. } => format!("set {name} to {}", quote(value)),
            _ => format!("remove {name}"),
        };
        steps.push(match origin {
            Some(origin) => {
                finding.evidence.push(Evidence {
                    text: format!("{name} is set here"),
                    file: Some(origin.file.clone()),
                    line: Some(origin.line),
                });
                let change = format!("{change} on line {}", origin.line);
                let as_root = origin.file.starts_with("/etc/");
                Step::edit_line(&origin.file, origin.line, &change, as_root)
            }
            None => Step::linux(format!("In your terminal's start-up files, {change}.")),
        });
    }
    let has_setting = hazards.iter().any(|hazard| hazard.variable().is_some());
    let can_be_proven = has_setting && finding.severity == Severity::Warning;
    let summary = if has_setting {
        "Change the setting."
    } else {
        "Install what compiling needs."
    };
    let missing = hazards
        .iter()
        .find_map(|hazard| hazard.packages)
        .filter(|_| !has_setting);
    finding
        .fixes
        .push(Fix::manual(summary, steps).with_button(snapshot, missing.map(Action::Install)));
    finding.fixes.extend(can_be_proven.then(|| {
        let step = "Let GPU Ready test a program of yours that compiles. It can then prove the change, and make it for you.";
        Fix::manual("Have it changed for you.", vec![Step::linux(step)])
    }));
    finding
}

impl Hazard {
    fn variable(&self) -> Option<&str> {
        self.remedies.first()?.variable()
    }
}
