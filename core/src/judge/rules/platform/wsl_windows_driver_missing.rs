//! WSL's library folder has only Direct3D's files. A PC with no NVIDIA card looks the same.

use super::description::other_cards;
use crate::judge::rules::nvidia::steps::update_driver;
use crate::judge::rules::nvidia::symptoms::{DRIVER_LIBRARY, driver_finding, probably};
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix};
use crate::model::snapshot::Fact;
use crate::model::snapshot::host::WSL_LIBRARIES;

pub(super) const RULE: Rule = Rule {
    id: "wsl-windows-driver-missing",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let snapshot = failure.snapshot;
    let wsl = snapshot.wsl2().filter(|_| failure.reaches_no_gpu())?;
    wsl.libraries
        .value()
        .filter(|_| !wsl.has_library(DRIVER_LIBRARY))?;
    let has_card = snapshot.host.nvidia_cards().next().is_some();
    let mut cause = format!(
        "{WSL_LIBRARIES} has no {DRIVER_LIBRARY}. The NVIDIA driver in Windows puts it there."
    );
    if let Fact::Unreadable(reason) = &snapshot.host.cards {
        cause += &format!(
            " A computer with no NVIDIA card looks the same; that was not checked, because {reason}."
        );
    }
    let mut finding = driver_finding(
        RULE.id,
        format!("Windows {}has no working NVIDIA driver", probably(has_card)),
        cause,
    );
    if let Some(others) = other_cards(snapshot) {
        finding = finding.with_evidence(others);
    }
    Some(finding.with_fix(Fix::manual(
        "Install the NVIDIA driver in Windows.",
        update_driver(snapshot),
    )))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    #[test]
    fn it_is_certain_only_if_windows_lists_the_card() {
        let bare = || {
            wsl()
                .without_libcuda()
                .with_wsl(|wsl| wsl.libraries = Fact::Value(strings(&["libdxcore.so"])))
        };
        assert!(
            !bare()
                .with_card(RTX_4090)
                .told(RULE.id)
                .contains("probably")
        );
        assert!(bare().told(RULE.id).contains("probably"));
        wsl().without_libcuda().spares(RULE.id);
    }
}
