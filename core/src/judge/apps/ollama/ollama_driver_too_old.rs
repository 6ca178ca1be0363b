//! Ollama turns a card down when the driver cannot run its kernels, though CUDA's libraries work.
//! See `filterOldCUDADriver` in <https://github.com/ollama/ollama/blob/main/discover/cuda_compat.go>.

use super::state::State;
use super::{state, steps};
use crate::judge::rules::Rule;
use crate::model::diagnosis::Finding;
use crate::model::snapshot::Snapshot;

pub(super) const RULE: Rule = Rule {
    id: "ollama-driver-too-old",
    observe,
    ..Rule::SILENT
};

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let (_, State::NeedsDriver(version)) = state::of(snapshot)? else {
        return None;
    };
    let cause =
        format!("Its log says that it needs NVIDIA driver {version} or newer for this card.");
    let finding = super::finding(
        snapshot,
        RULE.id,
        "The NVIDIA driver is too old for Ollama",
        cause,
    );
    Some(finding.with_fix(steps::update_driver(snapshot)))
}
