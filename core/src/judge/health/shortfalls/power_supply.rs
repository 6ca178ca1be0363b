//! The hardware brakes the GPU because its power is not enough.

use super::case::{HARDWARE_HEAT, HARDWARE_SLOWDOWN, POWER_BRAKE};
use super::{Case, Shortfall, advice, warning};

pub(super) fn find(case: &Case) -> Option<Shortfall> {
    // nvml.h gives heat and power as the lasting causes of a hardware slowdown.
    let is_braked = case.is_flagged(POWER_BRAKE)
        || (case.is_flagged(HARDWARE_SLOWDOWN) && !case.is_flagged(HARDWARE_HEAT));
    if !is_braked || !case.has_lost_clock() || case.test.limits.is_on_battery {
        return None;
    }
    let steps: &[&str] = if case.is_laptop {
        &["Plug in the charger that came with the laptop. A smaller one may be too weak."]
    } else {
        &[
            "Switch the computer off, unplug it, and push each of the card's power cables fully in.",
            "Compare the power supply's watts with what the card's maker asks for.",
        ]
    };
    let cause = "The card's emergency brake is on, which a weak power supply or cable sets off.";
    case.slowed_by(
        warning(
            "power-supply",
            "The graphics card does not get enough power",
            cause,
        )
        .with_fix(advice("Check its power.", steps)),
    )
}
