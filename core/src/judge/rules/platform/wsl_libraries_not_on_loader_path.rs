//! WSL's libcuda is there, and the loader has not been told of its folder.

use gpu_ready_root::{Action, DropIn, WslKey};

use super::wsl_gpu_disabled::edit;
use super::{where_set, wsl_driver_first};
use crate::judge::rules::nvidia::steps::restart_wsl;
use crate::judge::rules::nvidia::symptoms::{DRIVER_LIBRARY, driver_finding};
use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::host::{WSL_LIBRARIES, Wsl};

pub(super) const RULE: Rule = Rule {
    id: "wsl-libraries-not-on-loader-path",
    propose,
    cured,
    ..Rule::SILENT
};

fn unlisted<'a>(failure: &Failure<'a>) -> Option<&'a Wsl> {
    let wsl = failure.snapshot.host.wsl.value()?;
    (failure.lacks_driver_library() && wsl.has_library(DRIVER_LIBRARY)).then_some(wsl)
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    unlisted(failure)
        .map(|_| vec![wsl_driver_first()])
        .into_iter()
        .collect()
}

fn cured(cured: &Cured) -> Option<Finding> {
    let wsl = unlisted(cured).filter(|_| cured.edits == [wsl_driver_first()])?;
    let cause = format!(
        "{WSL_LIBRARIES}/{DRIVER_LIBRARY} exists, but the loader does not search that folder."
    );
    let mut finding = driver_finding(
        RULE.id,
        "Programs can't find the driver that Windows shares with Linux",
        cause,
    );
    let setting = wsl.switch("automount.ldconfig", false);
    finding.evidence.extend(setting.map(where_set));
    let lasting =
        match setting {
            Some(setting) => vec![
                edit(
                    setting,
                    &format!("change line {} to ldconfig=true", setting.line),
                ),
                restart_wsl(),
            ],
            None => vec![Step::linux("Register the folder with the loader.").with_command(format!(
            "echo {WSL_LIBRARIES} | sudo tee /etc/ld.so.conf.d/00-wsl-gpu.conf && sudo ldconfig"
        ))],
        };
    let action = setting.map_or(Action::AddDropIn(DropIn::WslLoader), |_| {
        Action::TurnOnInWsl(WslKey::Ldconfig)
    });
    let finding = finding.with_fix(cured.fix("Tell programs where the driver is."));
    Some(
        finding.with_fix(
            Fix::manual("Or register the folder for the whole system.", lasting)
                .with_button(cured.snapshot, [action]),
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    #[test]
    fn the_folder_is_tried_and_the_setting_is_named() {
        let machine = wsl().without_libcuda().with_wsl_setting(
            "/etc/wsl.conf",
            "automount.ldconfig",
            "false",
        );
        let told = machine.cured_by_first_proposal().told(RULE.id);
        assert!(told.contains("\"proven\":true") && told.contains("ldconfig=true"));
    }

    #[test]
    fn without_a_passing_trial_nothing_is_claimed() {
        wsl().without_libcuda().spares(RULE.id);
    }
}
