//! Asks the rules about each failure, and keeps one finding per cause.

use super::relevance::is_bystander;
use super::{Cured, Failure, all, applications, fallback, is_blocked, matters};
use crate::model::diagnosis::{Evidence, Finding, Remedy, Severity};
use crate::model::snapshot::{Change, Cure, Run, Snapshot, Stage, StageStatus, Target};
use crate::model::wording;
use crate::model::wording::target_name;

const CANNOT_USE: &str = " can't use the graphics card.";

pub(crate) fn findings(snapshot: &Snapshot) -> Vec<Finding> {
    let mut findings = Vec::new();
    let cured = (0..snapshot.rounds.len()).flat_map(|index| cured_in_round(snapshot, index));
    for finding in cured.chain(uncured(snapshot)) {
        merge(&mut findings, finding);
    }
    for finding in all().filter_map(|rule| (rule.observe)(snapshot)) {
        if !findings
            .iter()
            .any(|claimed: &Finding| claimed.id == finding.id)
        {
            findings.push(finding);
        }
    }
    findings.extend(fallback::notes(snapshot));
    findings.sort_by_key(|finding| finding.severity);
    findings
}

fn cured_in_round(snapshot: &Snapshot, index: usize) -> Vec<Finding> {
    let round = &snapshot.rounds[index];
    let (Some(cure), Some(next)) = (&round.cure, snapshot.rounds.get(index + 1)) else {
        return Vec::new();
    };
    let Some(cured_run) = round.run(&cure.target) else {
        return Vec::new();
    };
    let helped: Vec<&Run> = (round.runs.iter())
        .filter(|run| {
            run.failed()
                && next
                    .run(&run.target)
                    .is_some_and(|later| later.gets_further_than(run))
        })
        .collect();
    let any_matters = helped
        .iter()
        .any(|run| matters(&Failure::new(snapshot, index, run)));
    // A cure found on a cheap library test is better told through the work that it lets run.
    let witnesses: Vec<&Run> = match cure.target {
        Target::Library(_) => helped
            .iter()
            .copied()
            .filter(|run| run.target.is_workload())
            .chain([cured_run])
            .collect(),
        _ => vec![cured_run],
    };
    let targets: Vec<Target> = helped.iter().map(|run| run.target.clone()).collect();
    let mut findings = Vec::new();
    for changes in by_setting(&cure.changes) {
        let views: Vec<Cured> = (witnesses.iter())
            .map(|run| Cured {
                failure: Failure::new(snapshot, index, run),
                changes: changes.clone(),
                targets: targets.clone(),
            })
            .collect();
        let Some(mut finding) = all().find_map(|rule| views.iter().find_map(rule.cured)) else {
            continue;
        };
        complete(&mut finding, &helped, any_matters);
        add_proof(&mut finding, cure, &changes, next.run(&cure.target));
        applications::qualify(&mut finding, snapshot, &targets);
        findings.push(finding);
    }
    findings
}

/// Independent culprits that one search found each get their own finding.
fn by_setting(changes: &[Change]) -> Vec<Vec<Change>> {
    let mut groups: Vec<Vec<Change>> = Vec::new();
    for change in changes {
        match groups
            .iter_mut()
            .find(|group| group[0].setting() == change.setting())
        {
            Some(group) => group.push(change.clone()),
            None => groups.push(vec![change.clone()]),
        }
    }
    groups
}

fn uncured(snapshot: &Snapshot) -> Vec<Finding> {
    let Some(round) = snapshot.rounds.last() else {
        return Vec::new();
    };
    let failing = round
        .runs
        .iter()
        .filter(|run| run.failed() && !is_blocked(round, run));
    failing
        .filter_map(|run| {
            let failure = Failure::new(snapshot, snapshot.rounds.len() - 1, run);
            let mut finding = fallback::overriding(&failure)
                .or_else(|| all().find_map(|rule| (rule.uncured)(&failure)))?;
            complete(&mut finding, &[run], matters(&failure));
            if is_bystander(&failure) {
                finding.severity = Severity::Note;
                finding
                    .effect
                    .push_str(" The other tools that were tested don't need it.");
            }
            Some(finding)
        })
        .collect()
}

fn complete(finding: &mut Finding, runs: &[&Run], matters: bool) {
    finding.targets = runs.iter().map(|run| run.target.id().to_owned()).collect();
    if !matters {
        finding.severity = Severity::Note;
        finding.effect = "None of the work that was tested depends on this.".to_owned();
    }
    if finding.effect.is_empty() {
        finding.effect = effect(runs);
    }
    let symptoms = runs
        .iter()
        .filter_map(|run| Some(wording::symptom(run, run.failure()?)));
    finding.evidence.extend(symptoms.map(|text| Evidence {
        text,
        file: None,
        line: None,
    }));
}

