//! Triton, PyTorch and CuPy save what they compile before they run it, and stop if they cannot.

use super::hazard;
use crate::judge::rules::Rule;

pub(super) const RULE: Rule = Rule {
    id: "compile-cache-unwritable",
    propose: |failure| hazard::propose(failure, RULE.id),
    cured: hazard::cured,
    uncured: |failure| hazard::uncured(failure, RULE.id),
    observe: |snapshot| hazard::warning(snapshot, RULE.id),
    ..Rule::SILENT
};
