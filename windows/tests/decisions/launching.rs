//! A double-click, on each kind of computer.

use std::fs;

use gpu_ready_windows::{Computer, Request, Start, Stop};

use crate::computer::{CANCEL, Windows, assert_fails};
use crate::wsl::{Edition, Wsl};

const UBUNTU: &[&str] = &["* Ubuntu Stopped 2"];
const AFTER_RESTART: Request = Request::Launch {
    is_after_restart: true,
};
const ACCOUNT_MADE: &str = "I have made my account";

fn window_in(name: &str) -> [String; 1] {
    [format!(
        "-d {name} --cd ~ -- ~/.local/opt/gpu-ready/bin/gpu-ready"
    )]
}

#[test]
fn one_distribution_beside_dockers_opens_with_no_question() {
    let windows = Windows::with(&["* docker-desktop Running 2", "Ubuntu Stopped 2"]);
    assert_eq!(windows.double_click(&[]), Ok(()));
    assert_eq!(windows.windows(), window_in("Ubuntu"));
    assert!(windows.changes().is_empty());
}

#[test]
fn several_distributions_are_offered_with_the_default_first() {
    let windows = Windows::with(&[
        "Debian Running 2",
        "Old Stopped 1",
        "* Ubuntu-24.04 Stopped 2",
        "podman-machine-default Stopped 2",
    ]);
    assert_eq!(windows.double_click(&[CANCEL]), Err(Stop::Declined));
    let choices = windows.shown.take().remove(0).choices;
    let labels = Vec::from_iter(choices.iter().map(|choice| &choice.label));
    assert_eq!(labels, ["Ubuntu-24.04", "Debian", "Old"]);
    assert_eq!(windows.double_click(&["Debian"]), Ok(()));
    assert_eq!(windows.windows(), window_in("Debian"));
}

#[test]
fn with_no_wsl_it_installs_one_across_a_restart_of_windows() {
    let windows = Windows::of(Wsl::absent());
    assert_eq!(windows.double_click(&[CANCEL]), Err(Stop::Declined));
    assert!(windows.changes().is_empty());

    let answers = ["Install WSL and Ubuntu", "Restart now"];
    assert_eq!(windows.double_click(&answers), Err(Stop::Declined));
    let own = windows.own_path();
    let sequel = format!("\"{}\" \"after-restart\"", own.display());
    assert_eq!(windows.at_sign_in.take(), Some(sequel));

    let answers = ["Install Ubuntu", "Open Ubuntu", ACCOUNT_MADE];
    assert_eq!(windows.run(AFTER_RESTART, &answers), Ok(()));
    assert_eq!(windows.windows(), window_in("Ubuntu"));
}

#[test]
fn a_restart_that_did_not_help_is_not_asked_for_again() {
    let windows = Windows::of(Wsl::absent());
    let outcome = windows.run(AFTER_RESTART, &["Install Ubuntu", CANCEL]);
    assert_fails(outcome, "Ubuntu was not installed");
    assert_eq!(windows.at_sign_in.take(), None);
}

#[test]
fn an_old_wsl_exe_alone_is_elevated_and_installs_no_distribution_then() {
    let windows = Windows::of(Wsl::absent());
    windows.wsl.borrow_mut().edition = Edition::Inbox;
    let permission = "Ask for permission, and try again";
    let answers = ["Install WSL and Ubuntu", permission, CANCEL];
    assert_eq!(windows.double_click(&answers), Err(Stop::Declined));
    windows.assert_said("erhöhte Rechte");
    windows.assert_said("Windows needs to restart");
    let elevated = Start::ElevatedWsl("--install --no-distribution");
    assert_eq!(windows.started.take(), [elevated]);
}

#[test]
fn a_distribution_that_was_never_opened_gets_nothing_until_it_has_an_account() {
    let windows = Windows::with(UBUNTU);
    windows.wsl.borrow_mut().distributions[0].has_account = false;
    assert_eq!(windows.double_click(&[CANCEL]), Err(Stop::Declined));
    assert!(windows.windows().is_empty());
    assert_eq!(windows.double_click(&["I work as root there"]), Ok(()));
    assert_eq!(windows.double_click(&["Open Ubuntu", ACCOUNT_MADE]), Ok(()));
    assert_eq!(windows.double_click(&[]), Ok(()));
}

