//! A Linux driver package's libcuda or JIT library is loaded in place of WSL's.
//! See <https://github.com/numba/numba/issues/9032>.

use gpu_ready_root::Action;

use super::{first_on_loader_path, wsl_driver_first};
use crate::base::quoting::quote;
use crate::judge::rules::nvidia::steps::Distribution;
use crate::judge::rules::nvidia::symptoms::{DRIVER_LIBRARY, driver_finding};
use crate::judge::rules::setting_fix::setting_fix;
use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Severity, Step};
use crate::model::snapshot::host::driver_version_of;
use crate::model::snapshot::{Edit, Link, Round, Scope, Snapshot, StageName, Target};
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "wsl-linux-driver-installed",
    propose,
    cured,
    uncured,
    observe,
    prove,
};

const SHORT_NAME: &str = "libcuda.so";
const JIT_LIBRARY: &str = "libnvidia-ptxjitcompiler.so.1";
const SUMMARY: &str = "Put the driver from Windows first.";

/// The file that the loader picks for a name, if it is a Linux driver's. WSL's own files, stubs
/// and compat libraries are not.
fn shadow<'a>(snapshot: &Snapshot, round: &'a Round, name: &str) -> Option<&'a str> {
    snapshot
        .wsl2()
        .filter(|wsl| wsl.has_library(DRIVER_LIBRARY))?;
    let path = round
        .libraries
        .iter()
        .find(|library| library.name == name)?
        .real_path
        .as_str();
    let is_packaged = driver_version_of(path).is_some() || path.starts_with("/usr/lib");
    let is_other = ["/usr/lib/wsl/", "/stubs/", "/compat"]
        .iter()
        .any(|part| path.contains(part));
    (is_packaged && !is_other).then_some(path)
}

fn shadowing_libcuda<'a>(failure: &Failure<'a>) -> Option<&'a str> {
    let name = if failure.is_driver() {
        DRIVER_LIBRARY
    } else {
        SHORT_NAME
    };
    let path = shadow(failure.snapshot, failure.round, name)?;
    (failure.is_driver() || failure.run.mapped.iter().any(|mapped| mapped == path)).then_some(path)
}

/// A crash can leave no list of what was mapped, so a copy in the system's folder counts too.
fn shadowing_jit<'a>(failure: &Failure<'a>) -> Option<&'a str> {
    failure.snapshot.wsl2()?;
    let is_stray = |path: &&String| {
        path.contains("/libnvidia-ptxjitcompiler.") && !path.starts_with("/usr/lib/wsl/")
    };
    let is_suspect = failure.run.crashed() || *failure.stage() == StageName::Compile;
    let installed = failure
        .snapshot
        .host
        .driver_files
        .iter()
        .filter(|_| is_suspect);
    failure
        .run
        .mapped
        .iter()
        .chain(installed)
        .find(is_stray)
        .map(String::as_str)
}

/// The JIT library is only in the driver store, so WSL's library folder cannot cure that one.
fn jit_cures(failure: &Failure) -> Vec<Experiment> {
    let store = failure
        .snapshot
        .wsl2()
        .and_then(|wsl| wsl.driver_store.as_ref());
    let Some(store) = store.filter(|store| store.libraries.iter().any(|name| name == JIT_LIBRARY))
    else {
        return Vec::new();
    };
    let link = Link {
        name: JIT_LIBRARY.to_owned(),
        target: format!("{}/{JIT_LIBRARY}", store.folder),
    };
    vec![
        vec![Edit::Link { links: vec![link] }],
        vec![first_on_loader_path(&store.folder)],
    ]
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    let for_libcuda = shadowing_libcuda(failure).map(|_| vec![wsl_driver_first()]);
    for_libcuda
        .into_iter()
        .chain(
            shadowing_jit(failure)
                .into_iter()
                .flat_map(|_| jit_cures(failure)),
        )
        .collect()
}

fn cured(cured: &Cured) -> Option<Finding> {
    let edits_loader_path = cured
        .edits
        .iter()
        .all(|edit| edit.setting() == "LD_LIBRARY_PATH");
    let jit = shadowing_jit(cured).filter(|_| jit_cures(cured).contains(&cured.edits));
    let file = jit.or(shadowing_libcuda(cured).filter(|_| edits_loader_path))?;
    let title = "A driver installed inside Linux is hiding the one from Windows";
    Some(
        finding(cured.snapshot, title, file)
            .with_fix(cured.fix(SUMMARY))
            .with_fix(removal(cured.snapshot)),
    )
}

/// Only where no trial could have cleared the suspect.
fn uncured(failure: &Failure) -> Option<Finding> {
    let file =
        shadowing_jit(failure).filter(|_| failure.is_driver() && jit_cures(failure).is_empty())?;
    let title = "A driver installed inside Linux is probably hiding the one from Windows";
    Some(finding(failure.snapshot, title, file).with_fix(removal(failure.snapshot)))
}

