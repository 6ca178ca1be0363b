//! The PCIe link is narrow or slow while data crosses it.

use super::{Case, Shortfall, advice, warning};
use crate::judge::health::ceilings;
use crate::judge::health::measurements::Speed;
use crate::model::diagnosis::Severity;

/// Cards that are wired for four lanes, although NVML gives their chip's sixteen.
const NARROW_BY_DESIGN: [&str; 2] = ["GeForce GT ", " MX"];

pub(super) fn find(case: &Case) -> Option<Shortfall> {
    let test = case.test;
    // Virtual machines describe links that the measured speed disproves.
    ceilings::transfers(test).and(test.upload_speed)?;
    let (link, best) = ceilings::working_link(test).zip(test.limits.link)?;
    // Many cards are wired for eight of their chip's sixteen lanes, and lose little by it.
    let is_narrow = link.lanes <= 2 || link.lanes.saturating_mul(4) <= best.lanes;
    let is_slow = link.generation <= 2 && best.generation >= 3;
    if !is_narrow && !is_slow {
        return None;
    }
    let better = if best == link {
        String::new()
    } else {
        format!(" It can do {best}.")
    };
    let cause = format!("While data crossed it, the link ran as {link}.{better}");
    let (id, title) = if is_narrow {
        (
            "narrow-link",
            "The graphics card has a narrow connection to the computer",
        )
    } else {
        (
            "slow-link",
            "The graphics card's connection to the computer runs slowly",
        )
    };
    let finding = warning(id, title, cause)
        .with_effect("Loading models and data takes longer. Work on the card itself is as fast.");
    let is_by_design = case.is_laptop
        || NARROW_BY_DESIGN
            .iter()
            .any(|word| test.hardware.name.contains(word));
    let finding = if is_by_design {
        let cause = format!(
            "{} Laptops and small cards are often built this way.",
            finding.cause
        );
        crate::model::diagnosis::Finding { cause, ..finding }.with_severity(Severity::Note)
    } else {
        finding.with_fix(advice(
            "Check how the card is plugged in.",
            &[
                "Switch the computer off and unplug it. Put the card firmly in the long slot \
                 nearest the processor, with no extension cable.",
                "In the computer's firmware settings (BIOS), set that slot's speed to Auto.",
            ],
        ))
    };
    Some(Shortfall {
        finding,
        slows: vec![Speed::Upload, Speed::Download],
    })
}
