//! What the user's program does to itself. No change outside it can be the cure.

mod own_error;
mod own_settings;

use super::{Failure, Rule};
use crate::model::diagnosis::{Finding, Severity};

pub(super) const RULES: &[Rule] = &[
    own_settings::MASK_RULE,
    own_settings::SWITCH_RULE,
    own_error::RULE,
];

pub(super) fn is_its_own_doing(failure: &Failure) -> bool {
    RULES.iter().any(|rule| (rule.uncured)(failure).is_some())
}

/// No error is about the graphics card.
pub(crate) fn is_all_unrelated(findings: &[Finding]) -> bool {
    let mut errors = findings.iter().filter(|it| it.severity == Severity::Error);
    errors.all(|finding| finding.id == own_error::RULE.id)
}
