//! A variable such as `CC` names a compiler that is gone, or gives one an option that it rejects.
//! Such lines outlive the upgrade that removed the compiler, and nothing falls back to another.

use super::hazard;
use crate::judge::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "compiler-setting-invalid",
    propose: |failure| hazard::propose(failure, RULE.id),
    cured: hazard::cured,
    uncured: |failure| hazard::uncured(failure, RULE.id),
    observe: |snapshot| hazard::warning(snapshot, RULE.id),
    ..Rule::SILENT
};
