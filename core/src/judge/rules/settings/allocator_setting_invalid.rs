//! A framework rejects one of its memory variables at start-up.

use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::Finding;
use crate::model::snapshot::{Change, List};
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "allocator-setting-invalid",
    propose,
    cured,
    ..Rule::SILENT
};

const TORCH_VARIABLES: &[&str] = &["PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF"];
const JAX_VARIABLES: &[&str] = &[
    "XLA_PYTHON_CLIENT_ALLOCATOR",
    "XLA_PYTHON_CLIENT_MEM_FRACTION",
    "XLA_CLIENT_MEM_FRACTION",
];

/// PyTorch wants `name:value`, and spells its booleans `True` and `False`.
fn corrected(option: &str) -> Option<String> {
    let (name, value) = option.split_once([':', '='])?;
    let value = match value.trim().to_ascii_lowercase().as_str() {
        "true" => "True",
        "false" => "False",
        _ => value,
    };
    Some(format!("{name}:{value}")).filter(|mended| mended != option)
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    let mut experiments = Vec::new();
    for name in TORCH_VARIABLES.iter().filter(|_| failure.may_use("torch")) {
        let replace = |option: &str| {
            Some(Change::Replace {
                name: (*name).to_owned(),
                list: List::Options,
                entry: option.to_owned(),
                with: corrected(option)?,
            })
        };
        experiments.push(
            failure
                .entries(name, List::Options)
                .into_iter()
                .filter_map(replace)
                .collect(),
        );
    }
    let named = JAX_VARIABLES
        .iter()
        .filter(|name| failure.may_use("jax") && failure.mentions(&[name]));
    experiments.extend(
        named
            .filter_map(|name| failure.unset(name))
            .map(|change| vec![change]),
    );
    experiments
}

fn cured(cured: &Cured) -> Option<Finding> {
    let (name, value) = cured
        .edits(TORCH_VARIABLES)
        .or_else(|| cured.edits(JAX_VARIABLES))?;
    // A valid choice that runs into a broken driver route is that route's finding.
    if crate::judge::rules::memory::blames_virtual_memory(cured)
        || value.is_empty() && cured.variable(name).is_none()
    {
        return None;
    }
    let cause = match cured.changes.first()? {
        Change::Replace { entry, with, .. } => {
            format!("{name} has {entry:?}, which must be written {with:?}.")
        }
        Change::Drop { .. } => {
            format!(
                "{name} has {}, which fails here.",
                wording::list(cured.dropped(name))
            )
        }
        _ => format!("{name} is {value:?}, and the test passes without that value."),
    };
    let title = format!(
        "{} fails because of one of its memory settings",
        cured.name()
    );
    Some(
        cured
            .finding(RULE.id, title, cause)
            .with_fix(cured.fix("Correct that memory setting.")),
    )
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::{failing, framework};
    use crate::model::snapshot::Snapshot;

    #[test]
    fn one_word_is_corrected_and_the_rest_is_kept() {
        let value = "max_split_size_mb:128,expandable_segments:true";
        let snapshot = Snapshot::of(vec![failing(framework("torch"), "device", None, "")])
            .with_variable("PYTORCH_CUDA_ALLOC_CONF", value);
        assert_eq!(
            snapshot.proposals()[0][0].edit(Some(value)).unwrap(),
            "max_split_size_mb:128,expandable_segments:True"
        );
        assert_eq!(
            snapshot.cured_by_first_proposal().alarms(),
            [super::RULE.id]
        );
    }

    #[test]
    fn a_valid_value_is_left_alone() {
        let snapshot = Snapshot::of(vec![failing(framework("torch"), "solver", None, "")]);
        assert!(
            snapshot
                .with_variable("PYTORCH_CUDA_ALLOC_CONF", "expandable_segments:True")
                .proposals()
                .is_empty()
        );
    }
}
