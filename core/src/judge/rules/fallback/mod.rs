//! Findings that belong to no one layer.

mod earlier_fixes;
mod setting_breaks_gpu;
mod taken_gpus;
mod unexplained_failure;

use super::{Failure, Rule};
use crate::model::diagnosis::Finding;
use crate::model::snapshot::Snapshot;

pub(super) const RULES: &[Rule] = &[setting_breaks_gpu::RULE, unexplained_failure::RULE];

/// What trials have shown about a failure, which no rule's reading of it may contradict.
pub(super) fn overriding(failure: &Failure) -> Option<Finding> {
    earlier_fixes::harm(failure).or_else(|| unexplained_failure::unsteady(failure))
}

pub(super) fn notes(snapshot: &Snapshot) -> Vec<Finding> {
    let mut notes = earlier_fixes::no_longer_needed(snapshot);
    notes.extend(taken_gpus::notes(snapshot));
    notes.extend(unexplained_failure::notes(snapshot));
    notes
}
