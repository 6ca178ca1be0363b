//! The kernel enforces module signatures, and refuses NVIDIA's.

use super::steps::Distribution;
use super::symptoms::{driver_finding, probably};
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};

pub(super) const RULE: Rule = Rule {
    id: "secure-boot-key",
    uncured,
    ..Rule::SILENT
};

const REJECTIONS: [&str; 3] = ["is rejected", "unsigned module loading", "a trusted key"];

fn uncured(failure: &Failure) -> Option<Finding> {
    let kernel = failure.kernel_without_gpu()?;
    let running = &failure.snapshot.platform.kernel_release;
    let is_built = kernel.releases_with_module.value()?.contains(running);
    let rejection = kernel.logged(&REJECTIONS);
    let is_unowned = failure
        .snapshot
        .host
        .nvidia_cards()
        .all(|card| card.driver.is_none());
    let is_likely = rejection.is_some() || (kernel.log.value().is_none() && is_unowned);
    if !(kernel.enforces_signatures && is_built && kernel.loaded_module.is_absent() && is_likely) {
        return None;
    }
    let title = format!(
        "Secure Boot is {}keeping the NVIDIA driver from starting",
        probably(rejection.is_some())
    );
    let cause = "The nvidia module is installed but not loaded, and this kernel loads only modules signed with a key that it trusts.";
    let text = "Ask the computer to trust the key that signs the driver. Make up a password when asked; you need it once, in the next step.";
    let command = match Distribution::of(failure.snapshot) {
        Distribution::Ubuntu => Some("sudo mokutil --import /var/lib/shim-signed/mok/MOK.der"),
        Distribution::Debian => Some("sudo mokutil --import /var/lib/dkms/mok.pub"),
        Distribution::Fedora => Some(
            "sudo kmodgenca -a && sudo akmods --force --rebuild && sudo mokutil --import /etc/pki/akmods/certs/public_key.der",
        ),
        Distribution::Arch | Distribution::Other => None,
    };
    let enrol = match command {
        Some(command) => Step::linux(text).with_command(command),
        None => Step::linux(
            "Install your distribution's signed NVIDIA modules, or enrol the key that signs yours with mokutil, as its Secure Boot guide shows.",
        ),
    };
    let confirm = Step::linux(
        "Restart. If a blue screen appears, choose Enroll MOK, Continue and Yes, and type that password. Then check again.",
    );
    let fix = Fix::manual("Let Secure Boot trust the driver.", vec![enrol, confirm]);
    Some(
        kernel
            .cite(driver_finding(RULE.id, title, cause), rejection)
            .with_fix(fix),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    fn locked_down() -> Snapshot {
        desktop()
            .with_module_unloaded()
            .changed(|it| it.host.kernel.enforces_signatures = true)
    }

    #[test]
    fn only_the_log_makes_it_certain() {
        let logged = locked_down().with_log("Loading of module with unavailable key is rejected");
        assert!(!logged.told(RULE.id).contains("probably"));
        let hidden = locked_down()
            .changed(|it| it.host.kernel.log = Fact::Unreadable("only root may read it".into()));
        let told = hidden.told(RULE.id);
        assert!(told.contains("probably") && told.contains("not checked: only root may read it"));
    }

    #[test]
    fn a_log_with_no_rejection_clears_it() {
        locked_down().spares(RULE.id);
        locked_down()
            .with_log("Initialise system trusted keyrings")
            .spares(RULE.id);
    }
}
