//! After a sleep, `nvidia_uvm` can refuse CUDA while NVML still works.
//! See <https://github.com/ollama/ollama/issues/6647>.

use gpu_ready_root::Action;

use super::steps::{on_the_host, restart};
use super::symptoms::driver_finding;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::cuda_status::UNKNOWN;
use crate::model::snapshot::host::MEMORY_NODE;

pub(super) const RULE: Rule = Rule {
    id: "uvm-after-suspend",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let snapshot = failure.snapshot;
    snapshot.host.node(MEMORY_NODE)?;
    snapshot
        .host
        .kernel
        .times_slept
        .value()
        .filter(|count| **count > 0)?;
    if !failure.driver_stops_with(UNKNOWN) || snapshot.gpus().is_empty() {
        return None;
    }
    let cause = "The computer has slept since it started. The card still answers, but cuInit gives error 999, as it does when nvidia_uvm has not recovered.";
    let reload = Step::linux(format!("Close every program that computes on the graphics card, then reload that part of the driver.{}", on_the_host(snapshot)))
        .with_command("sudo modprobe -r nvidia_uvm && sudo modprobe nvidia_uvm");
    let finding = driver_finding(
        RULE.id,
        "The NVIDIA driver probably did not recover from sleep",
        cause,
    );
    let finding = finding.with_fix(
        Fix::manual("Wake the driver up.", vec![reload])
            .with_button(snapshot, [Action::ReloadMemoryModule]),
    );
    Some(finding.with_fix(Fix::manual(
        "Or restart the computer.",
        vec![restart(snapshot)],
    )))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    #[test]
    fn the_machine_must_have_slept() {
        let slept = desktop()
            .init_gives(999)
            .changed(|it| it.host.kernel.times_slept = Fact::Value(2));
        assert!(slept.told(RULE.id).contains("probably"));
        assert_eq!(slept.button(RULE.id), "[Root(ReloadMemoryModule)]");
        desktop().init_gives(999).spares(RULE.id);
    }
}
