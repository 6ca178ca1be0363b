//! Two packages installed different libraries at one path. Removing only one of them would delete
//! the other's files too.

use super::installation::Installation;
use super::requirements::is_named_by;
use super::{Installer, package_fix};
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Severity};
use crate::model::snapshot::python::Overlap;
use crate::model::snapshot::{PythonEnvironment, Snapshot};
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "wheels-overwrite-each-other",
    uncured,
    observe,
    ..Rule::SILENT
};

const TITLE: &str = "Two Python packages have overwritten each other's files";

fn is_cpu(package: &str) -> bool {
    package == "onnxruntime" || package.ends_with("-cpu")
}

/// Of two builds of the framework itself, the GPU one; of two for CUDA, the one that the driver runs.
fn own_build<'a>(installation: Installation, overlap: &'a Overlap) -> Option<&'a String> {
    let is_too_new = |name: &&String| {
        name.contains("13")
            && installation
                .snapshot
                .driver_cuda()
                .is_some_and(|cuda| cuda.major() < 13)
    };
    let own = overlap
        .packages
        .iter()
        .filter(|name| installation.framework.owns(name));
    own.max_by_key(|name| (!is_cpu(name), !is_too_new(name)))
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let installation = Installation::failing(failure)?;
    let needs = installation.needs();
    installation.python.overlaps.iter().find_map(|overlap| {
        let needed = overlap.packages.iter().find(|name| {
            needs.iter().any(|need| need.name() == *name) && is_named_by(name, failure)
        });
        let keep = own_build(installation, overlap).or(needed)?;
        (overlap.winner.as_ref() != Some(keep))
            .then(|| finding(installation.python, overlap, keep))?
    })
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let python = snapshot.python.value()?;
    let lost_gpu_build = Installation::behind_broken_driver(snapshot).find_map(|installation| {
        let mut won_by_cpu = python
            .overlaps
            .iter()
            .filter(|it| it.winner.as_deref().is_some_and(is_cpu));
        let found = won_by_cpu.find_map(|it| finding(python, it, own_build(installation, it)?))?;
        Some(Finding {
            fixes: found.fixes,
            ..installation.finding(RULE.id, found.title, found.cause)
        })
    });
    if lost_gpu_build.is_some() {
        return lost_gpu_build;
    }
    let overlap = python.overlaps.first()?;
    let effect =
        "No test failed because of this, but removing either package would break the other.";
    let finding = Finding::new(RULE.id, Area::Python, TITLE, cause(overlap));
    Some(finding.with_severity(Severity::Note).with_effect(effect))
}

fn cause(overlap: &Overlap) -> String {
    let winner = overlap
        .winner
        .as_ref()
        .map(|winner| format!(" The file there now is that of {winner}."));
    format!(
        "{} each install {}.{}",
        wording::list(&overlap.packages),
        overlap.path,
        winner.unwrap_or_default()
    )
}

fn finding(python: &PythonEnvironment, overlap: &Overlap, keep: &str) -> Option<Finding> {
    let installer = Installer::of(python, keep);
    let requirement = format!("{keep}=={}", python.package(keep)?.version);
    let steps = vec![
        installer.uninstall(
            "Remove them all, since they share files.",
            &overlap.packages,
        ),
        installer.install(&format!("Install {keep} again."), &[requirement]),
    ];
    let fix = package_fix(
        installer,
        "Remove both packages, and install the right one again.",
        steps,
    );
    Some(Finding::new(RULE.id, Area::Python, TITLE, cause(overlap)).with_fix(fix))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::packages::testing::{broken_driver, failure};
    use crate::judge::rules::testing::strings;
    use crate::model::snapshot::Snapshot;
    use crate::model::snapshot::python::Overlap;

    #[test]
    fn a_gpu_build_that_a_cpu_build_replaced_is_reported_beside_a_broken_driver() {
        let is_alarm = |winner: &str| {
            let packages = strings(&["onnxruntime", "onnxruntime-gpu"]);
            let overlap = Overlap {
                packages,
                winner: Some(winner.to_owned()),
                ..Overlap::default()
            };
            let snapshot = Snapshot::of(vec![broken_driver()])
                .with_gpu_of_capability(8, 6)
                .with_package("onnxruntime-gpu", "1.22.0", &[])
                .with_python(|python| python.frameworks = strings(&["onnxruntime"]))
                .with_python(|python| python.overlaps.push(overlap));
            snapshot.alarms().contains(&super::RULE.id.to_owned())
        };
        assert!(is_alarm("onnxruntime") && !is_alarm("onnxruntime-gpu"));
    }

    #[test]
    fn it_is_the_cause_only_when_the_needed_wheel_lost() {
        let won_by = |winner: &str| {
            let packages = strings(&["nvidia-cudnn-cu12", "nvidia-cudnn-cu13"]);
            let overlap = Overlap {
                packages,
                path: "libcudnn.so.9".to_owned(),
                winner: Some(winner.to_owned()),
            };
            Snapshot::of(vec![failure(
                "torch",
                "convolution",
                "CUDNN_STATUS_NOT_INITIALIZED",
            )])
            .with_package("torch", "2.8.0", &["nvidia-cudnn-cu12"])
            .with_package("nvidia-cudnn-cu12", "9.10.2.21", &[])
            .with_python(|python| python.overlaps.push(overlap))
        };
        assert_eq!(
            won_by("nvidia-cudnn-cu12").alarms(),
            ["unexplained-failure"]
        );
        assert_eq!(
            won_by("nvidia-cudnn-cu13")
                .finding(super::RULE.id)
                .unwrap()
                .fixes[0]
                .preview,
            "/env/bin/python -m pip uninstall --yes nvidia-cudnn-cu12 nvidia-cudnn-cu13\n\
             /env/bin/python -m pip install 'nvidia-cudnn-cu12==9.10.2.21'"
        );
    }
}
