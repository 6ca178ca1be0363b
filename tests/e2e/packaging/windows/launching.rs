//! A double-click on the real .exe, and on the .cmd file.

use std::fs;
use std::process::Command;

use serde_json::Value;

use super::desktop::{BATCH, DOWNLOAD, Desktop, PROGRAM, downloaded, read};
use super::wine::VERSION_KEY;
use super::wsl::{Edition, Wsl};
use crate::packaging::package;
use crate::startup::log;
use crate::support::succeed;

const UBUNTU: &[&str] = &["* docker-desktop Running 2", "Ubuntu Stopped 2"];
const INSTALLED: &str = ".local/opt/gpu-ready";
const DECLINED: i32 = 3;
const FAILED: i32 = 10;

impl Desktop {
    #[track_caller]
    fn assert_opens_in(&mut self, distribution: &str) {
        self.window(1);
        let name = format!("windows-app-in-{distribution}");
        (self.wslg).wait_for_cards(&name, || log(&self.computer.linux));
        let shortcuts = self.computer.shortcuts(distribution);
        assert!(shortcuts.iter().all(|file| file.exists()));
        self.wslg.press("GPU Ready", "ctrl+q");
    }

    fn has_app(&self) -> bool {
        (self.computer.linux.home().join(INSTALLED).join("bin")).exists()
    }

    fn double_click_batch(&mut self) {
        self.start(&["cmd", "/c", "call", &downloaded(BATCH)]);
    }
}

#[test]
#[ignore = "slow: builds the packages, and needs Wine"]
fn the_zips_program_installs_and_opens_the_app_with_no_question() {
    let mut desktop = Desktop::new(Wsl::with(UBUNTU));
    let folder = desktop.wine.file(DOWNLOAD);
    fs::remove_dir_all(&folder).unwrap();
    succeed(
        Command::new("unzip")
            .arg(package("windows.zip"))
            .arg("-d")
            .arg(&folder),
    );
    desktop.double_click();
    assert_eq!(desktop.exit_status(), 0);
    desktop.assert_opens_in("Ubuntu");
    assert!(desktop.dialogs().is_empty() && folder.join(BATCH).exists());
    let linux = &desktop.computer.linux;
    let check = linux.terminal("~/.local/bin/gpu-ready check --quick --json");
    assert_eq!(check.json()["verdict"], "ready");
    let helper = "lib/gpu-ready/gpu-ready-windows.exe";
    assert!(linux.home().join(INSTALLED).join(helper).exists());
}

#[test]
#[ignore = "slow: needs Wine"]
fn an_upgrade_keeps_the_users_files_and_a_released_shortcut_working() {
    let mut desktop = Desktop::new(Wsl::with(UBUNTU));
    let linux = &desktop.computer.linux;
    let program = linux.executable(format!("{INSTALLED}/bin/gpu-ready"), "#!/bin/false\n");
    let own = linux.write(format!("{INSTALLED}/notes.txt"), "mine");
    desktop.double_click();
    desktop.photograph("progress");
    assert_eq!(desktop.exit_status(), 0);
    desktop.assert_opens_in("Ubuntu");
    assert!(desktop.dialogs().is_empty() && own.exists());
    let opt = desktop.computer.linux.home().join(".local/opt");
    assert_eq!(fs::read_dir(opt).unwrap().count(), 1);

    // Release 0.1.0 wrote just this.
    let program = program.to_str().unwrap().replace('\'', r"'\''");
    let released = format!("-d Ubuntu -u user --cd ~ -- '{program}'");
    let link = read(&desktop.computer.shortcuts("Ubuntu")[0]);
    let link: Value = serde_json::from_str(&link).unwrap();
    assert_eq!(link["Arguments"], released);
}

#[test]
#[ignore = "slow: needs Wine"]
fn with_several_distributions_it_asks_which() {
    let rows = [
        "Debian Running 2",
        "Old Stopped 1",
        "* Ubuntu-24.04 Stopped 2",
    ];
    let mut desktop = Desktop::new(Wsl::with(&rows));
    desktop.double_click();
    desktop.answer("several", "Which Linux", &["Escape"]);
    assert_eq!(desktop.exit_status(), DECLINED);
    assert!(!desktop.has_app());

    desktop.double_click();
    desktop.answer("several", "Which Linux", &["Tab", "Return"]);
    assert_eq!(desktop.exit_status(), 0);
    desktop.assert_opens_in("Debian");
}

