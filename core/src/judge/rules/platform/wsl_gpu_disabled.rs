//! WSL 2 has no `/dev/dxg` or no GPU mounts.

use gpu_ready_root::{Action as Root, WslKey};
use gpu_ready_windows::{Action as Windows, Key};

use super::where_set;
use crate::judge::rules::nvidia::steps::restart_wsl;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Step, SystemAction};
use crate::model::snapshot::host::{WSL_LIBRARIES, WSL_NODE, Wsl, WslSetting};
use crate::model::snapshot::{Fact, Snapshot};

pub(super) const RULE: Rule = Rule {
    id: "wsl-gpu-disabled",
    uncured,
    ..Rule::SILENT
};

/// A setting, its spelling in the file, the state that turns the GPU off, and what undoes that.
const SWITCHES: [(&str, &str, bool, SystemAction); 3] = [
    (
        "gpu.enabled",
        "enabled",
        false,
        SystemAction::Root(Root::TurnOnInWsl(WslKey::Gpu)),
    ),
    (
        "wsl2.gpusupport",
        "gpuSupport",
        false,
        SystemAction::Windows(Windows::SetAside(Key::GpuSupport)),
    ),
    (
        "wsl2.safemode",
        "safeMode",
        true,
        SystemAction::Windows(Windows::SetAside(Key::SafeMode)),
    ),
];
const OPEN_WSLCONFIG: &str = "notepad \"$env:USERPROFILE\\.wslconfig\"";

fn uncured(failure: &Failure) -> Option<Finding> {
    let wsl = failure
        .snapshot
        .wsl2()
        .filter(|_| failure.reaches_no_gpu())?;
    let missing = if failure.snapshot.host.lacks_node(WSL_NODE) {
        format!("{WSL_NODE} does not exist.")
    } else if wsl.libraries.is_absent() || wsl.libraries.value().is_some_and(Vec::is_empty) {
        format!("{WSL_LIBRARIES} is not mounted.")
    } else {
        return None;
    };
    let culprits: Vec<(&WslSetting, String, SystemAction)> = (SWITCHES.iter())
        .filter_map(|(name, key, state, action)| {
            Some((
                wsl.switch(name, *state)?,
                format!("{key}={}", !state),
                *action,
            ))
        })
        .collect();
    let Some((first, ..)) = culprits.first() else {
        return Some(unswitched(failure.snapshot, wsl, &missing));
    };
    let cause = format!(
        "{missing} Line {} of {} turns WSL's GPU support off.",
        first.line, first.file
    );
    let mut finding = Finding::new(
        RULE.id,
        Area::GraphicsCard,
        "A WSL setting keeps the graphics card from Linux",
        cause,
    );
    finding
        .evidence
        .extend(culprits.iter().map(|(setting, ..)| where_set(setting)));
    let edits = culprits.iter().map(|(setting, line, _)| {
        edit(setting, &format!("change line {} to {line}", setting.line))
    });
    Some(
        finding.with_fix(
            Fix::manual(
                "Turn GPU support back on.",
                edits.chain([restart_wsl()]).collect(),
            )
            .with_button(
                failure.snapshot,
                culprits.iter().map(|(.., action)| *action),
            ),
        ),
    )
}

pub(super) fn edit(setting: &WslSetting, edit: &str) -> Step {
    if setting.name.starts_with("wsl2.") {
        Step::windows(format!(
            "Open .wslconfig from PowerShell, {edit}, and save it."
        ))
        .with_command(OPEN_WSLCONFIG)
    } else {
        Step::edit_line("/etc/wsl.conf", setting.line, edit, true)
    }
}

pub(super) fn comment_out(setting: &WslSetting) -> Step {
    edit(
        setting,
        &format!("put a # at the start of line {}", setting.line),
    )
}

fn unswitched(snapshot: &Snapshot, wsl: &Wsl, missing: &str) -> Finding {
    let custom_kernel = wsl.setting("wsl2.kernel");
    let (reason, first) = match (custom_kernel, &wsl.windows_config) {
        (Some(kernel), _) => (
            "The custom kernel that .wslconfig names probably lacks GPU support.".to_owned(),
            Some(comment_out(kernel)),
        ),
        (None, Fact::Unreadable(reason)) => (
            format!("It is probably turned off in .wslconfig, which was not checked because {reason}."),
            Some(Step::windows("Open .wslconfig from PowerShell, and remove any line gpuSupport=false or safeMode=true.").with_command(OPEN_WSLCONFIG)),
        ),
        _ => ("No setting turns it off, so Windows or WSL probably needs an update.".to_owned(), None),
    };
    let update = Step::windows(
        "Install the waiting updates in Windows Update, then update WSL in PowerShell.",
    )
    .with_command("wsl --update");
    let mut finding = Finding::new(
        RULE.id,
        Area::GraphicsCard,
        "WSL is not sharing the graphics card with Linux",
        format!("{missing} {reason}"),
    );
    finding.evidence.extend(custom_kernel.map(where_set));
    let action = match (custom_kernel, &wsl.windows_config) {
        (Some(_), _) => Some(Windows::SetAside(Key::Kernel)),
        (None, Fact::Unreadable(_)) => None,
        _ => Some(Windows::UpdateWsl),
    };
    finding.with_fix(
        Fix::manual(
            "Get WSL to share the card.",
            first.into_iter().chain([update, restart_wsl()]).collect(),
        )
        .with_button(snapshot, action),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    fn unshared() -> Snapshot {
        wsl()
            .without_libcuda()
            .with_nodes(&[])
            .with_wsl(|wsl| wsl.libraries = Fact::Absent)
    }

    #[test]
    fn the_line_is_named_on_its_own_side() {
        let linux = unshared().with_nodes(&[WSL_NODE]).with_wsl_setting(
            "/etc/wsl.conf",
            "gpu.enabled",
            "False",
        );
        assert!(linux.told(RULE.id).contains("sudo nano +2 /etc/wsl.conf"));
        let windows = unshared()
            .with_wsl_setting("/mnt/c/Users/u/.wslconfig", "wsl2.safemode", "true")
            .told(RULE.id);
        assert!(windows.contains("line 2 to safeMode=false") && !windows.contains("probably"));
        assert!(unshared().told(RULE.id).contains("probably"));
    }

    #[test]
    fn a_setting_that_is_not_in_force_yet_is_no_cause() {
        wsl()
            .with_wsl_setting("/etc/wsl.conf", "gpu.enabled", "false")
            .with_gpus(0)
            .init_gives(999)
            .spares(RULE.id);
    }

    #[test]
    fn one_button_covers_the_switches_of_both_sides() {
        let both = unshared()
            .with_wsl_setting("/etc/wsl.conf", "gpu.enabled", "0")
            .with_wsl_setting(".wslconfig", "wsl2.gpusupport", "false");
        assert_eq!(
            both.button(RULE.id),
            "[Root(TurnOnInWsl(Gpu)), Windows(SetAside(GpuSupport))]"
        );
        assert_eq!(unshared().button(RULE.id), "[Windows(UpdateWsl)]");
    }
}