#[test]
fn an_old_wsl_in_another_language_is_updated_and_its_distribution_converted() {
    let windows = Windows::with(&["* Ubuntu Running 1"]);
    windows.wsl.borrow_mut().edition = Edition::Inbox;
    let answers = ["Convert it without a backup", "Update WSL"];
    assert_eq!(windows.double_click(&answers), Ok(()));
    let changes = ["--update", "--shutdown", "--set-version Ubuntu 2"];
    assert_eq!(windows.changes(), changes);
    assert_eq!(windows.windows(), window_in("Ubuntu"));
}

#[test]
fn a_setting_that_hides_linux_windows_is_changed_only_with_consent() {
    let windows = Windows::with(UBUNTU);
    let config = "[wsl2]\nguiApplications=false\nmemory=8GB\n";
    fs::write(windows.config(), config).unwrap();
    assert_eq!(windows.double_click(&[CANCEL]), Err(Stop::Declined));
    assert_eq!(fs::read_to_string(windows.config()).unwrap(), config);
    assert!(windows.changes().is_empty());

    let answers = ["Change the setting, and restart WSL"];
    assert_eq!(windows.double_click(&answers), Ok(()));
    assert_eq!(windows.changes(), ["--shutdown"]);
    assert_eq!(windows.windows(), window_in("Ubuntu"));
}

#[test]
fn a_linux_that_is_too_old_gets_a_newer_one_beside_it() {
    let windows = Windows::with(&["* Ubuntu-18.04 Stopped 2"]);
    windows.script_failures.replace([22].into());
    let install = "Install Ubuntu 24.04 beside it";
    let answers = [install, "Open Ubuntu-24.04", ACCOUNT_MADE];
    assert_eq!(windows.double_click(&answers), Ok(()));
    assert_eq!(windows.windows(), window_in("Ubuntu-24.04"));
}

#[test]
fn with_no_shortcut_the_window_still_opens() {
    let windows = Windows::with(UBUNTU);
    windows.script_failures.replace([23].into());
    assert_eq!(windows.double_click(&[CANCEL]), Ok(()));
    assert_eq!(windows.windows(), window_in("Ubuntu"));
}

#[test]
fn a_windows_before_21h2_is_sent_to_windows_update() {
    let mut windows = Windows::with(UBUNTU);
    windows.build = 19043;
    let outcome = windows.double_click(&["Open Windows Update"]);
    assert_eq!(outcome, Err(Stop::Declined));
    windows.assert_said("windows-too-old");
    let page = Start::Page("ms-settings:windowsupdate");
    assert_eq!(windows.started.take(), [page]);
    windows.build = 19044;
    assert_eq!(windows.double_click(&[]), Ok(()));
}

#[test]
fn each_dead_end_names_its_next_step_and_opens_nothing() {
    let ends = |spoil: &dyn Fn(&mut Windows), answers: &[&'static str], step| {
        let mut windows = Windows::with(UBUNTU);
        spoil(&mut windows);
        assert_fails(windows.double_click(&[answers, &[CANCEL]].concat()), step);
        assert_eq!(windows.started.take(), []);
    };
    ends(&|it| it.is_elevated = true, &[], "plain double-click");
    ends(&|it| it.has_other_launcher = true, &[], "already starting");
    ends(&|it| it.hanging = Some("--list"), &[], "not answering");
    let unpack = |it: &mut Windows| fs::remove_dir_all(it.profile().join("files")).unwrap();
    ends(&unpack, &[], "Extract All");
    for (call, code, step) in [
        ("--list", "Wsl/Service/E_UNEXPECTED", "Restart the computer"),
        (
            "--list",
            "Wsl/ERROR_ACCESS_DISABLED_BY_POLICY",
            "looks after",
        ),
        (
            "-d",
            "Wsl/Service/HCS_E_HYPERV_NOT_INSTALLED",
            "virtualisation",
        ),
    ] {
        ends(
            &|it| it.wsl.get_mut().failure = Some((call, code)),
            &[],
            step,
        );
    }
    for (statuses, answers, step) in [
        (&[20][..], &[][..], "Intel or AMD"),
        (&[25], &[], "Rename the folder"),
        (&[1], &[], "from the Start menu"),
        (&[21, 21], &["Update WSL"], "/etc/wsl.conf"),
    ] {
        let fail = |it: &mut Windows| it.script_failures.get_mut().extend(statuses);
        ends(&fail, answers, step);
    }
    let offline = |it: &mut Windows| {
        it.wsl.get_mut().distributions.clear();
        it.wsl.get_mut().failure = Some(("--install", "Wsl/WININET_E_CANNOT_CONNECT"));
    };
    ends(&offline, &["Install WSL and Ubuntu"], "internet connection");
}
