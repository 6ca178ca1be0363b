//! The driver is installed, but has no module for the running kernel.

use gpu_ready_root::Action;

use super::steps::{Distribution, restart, update_driver};
use super::symptoms::driver_finding;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::Snapshot;

pub(super) const RULE: Rule = Rule {
    id: "dkms-build-failed",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let (snapshot, kernel) = (failure.snapshot, failure.kernel_without_gpu()?);
    let (running, releases) = (
        &snapshot.platform.kernel_release,
        kernel.releases_with_module.value()?,
    );
    let was_installed = kernel.source.is_some() || !releases.is_empty();
    if !was_installed || kernel.module().is_some() || releases.contains(running) {
        return None;
    }
    let build_error = kernel
        .source
        .as_ref()
        .and_then(|source| source.build_error.as_ref());
    let reason = match build_error {
        _ if kernel.source.is_none() => {
            "The driver was installed for another kernel only.".to_owned()
        }
        _ if !kernel.has_headers => {
            "The kernel's headers, which the build needs, are not installed.".to_owned()
        }
        Some(error) => format!("Its build stopped with: {error}"),
        None => "Its build failed or never ran.".to_owned(),
    };
    let needs_other_driver =
        kernel.source.is_none() || (kernel.has_headers && build_error.is_some());
    let fix = if needs_other_driver {
        Fix::manual(
            "Install a driver that suits this kernel.",
            update_driver(snapshot),
        )
    } else {
        Fix::manual("Build the driver for this kernel.", rebuild(snapshot))
            .with_button(snapshot, [Action::BuildDriverModule])
    };
    let cause = format!("There is no nvidia module for the running kernel {running}. {reason}");
    let mut finding = driver_finding(
        RULE.id,
        "The NVIDIA driver was not built for this version of Linux",
        cause,
    )
    .with_fix(fix);
    if let Some(other) = releases.last() {
        let step = Step::linux(format!(
            "Restart, and hold Shift or tap Esc until a menu appears. Under Advanced options, choose {other}."
        ));
        finding = finding.with_fix(Fix::manual(
            "For now, start the kernel that has the driver.",
            vec![step],
        ));
    }
    Some(finding)
}

fn rebuild(snapshot: &Snapshot) -> Vec<Step> {
    let build = Distribution::of(snapshot).step(
        "Install the running kernel's headers, and build the driver's module again.",
        [
            "sudo apt install \"linux-headers-$(uname -r)\" && sudo dkms autoinstall",
            "sudo dnf install \"kernel-devel-$(uname -r)\" && (sudo akmods --force || sudo dkms autoinstall)",
            "sudo pacman -Syu \"$(cat /usr/lib/modules/$(uname -r)/pkgbase)-headers\"",
        ],
    );
    vec![build, restart(snapshot)]
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    fn after_kernel_update(build_error: Option<&str>) -> Snapshot {
        let mut machine = desktop().with_module_unloaded();
        let kernel = &mut machine.host.kernel;
        kernel.installed_module = Fact::Absent;
        kernel.releases_with_module = Fact::Value(strings(&["6.8.0-49-generic"]));
        kernel.has_headers = build_error.is_some();
        kernel.source = Some(ModuleSource {
            build_error: build_error.map(str::to_owned),
            ..Default::default()
        });
        machine
    }

    #[test]
    fn the_reason_decides_the_step() {
        let no_headers = after_kernel_update(None).told(RULE.id);
        assert!(no_headers.contains("linux-headers") && no_headers.contains("choose 6.8.0-49"));
        let broken = after_kernel_update(Some("nv.c: error: no vm_flags")).told(RULE.id);
        assert!(broken.contains("vm_flags") && broken.contains("ubuntu-drivers"));
    }

    #[test]
    fn a_module_that_was_built_is_not_blamed() {
        desktop()
            .with_module_unloaded()
            .changed(|it| it.host.kernel.has_headers = false)
            .spares(RULE.id);
    }

    #[test]
    fn the_button_builds_with_apt_and_installs_no_other_driver() {
        assert_eq!(
            after_kernel_update(None).button(RULE.id),
            "[Root(BuildDriverModule)]"
        );
        assert_eq!(after_kernel_update(Some("error")).button(RULE.id), "[]");
        assert_eq!(
            after_kernel_update(None)
                .changed(|it| it.platform.distribution_ids = strings(&["fedora"]))
                .button(RULE.id),
            "[]"
        );
    }
}
