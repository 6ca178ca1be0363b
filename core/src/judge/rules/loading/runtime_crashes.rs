//! One copy of a CUDA library crashes where another of the same soname passes the same test.
//! See <https://github.com/NVIDIA/cuda-samples/issues/433>.

use super::paths::is_in;
use crate::judge::rules::nvidia::steps::update_driver;
use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::{Ending, LOADER_PATH, Snapshot, Target};
use crate::model::wording;
use crate::model::wording::file_name;

pub(super) const RULE: Rule = Rule {
    id: "runtime-crashes",
    propose,
    cured,
    uncured,
    ..Rule::SILENT
};

const TOOLKIT_DOWNLOADS: &str = "https://developer.nvidia.com/cuda-toolkit-archive";

/// The soname and the file of the library that may have crashed.
fn suspect<'a>(failure: &Failure<'a>) -> Option<(&'a str, &'a str)> {
    if !failure.run.crashed() && failure.run.ending != Ending::TimedOut {
        return None;
    }
    let is_suspect = |name: &str, real_path: &String| match failure.target() {
        Target::Library(tested) => tested == name,
        Target::Program => name.starts_with("libcudart") && failure.run.mapped.contains(real_path),
        _ => false,
    };
    let library = failure
        .round
        .libraries
        .iter()
        .find(|library| is_suspect(&library.name, &library.real_path))?;
    Some((&library.name, &library.path))
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    suspect(failure)
        .map(|(name, _)| failure.with_other_copies(name))
        .unwrap_or_default()
}

fn title(failure: &Failure, name: &str) -> String {
    let verb = if failure.run.crashed() {
        "crashes"
    } else {
        "hangs"
    };
    format!(
        "The copy of {} that your programs load {verb}",
        wording::target_name(&Target::Library(name.to_owned()))
    )
}

fn cured(cured: &Cured) -> Option<Finding> {
    let (name, path) = suspect(cured)?;
    let working = cured
        .supplied()
        .into_iter()
        .find(|supplied| file_name(supplied) == name);
    if working.is_none()
        && !cured
            .dropped(LOADER_PATH)
            .iter()
            .any(|entry| is_in(entry, path))
    {
        return None;
    }
    let cause = format!(
        "With {path} the test {}. With {} it does not.",
        cured.run.ending,
        working.unwrap_or("the next copy on the loader's path")
    );
    let finding = (cured.finding(RULE.id, title(cured, name), cause))
        .with_fix(cured.fix("Use a working copy that is already on this computer."));
    Some(with_wsl_advice(finding, cured.snapshot))
}

/// A Linux driver's JIT library gives the same crash. Its rule has had its trial before this one.
fn with_wsl_advice(finding: Finding, snapshot: &Snapshot) -> Finding {
    if snapshot.wsl2().is_none() {
        return finding;
    }
    let evidence = match snapshot.host.driver_files.first() {
        Some(file) => {
            format!("A Linux driver is installed in WSL too, and may have a part: {file}")
        }
        None => "No Linux driver, which can cause the same crash, is installed in WSL.".to_owned(),
    };
    let summary = "A newer NVIDIA driver in Windows may suit the copy that fails.";
    finding
        .with_evidence(evidence)
        .with_fix(Fix::manual(summary, update_driver(snapshot)))
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let (name, path) = suspect(failure).filter(|(name, _)| {
        failure
            .round
            .run(&Target::Library((*name).to_owned()))
            .is_some_and(|run| run.crashed())
    })?;
    let cause = format!(
        "With {path} a small test crashes, though the driver works. No working copy of {name} was found on this computer."
    );
    let choice = if failure.snapshot.platform.is_wsl() {
        "On Ubuntu, choose the WSL-Ubuntu download. Install only the package whose name starts with cuda-toolkit: the others bring a Linux driver, which hides the one from Windows."
    } else {
        "Install only the toolkit, not a driver."
    };
    let step = Step::linux(format!(
        "Install another release of the CUDA toolkit with the same major version. {choice}"
    ));
    let steps = vec![step.with_link(TOOLKIT_DOWNLOADS)];
    let finding = (failure.finding(RULE.id, title(failure, name), cause))
        .with_fix(Fix::manual("Get another copy of that part of CUDA.", steps));
    Some(with_wsl_advice(finding, failure.snapshot))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::loading::paths::copy;
    use crate::judge::rules::nvidia::machines::wsl;
    use crate::judge::rules::testing::{failing, framework, passing};
    use crate::model::snapshot::{Ending, Run, Snapshot, Target};

    fn runtime_that(ending: Ending) -> Snapshot {
        let runtime = Run {
            ending,
            ..failing(
                Target::Library("libcudart.so.13".to_owned()),
                "init",
                None,
                "",
            )
        };
        let mut snapshot = Snapshot::of(vec![runtime, passing(framework("torch"))])
            .with_variable("LD_LIBRARY_PATH", "/opt/cuda/lib64")
            .with_library("libcudart.so.13", "/opt/cuda/lib64/libcudart.so.13");
        snapshot.library_copies = [
            "/opt/cuda/lib64/libcudart.so.13",
            "/usr/lib/ollama/libcudart.so.12",
            "/usr/lib/ollama/libcudart.so.13",
        ]
        .map(copy)
        .to_vec();
        snapshot
    }

    #[test]
    fn only_another_copy_of_the_same_soname_is_tried() {
        let snapshot = runtime_that(Ending::Signalled(libc::SIGSEGV));
        assert_eq!(snapshot.proposals().len(), 1);
        let snapshot = snapshot.cured_by_first_proposal();
        assert_eq!(snapshot.alarms(), [super::RULE.id]);
        assert!(
            snapshot
                .finding(super::RULE.id)
                .unwrap()
                .cause
                .contains("/usr/lib/ollama/libcudart.so.13")
        );
    }

    #[test]
    fn on_wsl_the_toolkit_comes_without_a_driver_and_the_driver_from_windows() {
        let mut snapshot = runtime_that(Ending::Signalled(libc::SIGSEGV));
        assert!(!snapshot.told(super::RULE.id).contains("Windows"));
        (snapshot.platform, snapshot.host) = (wsl().platform, wsl().host);
        let told = snapshot.told(super::RULE.id);
        for words in ["WSL-Ubuntu", "No Linux driver", "driver in Windows"] {
            assert!(told.contains(words), "{told}");
        }
    }

    #[test]
    fn a_toolkit_that_only_returns_an_error_is_no_alarm_beside_working_frameworks() {
        assert!(runtime_that(Ending::Exited(1)).alarms().is_empty());
    }
}
