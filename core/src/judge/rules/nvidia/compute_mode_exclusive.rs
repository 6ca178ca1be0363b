//! A context is refused because the GPU's compute mode is prohibited, or exclusive and taken.

use super::symptoms::probably;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Step};
use crate::model::snapshot::cuda_status::{DEVICE_UNAVAILABLE, UNKNOWN};
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "compute-mode-exclusive",
    uncured,
    ..Rule::SILENT
};

const DEFAULT_MODE: u32 = 0;
const PROHIBITED_MODE: u32 = 2;

fn uncured(failure: &Failure) -> Option<Finding> {
    let stage = failure.run.failure()?;
    let device = stage.device.unwrap_or(0);
    let mode: u32 = failure
        .driver()?
        .number(&format!("device.{device}.compute_mode"))?;
    // cuda.h promises the general error for a prohibited device.
    let is_prohibited = mode == PROHIBITED_MODE && stage.code == Some(UNKNOWN);
    if stage.code != Some(DEVICE_UNAVAILABLE) && !is_prohibited {
        return None;
    }
    let processes = failure
        .snapshot
        .gpus()
        .iter()
        .flat_map(|gpu| &gpu.processes);
    let holders = wording::list(processes.map(|process| {
        format!(
            "{} (process {})",
            process.name.as_deref().unwrap_or("a program"),
            process.id
        )
    }));
    let (title, cause, first) = match mode {
        DEFAULT_MODE => return None,
        PROHIBITED_MODE => (
            "The graphics card is set to refuse all computing".to_owned(),
            format!("The compute mode of GPU {device} is prohibited."),
            "Use another graphics card, if there is one.",
        ),
        _ => (
            format!(
                "Another program {}has the graphics card to itself",
                probably(!holders.is_empty())
            ),
            format!(
                "The compute mode of GPU {device} is exclusive, so it serves one process at a time."
            ),
            "Wait until the other program has finished, or use another graphics card.",
        ),
    };
    let text = "Only the computer's administrator should change the card's compute mode. Ask them if you need that.";
    let ask = if failure.snapshot.platform.is_wsl() {
        Step::windows(text)
    } else {
        Step::linux(text)
    };
    let mut finding = Finding::new(RULE.id, Area::GraphicsCard, title, cause);
    if !holders.is_empty() {
        finding = finding.with_evidence(format!("Now computing: {holders}."));
    }
    Some(finding.with_fix(Fix::manual(
        "Wait for the card, or use another.",
        vec![Step::linux(first), ask],
    )))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    fn refused_in_mode(mode: u32) -> Snapshot {
        let mut run = failing(Target::Driver, "context", Some(46), "busy");
        run.facts
            .insert("device.0.compute_mode".to_owned(), mode.to_string());
        desktop().with_run(run)
    }

    #[test]
    fn the_mode_must_explain_the_refusal() {
        assert!(refused_in_mode(2).told(RULE.id).contains("prohibited"));
        assert!(
            refused_in_mode(3)
                .told(RULE.id)
                .contains("probably has the graphics card")
        );
        refused_in_mode(0).spares(RULE.id);
    }

    #[test]
    fn the_general_error_counts_only_for_a_prohibited_card() {
        let unknown_in_mode = |mode| {
            let mut snapshot = refused_in_mode(mode);
            snapshot.rounds[0].runs[0].stages[0].code = Some(999);
            snapshot
        };
        assert!(unknown_in_mode(2).told(RULE.id).contains("prohibited"));
        unknown_in_mode(3).spares(RULE.id);
    }
}
