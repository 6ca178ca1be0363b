//! Packages that belong together are at versions that do not.

use super::installation::Installation;
use super::requirements::{Need, is_named_by};
use super::{numpy_skew, package_fix};
use crate::base::version;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::Finding;
use crate::model::snapshot::{Snapshot, StageName};

pub(super) const RULE: Rule = Rule {
    id: "companion-version-skew",
    uncured,
    observe,
    ..Rule::SILENT
};

const OLD_LIBRARY_PHRASES: &[&str] = &[
    "Loaded runtime CuDNN library",
    "cuDNN version incompatibility",
    "Outdated cu",
];

/// What is wrong, and the requirement that puts it right.
type Skew = (String, String);

/// JAX skips a plugin of any other version than jaxlib's.
fn plugin_skews(installation: Installation) -> Vec<Skew> {
    let Some(jaxlib) = installation
        .packages()
        .find(|package| package.name == "jaxlib")
    else {
        return Vec::new();
    };
    let release = |text| version::shortened(text, 3);
    (installation.packages())
        .filter(|package| package.name.starts_with("jax-cuda"))
        .filter(|plugin| release(&plugin.version) != release(&jaxlib.version))
        .map(|plugin| {
            let (name, wanted) = (&plugin.name, &jaxlib.version);
            let text = format!(
                "{name} is at {}, and must equal jaxlib, which is at {wanted}.",
                plugin.version
            );
            (text, format!("{name}=={wanted}"))
        })
        .collect()
}

fn requirement_skew(need: &Need) -> Option<Skew> {
    Some((need.mismatch()?, need.text()))
}

/// PyTorch calls into Triton's internals, which change with each release. Many a mismatch works,
/// so it counts only once Python has stumbled over it.
fn triton_skew(installation: Installation, failure: &Failure) -> Option<Skew> {
    let has_stumbled = failure.mentions(&[
        "ImportError",
        "AttributeError",
        "TypeError",
        "ModuleNotFoundError",
    ]);
    let needs = installation.direct_needs();
    let triton = needs.iter().find(|need| need.name() == "triton")?;
    requirement_skew(triton).filter(|_| has_stumbled && failure.mentions(&["triton"]))
}

/// Versions alone show it, so no setting could be the cause.
pub(super) fn shows_in_files(failure: &Failure) -> bool {
    Installation::failing(failure).is_some_and(|it| !plugin_skews(it).is_empty())
        || numpy_skew::find(failure).is_some() && failure.mentions(&["numpy"])
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let installation = Installation::failing(failure)?;
    if let Some(finding) = numpy_skew::finding(RULE.id, failure) {
        return Some(finding);
    }
    if let Some(skew) = triton_skew(installation, failure) {
        return Some(finding(installation, vec![skew]));
    }
    let is_at_start = matches!(failure.stage(), StageName::Import | StageName::Device);
    // Two frameworks in one environment often disagree on NVIDIA's wheels, and both work.
    let explains = |need: &&Need| match need.is_nvidia() {
        true if *failure.stage() == StageName::Solver => ["cusolver", "cublas"]
            .iter()
            .any(|word| need.name().contains(word)),
        true => is_named_by(need.name(), failure),
        false => is_at_start && need.name() != "numpy",
    };
    let mut skews = plugin_skews(installation);
    if skews.is_empty() {
        skews.extend(
            installation
                .needs()
                .iter()
                .filter(explains)
                .filter_map(requirement_skew),
        );
    }
    if !skews.is_empty() {
        return Some(finding(installation, skews));
    }
    let text = failure.run.error_text();
    let line = text.lines().find(|line| {
        OLD_LIBRARY_PHRASES
            .iter()
            .any(|phrase| line.contains(phrase))
    })?;
    let cause = format!(
        "It loads an older CUDA library than it was built for: {}",
        line.trim()
    );
    let fix =
        installation.suitable_build("Install it again, together with its own CUDA libraries.");
    Some(
        installation
            .finding(RULE.id, title(installation), cause)
            .with_fix(fix),
    )
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    Installation::behind_broken_driver(snapshot).find_map(|installation| {
        let skews = plugin_skews(installation);
        (!skews.is_empty()).then(|| finding(installation, skews))
    })
}

fn title(installation: Installation) -> String {
    format!(
        "The parts of {} are of versions that don't fit together",
        installation.framework.name
    )
}

fn finding(installation: Installation, skews: Vec<Skew>) -> Finding {
    let (texts, requirements): (Vec<String>, Vec<String>) = skews.into_iter().unzip();
    let installer = installation.installer();
    let summary = "Install the matching versions.";
    let fix = if installer.is_conda() {
        installation.suitable_build(summary)
    } else {
        let operation = installer.install("Download them.", &requirements);
        package_fix(
            installer,
            summary,
            vec![operation.keeping(installation.pin())],
        )
    };
    installation
        .finding(RULE.id, title(installation), texts.join(" "))
        .with_fix(fix)
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::packages::testing::failure;
    use crate::model::snapshot::Snapshot;

    const ID: &str = super::RULE.id;

    #[test]
    fn the_plugin_must_equal_jaxlib() {
        let with_plugin = |version| {
            Snapshot::of(vec![failure("jax", "device", "")])
                .with_package("jax", "0.6.2", &[])
                .with_package("jaxlib", "0.6.2", &[])
                .with_package("jax-cuda12-plugin", version, &[])
                .finding(ID)
        };
        assert!(
            with_plugin("0.5.3").unwrap().fixes[0]
                .preview
                .ends_with("'jax-cuda12-plugin==0.6.2'")
        );
        assert!(with_plugin("0.6.2").is_none());
    }

    #[test]
    fn a_wheel_of_another_version_counts_only_when_the_failure_is_about_it() {
        let machine = |detail, cudnn| {
            Snapshot::of(vec![failure("torch", "convolution", detail)])
                .with_package("torch", "2.8.0", &["nvidia-cudnn-cu12>=9.10"])
                .with_package("nvidia-cudnn-cu12", cudnn, &[])
                .finding(ID)
        };
        assert!(
            machine("CUDNN_STATUS_BAD_PARAM", "9.1.0.70")
                .unwrap()
                .cause
                .contains("9.1.0.70")
        );
        assert!(machine("CUDNN_STATUS_BAD_PARAM", "9.99.0").is_none());
        assert!(machine("the disk is full", "9.1.0.70").is_none());
        assert!(machine("RuntimeError: cuDNN version incompatibility", "9.99.0").is_some());
    }

    #[test]
    fn another_triton_than_pytorchs_is_blamed_only_for_an_error_of_python() {
        let repair = |detail| {
            Snapshot::of(vec![failure("torch", "torch-compile", detail)])
                .with_package("torch", "2.8.0", &["triton==3.4.0"])
                .with_package("triton", "3.6.0", &[])
                .finding(super::RULE.id)
                .map(|mut finding| finding.fixes.remove(0).preview)
        };
        let commands =
            repair("ImportError: cannot import name 'triton_key' from 'triton.compiler'");
        assert!(
            commands
                .unwrap()
                .ends_with("'torch==2.8.0' 'triton==3.4.0'")
        );
        assert_eq!(repair("triton: Failed to find C compiler"), None);
    }
}
