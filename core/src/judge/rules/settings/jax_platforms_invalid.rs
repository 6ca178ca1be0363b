//! `JAX_PLATFORMS` names a platform that cannot start. `gpu` stands for CUDA and ROCm both.

use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::Finding;
use crate::model::snapshot::List;

pub(super) const RULE: Rule = Rule {
    id: "jax-platforms-invalid",
    propose,
    cured,
    ..Rule::SILENT
};

const NAME: &str = "JAX_PLATFORMS";

fn propose(failure: &Failure) -> Vec<Experiment> {
    let platforms = failure.entries(NAME, List::Options);
    if !failure.may_use("jax")
        || platforms
            .iter()
            .all(|platform| matches!(*platform, "cuda" | "cpu"))
    {
        return Vec::new();
    }
    let keeps_cpu = platforms
        .iter()
        .any(|platform| platform.trim().eq_ignore_ascii_case("cpu"));
    vec![
        failure
            .set(NAME, if keeps_cpu { "cuda,cpu" } else { "cuda" })
            .into_iter()
            .collect(),
    ]
}

fn cured(cured: &Cured) -> Option<Finding> {
    let (_, value) = cured.edits(&[NAME])?;
    let reason = if List::Options.split(value).contains(&"gpu") {
        "To JAX, \"gpu\" also demands AMD's ROCm"
    } else {
        "JAX cannot start every platform that it names, and allows no spaces"
    };
    let cause = format!("{NAME} is {value:?}. {reason}. The name for an NVIDIA GPU is \"cuda\".");
    let finding = cured.finding(
        RULE.id,
        "A setting asks JAX for the wrong kind of hardware",
        cause,
    );
    Some(
        finding.with_fix(cured.fix("Correct that setting, so that JAX asks for your NVIDIA card.")),
    )
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::{failing, framework};
    use crate::model::snapshot::Snapshot;

    #[test]
    fn the_correction_keeps_a_cpu_fallback() {
        for (value, corrected) in [
            ("gpu", Some("cuda")),
            ("gpu, cpu", Some("cuda,cpu")),
            ("CUDA", Some("cuda")),
            ("cuda,cpu", None),
        ] {
            let snapshot = Snapshot::of(vec![failing(framework("jax"), "device", None, "")])
                .with_variable(super::NAME, value);
            let edited = snapshot
                .proposals()
                .first()
                .and_then(|changes| changes[0].edit(Some(value)));
            assert_eq!(edited.as_deref(), corrected, "{value}");
        }
    }
}
