//! A Windows computer made of real PowerShell and stand-ins, with its drive at /mnt/c.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use crate::packaging::{copy_program, kept, package, repository};
use crate::support::{Machine, Outcome, succeed};

const PROFILE: &str = "c/Users/Zoë d’Arc [2] & Co";
pub const WSL: &str = "c/Windows/System32/wsl.exe";
pub const WSLG: &str = "c/Program Files/WSL/wslg.exe";
const POWERSHELL: &str = "c/Windows/System32/WindowsPowerShell/v1.0/powershell.exe";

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
    /// `distributions` is what `wsl.exe --list --verbose` prints.
    pub fn new(distributions: &str) -> Self {
        let mut linux = Machine::with_home("Zoë O'Neil");
        let (stage, sources) = (
            linux.root().to_owned(),
            repository().join("tests/e2e/packaging/windows"),
        );
        for program in [WSL, WSLG, POWERSHELL] {
            copy_program(
                sources.join("stand-in.sh"),
                &stage.join("mnt").join(program),
            );
        }
        fs::copy(sources.join("com.ps1"), stage.join("com.ps1")).unwrap();
        linux.write(stage.join("distributions"), distributions);
        linux.set_variable("STAGE", stage);
        linux.set_variable("PWSH", &*PWSH);
        linux.set_variable("USERPROFILE", format!("/mnt/{PROFILE}"));
        for (name, value) in [
            ("SystemRoot", "/mnt/c/Windows"),
            ("ProgramFiles", "/mnt/c/Program Files"),
            ("WSL_ENCODING", "UTF-16LE"),
            ("WSLG_DISPLAY", "no-server"),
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

    pub fn run(&self, words: &[&str]) -> Outcome {
        let options = if rustix::process::geteuid().is_root() {
            "-m"
        } else {
            "-rm"
        };
        let mut command = self.linux.launch("unshare");
        command.args([
            options,
            "sh",
            "-c",
            r#"mount --bind "$STAGE/mnt" /mnt && exec "$@""#,
            "sh",
        ]);
        command.args(words).output().unwrap().into()
    }

    /// Extracts the zip, and runs the script that its .cmd file names.
    pub fn double_click(&self) -> Outcome {
        let folder = format!("{PROFILE}/GPU Ready (1)");
        fs::create_dir_all(self.file(&folder)).unwrap();
        succeed(
            Command::new("unzip")
                .arg("-o")
                .arg(package("windows.zip"))
                .current_dir(self.file(&folder)),
        );
        let batch = fs::read_to_string(self.file(&folder).join("Start GPU Ready.cmd")).unwrap();
        let script = batch
            .split("-File \"%~dp0")
            .nth(1)
            .unwrap()
            .split("\"\r\n")
            .next()
            .unwrap();
        let script = format!("SCRIPT=/mnt/{folder}/{}", script.replace('\\', "/"));
        let command = ". $env:STAGE/com.ps1; & $env:SCRIPT; exit $LASTEXITCODE";
        self.run(&[
            "env",
            &script,
            PWSH.to_str().unwrap(),
            "-NoProfile",
            "-Command",
            command,
        ])
    }

    /// A log of the stand-ins: `boxes` lists the message boxes, and `started` the programs.
    pub fn noted(&self, name: &str) -> String {
        fs::read_to_string(self.linux.root().join(name)).unwrap_or_default()
    }

    /// The paths of the app's shortcuts in the Start menu and on the Desktop.
    pub fn shortcuts(&self, distribution: &str) -> [PathBuf; 2] {
        ["Start Menu/Programs", "OneDrive/Área de Trabalho"]
            .map(|place| self.file(&format!("{PROFILE}/{place}/GPU Ready ({distribution}).lnk")))
    }
}
