//! The GPU slows itself down to stay cool.

use super::case::{HARDWARE_HEAT, SOFTWARE_HEAT};
use super::{Case, Shortfall, advice, warning};

/// A laptop's firmware also raises the heat flag on a cool GPU, to enforce its quiet mode.
const HOT_LAPTOP_CELSIUS: u32 = 75;

pub(super) fn find(case: &Case) -> Option<Shortfall> {
    let is_cool_laptop = case.is_laptop && case.hottest().is_none_or(|it| it < HOT_LAPTOP_CELSIUS);
    if !case.is_flagged(SOFTWARE_HEAT | HARDWARE_HEAT) || !case.has_lost_clock() || is_cool_laptop {
        return None;
    }
    let reached = case
        .hottest()
        .map(|celsius| format!(" Its chip reached {celsius} °C."));
    let cause = format!(
        "The driver says that heat holds it back.{}",
        reached.unwrap_or_default()
    );
    let first = if case.is_laptop {
        "Put the laptop on a hard, flat surface, with nothing in front of its vents."
    } else {
        "Make sure that the card's fans turn, and that nothing blocks the computer's vents."
    };
    let steps = [
        first,
        "Switch the computer off, and clean the dust from its vents and fans.",
    ];
    case.slowed_by(
        warning(
            "too-hot",
            "The graphics card gets too hot and slows down",
            cause,
        )
        .with_fix(advice("Help it to stay cool.", &steps)),
    )
}
