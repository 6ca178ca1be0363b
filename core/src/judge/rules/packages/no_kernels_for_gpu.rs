//! The build has no code for this GPU, which is too new or too old for it.

use super::add_ons::{self, FailedAddOn};
use super::installation::Installation;
use super::package_fix;
use super::requirements::is_named_by;
use crate::base::version;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Severity, Step};
use crate::model::packages::builds::{Capability, PASCAL, capability};
use crate::model::snapshot::cuda_status::NO_BINARY_FOR_GPU;
use crate::model::snapshot::{Snapshot, StageName};
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "no-kernels-for-gpu",
    uncured,
    observe,
    ..Rule::SILENT
};

const PHRASES: &[&str] = &["no kernel image", "NO_BINARY_FOR_GPU", "ARCH_MISMATCH"];

/// Whether code such as `sm_86`, `sm_90a` or `compute_120` runs on a GPU.
fn runs_on(code: &str, gpu: Capability) -> Option<bool> {
    let (kind, target) = code.split_once('_')?;
    let number: u32 = target.trim_end_matches(['a', 'f']).parse().ok()?;
    let built = (number / 10, number % 10);
    Some(match (kind, target.chars().last()?) {
        (_, 'a') => built == gpu,
        ("sm", _) | (_, 'f') => built.0 == gpu.0 && built <= gpu,
        _ => built <= gpu,
    })
}

/// Such a cuDNN starts, and then only says that it failed to execute.
/// See <https://github.com/JuliaGPU/CUDA.jl/issues/2890>.
fn cudnn_too_new(failure: &Failure) -> Option<Finding> {
    const WHEEL: &str = "nvidia-cudnn-cu12";
    let installation = Installation::failing(failure)?;
    let limit = installation.hardware().cudnn_limit()?;
    let needs = installation.needs();
    let need = needs.iter().find(|need| need.name() == WHEEL)?;
    let installed = &need.installed?.version;
    let is_about_cudnn = *failure.stage() == StageName::Convolution || is_named_by(WHEEL, failure);
    let has_run = failure.run.missing.is_empty() && !failure.run.is_out_of_memory();
    if version::major_minor(installed)? < (9, 11) || !is_about_cudnn || !has_run {
        return None;
    }
    let (major, minor) = installation.hardware().gpu;
    let cause = format!(
        "{WHEEL} is at {installed}, and cuDNN from 9.11 on has no code for compute capability \
         {major}.{minor}."
    );
    let summary = "Install the last version that supports your graphics card.";
    let fix = if need.text().contains("==") {
        installation.suitable_build(summary)
    } else {
        let installer = installation.installer();
        let operation = installer
            .install("Download it.", &[limit])
            .holding([WHEEL.to_owned()]);
        package_fix(
            installer,
            summary,
            vec![operation.keeping(installation.pin())],
        )
    };
    let title = format!(
        "A part of {} is too new for this graphics card",
        failure.name()
    );
    Some(failure.finding(RULE.id, title, cause).with_fix(fix))
}

/// Programs mostly do without an add-on that turns the card down, but not one that fails on it.
fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let unfit: Vec<FailedAddOn> = add_ons::failed(snapshot)
        .filter(|add_on| add_on.refuses_card() || add_on.lacks_kernels())
        .collect();
    let finding = add_ons::finding(
        RULE.id,
        "An add-on does not support this graphics card",
        &unfit,
    )?;
    let names = wording::list(unfit.iter().map(|add_on| add_on.name));
    if unfit.iter().all(|add_on| add_on.refuses_card()) {
        let effect = format!("This matters only for a program that insists on {names}.");
        return Some(finding.with_severity(Severity::Note).with_effect(effect));
    }
    let step = Step::linux(format!(
        "Get a release of {names} that lists your graphics card, or tell your program not to use it."
    ));
    let fix = Fix::manual("Use a build that supports your graphics card.", vec![step]);
    Some(finding.with_severity(Severity::Warning).with_fix(fix))
}

fn uncured(failure: &Failure) -> Option<Finding> {
    own_kernels_missing(failure).or_else(|| cudnn_too_new(failure))
}

