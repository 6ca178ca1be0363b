//! A program takes its memory from a pool, with `cudaMallocAsync`, which older cards and virtual
//! GPUs refuse. Some apps choose that for themselves, so no setting of the user's shows it.
//! See <https://github.com/Comfy-Org/ComfyUI/issues/991>.

use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::{StageName, Target};
use crate::model::{apps, wording};

pub(super) const RULE: Rule = Rule {
    id: "async-allocator-unsupported",
    uncured,
    ..Rule::SILENT
};

const REFUSALS: &[&str] = &[
    "CUDA error: operation not supported",
    "CUDA_ERROR_NOT_SUPPORTED",
    "cudaErrorNotSupported",
    "cudaMallocAsync",
    "cuMemAllocAsync",
];

fn uncured(failure: &Failure) -> Option<Finding> {
    // The driver's test leaves the stage out where the card says that it has no pools.
    let driver = failure.driver().filter(|driver| {
        driver.passed_stage(&StageName::Allocate) && !driver.passed_stage(&StageName::AllocatePool)
    })?;
    if *failure.target() != Target::Program || !failure.mentions(REFUSALS) {
        return None;
    }
    let cause = "This card refuses the asynchronous allocator, cudaMallocAsync, while plain \
                 allocation works. The program's error is the one that this refusal gives.";
    let title = "Your program probably asks for memory in a way that this graphics card refuses";
    let for_apps = apps::all().filter_map(|app| {
        let option = app.plain_allocator_option.as_ref()?;
        Some(format!(
            "For {}, add {option} to the command that starts it. ",
            app.name
        ))
    });
    let for_others = "For another program, look for cudaMallocAsync, cuda_malloc_async or \
                      cuda_async in its settings, and take that out.";
    let steps = vec![Step::linux(for_apps.collect::<String>() + for_others)];
    let mut finding = failure.finding(RULE.id, title, cause);
    if let Some(stage) = driver.failed_stage(&StageName::AllocatePool) {
        finding = finding.with_evidence(wording::symptom(driver, stage));
    }
    Some(finding.with_fix(Fix::manual(
        "Turn off the memory option that this card refuses.",
        steps,
    )))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::{failing, passing};
    use crate::model::snapshot::{Snapshot, Stage, StageName, StageStatus, Target};

    fn is_named(driver_stages: &[StageName], error: &str) -> bool {
        let mut driver = passing(Target::Driver);
        driver.stages.extend(driver_stages.iter().map(|name| Stage {
            name: name.clone(),
            status: StageStatus::Passed,
            ..Stage::default()
        }));
        let program = failing(Target::Program, "run", None, error);
        Snapshot::of(vec![driver, program])
            .finding(super::RULE.id)
            .is_some()
    }

    #[test]
    fn it_takes_both_a_card_without_pools_and_the_error_of_a_refusal() {
        let refusal = "RuntimeError: CUDA error: operation not supported";
        assert!(is_named(&[StageName::Allocate], refusal));
        assert!(!is_named(
            &[StageName::Allocate, StageName::AllocatePool],
            refusal
        ));
        assert!(!is_named(
            &[StageName::Allocate],
            "OSError: [Errno 95] Operation not supported"
        ));
    }
}
