//! Other work uses the GPU: the test stepped aside, or shared the GPU and came out slow.

use super::{Case, Shortfall, advice, warning};
use crate::judge::health::measurements::Speed;
use crate::model::diagnosis::Severity;
use crate::model::snapshot::health::End;
use crate::model::wording::list;

pub(super) fn find(case: &Case, is_explained_by_clock: bool) -> Option<Shortfall> {
    let test = case.test;
    let mut slows = vec![Speed::Memory, Speed::Matrix];
    slows.retain(|speed| speed.falls_short(test) && !is_explained_by_clock);
    let (severity, effect) = match test.end {
        End::Busy | End::LowMemory { .. } => (
            Severity::Note,
            "The card's health can be measured only while it is free.",
        ),
        End::Finished if !slows.is_empty() && !test.programs.is_empty() => (
            Severity::Warning,
            "Programs that share a card each get a part of its speed.",
        ),
        _ => return None,
    };
    let names = list(test.programs.iter().filter(|name| !name.is_empty()));
    let cause = if names.is_empty() {
        "The driver does not say which. It can be a game, a video, a notebook or an AI model."
            .to_owned()
    } else {
        format!("The driver lists {names}.")
    };
    let steps = ["Wait until it has finished, or save your work and close it. Then test again."];
    let finding = warning(
        "another-program",
        "Another program is using the graphics card",
        cause,
    )
    .with_severity(severity)
    .with_effect(effect)
    .with_fix(advice("Test again when the card is free.", &steps));
    Some(Shortfall { finding, slows })
}
