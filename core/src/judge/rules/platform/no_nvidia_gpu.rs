//! The machine's list of devices is readable, and has no NVIDIA card.

use super::description::other_cards;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Step};
use crate::model::snapshot::Snapshot;
use crate::model::snapshot::cuda_status::STUB_LIBRARY;
use crate::model::snapshot::host::WSL_NODE;
use crate::model::snapshot::python::BuiltFor;

pub(super) const RULE: Rule = Rule {
    id: "no-nvidia-gpu",
    uncured,
    ..Rule::SILENT
};

/// A maker's PCI id, its name, its name for computing, and its guide. AMD comes first, since an
/// Intel chip beside its card is only the processor's own.
const OTHER_MAKERS: [(u16, &str, &str, &str); 2] = [
    (
        0x1002,
        "AMD",
        "ROCm",
        "https://rocm.docs.amd.com/projects/install-on-linux/en/latest/",
    ),
    (
        0x8086,
        "Intel",
        "XPU",
        "https://docs.pytorch.org/docs/stable/notes/get_start_xpu.html",
    ),
];

fn uncured(failure: &Failure) -> Option<Finding> {
    let (snapshot, host) = (failure.snapshot, &failure.snapshot.host);
    host.cards.value()?;
    let is_wsl = snapshot.platform.is_wsl();
    // A share of a Hyper-V host's GPU is not on the PCI list under NVIDIA's name.
    let has_other_sign =
        host.kernel.loaded_module.value().is_some() || (!is_wsl && host.node(WSL_NODE).is_some());
    let has_only_stub = failure.driver_stops_with(STUB_LIBRARY) && snapshot.nvml.is_absent();
    if host.nvidia_cards().next().is_some()
        || has_other_sign
        || !(failure.no_driver_answers() || has_only_stub)
    {
        return None;
    }
    let witness = if is_wsl {
        "Windows lists"
    } else {
        "The list of PCI devices has"
    };
    let others = other_cards(snapshot)
        .map(|sentence| format!(" {sentence}"))
        .unwrap_or_default();
    let step = if is_wsl { Step::windows } else { Step::linux };
    let ways = [
        (
            "If it should have one, switch it on.",
            "Check that the card is switched on in the firmware (BIOS) settings, and that a laptop is not in a power-saving graphics mode.",
        ),
        (
            "In a virtual machine or a cloud server, add one.",
            "Attach a GPU to it, or choose a type that has one.",
        ),
        (
            "Use a computer that has an NVIDIA graphics card.",
            "Run the work there. No software can stand in for the card.",
        ),
    ];
    let mut finding = Finding::new(
        RULE.id,
        Area::GraphicsCard,
        "This computer has no NVIDIA graphics card",
        format!("{witness} no NVIDIA graphics card.{others}"),
    );
    finding.fixes = ways
        .map(|(summary, text)| Fix::manual(summary, vec![step(text)]))
        .into();
    // It comes second, since a laptop whose NVIDIA card is switched off looks the same.
    finding.fixes.splice(1..1, for_own_card(snapshot));
    Some(finding.with_effect("Programs that need an NVIDIA card can't use a graphics card here."))
}

/// Only the maker's list can say whether this very card is supported, so the user is sent there.
fn for_own_card(snapshot: &Snapshot) -> Option<Fix> {
    let cards = snapshot.host.cards.value()?;
    let mut makers = OTHER_MAKERS.iter();
    let (_, maker, platform, guide) =
        makers.find(|(vendor, ..)| cards.iter().any(|card| card.vendor == *vendor))?;
    let built_for = snapshot
        .python
        .value()
        .and_then(|python| python.builds.get("torch"));
    let install = match built_for {
        Some(BuiltFor::Cuda(_)) => format!(
            "This PyTorch was made for NVIDIA cards. Replace it with its {platform} build, as that page shows."
        ),
        _ => format!(
            "Your software needs its version for {maker} cards, which PyTorch calls {platform}."
        ),
    };
    let steps = vec![
        Step::linux(format!(
            "Look whether {maker} supports your card for computing."
        ))
        .with_link(*guide),
        Step::linux(format!("{install} GPU Ready can't test it on this card.")),
    ];
    Some(Fix::manual(
        format!("Use software that is made for your {maker} card."),
        steps,
    ))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    fn with_amd(machine: Snapshot) -> Snapshot {
        machine
            .with_cards(vec![card(0x1002, 0x744c, "amdgpu")])
            .changed(|it| it.host.kernel = Kernel::default())
    }

    #[test]
    fn another_makers_card_is_named() {
        for machine in [desktop(), wsl(), container()] {
            let told = with_amd(machine).without_libcuda().told(RULE.id);
            assert!(told.contains("AMD graphics") && told.contains("only NVIDIA"));
            assert!(
                told.find("made for your AMD card").unwrap()
                    < told.find("Use a computer that has").unwrap()
            );
        }
        with_amd(desktop().with_module_unloaded()).told(RULE.id);
    }

    #[test]
    fn a_driver_that_answers_is_never_called_no_gpu() {
        with_amd(desktop()).spares(RULE.id);
        with_amd(desktop()).init_gives(100).spares(RULE.id);
        with_amd(desktop())
            .with_gpus(0)
            .init_gives(999)
            .spares(RULE.id);
    }
}
