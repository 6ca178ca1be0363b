//! The GPU computed or stored a wrong value.

use super::{Case, Shortfall, advice, warning};
use crate::model::diagnosis::Severity;
use crate::model::snapshot::cuda_status::ECC_UNCORRECTABLE;
use crate::model::snapshot::health::End;

pub(super) fn find(case: &Case) -> Option<Shortfall> {
    let evidence = match (&case.test.end, case.test.wrong_values) {
        (
            End::Failed {
                code: Some(ECC_UNCORRECTABLE),
                detail,
                ..
            },
            _,
        ) => detail.clone(),
        (_, 0) => return None,
        (_, wrong) => format!("Wrong values: {wrong} of {}.", case.test.checked_values),
    };
    let steps = [
        "Turn off any overclocking or undervolting, of the card and of the computer's memory.",
        "Switch the computer off and on, and test again.",
        "If it happens again, save a report and take it to the card's seller or maker.",
    ];
    let cause = "Overclocking, heat, poor power or a damaged card can all cause this.";
    let finding = warning(
        "wrong-values",
        "The graphics card gave wrong answers",
        cause,
    )
    .with_severity(Severity::Error)
    .with_effect("Results from this card cannot be trusted, and programs may crash.")
    .with_evidence(evidence)
    .with_fix(advice("Run the card at its factory settings.", &steps));
    Some(Shortfall {
        finding,
        slows: Vec::new(),
    })
}
