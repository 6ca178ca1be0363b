//! The installed driver is of a branch that no longer supports the card.

use super::generation::Generation;
use super::steps::update_driver;
use super::symptoms::driver_finding;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix};
use crate::model::snapshot::host::branch_of;

pub(super) const RULE: Rule = Rule {
    id: "driver-branch-dropped-gpu",
    uncured,
    ..Rule::SILENT
};

const NOTICES: [&str; 2] = ["Legacy drivers", "driver will ignore"];

fn uncured(failure: &Failure) -> Option<Finding> {
    let kernel = failure.kernel_without_gpu()?;
    let last = Generation::newest(failure.snapshot)?.last_branch()?;
    let version = &kernel.module()?.version;
    branch_of(version).filter(|branch| *branch > last)?;
    let cause =
        format!("Driver {version} is installed, and NVIDIA's last branch for this card is {last}.");
    let finding = driver_finding(
        RULE.id,
        "The NVIDIA driver is too new for your graphics card",
        cause,
    );
    let fix = Fix::manual(
        "Install the last driver that supports your card.",
        update_driver(failure.snapshot),
    );
    Some(kernel.cite(finding, kernel.logged(&NOTICES)).with_fix(fix))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    fn installed(device: u16, version: &str) -> Snapshot {
        let machine = desktop().with_card(device).with_module_unloaded();
        machine.changed(|it| it.host.kernel.installed_module = module(version, false))
    }

    #[test]
    fn pascal_ends_with_branch_580() {
        assert!(
            installed(GTX_1060, "590.44.01")
                .told(RULE.id)
                .contains("nvidia-driver-580")
        );
        installed(GTX_1060, "580.119.02").spares(RULE.id);
        installed(RTX_4090, "590.44.01").spares(RULE.id);
    }
}
