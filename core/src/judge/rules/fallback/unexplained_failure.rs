//! A stage fails, no rule explains it and no trial cures it.

use crate::judge::explain;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Severity, Step};
use crate::model::snapshot::{Ending, FailureKind, Run, Snapshot, Stage, StageName, Target};
use crate::model::wording::{activity, capitalised, target_name};
use crate::model::{catalogue, wording};

pub(super) const RULE: Rule = Rule {
    id: "unexplained-failure",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let (run, stage) = (failure.run, failure.run.failure()?);
    let detail = stage.detail.trim_end().trim_end_matches('.');
    let mut cause = format!(
        "The stage \"{}\" of {} failed: {detail}.",
        stage.name,
        run.target.id()
    );
    if !run.missing.is_empty() {
        cause.push_str(&format!(
            " The loader did not find {}.",
            wording::list(&run.missing)
        ));
    }
    for (name, value) in failure
        .snapshot
        .python_startup_variables()
        .iter()
        .filter(|_| run.target.runs_in_python())
    {
        cause.push_str(&format!(
            " Python's own start-up files set {name}={value:?}."
        ));
    }
    let mut finding = failure
        .finding(RULE.id, title(run, stage), cause)
        .with_fix(ask_for_help(run));
    let working: Vec<&str> = failure
        .round
        .runs
        .iter()
        .filter(|run| run.passed())
        .map(|run| run.target.id())
        .collect();
    if !working.is_empty() {
        finding = finding.with_evidence(format!("These pass: {}.", wording::list(working)));
    }
    let trials = failure
        .snapshot
        .rounds
        .iter()
        .flat_map(|round| &round.trials);
    match trials
        .filter(|trial| trial.run.target == run.target && !trial.is_control())
        .count()
    {
        0 => {}
        count => {
            finding = finding.with_evidence(format!(
                "Trials with other settings that did not cure it: {count}."
            ))
        }
    }
    for cause in explain::candidates(&run.error_text())
        .into_iter()
        .take(3)
        .filter_map(catalogue::cause)
    {
        finding = finding.with_evidence(format!(
            "The message can mean, though no test confirmed it: {}",
            cause.title
        ));
    }
    Some(finding)
}

fn title(run: &Run, stage: &Stage) -> String {
    let verb = match run.ending {
        _ if stage.kind == Some(FailureKind::WrongValue) => "computed a wrong result",
        Ending::Signalled(_) => "crashed",
        Ending::TimedOut => "stopped answering",
        Ending::Exited(0) if run.target == Target::Program && stage.code.is_some() => {
            return "Your program tried to use the graphics card, failed, and carried on"
                .to_owned();
        }
        Ending::Exited(0)
            if run.target == Target::Program && stage.name == StageName::StartCuda =>
        {
            return "Your program finished without using the graphics card".to_owned();
        }
        _ => "failed",
    };
    capitalised(&format!(
        "{} {verb} while {}",
        target_name(&run.target),
        activity(&run.target, stage)
    ))
}

fn ask_for_help(run: &Run) -> Fix {
    let restart = (run.target == Target::Driver)
        .then(|| Step::linux("Save your work, restart the computer and check again."));
    let report = Step::linux(
        "Save a report and send it to whoever helps you, or to the makers of the program that fails.",
    );
    Fix::manual(
        "No change that GPU Ready tried cured this. A report has all that a helper needs.",
        restart.into_iter().chain([report]).collect(),
    )
}

/// It also passed with nothing changed, so neither a cause nor a cure can be proven.
pub(super) fn unsteady(failure: &Failure) -> Option<Finding> {
    if !failure
        .snapshot
        .rounds
        .iter()
        .any(|round| round.unsteady.contains(failure.target()))
    {
        return None;
    }
    let mut finding = uncured(failure)?;
    finding.title = format!("{}, but only some of the time", finding.title);
    finding
        .cause
        .push_str(" The same test also passed with nothing changed, so no cure can be proven.");
    Some(finding)
}

/// Failures that the tested work does not run into.
pub(super) fn notes(snapshot: &Snapshot) -> Vec<Finding> {
    let Some(last) = snapshot.rounds.last() else {
        return Vec::new();
    };
    let note = |run: &Run, stage: &Stage, title: String, effect: &str| {
        let mut finding = Finding::new(
            RULE.id,
            Area::of(&run.target),
            title,
            wording::symptom(run, stage),
        );
        finding.targets.push(run.target.id().to_owned());
        finding.with_severity(Severity::Note).with_effect(effect)
    };
    let pool = last.run(&Target::Driver).and_then(|run| {
        let stage = run.failed_stage(&StageName::AllocatePool)?;
        Some(note(
            run,
            stage,
            title(run, stage),
            "Only some programs ask for memory in this way.",
        ))
    });
    let passing_again = snapshot.rounds.iter().flat_map(|round| {
        let recovered = round
            .unsteady
            .iter()
            .filter(|target| last.run(target).is_some_and(Run::passed));
        recovered.filter_map(|target| {
            let run = &round
                .trials
                .iter()
                .find(|trial| {
                    trial.run.target == *target && trial.is_control() && trial.run.failed()
                })?
                .run;
            let stage = run.failure()?;
            Some(note(
                run,
                stage,
                format!("{}, once", title(run, stage)),
                "It then passed every time that it was repeated.",
            ))
        })
    });
    pool.into_iter().chain(passing_again).collect()
}
