//! WSL pins only a little main memory, and vLLM turns pinning off there and may then need it.
//! See <https://github.com/microsoft/WSL/issues/8447>. Pinning is a choice in a program's code,
//! so only vLLM's switch can be tried.

use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};

pub(super) const RULE: Rule = Rule {
    id: "wsl-pinned-memory-limit",
    propose,
    cured,
    uncured,
    ..Rule::SILENT
};

const VLLM_SWITCH: &str = "VLLM_WSL2_ENABLE_PIN_MEMORY";
const VLLM_REFUSAL: &str = "UVA is not available";

fn is_about_pinning(failure: &Failure) -> bool {
    failure.snapshot.platform.is_wsl() && failure.program_points_to(RULE.id)
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    let is_vllm = failure.mentions(&[VLLM_REFUSAL]) && is_about_pinning(failure);
    failure
        .set(VLLM_SWITCH, "1")
        .filter(|_| is_vllm)
        .map(|change| vec![change])
        .into_iter()
        .collect()
}

fn cured(cured: &Cured) -> Option<Finding> {
    cured
        .edits(&[VLLM_SWITCH])
        .filter(|_| is_about_pinning(cured))?;
    let cause = format!(
        "On WSL, vLLM does not pin memory unless {VLLM_SWITCH} is 1, and this version needs pinned memory."
    );
    let finding = cured.finding(
        RULE.id,
        "Your program needs a kind of memory that it turns off on WSL",
        cause,
    );
    Some(finding.with_fix(cured.fix("Let it use that kind of memory.")))
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let is_nearly_full = failure.snapshot.gpus().iter().any(|gpu| {
        gpu.memory_free_bytes
            .zip(gpu.memory_total_bytes)
            .is_some_and(|(free, total)| free < total / 4)
    });
    if is_nearly_full || failure.mentions(&[VLLM_REFUSAL]) || !is_about_pinning(failure) {
        return None;
    }
    let cause = "It ran out of memory while pinning main memory, though the GPU has room. WSL allows little pinned memory, on some machines only about 500 MB.";
    let step = Step::linux(
        "Turn pinning off in your program's settings. In PyTorch, give the DataLoader pin_memory=False.",
    );
    let finding = failure.finding(
        RULE.id,
        "Your program probably hit a memory limit of WSL",
        cause,
    );
    Some(finding.with_fix(Fix::manual("Run it without pinned memory.", vec![step])))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    const PINNING: &str = "Caught RuntimeError in pin memory thread\nCUDA error: out of memory";

    #[test]
    fn running_out_while_pinning_is_the_limit_only_on_wsl() {
        assert!(
            wsl()
                .with_failing_program(PINNING)
                .told(RULE.id)
                .contains("pin_memory=False")
        );
        desktop().with_failing_program(PINNING).spares(RULE.id);
        wsl()
            .with_failing_program("CUDA out of memory")
            .spares(RULE.id);
    }

    #[test]
    fn vllms_switch_is_tried() {
        let machine = wsl().with_failing_program("RuntimeError: UVA is not available");
        assert!(
            machine
                .cured_by_first_proposal()
                .told(RULE.id)
                .contains("\"proven\":true")
        );
    }
}
