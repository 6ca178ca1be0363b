//! Windows withholds the GPU: a card is in TCC mode, or WSL runs in an elevated session.
//! See <https://github.com/microsoft/WSL/issues/12835>.

use gpu_ready_windows::{Action, Key};

use super::wsl_gpu_disabled::comment_out;
use crate::judge::rules::nvidia::steps::{restart, restart_wsl, update_driver};
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Step};
use crate::model::snapshot::host::WSL_NODE;
use crate::model::snapshot::{Fact, nvml_status};
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "wsl-gpu-blocked",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let snapshot = failure.snapshot;
    let wsl = snapshot.wsl2()?;
    let compute_only = wsl
        .compute_only_cards
        .value()
        .filter(|cards| !cards.is_empty());
    let is_refused = snapshot.nvml_code() == Some(nvml_status::OPERATING_SYSTEM);
    // With only TCC cards, WSL has no device file at all. NVML says the same of any missing one.
    let is_blocked = if snapshot.host.lacks_node(WSL_NODE) {
        compute_only.is_some()
    } else {
        is_refused
    };
    if !is_blocked || !failure.driver_cannot_start() {
        return None;
    }
    let to_wddm = || {
        let switch = Step::windows(
            "Open PowerShell as Administrator and switch the cards to WDDM mode. Some data-centre cards need a licence for that, or cannot switch.",
        );
        Fix::manual(
            "Switch the card to the mode that WSL can use.",
            vec![switch.with_command("nvidia-smi -dm 0"), restart(snapshot)],
        )
    };
    let unelevated = || {
        let reopen = Step::windows(
            "Open your Linux or GPU Ready with a plain click, not with \"Run as administrator\".",
        );
        Fix::manual("Start WSL as a normal user.", vec![restart_wsl(), reopen])
    };
    let update = || {
        Fix::manual(
            "Update the NVIDIA driver in Windows.",
            update_driver(snapshot),
        )
    };
    let (reason, fixes) = match (compute_only, &wsl.is_elevated, &wsl.compute_only_cards) {
        (Some(cards), ..) => (
            format!("Windows runs {} in TCC mode, which WSL cannot use. One such card can block the others.", wording::list(cards)),
            vec![to_wddm()],
        ),
        (None, Fact::Value(true), _) => ("This is probably because WSL was started as Administrator.".to_owned(), vec![unelevated()]),
        _ if let Some(kernel) = wsl.setting("wsl2.kernel") => (
            "The custom kernel that .wslconfig names is probably at fault.".to_owned(),
            vec![Fix::manual("Go back to WSL's own kernel.", vec![comment_out(kernel), restart_wsl()]).with_button(snapshot, [Action::SetAside(Key::Kernel)]), update()],
        ),
        (None, _, Fact::Value(_)) => ("No card is in TCC mode, so the Windows driver is probably at fault.".to_owned(), vec![update()]),
        _ => (
            "A card is probably in TCC mode, or WSL was started as Administrator. Windows could not be asked.".to_owned(),
            vec![unelevated(), to_wddm(), update()],
        ),
    };
    let cause = format!("Access to the GPU is blocked by the operating system. {reason}");
    let finding = Finding::new(
        RULE.id,
        Area::GraphicsCard,
        "Windows is keeping Linux away from the graphics card",
        cause,
    );
    Some(fixes.into_iter().fold(finding, Finding::with_fix))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    #[test]
    fn the_reason_comes_from_windows() {
        let blocked = || wsl().with_nvml_error(17).init_gives(100);
        let tcc = blocked()
            .with_wsl(|wsl| wsl.compute_only_cards = Fact::Value(strings(&["Tesla T4"])))
            .told(RULE.id);
        assert!(tcc.contains("Tesla T4 in TCC mode") && !tcc.contains("probably"));
        let elevated = blocked()
            .with_wsl(|wsl| wsl.is_elevated = Fact::Value(true))
            .told(RULE.id);
        assert!(elevated.contains("probably because WSL was started as Administrator"));
        assert!(blocked().told(RULE.id).contains("could not be asked"));
    }

    #[test]
    fn an_elevated_session_alone_is_no_cause() {
        wsl()
            .init_gives(999)
            .with_wsl(|wsl| wsl.is_elevated = Fact::Value(true))
            .spares(RULE.id);
    }

    #[test]
    fn a_custom_kernel_is_suspected_before_the_windows_driver() {
        let custom = wsl().with_nvml_error(17).init_gives(100).with_wsl_setting(
            ".wslconfig",
            "wsl2.kernel",
            "bzImage",
        );
        assert_eq!(custom.button(RULE.id), "[Windows(SetAside(Kernel))]");
        assert!(
            custom
                .told(RULE.id)
                .contains("put a # at the start of line 2")
        );
        assert!(
            custom
                .with_nodes(&[])
                .told("wsl-gpu-disabled")
                .contains("custom kernel")
        );
    }
}
