//! JAX allocates, its matrix product is rejected, and other XLA flags avoid the failing call.
//! See <https://github.com/google/flax/issues/5010>.

use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::Finding;
use crate::model::snapshot::{Edit, List, StageName};

pub(super) const RULE: Rule = Rule {
    id: "xla-matmul-rejected",
    propose,
    cured,
    ..Rule::SILENT
};

const FLAGS: [&str; 3] = [
    "--xla_gpu_enable_cublaslt=true",
    "--xla_gpu_cublas_fallback=true",
    "--xla_gpu_enable_command_buffer=",
];

fn add(flag: &str) -> Edit {
    Edit::Add {
        name: "XLA_FLAGS".to_owned(),
        list: List::Flags,
        entry: flag.to_owned(),
    }
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    let is_rejected = matches!(
        failure.stage(),
        StageName::MatmulSmall | StageName::Matmul | StageName::MatmulHalf
    ) || failure.mentions(&["unsupported value or parameter"]);
    if !failure.may_use("jax") || !is_rejected {
        return Vec::new();
    }
    FLAGS
        .iter()
        .map(|flag| vec![add(flag)])
        .chain([FLAGS.map(add).to_vec()])
        .collect()
}

fn cured(cured: &Cured) -> Option<Finding> {
    if !cured.edits.iter().all(|edit| FLAGS.map(add).contains(edit)) {
        return None;
    }
    let cause = "The matrix product is rejected on XLA's default route to cuBLAS, and passes when XLA_FLAGS selects another. \
                 The reason is not known, so this is a workaround.";
    let finding = cured.finding(
        RULE.id,
        format!(
            "{} can't multiply matrices on the graphics card",
            cured.name()
        ),
        cause,
    );
    Some(finding.with_fix(
        cured.fix("Turn on a JAX setting that avoids the fault. Your own settings are kept."),
    ))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::{failing, framework};
    use crate::model::snapshot::Snapshot;

    #[test]
    fn the_flags_are_tried_only_for_a_rejected_product() {
        let at = |stage| Snapshot::of(vec![failing(framework("jax"), stage, None, "INTERNAL")]);
        assert_eq!(
            at("matmul-small").cured_by_first_proposal().alarms(),
            [super::RULE.id]
        );
        assert!(at("solver").proposals().is_empty());
    }
}
