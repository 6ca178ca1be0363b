//! An NVIDIA card with no kernel module, or a module with no CUDA library.

use super::steps::update_driver;
use super::symptoms::driver_finding;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix};
use crate::model::snapshot::Fact;
use crate::model::snapshot::host::GraphicsCard;

pub(super) const RULE: Rule = Rule {
    id: "driver-not-installed",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let (snapshot, kernel) = (failure.snapshot, &failure.snapshot.host.kernel);
    if !snapshot.is_native_host() {
        return None;
    }
    let card = snapshot
        .host
        .nvidia_cards()
        .next()
        .and_then(GraphicsCard::name);
    let has_module = kernel.module().is_some()
        || kernel
            .releases_with_module
            .value()
            .is_some_and(|releases| !releases.is_empty());
    let lacks_library = failure.lacks_driver_library() && snapshot.host.driver_files.is_empty();
    let (title, cause) = match (card, &snapshot.host.cards) {
        _ if has_module && lacks_library => (
            "The part of the NVIDIA driver that does computing is not installed",
            "The driver's kernel module is there, but its CUDA library libcuda.so.1 is not."
                .to_owned(),
        ),
        _ if has_module || !failure.no_driver_answers() => return None,
        (Some(card), _) => {
            let library = if lacks_library {
                " and no libcuda.so.1"
            } else {
                ""
            };
            let cause = format!(
                "The card is there ({card}), but there is no nvidia kernel module{library}."
            );
            ("The NVIDIA driver is not installed", cause)
        }
        (None, Fact::Unreadable(reason)) if lacks_library => (
            "The NVIDIA driver is probably not installed",
            format!(
                "There is no libcuda.so.1. Whether there is an NVIDIA card was not checked: {reason}."
            ),
        ),
        _ => return None,
    };
    let fix = Fix::manual("Install the NVIDIA driver.", update_driver(snapshot));
    Some(driver_finding(RULE.id, title, cause).with_fix(fix))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    fn fresh() -> Snapshot {
        let mut machine = desktop().with_module_unloaded().without_libcuda();
        machine.host.kernel.installed_module = Fact::Absent;
        machine.host.kernel.releases_with_module = Fact::Value(vec![]);
        machine
    }

    #[test]
    fn a_fresh_installation_gets_the_driver_even_under_nouveau() {
        let machine = fresh().with_cards(vec![card(NVIDIA_VENDOR, RTX_4090, "nouveau")]);
        assert!(machine.told(RULE.id).contains("ubuntu-drivers install"));
    }

    #[test]
    fn a_module_without_its_library_is_half_a_driver() {
        assert!(
            desktop()
                .without_libcuda()
                .told(RULE.id)
                .contains("does computing")
        );
    }

    #[test]
    fn with_no_pci_list_it_is_only_likely() {
        let machine = fresh().changed(|it| it.host.cards = Fact::Unreadable("hidden".into()));
        assert!(machine.told(RULE.id).contains("probably"));
    }

    #[test]
    fn an_installed_driver_that_is_not_loaded_is_another_fault() {
        desktop().with_module_unloaded().spares(RULE.id);
    }

    #[test]
    fn the_distributions_own_tool_is_opened_and_nothing_is_installed() {
        let machine = fresh().changed(|it| it.host.driver_tool = Some("Additional Drivers".into()));
        assert!(
            machine
                .told(RULE.id)
                .contains("Open Additional Drivers, and choose the NVIDIA entry")
        );
        assert_eq!(machine.button(RULE.id), "[]");
        let steps = machine.finding(RULE.id).unwrap().fixes.remove(0).steps;
        assert!(steps[0].driver_tool.is_some() && steps[1].is_restart);
    }
}
