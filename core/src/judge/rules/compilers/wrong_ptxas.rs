//! The ptxas that a framework picks does not know this GPU or this version of PTX.

use super::{line_with, xla_data};
use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};

pub(super) const RULE: Rule = Rule {
    id: "wrong-ptxas",
    propose,
    cured,
    uncured,
    ..Rule::SILENT
};

/// Recent releases read the second for newer GPUs, from a compute capability that varies.
const TRITON_VARIABLES: [&str; 2] = ["TRITON_PTXAS_PATH", "TRITON_PTXAS_BLACKWELL_PATH"];
const FILE: &str = "/bin/ptxas";
const PHRASES: &[&str] = &[
    "is not defined for option 'gpu-name'",
    "Unsupported .version",
    "ptxas too old",
    "ptxas does not support",
    "Cannot find ptxas",
    "No PTX compilation provider is available",
];

fn propose(failure: &Failure) -> Vec<Experiment> {
    if line_with(failure, PHRASES).is_none() {
        return Vec::new();
    }
    let others = xla_data::roots_with(failure, FILE).into_iter();
    let others = others
        .flat_map(|root| TRITON_VARIABLES.map(|name| failure.set(name, &format!("{root}{FILE}"))));
    let for_triton = TRITON_VARIABLES
        .map(|name| failure.unset(name))
        .into_iter()
        .chain(others)
        .flatten();
    (for_triton
        .filter(|_| failure.may_use("torch"))
        .map(|change| vec![change]))
    .chain(xla_data::experiments(failure, FILE))
    .collect()
}

fn finding(failure: &Failure, cause: String) -> Finding {
    let title = format!(
        "{} uses a compiler that doesn't suit this graphics card",
        failure.name()
    );
    failure.finding(RULE.id, title, cause)
}

fn cured(cured: &Cured) -> Option<Finding> {
    let cause = match cured.edits(&TRITON_VARIABLES) {
        Some((name, value)) if !value.is_empty() => {
            format!("{name} selects {value}, a ptxas that fails here.")
        }
        None if !xla_data::is_redirected(cured) && cured.edits(&["PATH"]).is_none() => return None,
        _ => format!(
            "The ptxas that it picks fails, and another one works: {}",
            line_with(cured, PHRASES)?
        ),
    };
    Some(finding(cured, cause).with_fix(cured.fix("Use a compiler that works.")))
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let cause = format!(
        "It has no ptxas that can compile its code: {}",
        line_with(failure, PHRASES)?
    );
    let fix = xla_data::install_compiler(failure).unwrap_or_else(|| {
        let step = Step::linux(
            "Install a CUDA toolkit that is as new as your graphics card, and check again.",
        );
        Fix::manual("Install a newer compiler.", vec![step])
    });
    Some(finding(failure, cause).with_fix(fix))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::{failing, framework, strings};
    use crate::model::snapshot::Snapshot;

    fn saying(detail: &str) -> Snapshot {
        let mut snapshot = Snapshot::of(vec![failing(framework("torch"), "triton", None, detail)]);
        snapshot.toolkit.folders = strings(&["/opt/cuda"]);
        snapshot
    }

    #[test]
    fn another_ptxas_is_tried_when_this_one_does_not_know_the_gpu() {
        let snapshot = saying("ptxas fatal : Value 'sm_121a' is not defined for option 'gpu-name'");
        assert_eq!(snapshot.alarms(), [super::RULE.id]);
        assert_eq!(
            snapshot.proposals()[0][0].edit(None).unwrap(),
            "/opt/cuda/bin/ptxas"
        );
        assert_eq!(
            snapshot.cured_by_first_proposal().alarms(),
            [super::RULE.id]
        );
        assert_eq!(
            saying("ptxas error : too much shared data").alarms(),
            ["unexplained-failure"]
        );
    }
}
