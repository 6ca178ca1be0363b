//! A device mask hides every GPU. Empty is not the same as unset.

use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::cuda_status::{INVALID_DEVICE, NO_DEVICE};
use crate::model::snapshot::{DEVICE_MASKS, StageName};

pub(super) const RULE: Rule = Rule {
    id: "visible-devices-mask",
    propose,
    cured,
    uncured,
    ..Rule::SILENT
};

fn finds_no_device(failure: &Failure) -> bool {
    matches!(
        failure.stage(),
        StageName::Init | StageName::Devices | StageName::Device
    )
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    let masks = DEVICE_MASKS.iter().filter(|_| finds_no_device(failure));
    masks
        .filter_map(|mask| failure.unset(mask))
        .map(|edit| vec![edit])
        .collect()
}

fn cured(cured: &Cured) -> Option<Finding> {
    let (name, value) = cured.edited_variable(DEVICE_MASKS)?;
    let meaning = if value.is_empty() {
        "An empty list hides every GPU"
    } else {
        "That selects no usable GPU"
    };
    let cause = format!("{name} is {value:?}. {meaning}; without the variable the GPU appears.");
    let fix = cured.fix("Stop hiding the graphics card. Skip this if it was hidden on purpose.");
    Some(
        cured
            .finding(RULE.id, "A setting hides your graphics card", cause)
            .with_fix(fix),
    )
}

/// A scheduler's mask is never lifted, not even in a trial: the GPUs are other people's.
fn uncured(failure: &Failure) -> Option<Finding> {
    let scheduler = failure.snapshot.settings.scheduler.as_ref()?;
    let value = failure.variable("CUDA_VISIBLE_DEVICES")?;
    let has_no_device = matches!(failure.run.code(), Some(NO_DEVICE | INVALID_DEVICE))
        || *failure.stage() == StageName::Devices;
    if !failure.is_driver() || !has_no_device {
        return None;
    }
    let cause = format!(
        "CUDA_VISIBLE_DEVICES is {value:?} in this {scheduler} job. GPU Ready never overrides a scheduler's mask."
    );
    let mut step = Step::linux(format!(
        "Start a new {scheduler} job that asks for a GPU, and check again inside it."
    ));
    if scheduler == "Slurm" {
        step = step.with_command("srun --gres=gpu:1 gpu-ready check");
    }
    let fix = Fix::manual("Ask the scheduler for a graphics card.", vec![step]);
    Some(
        failure
            .finding(
                RULE.id,
                "This job was probably given no graphics card",
                cause,
            )
            .with_fix(fix),
    )
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::{failing, passing};
    use crate::model::snapshot::{Snapshot, Target};

    fn masked() -> Snapshot {
        Snapshot::of(vec![failing(
            Target::Driver,
            "init",
            Some(100),
            "no device",
        )])
        .with_variable("CUDA_VISIBLE_DEVICES", "")
    }

    #[test]
    fn an_empty_mask_is_lifted_for_terminals_only() {
        let finding = masked()
            .cured_by_first_proposal()
            .finding(super::RULE.id)
            .unwrap();
        assert!(finding.cause.contains("An empty list hides every GPU"));
        assert!(
            finding.fixes[0].scope.contains("terminal"),
            "{}",
            finding.fixes[0].scope
        );
    }

    #[test]
    fn only_work_that_counts_keeps_a_mask_in_place_by_failing_without_it() {
        let is_lifted = |module: &str| {
            let mut snapshot = masked().cured_by_first_proposal();
            snapshot.rounds.last_mut().unwrap().runs.extend([
                passing(Target::Framework("jax".to_owned())),
                failing(
                    Target::Framework(module.to_owned()),
                    "elementwise",
                    None,
                    "no row_stack",
                ),
            ]);
            snapshot
                .finding(super::RULE.id)
                .unwrap()
                .automatic_fix()
                .is_some()
        };
        assert!(is_lifted("numba"));
        assert!(!is_lifted("torch"));
    }

    #[test]
    fn a_schedulers_mask_gets_steps_and_no_automatic_fix() {
        let mut snapshot = masked();
        snapshot.settings.scheduler = Some("Slurm".to_owned());
        let finding = snapshot.finding(super::RULE.id).unwrap();
        assert!(finding.automatic_fix().is_none());
        assert!(finding.fixes[0].preview.contains("--gres"));
    }

    #[test]
    fn a_mask_that_works_is_not_mentioned() {
        assert!(
            Snapshot::of(vec![])
                .with_variable("CUDA_VISIBLE_DEVICES", "0")
                .finding(super::RULE.id)
                .is_none()
        );
    }
}