fn own_kernels_missing(failure: &Failure) -> Option<Finding> {
    let run = failure.run;
    let gpu = run
        .fact("compute_capability")
        .and_then(version::major_minor)
        .or(capability(failure.snapshot));
    let codes = run.fact("architectures").filter(|codes| !codes.is_empty());
    let is_uncovered = (gpu.zip(codes)).is_some_and(|(gpu, codes)| {
        codes
            .split(' ')
            .all(|code| runs_on(code, gpu) == Some(false))
    });
    let is_cuda_13 = run
        .fact("cuda_build")
        .is_some_and(|build| build.starts_with("13"));
    let is_dropped = is_cuda_13 && gpu.is_some_and(|gpu| gpu < (7, 5));
    // TensorFlow falls back to PTX on Blackwell, and the driver rejects it.
    let is_too_new = failure.target().is_framework("tensorflow")
        && gpu.is_some_and(|gpu| gpu >= (12, 0))
        && failure.mentions(&["INVALID_PTX", "INVALID_HANDLE"]);
    let is_too_old = failure.target().is_framework("tensorflow")
        && gpu.is_some_and(|gpu| gpu < PASCAL)
        && run.fact("version").and_then(version::major_minor) >= Some((2, 17));
    let is_said = run.code() == Some(NO_BINARY_FOR_GPU) || failure.mentions(PHRASES);
    if failure.is_driver() || !(is_said || is_uncovered || is_dropped || is_too_new || is_too_old) {
        return None;
    }
    let mut cause = match gpu {
        Some((major, minor)) => {
            format!("This build has no code for compute capability {major}.{minor}.")
        }
        None => "This build has no code for this GPU.".to_owned(),
    };
    if let Some(codes) = codes.filter(|_| is_uncovered) {
        cause.push_str(&format!(" It was built for {codes}."));
    } else if is_dropped {
        cause.push_str(" It uses CUDA 13, which starts at 7.5.");
    }
    let summary = "Install a build that supports your graphics card.";
    let fix = match Installation::failing(failure) {
        Some(installation) => installation.build_for_card(),
        None => {
            let step = Step::linux(
                "Get a release of it that lists your graphics card, or compile it on this computer.",
            );
            Fix::manual(summary, vec![step])
        }
    };
    let title = format!("{} was not built for this graphics card", failure.name());
    Some(failure.finding(RULE.id, title, cause).with_fix(fix))
}

#[cfg(test)]
mod tests {
    use super::runs_on;
    use crate::judge::rules::packages::testing::failure;
    use crate::model::snapshot::Snapshot;

    #[test]
    fn binaries_run_within_their_major_and_ptx_on_everything_newer() {
        for (code, gpu, expected) in [
            ("sm_60", (6, 1), true),
            ("sm_86", (8, 0), false),
            ("sm_100", (12, 0), false),
            ("compute_90", (12, 0), true),
            ("compute_90a", (12, 0), false),
            ("compute_100f", (10, 3), true),
            ("compute_100f", (12, 0), false),
        ] {
            assert_eq!(runs_on(code, gpu), Some(expected), "{code}");
        }
    }

    #[test]
    fn a_failure_is_blamed_on_the_build_only_when_it_does_not_cover_the_gpu() {
        let on = |major, minor| {
            let run = failure("torch", "elementwise", "").with_fact("architectures", "sm_60 sm_90");
            let snapshot = Snapshot::of(vec![run]).with_package("torch", "2.5.1+cu124", &[]);
            let snapshot = snapshot.with_package("torchvision", "0.20.1", &[]);
            snapshot
                .with_gpu_of_capability(major, minor)
                .finding(super::RULE.id)
        };
        assert!(on(6, 1).is_none());
        let finding = on(12, 0).unwrap();
        assert!(finding.cause.contains("12.0. It was built for sm_60 sm_90"));
        let commands = &finding.fixes[0].preview;
        assert!(commands.starts_with("/env/bin/python -m pip uninstall --yes torch torchvision\n"));
        assert!(commands.ends_with("pip install 'torch>=2.11,<2.15' torchvision"));
    }

    #[test]
    fn cudnn_from_9_11_is_blamed_only_on_a_card_before_turing() {
        let finding = |cudnn, major| {
            let run = failure("jax", "convolution", "CUDNN_STATUS_EXECUTION_FAILED");
            Snapshot::of(vec![run])
                .with_package("jax", "0.6.2", &["nvidia-cudnn-cu12>=9.8"])
                .with_package("nvidia-cudnn-cu12", cudnn, &[])
                .with_gpu_of_capability(major, 0)
                .finding(super::RULE.id)
        };
        let commands = finding("9.29.0.1", 7).unwrap().fixes.remove(0).preview;
        assert!(commands.ends_with("'jax==0.6.2' 'nvidia-cudnn-cu12==9.10.2.21'"));
        assert!(finding("9.10.2.21", 7).is_none() && finding("9.29.0.1", 8).is_none());
    }
}
