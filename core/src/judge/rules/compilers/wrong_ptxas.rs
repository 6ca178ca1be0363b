//! The ptxas that a framework picks does not know this GPU or this version of PTX.

use super::hazard::{self, Hazard, set, signs, unset};
use super::{line_with, xla_data};
use crate::base::version;
use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::packages::builds::Capability;
use crate::model::snapshot::Snapshot;
use crate::model::snapshot::compiling::CompileJob;

pub(super) const RULE: Rule = Rule {
    id: "wrong-ptxas",
    propose,
    cured,
    uncured,
    observe: |snapshot| hazard::warning(snapshot, RULE.id),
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
    "Triton only support CUDA",
];

pub(super) fn hazard(snapshot: &Snapshot, (major, minor): Capability) -> Option<Hazard> {
    let triton = snapshot.compiling.triton.as_ref()?;
    let number = major * 10 + minor;
    let (variable, ptxas) = match triton.blackwell_from {
        Some(first) if number >= first => (TRITON_VARIABLES[1], triton.blackwell_ptxas.as_ref()?),
        _ => (TRITON_VARIABLES[0], triton.ptxas.as_ref()?),
    };
    // From Hopper on, Triton asks for the instructions that only this card has.
    let wanted = format!("{number}{}", if major >= 9 { "a" } else { "" });
    let fault = if !ptxas.architectures.is_empty() && !ptxas.architectures.contains(&wanted) {
        format!("does not know this card (sm_{wanted})")
    } else if triton.ends_at_cuda_12 && version::major(&ptxas.version) > Some(12) {
        "is too new for this Triton".to_owned()
    } else {
        return None;
    };
    let (chooser, remedy) = match &ptxas.chosen_by {
        Some((name, value)) => (format!("{name} selects"), Some(unset(name, value))),
        None => {
            let compiling = &snapshot.compiling;
            let mut toolkits = compiling.nvcc.iter().chain(&compiling.other_nvccs);
            let fitting = toolkits.find(|nvcc| {
                nvcc.architectures.contains(&number.to_string())
                    && !(triton.ends_at_cuda_12 && version::major(&nvcc.version) > Some(12))
            });
            let path = fitting.map(|nvcc| format!("{}{FILE}", nvcc.folder()));
            (
                "Triton takes".to_owned(),
                path.map(|path| set(variable, &path, None)),
            )
        }
    };
    Some(Hazard {
        id: RULE.id,
        jobs: vec![CompileJob::Triton],
        title: "PyTorch uses a compiler that doesn't suit this graphics card",
        cause: format!(
            "{chooser} {}, a ptxas of CUDA {} that {fault}.",
            ptxas.path, ptxas.version
        ),
        signs: signs(PHRASES),
        remedies: remedy.into_iter().collect(),
        packages: None,
        steps: vec![Step::linux(
            "Install a release of PyTorch, with its Triton, that supports your graphics card.",
        )],
    })
}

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
        .map(|edit| vec![edit]))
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
    let cause = match cured.edited_variable(&TRITON_VARIABLES) {
        Some((name, value)) if !value.is_empty() => {
            format!("{name} selects {value}, a ptxas that fails here.")
        }
        None if !xla_data::is_redirected(cured) && cured.edited_variable(&["PATH"]).is_none() => {
            return None;
        }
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
    use crate::model::snapshot::compiling::{CompileJob, CudaTool, Triton};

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
            snapshot.proposals()[0][0].applied_to(None).unwrap(),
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

    #[test]
    fn only_the_ptxas_that_triton_takes_for_this_card_is_judged() {
        let ptxas = |version: &str, architectures| {
            Some(CudaTool {
                path: "/env/triton/ptxas".to_owned(),
                version: version.to_owned(),
                architectures: strings(architectures),
                ..CudaTool::default()
            })
        };
        let warns = |(major, minor), ends_at_cuda_12| {
            let mut snapshot = Snapshot::of(vec![]).with_gpu_of_capability(major, minor);
            snapshot.compiling.jobs = vec![CompileJob::Triton];
            snapshot.compiling.triton = Some(Triton {
                ptxas: ptxas("11.8", &["86", "90"]),
                blackwell_ptxas: ptxas("13.0", &["120", "120a"]),
                blackwell_from: Some(100),
                ends_at_cuda_12,
            });
            snapshot.alarms() == [super::RULE.id]
        };
        assert!(warns((9, 0), false) && warns((12, 1), false) && warns((12, 0), true));
        assert!(!warns((8, 6), true) && !warns((12, 0), false) && !warns((6, 1), false));
    }
}
