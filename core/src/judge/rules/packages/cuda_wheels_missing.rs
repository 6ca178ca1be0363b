//! A framework is installed without the NVIDIA wheels that it requires. That alone is no fault,
//! since a toolkit can serve instead.

use super::installation::Installation;
use super::package_fix;
use super::requirements::{Need, is_named_by};
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Automatic, Finding};
use crate::model::snapshot::python::EnvironmentKind;
use crate::model::snapshot::{Snapshot, StageName};
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "cuda-wheels-missing",
    uncured,
    observe,
    ..Rule::SILENT
};

/// The word in a wheel's name, and the library that no framework starts without.
const ESSENTIALS: &[(&str, &str)] = &[
    ("cuda-runtime", "libcudart.so"),
    ("cublas", "libcublas.so"),
    ("cudnn", "libcudnn.so"),
];

fn missing(installation: Installation) -> Vec<Need> {
    // Conda brings the same libraries as packages of its own.
    let takes_wheels = !installation.installer().is_conda();
    let mut needs = installation.needs();
    needs.retain(|need| takes_wheels && need.is_nvidia() && need.installed.is_none());
    needs
}

/// Whether an essential library is in no wheel and nowhere on the loader's path.
fn lacks_essentials(installation: Installation, missing: &[Need]) -> bool {
    let rounds = installation.snapshot.rounds.iter();
    let on_path = rounds
        .flat_map(|round| &round.libraries)
        .map(|library| &library.path);
    let in_wheels = installation
        .python
        .libraries
        .iter()
        .map(|library| &library.path);
    let mapped = installation.run().into_iter().flat_map(|run| &run.mapped);
    let available: Vec<&String> = on_path.chain(in_wheels).chain(mapped).collect();
    ESSENTIALS.iter().any(|(word, library)| {
        let mut wheels = missing.iter().filter(|need| need.text().contains(word));
        wheels.any(|need| {
            let soname = format!("{library}{}", soname_ending(need));
            !available.iter().any(|path| path.contains(&soname))
        })
    })
}

/// cuDNN has version numbers of its own. The others follow the CUDA in the wheel's name.
fn soname_ending(need: &Need) -> String {
    match need.name().rsplit_once("-cu1") {
        Some((name, digit)) if !name.ends_with("cudnn") => format!(".1{digit}"),
        _ => String::new(),
    }
}

pub(super) fn is_essential(package: &str) -> bool {
    ESSENTIALS.iter().any(|(word, _)| package.contains(word))
}

/// Whether libraries that are in no wheel and not on the loader's path are beyond its reach.
fn looks_nowhere_else(installation: Installation) -> bool {
    let may_find_toolkit = installation.framework.searches_for_toolkit
        && !installation.snapshot.toolkit.folders.is_empty();
    !may_find_toolkit && installation.python.kind != EnvironmentKind::Conda
}

/// It then cannot work, whatever its error says.
fn cannot_start(installation: Installation, missing: &[Need], failure: &Failure) -> bool {
    let is_early = match failure.stage() {
        StageName::Import => failure.run.crashed(),
        StageName::Device | StageName::Allocate | StageName::Elementwise => true,
        _ => false,
    };
    (failure.run.fact("on_cpu").is_some() || is_early && looks_nowhere_else(installation))
        && lacks_essentials(installation, missing)
}

/// The library is then nowhere to be found, as opposed to a toolkit's copy that fails.
pub(super) fn leaves_library_missing(failure: &Failure) -> bool {
    Installation::failing(failure).is_some_and(|installation| {
        let missing = missing(installation);
        let is_lost = looks_nowhere_else(installation) && lacks_essentials(installation, &missing);
        if missing.iter().any(|it| is_named_by(&it.text(), failure)) {
            is_lost || !failure.run.missing.is_empty()
        } else {
            is_lost && cannot_start(installation, &missing, failure)
        }
    })
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let installation = Installation::failing(failure)?;
    let missing = missing(installation);
    let explains = missing
        .iter()
        .any(|need| is_named_by(&need.text(), failure))
        || cannot_start(installation, &missing, failure);
    explains.then(|| finding(installation, &missing))
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    Installation::behind_broken_driver(snapshot).find_map(|installation| {
        let missing = missing(installation);
        lacks_essentials(installation, &missing).then(|| finding(installation, &missing))
    })
}

