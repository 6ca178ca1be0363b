//! `fix --system` in a staged WSL, with a script in place of the Windows program.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::{assert_says, read};
use crate::host::system::System;
use crate::host::windows::PROFILE;

pub const APP: &str = env!("CARGO_BIN_EXE_gpu-ready");
pub const FIX: &[&str] = &["fix", "--system", "--yes"];
const SWITCHED_OFF: &str = "[wsl2]\r\ngpuSupport=false\r\n";

impl System {
    /// A WSL that does not share its card. The script's body may use the request's word as `$1`.
    pub fn unshared(config: &str, windows_program: &str) -> Self {
        let system = Self::wsl();
        system.write(&format!("{PROFILE}/.wslconfig"), config);
        fs::remove_file(system.path("/dev/dxg")).unwrap();
        fs::rename(system.path("/usr/lib/wsl/lib"), system.path("/unmounted")).unwrap();
        let prefix = Path::new(APP).ancestors().nth(2).unwrap().display();
        system.script(
            &format!("{prefix}/lib/gpu-ready/gpu-ready-windows.exe"),
            &format!("echo \"$0 $*\" >>/requests\n{windows_program}"),
        );
        system
    }

    pub fn share_card(&self) {
        self.write("/dev/dxg", "");
        fs::rename(self.path("/unmounted"), self.path("/usr/lib/wsl/lib")).unwrap();
    }

    /// The word of each request so far. Each must have run from the Windows drive.
    fn requests(&self) -> Vec<String> {
        let program = format!("{PROFILE}/AppData/Local/GPU Ready/gpu-ready-windows.exe ");
        let asker = format!(" Ubuntu-24.04 user {APP}");
        let word = |line: &str| Some(line.strip_prefix(&program)?.strip_suffix(&asker)?.into());
        let lines = read(self, "/requests");
        lines.lines().map(|line| word(line).expect(line)).collect()
    }

    fn changes(&self) -> Vec<Value> {
        let history = self.run(&["history", "--json"]).json();
        history["fixes"].as_array().unwrap().clone()
    }
}

#[test]
fn a_setting_is_previewed_set_aside_retested_after_the_restart_and_restored() {
    let config = "[wsl2]\nkernel=C:\\\\k\nmemory=8GB\nKERNELMODULES=C:\\\\m\n";
    let system = System::unshared(config, "");
    let preview = system.run(&["fix", "--system", "--dry-run"]).stdout;
    let lines = [
        "- kernel=C:",
        "+ # Set aside by GPU Ready: kernelModules=C:",
    ];
    assert_says(&preview, &lines);
    assert!(system.requests().is_empty());

    assert_says(&system.run(FIX).stdout, &["opens again by itself"]);
    system.share_card();
    let resumed = system.run(&["--resume"]).expect_code(0).stdout;
    assert_says(&resumed, &["Fixed, and retested", "undo y1"]);
    system.run(&["undo", "y1", "--yes"]).expect_code(0);
    let requests = ["set-aside-kernel", "restart-wsl", "restore-kernel"];
    assert_eq!(system.requests(), requests);
}

#[test]
fn a_declined_restart_leaves_the_setting_waiting_and_a_refused_undo_keeps_it_listed() {
    let script = "case $1 in restart-*) exit 3 ;; restore-*) echo 'set anew'; exit 10 ;; esac";
    let system = System::unshared(SWITCHED_OFF, script);
    let told = system.run(FIX).expect_code(1).stdout;
    assert_says(&told, &["Waiting for a restart", "Then open GPU Ready"]);
    let refused = system.run(&["undo", "y1", "--yes"]).expect_code(2);
    assert_says(&refused.stderr, &["set anew"]);
    assert_eq!(system.changes()[0]["state"], "applied");
}

#[test]
fn what_windows_declines_refuses_or_blocks_is_told_and_leaves_no_record() {
    for (config, script, reason) in [
        ("", "exit 3", "ancelled"),
        (SWITCHED_OFF, "echo 'it is read-only'; exit 10", "read-only"),
        (SWITCHED_OFF, "exit 1", "may have blocked it"),
    ] {
        let system = System::unshared(config, script);
        assert_says(&system.run(FIX).expect_code(1).stdout, &[reason]);
        assert_eq!((system.requests().len(), system.changes().len()), (1, 0));
        let record = system
            .machine
            .home()
            .join(".local/state/gpu-ready/resume.json");
        assert!(!record.exists());
    }
}

#[test]
fn an_update_is_retested_however_wsl_ends_the_app() {
    for stopping in ["kill -KILL $PPID", "kill $PPID; exec sleep 60", "kill $$"] {
        let system = System::unshared("", stopping);
        system.enter(&[&["sh", "-c", "\"$@\"; :", "sh", APP], FIX].concat());
        assert_eq!(system.requests(), ["update-wsl"]);
        system.share_card();
        let resumed = system.run(&["--resume"]).expect_code(0).stdout;
        assert_says(&resumed, &["Fixed, and retested"]);
        let refused = system.run(&["undo", "y1", "--yes"]).expect_code(2);
        assert_says(&refused.stderr, &["cannot be undone"]);
    }
}

#[test]
fn wsl_1_is_converted() {
    let system = System::unshared("", "");
    system.write("/mounts", "rootfs / wslfs rw,noatime 0 0\n");
    let as_wsl1 = "mount --bind /mounts /proc/$$/mounts && exec \"$@\"";
    let told = system.enter(&[&["sh", "-c", as_wsl1, "sh", APP], FIX].concat());
    assert_says(&told.stdout, &["wsl --set-version Ubuntu-24.04 2"]);
    assert_eq!(system.requests(), ["convert-to-wsl2"]);
}
