//! A speed is far below its ceiling, and no other rule says why.

use super::{Case, Shortfall, advice, warning};
use crate::judge::health::measurements::Speed;
use crate::model::diagnosis::Severity;
use crate::model::snapshot::health::End;

pub(super) fn find(case: &Case, found: &[Shortfall]) -> Option<Shortfall> {
    let is_explained = |speed| {
        found
            .iter()
            .any(|shortfall| shortfall.slows.contains(&speed))
    };
    let mut slows = Speed::ALL.to_vec();
    slows.retain(|speed| speed.falls_short(case.test) && !is_explained(*speed));
    if slows.is_empty() || case.test.end != End::Finished {
        return None;
    }
    let steps = [
        "Close games, videos and other programs that may use the card, and test again.",
        "If it stays slow after a restart, save a report and send it to whoever helps you.",
    ];
    let cause = "Its sensors show no reason. A program that the driver does not list can do this.";
    let mut finding = warning(
        "unexplained-slowness",
        "A speed is far below its rating",
        cause,
    )
    .with_effect("Some work takes longer than it should.")
    .with_fix(advice("Test again with nothing else running.", &steps));
    for measurement in slows.iter().map(|speed| speed.measurement(case.test, true)) {
        finding = finding.with_evidence(format!("{}: {}", measurement.title, measurement.summary));
    }
    // Transfers depend as much on the rest of the computer.
    if slows
        .iter()
        .all(|speed| matches!(speed, Speed::Upload | Speed::Download))
    {
        finding.severity = Severity::Note;
    }
    Some(Shortfall { finding, slows })
}
