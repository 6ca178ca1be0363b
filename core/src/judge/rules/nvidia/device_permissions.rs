//! The GPU's device files refuse this user.

use gpu_ready_root::{Action, Group};

use super::steps::{on_the_host, restart_wsl};
use super::symptoms::driver_finding;
use crate::base::quoting::quote;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::host::NodeAccess;

pub(super) const RULE: Rule = Rule {
    id: "device-permissions",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let snapshot = failure.snapshot;
    let node = snapshot
        .host
        .nodes
        .value()?
        .iter()
        .find(|node| node.access == NodeAccess::Denied)?;
    if !failure.driver_cannot_start() {
        return None;
    }
    let (reason, steps) = match node
        .missing_group
        .as_deref()
        .filter(|group| *group != "root")
    {
        _ if snapshot.platform.in_container => (
            "The container's user or its security label has no right to it.".to_owned(),
            vec![Step::linux(format!(
                "Start the container with the group that owns the device: --group-add, or --group-add keep-groups with rootless Podman. Under SELinux, turn on container_use_devices.{}",
                on_the_host(snapshot)
            ))],
        ),
        Some(group) => {
            let join = Step::linux("Add your account to that group.")
                .with_command(format!("sudo usermod -aG {} \"$USER\"", quote(group)));
            let renew = if snapshot.platform.is_wsl() {
                restart_wsl()
            } else {
                Step::linux("Log out, log in again, and check again.")
            };
            (
                format!("It is for the group {group}, which you are not in."),
                vec![join, renew],
            )
        }
        None => {
            let reason = if node.mode & 0o006 == 0o006 {
                "Its mode lets everyone in, so a security policy such as SELinux probably refuses."
            } else {
                "No group that you could join has the right to it."
            };
            (
                reason.to_owned(),
                vec![Step::linux(format!(
                    "Ask the administrator to let your account read and write {}.",
                    node.path
                ))],
            )
        }
    };
    let cause = format!(
        "Permission to use {} (mode {:o}) is denied. {reason}",
        node.path, node.mode
    );
    let finding = driver_finding(
        RULE.id,
        "Your account is not allowed to use the graphics card",
        cause,
    );
    let join = node
        .missing_group
        .as_deref()
        .and_then(Group::named)
        .map(Action::JoinGroup);
    Some(finding.with_fix(
        Fix::manual("Get permission to use the card.", steps).with_button(snapshot, join),
    ))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    #[test]
    fn joining_a_group_is_offered_only_where_it_helps() {
        let denied = |group| {
            desktop()
                .with_control_node(NodeAccess::Denied, group)
                .with_nvml_error(4)
                .init_gives(100)
        };
        assert!(denied(Some("video")).told(RULE.id).contains("usermod -aG"));
        assert!(!denied(Some("root")).told(RULE.id).contains("usermod"));
        assert!(!denied(None).told(RULE.id).contains("usermod"));
    }

    #[test]
    fn a_schedulers_control_group_is_no_permission_fault() {
        desktop()
            .with_control_node(NodeAccess::Withheld, None)
            .init_gives(100)
            .spares(RULE.id);
    }

    #[test]
    fn only_the_graphics_groups_have_a_button_and_never_in_a_container() {
        let denied = |group| {
            desktop()
                .with_control_node(NodeAccess::Denied, Some(group))
                .with_nvml_error(4)
                .init_gives(100)
        };
        assert_eq!(
            denied("render").button(RULE.id),
            "[Root(JoinGroup(Render))]"
        );
        assert_eq!(denied("docker").button(RULE.id), "[]");
        assert_eq!(
            denied("video")
                .changed(|it| it.platform.in_container = true)
                .button(RULE.id),
            "[]"
        );
    }
}