#[test]
#[ignore = "slow: needs Wine"]
fn with_no_wsl_it_installs_one_and_goes_on_after_windows_restarts() {
    let mut desktop = Desktop::new(Wsl::absent());
    let linux = &desktop.computer.linux;
    let first_start = "[oobe]\ncommand = /usr/lib/wsl/wsl-setup\ndefaultUid = 1000\n";
    linux.write(linux.root().join("etc/wsl-distribution.conf"), first_start);
    desktop.double_click();
    desktop.answer("no-wsl", "no Linux yet", &["Return"]);
    desktop.answer("restart-windows", "needs to restart", &["Tab", "Return"]);
    assert_eq!(desktop.exit_status(), DECLINED);
    assert_eq!(desktop.restarts_of_windows, 1);

    desktop.restart_windows();
    desktop.answer("after-restart", "Finish setting up", &["Return"]);
    desktop.answer("no-account", "no account for you", &["Return"]);
    assert!(!desktop.has_app(), "it would have gone to root's home");
    desktop.wait(|it| it.wsl.distributions[0].has_account.then_some(()));
    desktop.answer("account", "Answer the questions", &[]);
    // The console has taken the keyboard away.
    desktop.click_first_choice();
    desktop.assert_opens_in("Ubuntu");
}

#[test]
#[ignore = "slow: needs Wine"]
fn an_old_wsl_that_answers_in_utf_16_is_brought_up_to_date() {
    let mut wsl = Wsl::with(&["* Ubuntu Running 1"]);
    wsl.edition = Edition::Inbox;
    let mut desktop = Desktop::new(wsl);
    let key = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Lxss\{1}";
    desktop.wine.set_registry(key, "DistributionName", "Ubuntu");
    fs::write(desktop.config(), "[wsl2]\r\nguiApplications=false\r\n").unwrap();
    desktop.double_click();
    desktop.answer("convert", "Convert Ubuntu", &["Tab", "Tab", "Return"]);
    desktop.answer("update", "Update WSL", &["Tab", "Return"]);
    desktop.answer("setting", "A setting keeps", &["Tab", "Return"]);
    assert_eq!(desktop.exit_status(), 0);
    desktop.assert_opens_in("Ubuntu");
    let edited = "[wsl2]\r\n# Set aside by GPU Ready: guiApplications=false\r\n";
    assert_eq!(read(&desktop.config()), edited);
}

#[test]
#[ignore = "slow: needs Wine"]
fn each_dead_end_is_shown_with_its_cause() {
    let mut desktop = Desktop::new(Wsl::with(UBUNTU));
    desktop.start_elevated(&[&downloaded(PROGRAM)]);
    desktop.answer("elevated", "as administrator", &["Return"]);
    assert_eq!(desktop.exit_status(), FAILED);

    let ends = |desktop: &mut Desktop, name, cause| {
        desktop.double_click();
        desktop.answer(name, cause, &["alt+c"]);
        assert_eq!(desktop.exit_status(), FAILED);
        assert!(!desktop.has_app() && desktop.opened.is_empty());
    };
    (desktop.computer.linux).write(format!("{INSTALLED}/lib/mine"), "");
    ends(&mut desktop, "occupied", "left alone");
    desktop.wsl.failure = Some(("-d", "Wsl/Service/CreateVm/HCS_E_HYPERV_NOT_INSTALLED"));
    ends(&mut desktop, "virtualisation", "ausgeführt werden");
    fs::remove_dir_all(desktop.wine.file(DOWNLOAD).join("files")).unwrap();
    ends(&mut desktop, "zip", "Extract the zip");
    desktop
        .wine
        .set_registry(VERSION_KEY, "CurrentBuildNumber", "19042");
    ends(&mut desktop, "too-old", "windows-too-old");
}

#[test]
#[ignore = "slow: needs Wine"]
fn the_batch_file_installs_and_opens_the_app_without_the_program() {
    let mut desktop = Desktop::new(Wsl::with(&[]));
    let folder = desktop.wine.file(DOWNLOAD);
    fs::remove_file(folder.join(PROGRAM)).unwrap();
    desktop.double_click_batch();
    assert_eq!(desktop.exit_status(), 1);
    assert!(desktop.printed().contains("wsl --install"));

    desktop.wsl = Wsl::with(&["* Ubuntu Stopped 2"]);
    desktop.double_click_batch();
    assert_eq!(desktop.exit_status(), 0, "{}", desktop.printed());
    desktop.assert_opens_in("Ubuntu");

    fs::remove_dir_all(folder.join("files")).unwrap();
    desktop.double_click_batch();
    assert_eq!(desktop.exit_status(), 1);
    assert!(desktop.printed().contains("Extract All"));
}
