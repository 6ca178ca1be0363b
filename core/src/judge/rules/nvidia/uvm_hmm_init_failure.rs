//! With HMM on, some kernels and drivers fail `cuInit`. Nothing proves it short of turning HMM off.
//! See <https://github.com/ollama/ollama/issues/11593>.

use gpu_ready_root::{Action, DropIn};

use super::steps::{on_the_host, rebuild_boot_image, restart, update_driver};
use super::symptoms::driver_finding;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::cuda_status::NOT_INITIALIZED;

pub(super) const RULE: Rule = Rule {
    id: "uvm-hmm-init-failure",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let snapshot = failure.snapshot;
    let uses_hmm = snapshot.host.kernel.uses_hmm.value() == Some(&true);
    if !uses_hmm || !failure.driver_stops_with(NOT_INITIALIZED) || snapshot.gpus().is_empty() {
        return None;
    }
    let cause = "The card answers, but cuInit gives error 3 while nvidia_uvm's heterogeneous memory (HMM) is on. That pair is a known fault.";
    let turn_off = Step::linux(format!("Turn that feature off. Few programs use it.{}", on_the_host(snapshot)))
        .with_command("echo 'options nvidia_uvm uvm_disable_hmm=1' | sudo tee /etc/modprobe.d/nvidia-uvm-hmm.conf");
    let rebuild = snapshot
        .is_native_host()
        .then(|| rebuild_boot_image(snapshot));
    let steps = [turn_off]
        .into_iter()
        .chain(rebuild)
        .chain([restart(snapshot)])
        .collect();
    let finding = driver_finding(
        RULE.id,
        "A memory feature of the NVIDIA driver probably keeps it from starting",
        cause,
    );
    let finding = finding.with_fix(Fix::manual(
        "Update the NVIDIA driver.",
        update_driver(snapshot),
    ));
    Some(
        finding.with_fix(
            Fix::manual("Or turn the feature off.", steps)
                .with_button(snapshot, [Action::AddDropIn(DropIn::NoHmm)]),
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    #[test]
    fn hmm_must_be_on() {
        let with_hmm = || desktop().changed(|it| it.host.kernel.uses_hmm = Fact::Value(true));
        assert!(with_hmm().init_gives(3).told(RULE.id).contains("probably"));
        assert_eq!(
            with_hmm().init_gives(3).button(RULE.id),
            "[Root(AddDropIn(NoHmm))]"
        );
        with_hmm().spares(RULE.id);
        desktop().init_gives(3).spares(RULE.id);
    }
}
