//! The container has the device files, and its control group forbids them.
//! See <https://github.com/NVIDIA/nvidia-container-toolkit/issues/1227>.

use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Step};
use crate::model::snapshot::host::{CONTROL_NODE, NodeAccess, WSL_NODE};
use crate::model::snapshot::{Snapshot, nvml_status};

pub(super) const RULE: Rule = Rule {
    id: "container-cgroup-device-loss",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let snapshot = failure.snapshot;
    if !snapshot.platform.in_container || !failure.driver_cannot_start() {
        return None;
    } else if snapshot.platform.is_wsl() {
        return on_wsl(snapshot);
    }
    snapshot
        .host
        .node(CONTROL_NODE)
        .filter(|node| node.access == NodeAccess::Withheld)?;
    let cause = format!(
        "{CONTROL_NODE} is there, but the container's control group no longer permits it. A reload of systemd on the host does this."
    );
    let steps = [
        "Save your work, then stop the container and create it again.",
        "So that it lasts, pass the card through CDI: use --device nvidia.com/gpu=all in place of --gpus.",
        "If a new container fails at once, look on the host for no-cgroups = true in /etc/nvidia-container-runtime/config.toml. Unless Docker is rootless, change it to false.",
    ];
    let finding = Finding::new(
        RULE.id,
        Area::GraphicsCard,
        "This container has lost its access to the graphics card",
        cause,
    );
    Some(finding.with_fix(Fix::manual(
        "Create the container again.",
        steps.map(Step::linux).into(),
    )))
}

/// There NVML has one answer for a control group and for a block by Windows, which a container
/// cannot ask. See <https://github.com/microsoft/WSL/issues/9962>.
fn on_wsl(snapshot: &Snapshot) -> Option<Finding> {
    snapshot.host.node(WSL_NODE)?;
    snapshot
        .nvml_code()
        .filter(|code| *code == nvml_status::OPERATING_SYSTEM)?;
    let cause = format!(
        "{WSL_NODE} is there, but access to it is blocked, probably by the container's control group."
    );
    let steps = [
        "Outside the container, look for no-cgroups = true in /etc/nvidia-container-runtime/config.toml. Unless Docker is rootless, change it to false.",
        "Save your work, then stop the container and create it again.",
        "If that does not help, run GPU Ready in WSL itself, where it can also ask Windows.",
    ];
    let title = "This container is not allowed to use the graphics card";
    let fix = Fix::manual(
        "Let containers use the card.",
        steps.map(Step::linux).into(),
    );
    Some(Finding::new(RULE.id, Area::GraphicsCard, title, cause).with_fix(fix))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    #[test]
    fn a_control_group_is_told_from_a_files_mode() {
        let refused = |access| {
            container()
                .with_control_node(access, None)
                .with_nvml_error(999)
                .init_gives(100)
        };
        assert!(refused(NodeAccess::Withheld).told(RULE.id).contains("CDI"));
        refused(NodeAccess::Denied).spares(RULE.id);
    }

    #[test]
    fn on_wsl_a_blocked_container_is_not_blamed_on_windows() {
        let inside = || {
            wsl()
                .changed(|it| it.platform.in_container = true)
                .init_gives(100)
        };
        assert!(
            inside()
                .with_nvml_error(17)
                .told(RULE.id)
                .contains("no-cgroups")
        );
        inside().with_nvml_error(9).spares(RULE.id);
    }
}
