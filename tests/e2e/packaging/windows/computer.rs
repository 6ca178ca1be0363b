//! A WSL distribution whose Windows drive, at /mnt/c, has real PowerShell.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Machine, kept};

const PROFILE: &str = "c/Users/Zoë d’Arc [2] & Co";
pub const WSLG: &str = "c/Program Files/WSL/wslg.exe";
const POWERSHELL: &str = "c/Windows/System32/WindowsPowerShell/v1.0/powershell.exe";
const POWERSHELL_STAND_IN: &str = r#"#!/bin/bash -eu
[ "${*:1:3} $#" = '-NoProfile -NonInteractive -Command 4' ]
HOME=$STAGE exec "$PWSH" "${@:1:3}" ". \$env:STAGE/com.ps1; $4"
"#;

static PWSH: LazyLock<PathBuf> = LazyLock::new(|| {
    let folders = env::var_os("PATH").unwrap();
    let folders = env::split_paths(&folders).chain([kept("powershell/bin")]);
    folders
        .map(|folder| folder.join("pwsh"))
        .find(|path| path.exists())
        .unwrap_or_else(|| {
            let create = [
                "create",
                "--yes",
                "--override-channels",
                "-c",
                "conda-forge",
                "powershell",
                "-p",
            ];
            let made = Command::new("micromamba")
                .args(create)
                .arg(kept("powershell"))
                .output();
            assert!(
                made.is_ok_and(|made| made.status.success()),
                "install pwsh, or micromamba to fetch it"
            );
            kept("powershell/bin/pwsh")
        })
});

pub struct Computer {
    pub linux: Machine,
}

impl Computer {
    pub fn new() -> Self {
        let mut linux = Machine::with_home("Zoë O'Neil");
        let stage = linux.root().to_owned();
        linux.write(stage.join("mnt").join(WSLG), "");
        linux.write(stage.join("com.ps1"), include_str!("com.ps1"));
        linux.executable(stage.join("mnt").join(POWERSHELL), POWERSHELL_STAND_IN);
        linux.set_variable("STAGE", stage);
        linux.set_variable("PWSH", &*PWSH);
        linux.set_variable("USERPROFILE", format!("/mnt/{PROFILE}"));
        for (name, value) in [
            ("SystemRoot", "/mnt/c/Windows"),
            ("ProgramFiles", "/mnt/c/Program Files"),
            ("LANG", "C.UTF-8"),
            ("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1"),
            ("POWERSHELL_TELEMETRY_OPTOUT", "1"),
        ] {
            linux.set_variable(name, value);
        }
        Self { linux }
    }

    /// Where a path below the computer's /mnt lies for the test itself.
    pub fn file(&self, path: &str) -> PathBuf {
        self.linux
            .root()
            .join("mnt")
            .join(path.trim_start_matches("/mnt/"))
    }

    /// It runs as root of a namespace, in which /etc also has the files of the stage's `etc`.
    pub fn command(&self, words: &[impl AsRef<OsStr>]) -> Command {
        let options = if rustix::process::geteuid().is_root() {
            "-m"
        } else {
            "-rm"
        };
        let script = r#"mount --bind "$STAGE/mnt" /mnt
            [ ! -d "$STAGE/etc" ] || mount -t overlay -o "lowerdir=$STAGE/etc:/etc" etc /etc
            exec "$@""#;
        let mut command = self.linux.launch("unshare");
        command
            .args([options, "sh", "-ec", script, "sh"])
            .args(words);
        command
    }

    /// The paths of the app's shortcuts in the Start menu and on the Desktop.
    pub fn shortcuts(&self, distribution: &str) -> [PathBuf; 2] {
        ["Start Menu/Programs", "OneDrive/Área de Trabalho"]
            .map(|place| self.file(&format!("{PROFILE}/{place}/GPU Ready ({distribution}).lnk")))
    }
}
