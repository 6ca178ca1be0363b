//! An app's folder cannot be read, its Python is gone, or its installation or update did not finish.

use super::warning;
use crate::judge::rules::{Failure, Rule};
use crate::model::apps::found::Damage;
use crate::model::diagnosis::{Finding, Fix, Severity, Step};
use crate::model::snapshot::{Snapshot, StageName};

pub(super) const RULE: Rule = Rule {
    id: "app-damaged",
    uncured,
    observe,
    ..Rule::SILENT
};

/// What Python says of a file that is damaged or missing, whatever the card does.
const FILE_ERRORS: [&str; 3] = ["IndentationError", "ModuleNotFoundError", "SyntaxError"];

fn uncured(failure: &Failure) -> Option<Finding> {
    let (app, stage) = (failure.snapshot.app.as_ref()?, failure.run.failure()?);
    let is_own_code = app.app()?.script().is_some()
        && matches!(stage.name, StageName::Start | StageName::AppCore);
    if !is_own_code || !FILE_ERRORS.iter().any(|it| stage.detail.starts_with(it)) {
        return None;
    }
    let name = &app.name;
    let title = format!("A part of {name} is damaged or missing");
    let cause = format!(
        "Its own code in {} did not load, as happens after an update that did not finish.",
        app.location
    );
    let step = Step::linux(
        "Update it again with its own installer or launcher, along with the packages that it requires.",
    );
    let fix = Fix::manual(format!("Repair {name}."), vec![step]);
    Some(failure.finding(RULE.id, title, cause).with_fix(fix))
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let app = snapshot.app.as_ref()?;
    let (name, location, damage) = (&app.name, &app.location, app.damage.as_ref()?);
    let (title, cause, step) = match damage {
        Damage::Unreadable(reason) => (
            format!("{name} can't be read"),
            format!("{location} could not be opened: {reason}."),
            "If it is on another drive, connect that. If it is someone else's, ask them for access.",
        ),
        Damage::PythonBroken(how) => (
            format!("{name} has lost the Python that it runs on"),
            format!("The Python environment of {location} is broken. {how}"),
            "Make its Python environment again, with its own installer or launcher. Your models and work are kept outside that environment.",
        ),
        Damage::Unfinished => (
            format!("{name} is not fully installed"),
            format!(
                "The Python environment of {location} lacks the framework that it computes with."
            ),
            "Run its installer or its launcher again, and let it finish.",
        ),
    };
    let ignore = Step::linux("If you no longer use it, mark it as not used.")
        .with_command(format!("gpu-ready apps --ignore {}", app.id));
    let fix = Fix::manual(
        format!("Repair {name}, or mark it as not used."),
        vec![Step::linux(step), ignore],
    );
    let finding = warning(RULE.id, title, cause)
        .with_effect(format!("{name} can't be tested."))
        .with_fix(fix);
    // The others may work for their owner, or finish installing at their next start.
    let is_certain = app.is_wanted || matches!(damage, Damage::PythonBroken(_));
    Some(if is_certain {
        finding.with_severity(Severity::Error)
    } else {
        finding
    })
}
