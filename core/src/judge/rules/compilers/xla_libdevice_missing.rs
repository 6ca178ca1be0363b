//! XLA cannot find libdevice, the file with the GPU's maths functions.

use super::{line_with, xla_data};
use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};

pub(super) const RULE: Rule = Rule {
    id: "xla-libdevice-missing",
    propose,
    cured,
    uncured,
    ..Rule::SILENT
};

const FILE: &str = "/nvvm/libdevice/libdevice.10.bc";

/// "Can't find libdevice directory" alone is a warning, which many working programs print.
fn lacks_libdevice(failure: &Failure) -> bool {
    let phrases = [
        "libdevice not found",
        "libdevice is required by this HLO module",
    ];
    xla_data::may_use_xla(failure) && line_with(failure, &phrases).is_some()
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    if lacks_libdevice(failure) {
        xla_data::experiments(failure, FILE)
    } else {
        Vec::new()
    }
}

fn finding(failure: &Failure) -> Option<Finding> {
    let title = format!(
        "{} can't find CUDA's file of maths functions",
        failure.name()
    );
    let cause = format!("No folder that XLA searches has {}.", &FILE[1..]);
    lacks_libdevice(failure).then(|| failure.finding(RULE.id, title, cause))
}

fn cured(cured: &Cured) -> Option<Finding> {
    let finding = finding(cured).filter(|_| xla_data::is_redirected(cured))?;
    Some(finding.with_fix(cured.fix("Show it where that file is.")))
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let finding = finding(failure)?;
    Some(
        finding.with_fix(xla_data::install_compiler(failure).unwrap_or_else(|| {
            let step = Step::linux(
                "Install the CUDA toolkit's compiler (nvcc), which has the file, and check again.",
            );
            Fix::manual("Install NVIDIA's compiler.", vec![step])
        })),
    )
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::{failing, framework, strings};
    use crate::model::snapshot::Snapshot;

    fn saying(detail: &str) -> Snapshot {
        let run = failing(framework("tensorflow"), "compile", None, detail);
        let snapshot = Snapshot::of(vec![run.with_fact("cuda_build", "12.5.1")]);
        let files = strings(&[
            "/my env/cuda_nvcc/nvvm/libdevice/libdevice.10.bc",
            "/my env/bin/ptxas",
        ]);
        snapshot.with_python(|python| python.compiler_files = files)
    }

    #[test]
    fn a_folder_that_has_the_file_joins_the_users_flags() {
        let snapshot = saying("InternalError: libdevice not found at ./libdevice.10.bc");
        assert!(
            snapshot.finding(super::RULE.id).unwrap().fixes[0]
                .preview
                .ends_with("nvcc-cu12")
        );
        let flags = snapshot.proposals()[0][0].edit(Some("--own=1")).unwrap();
        assert_eq!(flags, "--own=1 --xla_gpu_cuda_data_dir='/my env/cuda_nvcc'");
        assert_eq!(
            snapshot.cured_by_first_proposal().alarms(),
            [super::RULE.id]
        );
    }

    #[test]
    fn the_mere_warning_is_not_the_cause() {
        assert_eq!(
            saying("Can't find libdevice directory").alarms(),
            ["unexplained-failure"]
        );
    }
}
