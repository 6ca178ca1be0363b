//! An option such as `--cpu`, or a preference that was never made, keeps an app off the card.
//!
//! The user may have meant it, so it is an error only when they ask about this app.

use super::{cannot_use_card, has_passed, warning};
use crate::judge::rules::Rule;
use crate::model::apps::found::{AppCopy, Unchosen};
use crate::model::apps::habits::Effect;
use crate::model::diagnosis::{Finding, Fix, Severity, Step};
use crate::model::snapshot::Snapshot;

pub(super) const RULE: Rule = Rule {
    id: "app-option-keeps-cpu",
    observe,
    ..Rule::SILENT
};

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let app = snapshot.app.as_ref()?;
    let finding = of_option(snapshot, app).or_else(|| of_preference(app))?;
    let severity = if app.is_wanted {
        Severity::Error
    } else {
        finding.severity
    };
    let effect = format!(
        "{} works on the processor, which is many times slower.",
        app.name
    );
    Some(finding.with_severity(severity).with_effect(effect))
}

fn of_option(snapshot: &Snapshot, app: &AppCopy) -> Option<Finding> {
    let option = app.options_that(Effect::KeepsCpu).next()?;
    let title = format!("{} is set to use the processor only", app.name);
    let finding = warning(RULE.id, title, option.origin(app));
    let summary = format!(
        "Let {} use the graphics card. Skip this if you chose the processor on purpose.",
        app.name
    );
    let mut finding = option.complete(finding, app, &summary, has_passed(snapshot, app));
    // Without the option, it would go from slow to not starting at all.
    if cannot_use_card(snapshot, app) {
        let step = Step::linux("Fix its other problem, then check again.");
        finding.fixes = vec![Fix::manual(
            "Leave this option as it is for now.",
            vec![step],
        )];
    }
    Some(finding)
}

fn of_preference(app: &AppCopy) -> Option<Finding> {
    let (cause, severity) = match app.unchosen.as_ref()? {
        Unchosen::In(file) => (
            format!("No graphics card is chosen in {file}."),
            Severity::Warning,
        ),
        Unchosen::NoPreferences => (
            "It has no saved preferences, and starts out on the processor.".to_owned(),
            Severity::Note,
        ),
    };
    let steps = app
        .app()?
        .choice
        .as_ref()?
        .steps
        .iter()
        .map(Step::linux)
        .collect();
    let title = format!("The graphics card has not been chosen in {}", app.name);
    let fix = Fix::manual(format!("Choose the graphics card in {}.", app.name), steps);
    Some(
        warning(RULE.id, title, cause)
            .with_severity(severity)
            .with_fix(fix),
    )
}
