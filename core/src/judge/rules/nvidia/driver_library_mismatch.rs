//! The loaded module, the module on disk and libcuda do not all have one version.

use super::steps::{Distribution, restart, restart_wsl};
use super::symptoms::{DRIVER_LIBRARY, driver_finding};
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Severity, Step};
use crate::model::snapshot::cuda_status::{COMPAT_NOT_SUPPORTED_ON_DEVICE, SYSTEM_DRIVER_MISMATCH};
use crate::model::snapshot::host::driver_version_of;
use crate::model::snapshot::{Round, Snapshot, Target, nvml_status};

pub(super) const RULE: Rule = Rule {
    id: "driver-library-mismatch",
    uncured,
    observe,
    ..Rule::SILENT
};

const MISMATCH_CODES: [i32; 2] = [SYSTEM_DRIVER_MISMATCH, COMPAT_NOT_SUPPORTED_ON_DEVICE];

fn uncured(failure: &Failure) -> Option<Finding> {
    let mut libraries = failure.round.libraries.iter();
    let library = libraries.find(|library| library.name == DRIVER_LIBRARY)?;
    // A compat library differs from the module on purpose, and has its own rule.
    if !failure.driver_cannot_start()
        || [&library.path, &library.real_path]
            .iter()
            .any(|path| path.contains("compat"))
    {
        return None;
    }
    let is_reported = failure.snapshot.nvml_code() == Some(nvml_status::LIB_RM_VERSION_MISMATCH)
        || MISMATCH_CODES
            .iter()
            .any(|code| failure.driver_stops_with(*code));
    is_reported.then(|| finding(failure.snapshot, failure.round))
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let round = snapshot.rounds.last()?;
    (snapshot.nvml_code() == Some(nvml_status::LIB_RM_VERSION_MISMATCH)
        && round.run(&Target::Driver)?.passed())
    .then(|| {
        finding(snapshot, round)
            .with_severity(Severity::Note)
            .with_effect("GPU work runs, but monitoring tools such as nvidia-smi do not.")
    })
}

fn finding(snapshot: &Snapshot, round: &Round) -> Finding {
    let kernel = &snapshot.host.kernel;
    let loaded = kernel
        .loaded_module
        .value()
        .map(|module| module.version.as_str());
    let on_disk = kernel
        .installed_module
        .value()
        .map(|module| module.version.as_str());
    let library = round
        .libraries
        .iter()
        .find(|library| library.name == DRIVER_LIBRARY);
    let library_version = library.and_then(|library| driver_version_of(&library.real_path));
    let mut cause =
        "The driver's kernel module and its libraries report different versions.".to_owned();
    for (part, version) in [
        ("Running module", loaded),
        ("Module on disk", on_disk),
        ("libcuda", library_version),
    ] {
        cause.extend(version.map(|version| format!(" {part}: {version}.")));
    }
    let disk_disagrees = on_disk
        .zip(library_version)
        .is_some_and(|(module, library)| module != library);
    let fix = if snapshot.platform.is_wsl() {
        Fix::manual(
            "Restart WSL, so that it picks up the driver that Windows now has.",
            vec![restart_wsl()],
        )
        .with_button(snapshot, [gpu_ready_windows::Action::RestartWsl])
    } else if snapshot.platform.in_container {
        let step = Step::linux(
            "If that does not help, the image has driver libraries of its own. Use an image without them.",
        );
        Fix::manual(
            "Restart the host to finish its driver update.",
            vec![restart(snapshot), step],
        )
    } else if disk_disagrees {
        let finish = Distribution::of(snapshot).step(
            "Finish the driver's update, so that all its packages have one version.",
            [
                "sudo apt update && sudo apt --fix-broken install && sudo apt upgrade",
                "sudo dnf upgrade --refresh",
                "sudo pacman -Syu",
            ],
        );
        Fix::manual(
            "Finish the driver update, then restart.",
            vec![finish, restart(snapshot)],
        )
    } else if kernel.draws_no_screen && on_disk.is_some() {
        Fix::manual(
            "Start the updated driver in place of the old one.",
            vec![restart(snapshot)],
        )
        .with_button(snapshot, [gpu_ready_root::Action::ReloadDriver])
    } else {
        Fix::manual(
            "Restart the computer to finish the driver update.",
            vec![restart(snapshot)],
        )
    };
    let mut finding = driver_finding(
        RULE.id,
        "An update of the NVIDIA driver is only half done",
        cause,
    );
    if let Some(library) = library {
        finding = finding.with_evidence(format!("{DRIVER_LIBRARY} is {}", library.real_path));
    }
    finding.with_fix(fix)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    fn updated() -> Snapshot {
        desktop()
            .with_nvml_error(18)
            .init_gives(803)
            .changed(|it| it.host.kernel.loaded_module = module("570.86.10", true))
    }

    #[test]
    fn a_restart_is_enough_only_if_the_disk_agrees_with_itself() {
        let told = updated().told(RULE.id);
        assert!(told.contains("Running module: 570.86.10") && !told.contains("sudo"));
        let half =
            updated().changed(|it| it.host.kernel.installed_module = module("570.86.10", true));
        assert!(half.told(RULE.id).contains("--fix-broken"));
    }

    #[test]
    fn a_compat_library_is_another_fault() {
        let compat = "/usr/local/cuda/compat/libcuda.so.590.44.01";
        desktop()
            .init_gives(804)
            .with_driver_library("libcuda.so.1", compat)
            .spares(RULE.id);
    }

    #[test]
    fn it_is_a_note_while_cuda_works() {
        let machine = desktop().with_nvml_error(18);
        assert!(machine.alarms().is_empty() && machine.finding(RULE.id).is_some());
    }

    #[test]
    fn the_driver_is_reloaded_only_where_it_draws_no_screen() {
        assert_eq!(updated().button(RULE.id), "[]");
        assert_eq!(
            updated()
                .changed(|it| it.host.kernel.draws_no_screen = true)
                .button(RULE.id),
            "[Root(ReloadDriver)]"
        );
    }
}
