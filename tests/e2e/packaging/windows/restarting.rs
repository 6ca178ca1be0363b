//! The real .exe, asked to restart WSL or to wait for the next sign-in.

use super::desktop::{Desktop, PROGRAM, downloaded, read};
use super::wsl::Wsl;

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
