//! The real .exe, asked to restart WSL or to wait for the next sign-in.

use std::os::unix::fs::symlink;
use std::{fs, thread};

use super::desktop::{Desktop, PROGRAM, downloaded, read};
use super::wine::PROFILE;
use super::wsl::Wsl;
use crate::host::system::System;
use crate::host::windows::PROFILE as PROFILE_IN_LINUX;
use crate::root::windows::{APP, FIX};

const BUSY: &[&str] = &[
    "* Debian Running 2",
    "Ubuntu Running 2",
    "docker-desktop Running 2",
];

impl Desktop {
    /// The Linux program that asks only notes how it is started.
    fn request(&mut self, action: &str) {
        let script = "#!/bin/sh\necho \"$WSL_DISTRO_NAME $*\" >~/started\n";
        let app = self.computer.linux.executable("l’été $HOME/app", script);
        let program = downloaded(PROGRAM);
        self.start(&[&program, action, "Ubuntu", "user", app.to_str().unwrap()]);
    }

    #[track_caller]
    fn assert_resumes(&mut self) {
        let note = self.computer.linux.home().join("started");
        let started = self.wait(|_| Some(read(&note)).filter(|it| !it.is_empty()));
        assert_eq!(started, "Ubuntu --resume\n");
    }
}

#[test]
#[ignore = "slow: needs Wine"]
fn wsl_is_restarted_only_by_a_deliberate_choice_and_the_app_resumes() {
    let mut desktop = Desktop::new(Wsl::with(BUSY));
    desktop.request("restart-wsl");
    desktop.answer("restart-wsl", "Restart WSL?", &["Return"]);
    assert_eq!(desktop.exit_status(), 3);
    assert!(desktop.wsl.changes.is_empty());

    desktop.request("restart-wsl");
    desktop.answer("restart-wsl", "Restart WSL?", &["Tab", "Return"]);
    assert_eq!(desktop.exit_status(), 0);
    assert_eq!(desktop.wsl.changes, ["--shutdown"]);
    desktop.assert_resumes();
}

#[test]
#[ignore = "slow: needs Wine"]
fn the_app_resumes_after_a_restart_of_windows() {
    let mut desktop = Desktop::new(Wsl::with(BUSY));
    desktop.request("reopen-at-sign-in");
    assert_eq!(desktop.exit_status(), 0);
    assert!(desktop.opened.is_empty());
    desktop.restart_windows();
    desktop.assert_resumes();
}

/// In place of WSL's interop. The test starts the real program, and says how it ended.
const INTEROP: &str = r#"printf '%s\n' "$@" >/draft; mv /draft /request
for _ in $(seq 3000); do [ -s /ending ] && break; sleep 0.1; done
ending=$(cat /ending); rm /ending; eval "$ending""#;

#[test]
#[ignore = "slow: needs Wine"]
fn the_real_app_has_wslconfig_edited_is_stopped_resumes_and_undoes_it() {
    let original = "[wsl2]\r\ngpuSupport=false\r\n";
    let system = System::unshared(original, INTEROP);
    let mut desktop = Desktop::new(Wsl::with(&["* Ubuntu-24.04 Running 2"]));
    let (profile, shared) = (desktop.wine.file(PROFILE), system.path(PROFILE_IN_LINUX));
    for entry in fs::read_dir(&profile).unwrap().flatten() {
        symlink(
            profile.with_extension("own").join(entry.file_name()),
            shared.join(entry.file_name()),
        )
        .ok();
    }
    fs::rename(&profile, profile.with_extension("own")).unwrap();
    symlink(&shared, &profile).unwrap();
    let start_requested = |desktop: &mut Desktop| {
        let request = desktop.wait(|_| fs::read_to_string(system.path("/request")).ok());
        fs::remove_file(system.path("/request")).unwrap();
        let program = downloaded(PROGRAM);
        desktop.start(&Vec::from_iter(
            [&*program].into_iter().chain(request.lines()),
        ));
    };
    let pass_on = |desktop: &mut Desktop| {
        start_requested(desktop);
        system.write("/ending", format!("exit {}", desktop.exit_status()));
    };

    thread::scope(|scope| {
        scope.spawn(|| system.enter(&[&["sh", "-c", "\"$@\"; :", "sh", APP], FIX].concat()));
        pass_on(&mut desktop);
        start_requested(&mut desktop);
        desktop.answer("restart-for-fix", "Restart WSL?", &["Tab", "Return"]);
        desktop.wait(|it| (it.wsl.changes == ["--shutdown"]).then_some(()));
        system.write("/ending", "kill -KILL $PPID");
    });
    let edited = "[wsl2]\r\n# Set aside by GPU Ready: gpuSupport=false\r\n";
    assert_eq!(read(&desktop.config()), edited);

    system.share_card();
    let reopening = desktop.window(1);
    let (_, command) = reopening.split_once(" -- ").unwrap();
    let resumed = system.enter(&["bash", "-lc", command]).expect_code(0);
    assert!(resumed.stdout.contains("Fixed, and retested"), "{resumed}");

    thread::scope(|scope| {
        scope.spawn(|| system.run(&["undo", "y1", "--yes"]).expect_code(0));
        pass_on(&mut desktop);
    });
    assert_eq!(read(&desktop.config()), original);
}
