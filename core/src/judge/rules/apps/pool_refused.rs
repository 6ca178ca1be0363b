//! An app chooses the asynchronous allocator, and its test passes only without that.
//!
//! Older cards and virtual GPUs refuse it, and no setting of the user's shows the choice.

use super::own_files::{by_hand, edit_fix};
use crate::judge::rules::{Failure, Rule};
use crate::model::apps::found::OptionEdit;
use crate::model::apps::habits::Effect;
use crate::model::diagnosis::Finding;

pub(super) const RULE: Rule = Rule {
    id: "async-allocator-unsupported",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let app = failure.snapshot.app.as_ref();
    let app = app.filter(|app| app.needs_plain_allocator && app.does(failure.target()))?;
    let title = format!(
        "{} asks for memory in a way that this graphics card refuses",
        app.name
    );
    let cause = "It turns on the asynchronous allocator, cudaMallocAsync. Its test fails with \
                 that, and passes without it.";
    let (finding, summary) = (
        failure.finding(RULE.id, title, cause),
        "Turn off the memory option that this card refuses.",
    );
    if let Some(option) = app.options_that(Effect::UsesPool).next() {
        return Some(option.complete(finding, app, summary, true));
    }
    let edit = OptionEdit::Add(app.app()?.plain_allocator_option.clone()?);
    Some(finding.with_fix(match &app.options_file {
        Some(file) => edit_fix(app, summary, file, edit, true),
        None => by_hand(app, summary, None, &edit.describe()),
    }))
}
