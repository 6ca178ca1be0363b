//! JAX and TensorFlow take most of the GPU's memory at once, which can leave cuDNN none.
//! Our probes never preallocate, so only the user's own program can show this.

use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::Finding;
use crate::model::snapshot::Target;

pub(super) const RULE: Rule = Rule {
    id: "preallocation-starves-libs",
    propose,
    cured,
    ..Rule::SILENT
};

const SWITCHES: [(&str, &str); 2] = [
    ("XLA_PYTHON_CLIENT_PREALLOCATE", "false"),
    ("TF_FORCE_GPU_ALLOW_GROWTH", "true"),
];

const SYMPTOMS: &[&str] = &[
    "out of memory",
    "OUT_OF_MEMORY",
    "RESOURCE_EXHAUSTED",
    "ALLOC_FAILED",
    "STATUS_INTERNAL_ERROR",
    "STATUS_NOT_INITIALIZED",
    "failed to allocate",
    "DNN library",
    "convolution algorithm",
];

fn propose(failure: &Failure) -> Vec<Experiment> {
    let switches = SWITCHES
        .iter()
        .filter(|_| *failure.target() == Target::Program && failure.mentions(SYMPTOMS));
    switches
        .filter_map(|(name, value)| failure.set(name, value))
        .map(|change| vec![change])
        .collect()
}

fn cured(cured: &Cured) -> Option<Finding> {
    let (name, _) = cured.edits(&SWITCHES.map(|(name, _)| name))?;
    let cause = format!(
        "The program fails while its framework reserves GPU memory in advance, and passes when {name} turns that off."
    );
    let finding = cured.finding(
        RULE.id,
        "Your program reserves so much graphics memory that it runs out",
        cause,
    );
    Some(finding.with_fix(cured.fix("Take graphics memory only as it is needed.")))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::failing;
    use crate::model::snapshot::{Snapshot, Target};

    #[test]
    fn it_is_tried_only_for_a_program_that_lacks_memory() {
        let saying = |error| Snapshot::of(vec![failing(Target::Program, "run", None, error)]);
        assert_eq!(
            saying("CUDNN_STATUS_INTERNAL_ERROR")
                .cured_by_first_proposal()
                .alarms(),
            [super::RULE.id]
        );
        assert!(saying("no such file: data.csv").proposals().is_empty());
    }
}