fn prove(snapshot: &Snapshot) -> Option<(Target, Experiment)> {
    let round = snapshot.rounds.last()?;
    shadow(snapshot, round, SHORT_NAME)?;
    round
        .run(&Target::Driver)?
        .passed()
        .then(|| (Target::Driver, vec![wsl_driver_first()]))
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    snapshot.wsl2()?;
    let round = snapshot
        .rounds
        .last()
        .filter(|round| round.run(&Target::Driver).is_some_and(|run| run.passed()))?;
    let file = shadow(snapshot, round, SHORT_NAME).or(snapshot
        .host
        .driver_files
        .first()
        .map(String::as_str))?;
    let mut finding = finding(
        snapshot,
        "An NVIDIA driver is installed inside Linux, where it doesn't belong",
        file,
    )
    .with_severity(Severity::Note)
    .with_effect(
        "None of the work that was tested loads it. Some other programs, such as Numba, can.",
    );
    if let Some((target, edits)) = prove(snapshot)
        && snapshot
            .last_trial(&target, &edits)
            .is_some_and(|run| run.passed() && run.passed_stage(&StageName::LoadUnversioned))
    {
        finding.fixes.push(setting_fix(
            SUMMARY.to_owned(),
            vec![Scope::Terminals],
            edits,
            vec![target],
            None,
        ));
    }
    Some(finding.with_fix(removal(snapshot)))
}

fn packages(snapshot: &Snapshot) -> &[String] {
    snapshot
        .wsl2()
        .map_or(&[], |wsl| &wsl.linux_driver_packages)
}

/// The cause is the same for each of a package's files, so that their findings become one.
fn finding(snapshot: &Snapshot, title: &str, file: &str) -> Finding {
    let source = match packages(snapshot) {
        [] => format!("{} has", wording::folder_of(file)),
        packages => format!("The package {} installed", wording::list(packages)),
    };
    let cause = format!(
        "{source} the libraries of NVIDIA's Linux driver. They cannot reach a GPU on WSL, and the loader prefers them to WSL's own."
    );
    driver_finding(RULE.id, title, cause).with_evidence(format!("A Linux driver's file: {file}"))
}

fn removal(snapshot: &Snapshot) -> Fix {
    let names: Vec<String> = packages(snapshot).iter().map(|name| quote(name)).collect();
    let step = if names.is_empty() {
        Step::linux(
            "Uninstall the NVIDIA driver that was installed inside Linux. Keep the one in Windows.",
        )
    } else {
        let commands = ["apt remove", "dnf remove", "pacman -R"]
            .map(|tool| format!("sudo {tool} {}", names.join(" ")));
        let text = "Remove the Linux driver package. Before you agree, read the list of what goes with it.";
        Distribution::of(snapshot).step(text, commands.each_ref().map(String::as_str))
    };
    Fix::manual("For a lasting cure, remove the Linux driver.", vec![step]).with_button(
        snapshot,
        names.first().map(|_| Action::RemoveLinuxDriverFromWsl),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;
    use crate::model::snapshot::Ending;

    const LIBCUDA: &str = "/usr/lib/x86_64-linux-gnu/libcuda.so.535.183.01";
    const JIT: &str = "/usr/lib/x86_64-linux-gnu/libnvidia-ptxjitcompiler.so.535.183.01";

    fn with_package() -> Snapshot {
        (wsl().changed(|it| it.host.driver_files = strings(&[LIBCUDA, JIT])))
            .with_wsl(|wsl| wsl.linux_driver_packages = strings(&["libnvidia-compute-535"]))
    }

    #[test]
    fn a_shadowing_libcuda_is_cured_and_its_package_named() {
        let machine = with_package()
            .with_driver_library("libcuda.so.1", LIBCUDA)
            .init_gives(100);
        assert!(
            machine
                .cured_by_first_proposal()
                .told(RULE.id)
                .contains("apt remove libnvidia-compute-535")
        );
    }

    #[test]
    fn the_short_name_is_an_error_only_for_work_that_loads_it() {
        let machine = with_package().with_driver_library("libcuda.so", LIBCUDA);
        assert!(machine.alarms().is_empty() && machine.finding(RULE.id).is_some());
        let mut run = failing(Target::Program, "start-cuda", None, "no device");
        run.mapped = strings(&[LIBCUDA]);
        machine
            .with_run(run)
            .cured_by_first_proposal()
            .told(RULE.id);
    }

    #[test]
    fn a_crashing_jit_library_is_replaced_from_the_driver_store() {
        let mut run = failing(Target::Driver, "compile", None, "crashed");
        run.ending = Ending::Signalled(libc::SIGSEGV);
        assert!(
            with_package()
                .with_run(run)
                .cured_by_first_proposal()
                .told(RULE.id)
                .contains(STORE)
        );
    }

    #[test]
    fn a_container_on_wsl_has_its_driver_in_the_system_folder() {
        let machine = with_package()
            .with_driver_library("libcuda.so.1", LIBCUDA)
            .changed(|it| it.platform.in_container = true);
        machine.spares(RULE.id);
        assert!(
            !machine
                .init_gives(100)
                .proposals()
                .contains(&vec![super::wsl_driver_first()])
        );
    }
}
