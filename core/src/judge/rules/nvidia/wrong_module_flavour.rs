//! Blackwell needs the open kernel module, and cards before Turing need the proprietary one.

use super::generation::Generation;
use super::steps::update_driver;
use super::symptoms::driver_finding;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Severity, Step};
use crate::model::snapshot::Snapshot;

pub(super) const RULE: Rule = Rule {
    id: "wrong-module-flavour",
    uncured,
    observe,
    ..Rule::SILENT
};

const REFUSALS: [&str; 2] = ["not supported by open", "use of the NVIDIA open"];

fn uncured(failure: &Failure) -> Option<Finding> {
    let kernel = failure.kernel_without_gpu()?;
    let module = kernel.module()?;
    let (has, needs) = match (module.is_open, Generation::newest(failure.snapshot)?) {
        (false, Generation::Blackwell) => ("proprietary", "open"),
        (true, generation) if generation < Generation::TuringToHopper => ("open", "proprietary"),
        _ => return None,
    };
    let cause = format!(
        "Driver {} has the {has} kernel module, and this card works only with the {needs} one.",
        module.version
    );
    let finding = driver_finding(
        RULE.id,
        "The NVIDIA driver is the wrong edition for your graphics card",
        cause,
    );
    let fix = Fix::manual(
        format!("Install the {needs} edition of the driver."),
        update_driver(failure.snapshot),
    );
    Some(kernel.cite(finding, kernel.logged(&REFUSALS)).with_fix(fix))
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let generations = Generation::all(snapshot);
    let has_both = *generations.first()? < Generation::TuringToHopper
        && *generations.last()? == Generation::Blackwell;
    if !has_both || !snapshot.is_native_host() {
        return None;
    }
    let cause = "One card needs the open kernel module and an older one needs the proprietary module. Only one of the two can be loaded.";
    let step = Step::linux(
        "Keep the edition that suits the card you compute on, and plan on using the other card in another computer.",
    );
    let finding = driver_finding(
        RULE.id,
        "No one driver can run both of your graphics cards",
        cause,
    );
    let fix = Fix::manual("Choose the card that matters more.", vec![step]);
    Some(
        finding
            .with_severity(Severity::Warning)
            .with_effect("One of the cards stays unused.")
            .with_fix(fix),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    fn idle(device: u16, is_open: bool) -> Snapshot {
        let machine = desktop().with_card(device).with_gpus(0).init_gives(100);
        machine.changed(|it| it.host.kernel.loaded_module = module("580.95.05", is_open))
    }

    #[test]
    fn each_generation_gets_its_edition() {
        assert!(
            idle(RTX_5090, false)
                .told(RULE.id)
                .contains("Install the open edition")
        );
        assert!(
            idle(GTX_1060, true)
                .told(RULE.id)
                .contains("Install the proprietary edition")
        );
        idle(RTX_4090, false).spares(RULE.id);
        idle(RTX_5090, true).spares(RULE.id);
    }

    #[test]
    fn both_generations_in_one_machine_are_a_warning() {
        let cards = [GTX_1060, RTX_5090].map(|device| card(NVIDIA_VENDOR, device, "nvidia"));
        assert!(
            desktop()
                .with_cards(cards.into())
                .told(RULE.id)
                .contains("\"warning\"")
        );
    }
}
