//! Error 802 on a machine with an NVSwitch, whose service is stopped or of another version.

use gpu_ready_root::Action;

use crate::judge::rules::nvidia::steps::on_the_host;
use crate::judge::rules::nvidia::symptoms::{driver_finding, probably};
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::Fact;
use crate::model::snapshot::cuda_status::SYSTEM_NOT_READY;

pub(super) const RULE: Rule = Rule {
    id: "fabric-manager",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let (snapshot, host) = (failure.snapshot, &failure.snapshot.host);
    if !failure.is_driver()
        || failure.run.code() != Some(SYSTEM_NOT_READY)
        || snapshot.platform.is_wsl()
    {
        return None;
    }
    let driver = host
        .kernel
        .loaded_module
        .value()
        .map_or("the driver's", |module| &module.version);
    let (is_certain, state) = match &host.fabric {
        // Fabric Manager cannot start without an NVSwitch.
        Fact::Absent => return None,
        Fact::Value(fabric) if !snapshot.platform.in_container => match &fabric.manager_version {
            Some(version) if version != driver => (
                true,
                format!("has version {version}, and the driver has {driver}"),
            ),
            _ if fabric.manager_is_running => return None,
            Some(_) => (true, "is not running".to_owned()),
            None => (true, "is not installed".to_owned()),
        },
        _ => (false, "cannot be checked from here".to_owned()),
    };
    let title = format!(
        "The service that links this server's graphics cards is {}not working",
        probably(is_certain)
    );
    let cause = format!(
        "CUDA gives error 802. GPUs on an NVSwitch wait for Fabric Manager, which {state}."
    );
    let steps = vec![
        Step::linux(format!(
            "Ask the administrator to install NVIDIA Fabric Manager at exactly the driver's version ({driver}), if this server has an NVSwitch.{}",
            on_the_host(snapshot)
        )),
        Step::linux("The administrator then starts it.")
            .with_command("sudo systemctl enable --now nvidia-fabricmanager"),
    ];
    let installed = host
        .fabric
        .value()
        .and_then(|fabric| fabric.manager_version.as_deref());
    let start = (installed == Some(driver)).then_some(Action::StartFabricManager);
    let fix = Fix::manual("Have Fabric Manager started.", steps).with_button(snapshot, start);
    Some(driver_finding(RULE.id, title, cause).with_fix(fix))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    fn server(version: &str, manager_is_running: bool) -> Snapshot {
        let fabric = Fabric {
            manager_is_running,
            manager_version: Some(version.to_owned()),
        };
        desktop()
            .with_gpus(8)
            .init_gives(802)
            .changed(|it| it.host.fabric = Fact::Value(fabric))
    }

    #[test]
    fn the_service_must_be_stopped_or_of_another_version() {
        assert!(
            server("580.95.05", false)
                .told(RULE.id)
                .contains("is not running")
        );
        assert!(
            server("570.86.10", false)
                .told(RULE.id)
                .contains("has version 570.86.10")
        );
        server("580.95.05", true).spares(RULE.id);
    }

    #[test]
    fn it_is_never_advised_without_an_nvswitch() {
        desktop().init_gives(802).spares(RULE.id);
    }

    #[test]
    fn only_the_drivers_own_version_is_started() {
        assert_eq!(
            server("580.95.05", false).button(RULE.id),
            "[Root(StartFabricManager)]"
        );
        assert_eq!(server("570.86.10", false).button(RULE.id), "[]");
    }
}
