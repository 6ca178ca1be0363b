//! Ollama found the GPU, and left some or all of a model's layers on the processor.

use super::state::State;
use super::{state, steps};
use crate::judge::rules::Rule;
use crate::model::apps::ollama::Placement;
use crate::model::diagnosis::{Finding, Fix, Severity, Step};
use crate::model::snapshot::Snapshot;
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "ollama-model-too-large",
    observe,
    ..Rule::SILENT
};

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let (ollama, State::Ran(model)) = state::of(snapshot)? else {
        return None;
    };
    let sizes = snapshot
        .gpus()
        .iter()
        .filter_map(|gpu| gpu.memory_total_bytes);
    let memory = sizes.reduce(u64::saturating_add).map(wording::memory_size);
    let memory = memory.map_or("memory".to_owned(), |size| format!("{size} of memory"));
    let mut steps = vec![Step::linux(
        "Close other programs that use the graphics card.",
    )];
    let smaller =
        Step::linux("Choose a smaller version of the model, or a shorter context length.");
    let (title, cause) = match model.placement {
        _ if model.was_requested => return None,
        Placement::Gpu => return None,
        Placement::Partly { on_gpu, layers } => (
            "Ollama's last model did not fit on the graphics card",
            format!(
                "Only {on_gpu} of its {layers} layers fitted in the free part of the card's \
                 {memory}. Nothing is broken."
            ),
        ),
        Placement::Cpu => {
            steps.push(steps::restart(ollama));
            (
                "Ollama ran its last model on the processor",
                format!(
                    "None of its layers went to the card. Most likely too little of the card's \
                     {memory} was free; Ollama can also lose the card when the computer sleeps."
                ),
            )
        }
    };
    steps.push(steps::check_again());
    let finding = super::finding(snapshot, RULE.id, title, cause)
        .with_severity(Severity::Warning)
        .with_effect("That model answers more slowly than one that fits.");
    let smaller = Fix::manual("Use a smaller model.", vec![smaller, steps::check_again()]);
    Some(
        finding
            .with_fix(Fix::manual("Make room on the card.", steps))
            .with_fix(smaller),
    )
}
