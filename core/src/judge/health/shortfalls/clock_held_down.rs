//! The clock stays low under load, and neither heat nor power is the reason.

use super::case::POWER_CAP;
use super::{Case, Shortfall, warning};
use crate::model::diagnosis::{Fix, Step};

/// Shares of the rated clock, with and without the power cap at work.
const HELD_DOWN: f64 = 0.3;
const LOCKED: f64 = 0.5;

pub(super) fn find(case: &Case) -> Option<Shortfall> {
    // A card with a small power budget, such as the T4, is designed to fall far under load.
    let share = if case.is_flagged(POWER_CAP) {
        HELD_DOWN
    } else {
        LOCKED
    };
    if !case.clock_is_below(share) || case.test.limits.is_partition {
        return None;
    }
    let steps = vec![
        Step::linux("Close any tuning program, restart the computer, and test again."),
        case.as_administrator(
            "If that does not help, unlock the clock.",
            "nvidia-smi -rgc",
        ),
    ];
    let cause = "Its clock stayed low under load. A setting or a tuning program can lock it there.";
    case.slowed_by(
        warning(
            "clock-held-down",
            "The graphics card stays at a low speed",
            cause,
        )
        .with_fix(Fix::manual(
            "Unless it was locked on purpose, let it speed up.",
            steps,
        )),
    )
}
