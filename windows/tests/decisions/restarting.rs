//! The Linux app's requests that stop Linux.

use std::fs;

use gpu_ready_windows::{Action, Computer, Key, Linux, Request, Stop, Tone};

use crate::computer::{CANCEL, Windows, assert_fails};

const BUSY: &[&str] = &[
    "* Ubuntu Running 2",
    "Debian Running 2",
    "Arch Stopped 2",
    "docker-desktop Running 2",
    "docker-desktop-data Running 2",
];
const RESUMING: [&str; 1] =
    [r"-d Ubuntu -u zoe --cd ~ -- '/home/Zoë O'\''Neil/gpu-ready' --resume"];
const BACK_UP: &str = "Back it up, then convert it";

#[test]
fn nothing_is_stopped_without_consent() {
    for action in [
        Action::RestartDistribution,
        Action::RestartWsl,
        Action::UpdateWsl,
        Action::ConvertToWsl2,
    ] {
        let windows = Windows::with(BUSY);
        assert_eq!(windows.act(action, &[CANCEL]), Err(Stop::Declined));
        assert_eq!(windows.shown.borrow()[0].tone, Tone::Caution);
        windows.assert_said("All programs in Ubuntu");
        assert!(windows.changes().is_empty() && windows.windows().is_empty());
    }
}

#[test]
fn a_restart_names_just_what_it_closes_and_opens_the_app_again() {
    for (action, label, changes, closes_all) in [
        (
            Action::RestartDistribution,
            "Restart Ubuntu",
            &["--terminate Ubuntu"][..],
            false,
        ),
        (Action::RestartWsl, "Restart WSL", &["--shutdown"], true),
        (
            Action::UpdateWsl,
            "Update WSL",
            &["--update", "--shutdown"],
            true,
        ),
    ] {
        let windows = Windows::with(BUSY);
        assert_eq!(windows.act(action, &[label]), Ok(()));
        let text = windows.shown.take().remove(0).text;
        let mentions = ["Debian", "Docker Desktop", "Arch"].map(|it| text.matches(it).count());
        assert_eq!(
            mentions,
            [closes_all.into(), closes_all.into(), 0],
            "{text}"
        );
        assert_eq!(windows.changes(), changes);
        assert_eq!(windows.windows(), RESUMING);
    }
}

#[test]
fn a_failure_that_leaves_the_app_open_opens_no_second_one() {
    for (action, call, label, reason) in [
        (Action::UpdateWsl, "--update", "Update WSL", "administrator"),
        (
            Action::RestartWsl,
            "--shutdown",
            "Restart WSL",
            "did not stop",
        ),
    ] {
        let windows = Windows::with(BUSY);
        windows.wsl.borrow_mut().failure = Some((call, "Wsl/0x80070643"));
        assert_fails(windows.act(action, &[label, CANCEL]), reason);
        assert!(windows.windows().is_empty());
    }
}

#[test]
fn a_backup_comes_before_converting_and_replaces_no_file() {
    let windows = Windows::with(&["* Ubuntu Running 1"]);
    let [older, backup] =
        [1, 2].map(|it| windows.profile().join(format!("Ubuntu-backup-{it}.tar")));
    fs::write(&older, "mine").unwrap();

    windows.wsl.borrow_mut().failure = Some(("--export", "Wsl/Service/ERROR_DISK_FULL"));
    let outcome = windows.act(Action::ConvertToWsl2, &[BACK_UP, CANCEL]);
    assert_fails(outcome, "The disk is full");
    assert!(!backup.exists());

    windows.wsl.borrow_mut().failure = None;
    assert_eq!(windows.act(Action::ConvertToWsl2, &[BACK_UP]), Ok(()));
    let export = format!("--export Ubuntu {}", backup.display());
    assert_eq!(
        windows.changes(),
        [&export, &export, "--set-version Ubuntu 2"]
    );
    assert_eq!(fs::read_to_string(older).unwrap(), "mine");
    assert_eq!(windows.windows(), RESUMING);
}

#[test]
fn the_app_comes_back_after_a_failure_that_closed_it() {
    let windows = Windows::with(&["* Ubuntu Running 1"]);
    windows.wsl.borrow_mut().failure = Some(("--set-version", "Wsl/Service/E_FAIL"));
    let outcome = windows.act(Action::ConvertToWsl2, &[BACK_UP, CANCEL]);
    assert_fails(outcome, "was not converted");
    assert_eq!(windows.windows(), RESUMING);
}

#[test]
fn if_linux_no_longer_starts_the_settings_can_be_put_back() {
    let windows = Windows::with(BUSY);
    let config = "[wsl2]\r\nkernel=C:\\\\bzImage\r\n";
    fs::write(windows.config(), config).unwrap();
    assert_eq!(windows.act(Action::SetAside(Key::Kernel), &[]), Ok(()));
    windows.wsl.borrow_mut().failure = Some(("-d", "Wsl/Service/CreateInstance/E_FAIL"));
    let answers = ["Restart WSL", "Put WSL's settings back", CANCEL];
    assert_fails(
        windows.act(Action::RestartWsl, &answers),
        "did not start again",
    );
    assert_eq!(fs::read_to_string(windows.config()).unwrap(), config);
}

#[test]
fn the_next_sign_in_opens_the_app_if_windows_can_hold_the_command() {
    let windows = Windows::with(BUSY);
    assert_eq!(windows.act(Action::ReopenAtSignIn, &[]), Ok(()));
    let command_line = windows.at_sign_in.take().unwrap();
    let words = Vec::from_iter(command_line.split('"').skip(3).step_by(2).map(String::from));
    assert_eq!(gpu_ready_windows::run(&windows, &words), Ok(()));
    assert_eq!(windows.windows(), RESUMING);

    let deep = Linux::new("Ubuntu", "zoe", &"/folder".repeat(40)).unwrap();
    let request = Request::Act(Action::ReopenAtSignIn, deep);
    assert_fails(windows.run(request, &[]), "too long");
    assert_eq!(windows.at_sign_in.take(), None);
}
