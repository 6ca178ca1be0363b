//! The card is bound to nouveau or Nova, or set aside for a virtual machine.

use gpu_ready_root::{Action, DropIn};

use super::steps::{rebuild_boot_image, restart};
use super::symptoms::driver_finding;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};

pub(super) const RULE: Rule = Rule {
    id: "other-driver-owns-gpu",
    uncured,
    ..Rule::SILENT
};

const KEEP_OUT: &str = "printf 'blacklist nouveau\\nblacklist nova_core\\n' \
    | sudo tee /etc/modprobe.d/prefer-nvidia.conf";

fn uncured(failure: &Failure) -> Option<Finding> {
    let (snapshot, kernel) = (failure.snapshot, failure.kernel_without_gpu()?);
    let mut owners = snapshot
        .host
        .nvidia_cards()
        .filter_map(|card| card.driver.as_deref());
    let owner = owners.find(|owner| *owner != "nvidia")?;
    if matches!(owner, "vfio-pci" | "pci-stub") {
        let cause = format!(
            "The card is bound to {owner}, which keeps it for a virtual machine. That is usually on purpose."
        );
        let step = Step::linux(
            "Run your work in the virtual machine that has the card, or ask whoever set it aside to release it.",
        );
        let finding = driver_finding(
            RULE.id,
            "Your graphics card is set aside for a virtual machine",
            cause,
        );
        return Some(finding.with_fix(Fix::manual("Work where the card is.", vec![step])));
    }
    // With no NVIDIA module to take over, keeping nouveau out would only cost the display.
    kernel.module()?;
    let cause = format!(
        "The card is bound to {owner}, which has no CUDA. NVIDIA's driver is installed, but came second."
    );
    let keep_out = Step::linux("Keep the other driver from loading first.").with_command(KEEP_OUT);
    let steps = vec![keep_out, rebuild_boot_image(snapshot), restart(snapshot)];
    let finding = driver_finding(
        RULE.id,
        "Another driver has taken your graphics card",
        cause,
    );
    // Secure Boot may refuse NVIDIA's module, and with neither driver the screen would hide Undo.
    let action = (!kernel.enforces_signatures).then_some(Action::AddDropIn(DropIn::PreferNvidia));
    Some(finding.with_fix(
        Fix::manual("Let NVIDIA's driver have the card.", steps).with_button(snapshot, action),
    ))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    fn owned_by(driver: &str) -> Snapshot {
        desktop()
            .with_module_unloaded()
            .with_cards(vec![card(NVIDIA_VENDOR, RTX_4090, driver)])
    }

    #[test]
    fn nouveau_is_kept_out_and_vfio_is_left_alone() {
        assert!(
            owned_by("nouveau")
                .told(RULE.id)
                .contains("update-initramfs")
        );
        assert!(!owned_by("vfio-pci").told(RULE.id).contains("sudo"));
    }

    #[test]
    fn one_card_for_a_virtual_machine_beside_a_working_one_is_fine() {
        let cards = ["vfio-pci", "nvidia"].map(|driver| card(NVIDIA_VENDOR, RTX_4090, driver));
        desktop()
            .with_cards(cards.into())
            .init_gives(100)
            .spares(RULE.id);
    }

    #[test]
    fn there_is_no_button_where_the_screen_could_stay_dark() {
        assert_eq!(
            owned_by("nouveau").button(RULE.id),
            "[Root(AddDropIn(PreferNvidia))]"
        );
        let locked = owned_by("nouveau").changed(|it| it.host.kernel.enforces_signatures = true);
        assert_eq!(locked.button(RULE.id), "[]");
    }
}
