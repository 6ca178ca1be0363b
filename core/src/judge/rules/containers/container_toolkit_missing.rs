//! Docker's engine is here without NVIDIA's toolkit. Docker Desktop and the Snap bring their own.

use gpu_ready_root::Action;

use crate::judge::rules::nvidia::steps::Distribution;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Severity, Step};
use crate::model::snapshot::host::Docker;
use crate::model::snapshot::{Snapshot, Target};

pub(super) const RULE: Rule = Rule {
    id: "container-toolkit-missing",
    uncured,
    observe,
    ..Rule::SILENT
};

const GUIDE: &str =
    "https://docs.nvidia.com/datacenter/cloud-native/container-toolkit/latest/install-guide.html";

fn finding(snapshot: &Snapshot) -> Option<Finding> {
    let containers = &snapshot.host.containers;
    if containers.docker != Some(Docker::Engine) || snapshot.platform.in_container {
        return None;
    }
    let distribution = Distribution::of(snapshot);
    let mut steps = Vec::new();
    if !containers.has_toolkit {
        let source =
            Step::linux("Add NVIDIA's package source, as its guide shows.").with_link(GUIDE);
        steps.extend((distribution != Distribution::Arch).then_some(source));
        let commands = [
            "apt update && sudo apt install",
            "dnf install",
            "pacman -Syu",
        ]
        .map(|tool| format!("sudo {tool} nvidia-container-toolkit"));
        steps.push(distribution.step(
            "Install the NVIDIA Container Toolkit.",
            commands.each_ref().map(String::as_str),
        ));
    }
    steps.push(
        Step::linux("Tell Docker about the toolkit, and restart Docker. This stops every running container.")
            .with_command("sudo nvidia-ctk runtime configure --runtime=docker && sudo systemctl restart docker"),
    );
    let cause = if containers.has_toolkit {
        "The NVIDIA Container Toolkit is installed, but Docker has probably not been set up for it."
    } else {
        "Docker is installed, and the NVIDIA Container Toolkit is not."
    };
    let finding = Finding::new(
        RULE.id,
        Area::Driver,
        "Docker can't hand the graphics card to containers",
        cause,
    );
    let configure = containers.has_toolkit.then_some(Action::ConfigureDocker);
    Some(finding.with_fix(
        Fix::manual("Set Docker up for the graphics card.", steps).with_button(snapshot, configure),
    ))
}

fn uncured(failure: &Failure) -> Option<Finding> {
    finding(failure.snapshot).filter(|_| failure.program_points_to(RULE.id))
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    snapshot
        .run(&Target::Driver)
        .filter(|driver| driver.passed() && !snapshot.host.containers.has_toolkit)?;
    Some(
        finding(snapshot)?
            .with_severity(Severity::Note)
            .with_effect("This matters only if you run GPU work in Docker."),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    fn with_docker(docker: Docker) -> Snapshot {
        desktop().changed(|it| it.host.containers.docker = Some(docker))
    }

    #[test]
    fn it_is_a_note_until_the_users_command_needs_it() {
        let machine = with_docker(Docker::Engine);
        assert!(machine.alarms().is_empty() && machine.finding(RULE.id).is_some());
        let told = machine
            .with_failing_program("docker: could not select device driver")
            .told(RULE.id);
        assert!(told.contains("apt install nvidia-container-toolkit"));
    }

    #[test]
    fn docker_desktop_and_the_snap_need_no_toolkit() {
        with_docker(Docker::Desktop).spares(RULE.id);
        with_docker(Docker::Snap).spares(RULE.id);
    }

    #[test]
    fn docker_is_set_up_only_once_the_toolkit_is_there() {
        let failing = || {
            with_docker(Docker::Engine)
                .with_failing_program("docker: could not select device driver")
        };
        assert_eq!(failing().button(RULE.id), "[]");
        assert_eq!(
            failing()
                .changed(|it| it.host.containers.has_toolkit = true)
                .button(RULE.id),
            "[Root(ConfigureDocker)]"
        );
    }
}
