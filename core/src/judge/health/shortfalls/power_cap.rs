//! A power limit holds the GPU back. Reaching the usual limit under load is how GPUs work.

use super::case::{POWER_CAP, SOFTWARE_HEAT};
use super::{Case, Shortfall, advice, warning};
use crate::model::diagnosis::{Finding, Fix, Severity, Step};

/// No laptop's own design holds its GPU this far below the rated clock.
const STUCK: f64 = 0.3;

pub(super) fn find(case: &Case) -> Option<Shortfall> {
    if !case.has_lost_clock() {
        return None;
    }
    case.slowed_by(if case.is_laptop {
        of_laptop(case)?
    } else {
        of_desktop(case)?
    })
}

fn of_laptop(case: &Case) -> Option<Finding> {
    if case.test.limits.is_on_battery {
        let cause = "The laptop is running on its battery, which gives the card less power.";
        let fix = advice(
            "Plug the laptop in.",
            &["Connect the charger, then test again."],
        );
        let title = "The graphics card is saving battery";
        return Some(warning("on-battery", title, cause).with_fix(fix));
    }
    if !case.is_flagged(POWER_CAP | SOFTWARE_HEAT) {
        return None;
    }
    let steps = [
        "Plug in the charger that came with the laptop.",
        "In the power settings, or the laptop maker's own app, choose the performance mode.",
    ];
    let cause = "Laptops limit the card's power to stay cool and quiet, more so in a saving mode.";
    let finding = warning(
        "power-cap",
        "The laptop limits the graphics card's power",
        cause,
    )
    .with_fix(advice("Let the laptop use more power.", &steps));
    Some(if case.clock_is_below(STUCK) {
        finding
    } else {
        finding.with_severity(Severity::Note)
    })
}

fn of_desktop(case: &Case) -> Option<Finding> {
    let (watts, usual) = case.test.limits.watts.zip(case.test.limits.default_watts)?;
    if !case.is_flagged(POWER_CAP) || f64::from(watts) >= 0.9 * f64::from(usual) {
        return None;
    }
    let cause = format!("Its power limit is set to {watts} W. The card's own is {usual} W.");
    // Without `--id` the command would set every card's limit.
    let steps = vec![
        Step::linux("List the cards, to see this one's number.").with_command("nvidia-smi -L"),
        case.as_administrator(
            "Restore its limit, with that number in place of the 0.",
            &format!("nvidia-smi --id=0 --power-limit={usual}"),
        ),
    ];
    let fix = Fix::manual(
        "Unless it was lowered on purpose, restore the limit.",
        steps,
    );
    Some(
        warning(
            "power-cap",
            "The graphics card's power is turned down",
            cause,
        )
        .with_fix(fix),
    )
}
