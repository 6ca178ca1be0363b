//! WSL 1 translates system calls, and has no GPU.

use gpu_ready_windows::Action;

use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Step};
use crate::model::snapshot::PlatformKind;

pub(super) const RULE: Rule = Rule {
    id: "wsl1-no-gpu",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let platform = &failure.snapshot.platform;
    if platform.kind != PlatformKind::Wsl1 || !failure.is_driver() {
        return None;
    }
    // The name goes into a PowerShell command, and WSL allows only these characters in one.
    let is_plain = |name: &&str| {
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let name = failure
        .snapshot
        .host
        .wsl
        .value()
        .and_then(|wsl| wsl.distribution_name.as_deref())
        .filter(is_plain);
    let convert = "Save your work and back up your Linux files. Then convert this Linux in PowerShell, which closes it and can take a long time.";
    let mut steps = vec![Step::windows("Update WSL, in PowerShell.").with_command("wsl --update")];
    steps.extend(name.is_none().then(|| {
        Step::windows("Look up this Linux's name, to use for NAME below.")
            .with_command("wsl --list --verbose")
    }));
    steps.push(
        Step::windows(convert)
            .with_command(format!("wsl --set-version {} 2", name.unwrap_or("NAME"))),
    );
    let cause = format!(
        "This distribution runs on WSL 1 (kernel {}). Only WSL 2 passes a GPU to Linux.",
        platform.kernel_release
    );
    let finding = Finding::new(
        RULE.id,
        Area::GraphicsCard,
        "This version of WSL can't use a graphics card",
        cause,
    );
    Some(
        finding.with_fix(
            Fix::manual("Convert this Linux to WSL 2.", steps)
                .with_button(failure.snapshot, name.map(|_| Action::ConvertToWsl2)),
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;
    use crate::model::snapshot::PlatformKind;

    #[test]
    fn the_command_names_this_distribution() {
        let first = wsl()
            .without_libcuda()
            .with_nodes(&[])
            .changed(|it| it.platform.kind = PlatformKind::Wsl1);
        assert!(
            first
                .told(RULE.id)
                .contains("wsl --set-version Ubuntu-24.04 2")
        );
        assert_eq!(first.button(RULE.id), "[Windows(ConvertToWsl2)]");
        wsl().without_libcuda().with_nodes(&[]).spares(RULE.id);
    }
}