fn finding(installation: Installation, missing: &[Need]) -> Finding {
    let (name, installer) = (installation.framework.name, installation.installer());
    let mut cause = format!(
        "{name} needs these packages, and {} does not have them: {}.",
        installation.python.prefix,
        wording::list(missing.iter().map(Need::name)),
    );
    if let Some(version) = installer
        .old_pip()
        .filter(|_| installation.framework.module == "jax")
    {
        cause.push_str(&format!(
            " pip {version} can leave them out and still report success."
        ));
    }
    let mut words: Vec<String> = missing.iter().map(Need::text).collect();
    // A framework that pins cuDNN itself has chosen one for the GPUs that it supports.
    if missing
        .iter()
        .any(|need| need.name() == "nvidia-cudnn-cu12" && !need.text().contains("=="))
    {
        words.extend(installation.hardware().cudnn_limit());
    }
    let step = installer
        .install(
            &format!("Download them. {name} stays at its version."),
            &words,
        )
        .keeping(installation.pin());
    let title = format!("Parts of CUDA that {name} needs were not installed with it");
    let mut fix = package_fix(installer, "Install the missing packages.", vec![step]);
    if let Some(Automatic::Packages(repair)) = &mut fix.automatic {
        repair.needs_loader_setting = installation.framework.overlooks_wheels;
    }
    installation.finding(RULE.id, title, cause).with_fix(fix)
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::packages::testing::{broken_driver, failure};
    use crate::judge::rules::testing::{framework, passing, strings};
    use crate::model::snapshot::{Run, Snapshot};

    const ID: &str = super::RULE.id;

    fn jax_without_wheels(run: Run) -> Snapshot {
        let requires = [
            "nvidia-cudnn-cu12<10.0,>=9.1; extra == \"with_cuda\"",
            "nvidia-cuda-nvcc-cu12>=12.6.85; sys_platform == 'linux' and extra == 'with_cuda'",
            "nvidia-for-windows; sys_platform == 'win32'",
            "nvidia-for-tests; extra == 'test'",
        ];
        Snapshot::of(vec![run])
            .with_package("jax", "0.5.3", &[])
            .with_package("jax-cuda12-plugin", "0.5.3", &requires)
            .with_python(|python| python.frameworks = strings(&["jax"]))
    }

    #[test]
    fn the_wheels_are_listed_and_the_framework_keeps_its_version() {
        let run = failure(
            "jax",
            "elementwise",
            "FAILED_PRECONDITION: DNN library initialization failed.",
        );
        let finding = jax_without_wheels(run)
            .with_package("pip", "22.0.2", &[])
            .finding(ID)
            .unwrap();
        assert!(
            finding
                .cause
                .contains(": nvidia-cuda-nvcc-cu12 and nvidia-cudnn-cu12. pip 22.0.2")
        );
        assert_eq!(
            finding.fixes[0].preview,
            "/env/bin/python -m pip install --upgrade pip\n/env/bin/python -m pip install \
             'jax==0.5.3' 'nvidia-cuda-nvcc-cu12>=12.6.85' 'nvidia-cudnn-cu12>=9.1,<10.0'"
        );
    }

    #[test]
    fn absent_wheels_are_no_fault_until_they_explain_a_failure() {
        for run in [
            passing(framework("jax")),
            failure("jax", "matmul", "wrong value"),
        ] {
            assert!(jax_without_wheels(run).finding(ID).is_none());
        }
    }

    #[test]
    fn a_library_that_is_nowhere_is_named_whatever_the_error_says() {
        let snapshot =
            jax_without_wheels(failure("jax", "device", "INTERNAL: no supported devices"));
        assert_eq!(snapshot.alarms(), [ID]);
        let served = snapshot.with_library("libcudnn.so.9", "/usr/lib/libcudnn.so.9");
        assert_eq!(served.alarms(), ["unexplained-failure"]);
    }

    #[test]
    fn a_broken_driver_does_not_hide_it_unless_a_toolkit_may_serve() {
        let snapshot = jax_without_wheels(broken_driver()).with_gpu_of_capability(8, 6);
        assert!(snapshot.finding(ID).is_some());
        assert!(
            snapshot
                .with_library("libcudnn.so.9", "/usr/lib/libcudnn.so.9")
                .finding(ID)
                .is_none()
        );
    }

    #[test]
    fn requirements_are_followed_through_the_toolkit_package() {
        let toolkit = [
            "nvidia-cublas==13.1.*; extra == 'cublas'",
            "nvidia-npp; extra == 'npp'",
        ];
        let snapshot = Snapshot::of(vec![failure(
            "torch",
            "import",
            "libcublas.so.*[0-9] not found",
        )])
        .with_package("torch", "2.11.0", &["cuda-toolkit[cublas]==13.0.2"])
        .with_package("cuda-toolkit", "13.0.2", &toolkit);
        assert!(
            snapshot
                .finding(ID)
                .unwrap()
                .cause
                .ends_with(": nvidia-cublas.")
        );
    }
}