fn effect(runs: &[&Run]) -> String {
    let workloads: Vec<String> = runs
        .iter()
        .filter(|run| run.target.is_workload())
        .map(|run| target_name(&run.target))
        .collect();
    match runs.first().map(|run| &run.target) {
        Some(Target::Driver) => driver_effect(runs[0]),
        Some(Target::Python) => "Nothing in this Python environment can run.".to_owned(),
        _ if workloads.is_empty() => {
            "Programs built with the CUDA toolkit can't use the graphics card.".to_owned()
        }
        _ => wording::capitalised(&format!("{}{CANNOT_USE}", wording::list(workloads))),
    }
}

/// On a shared server, one card is often taken while the others are free.
fn driver_effect(driver: &Run) -> String {
    let has_worked = |stage: &&Stage| stage.name == "kernel" && stage.status == StageStatus::Passed;
    let working = driver
        .stages
        .iter()
        .filter(has_worked)
        .filter_map(|stage| stage.device);
    match working
        .map(|device| format!("GPU {device}"))
        .collect::<Vec<_>>()
    {
        working if working.is_empty() => "No program can use the graphics card.".to_owned(),
        working => format!(
            "Programs can't use that card. The driver's test passed on {}.",
            wording::list(working)
        ),
    }
}

/// One sentence about all the work, where both effects are just that.
fn joined_effects(first: &str, second: &str) -> String {
    match first
        .strip_suffix(CANNOT_USE)
        .zip(second.strip_suffix(CANNOT_USE))
    {
        Some((earlier, later)) => {
            let later = later.replace("Your program", "your program");
            format!("{} and {later}{CANNOT_USE}", earlier.replace(" and ", ", "))
        }
        None => format!("{first} {second}"),
    }
}

fn add_proof(finding: &mut Finding, cure: &Cure, changes: &[Change], after: Option<&Run>) {
    let is_culprit = |setting: &str| {
        changes
            .iter()
            .chain(&cure.accomplices)
            .any(|change| change.setting() == setting)
    };
    let origins = cure
        .origins
        .iter()
        .filter(|origin| is_culprit(&origin.setting))
        .map(|origin| Evidence {
            text: format!("{} is set here", origin.setting),
            file: Some(origin.file.clone()),
            line: Some(origin.line),
        });
    finding.evidence.splice(0..0, origins);
    if !cure.accomplices.is_empty() {
        let others = wording::list(cure.accomplices.iter().map(Change::setting));
        finding
            .cause
            .push_str(&format!(" It fails only together with {others}."));
    }
    let result = if after.is_some_and(Run::passed) {
        "passed"
    } else {
        "got past that stage"
    };
    let text =
        format!("In repeated trials the test {result} with the change, and failed without it.");
    finding.evidence.push(Evidence {
        text,
        file: None,
        line: None,
    });
}

fn merge(findings: &mut Vec<Finding>, finding: Finding) {
    let Some(same) = findings
        .iter_mut()
        .find(|other| other.id == finding.id && other.cause == finding.cause)
    else {
        return findings.push(finding);
    };
    if finding.severity < same.severity {
        (same.severity, same.area, same.title, same.effect) = (
            finding.severity,
            finding.area,
            finding.title,
            finding.effect,
        );
    } else if finding.severity == same.severity && !same.effect.contains(&finding.effect) {
        same.effect = joined_effects(&same.effect, &finding.effect);
    }
    append_new(&mut same.targets, finding.targets);
    append_new(&mut same.evidence, finding.evidence);
    for fix in finding.fixes {
        let earlier = same
            .fixes
            .iter_mut()
            .find(|earlier| earlier.summary == fix.summary);
        let Some(earlier) = earlier else {
            same.fixes.push(fix);
            continue;
        };
        if let (
            Some(Remedy::Settings {
                changes,
                targets,
                round,
                ..
            }),
            Some(Remedy::Settings {
                changes: more_changes,
                targets: more_targets,
                round: later_round,
                ..
            }),
        ) = (&mut earlier.remedy, fix.remedy)
        {
            append_new(changes, more_changes);
            append_new(targets, more_targets);
            *round = later_round;
            earlier.preview = format!("{}\n{}", earlier.preview, fix.preview);
        }
    }
}

fn append_new<T: PartialEq>(items: &mut Vec<T>, more: Vec<T>) {
    for item in more {
        if !items.contains(&item) {
            items.push(item);
        }
    }
}
