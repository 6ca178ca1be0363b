//! An option skips an app's own check of the card. Its error message recommends that option, so
//! people add it, and are then left with an app that is slow and silent.

use super::{cannot_use_card, has_passed, warning};
use crate::judge::rules::Rule;
use crate::model::apps::habits::Effect;
use crate::model::diagnosis::{Finding, Fix, Severity, Step};
use crate::model::snapshot::Snapshot;

pub(super) const RULE: Rule = Rule {
    id: "app-option-hides-error",
    observe,
    ..Rule::SILENT
};

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let app = snapshot.app.as_ref()?;
    let (name, option) = (&app.name, app.options_that(Effect::HidesError).next()?);
    let title = format!("{name} is set to skip its own test of the graphics card");
    let finding = warning(RULE.id, title, option.origin(app)).with_effect(format!(
        "When the card fails, {name} starts anyway and does not say why it is slow."
    ));
    let summary = format!("Let {name} test the graphics card again.");
    let mut finding = option.complete(finding, app, &summary, has_passed(snapshot, app));
    if !cannot_use_card(snapshot, app) {
        return Some(finding.with_severity(Severity::Note));
    }
    let step = Step::linux("Fix the problem that it hides, then check again.");
    finding.fixes = vec![Fix::manual(
        "Leave this option as it is for now.",
        vec![step],
    )];
    Some(finding)
}
