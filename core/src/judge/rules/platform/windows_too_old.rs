//! Windows 10 before version 21H2 gives WSL no GPU, whatever the driver and the settings are.
//! See <https://learn.microsoft.com/windows/wsl/tutorials/gui-apps>.

use gpu_ready_windows::OLDEST_BUILD;

use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Step};

pub(super) const RULE: Rule = Rule {
    id: "windows-too-old",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let wsl = failure.snapshot.host.wsl.value()?;
    let build = wsl.windows_build.filter(|build| *build < OLDEST_BUILD)?;
    if !failure.is_driver() {
        return None;
    }
    let finding = Finding::new(
        RULE.id,
        Area::GraphicsCard,
        "This Windows is too old to share the graphics card with Linux",
        format!(
            "Windows has build {build}. WSL gets a GPU from build {OLDEST_BUILD} on, which is Windows 10 version 21H2."
        ),
    );
    let steps = [
        "Open Settings, then Windows Update, and install the newest version of Windows that it offers.",
        "Restart the computer, and check again.",
    ];
    Some(finding.with_fix(Fix::manual(
        "Update Windows.",
        steps.map(Step::windows).into(),
    )))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    #[test]
    fn the_build_is_blamed_only_below_21h2_and_with_a_failure() {
        let of = |build| wsl().with_wsl(|wsl| wsl.windows_build = Some(build));
        let blocked = |build| of(build).with_nvml_error(17).init_gives(100);
        assert!(blocked(19043).told(RULE.id).contains("build 19043"));
        blocked(19044).spares(RULE.id);
        of(19043).spares(RULE.id);
    }
}
