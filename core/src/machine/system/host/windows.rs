//! Windows, as seen from WSL: its drive, and its programs through interop.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use super::{Reader, wsl_config};
use crate::base::files::decode;
use crate::machine::process::{Cancel, Environment, Job};
use crate::model::snapshot::host::Wsl;
use crate::model::snapshot::{Ending, Fact};

const CONFIG: &str = "/etc/wsl.conf";
const POWERSHELL: &str = "System32/WindowsPowerShell/v1.0/powershell.exe";
/// Every check waits for this one.
const PROFILE_TIMEOUT: Duration = Duration::from_secs(3);
const PROGRAM_TIMEOUT: Duration = Duration::from_secs(12);

pub(crate) struct Windows<'a> {
    reader: Reader<'a>,
    /// Where the system drive is mounted, such as `/mnt/c`.
    pub drive: String,
    allows_interop: bool,
}

/// A failure is a reason that follows "because".
type Answer<T> = Result<T, String>;

impl<'a> Windows<'a> {
    pub fn find(environment: &'a Environment, cancel: &'a Cancel) -> Answer<Self> {
        Self::find_from(&Reader::new("/", environment, cancel))
    }

    pub(super) fn find_from(reader: &Reader<'a>) -> Answer<Self> {
        let config = linux_config(reader);
        let root = config.setting("automount.root");
        let usual = format!(
            "{}/c",
            root.map_or("/mnt", |root| root.value.trim_end_matches('/'))
        );
        // `C:\134 /mnt/c 9p rw,noatime,aname=drvfs;path=C:\;uid=1000 0 0`
        let mounts = reader.content("/proc/mounts");
        let mounted = (mounts.lines().filter(|mount| mount.contains("drvfs")))
            .filter_map(|mount| mount.split(' ').nth(1));
        let drive = ([usual.as_str()].into_iter().chain(mounted))
            .find(|drive| reader.exists(&format!("{drive}/Windows/System32")))
            .ok_or("the Windows drive is not mounted")?;
        Ok(Self {
            reader: reader.clone(),
            drive: drive.to_owned(),
            allows_interop: config.switch("interop.enabled", false).is_none(),
        })
    }

    /// What a program below the Windows folder prints.
    pub fn run(&self, program: &str, arguments: &[&str]) -> Answer<String> {
        Ok(
            decode(&self.run_within(PROGRAM_TIMEOUT, program, arguments)?)
                .trim()
                .to_owned(),
        )
    }

    pub fn powershell(&self, script: &str) -> Answer<String> {
        let script = format!("[Console]::OutputEncoding = [Text.Encoding]::UTF8; {script}");
        self.run(
            POWERSHELL,
            &["-NoProfile", "-NonInteractive", "-Command", &script],
        )
    }

    /// Explorer's exit status is 1 on success too, so it is only started.
    pub fn explorer(&self, arguments: &[&str]) -> Answer<()> {
        let job = self
            .job("explorer.exe", PROGRAM_TIMEOUT)?
            .arguments(arguments);
        job.detach()
            .map_err(|error| format!("explorer.exe could not be started: {error}"))
    }

    /// `/mnt/d/Files` of `D:\Files`.
    pub fn linux_path(&self, windows_path: &str) -> Option<String> {
        let (letter, rest) = windows_path
            .split_once(":\\")
            .filter(|(letter, _)| letter.len() == 1)?;
        let (root, _) = self.drive.rsplit_once('/')?;
        let rest = rest.replace('\\', "/");
        let paths = [
            format!("{root}/{}/{rest}", letter.to_lowercase()),
            format!("{}/{rest}", self.drive),
        ];
        paths.into_iter().find(|path| self.reader.exists(path))
    }

    pub fn windows_path(&self, linux_path: &str) -> Option<String> {
        self.reader.run("wslpath", &["-w", linux_path])
    }

    /// With `/u`, cmd.exe prints UTF-16, which keeps a name in any alphabet.
    pub fn profile(&self) -> Answer<String> {
        let arguments = ["/d", "/u", "/c", "echo", "%USERPROFILE%"];
        let answer = self.run_within(PROFILE_TIMEOUT, "System32/cmd.exe", &arguments)?;
        // It has no mark, and a long name outside the Latin alphabet defeats a guess.
        let path = encoding_rs::UTF_16LE.decode(&answer).0;
        self.linux_path(path.trim())
            .ok_or("the Windows user's folder is not mounted".to_owned())
    }

    /// `ver` prints `Microsoft Windows [Version 10.0.19045.4651]`, with that word translated.
    pub(super) fn version(&self) -> Answer<String> {
        self.run("System32/cmd.exe", &["/d", "/u", "/c", "ver"])
    }

    /// For when Windows cannot be asked: the only user whose private folder can be listed.
    pub(super) fn only_profile(&self) -> Option<String> {
        let mut profiles = self.reader.paths_in(&format!("{}/Users", self.drive));
        profiles.retain(|profile| {
            !["/Default", "/Default User"]
                .iter()
                .any(|shared| profile.ends_with(shared))
                && matches!(
                    self.reader.names_in(&format!("{profile}/AppData")),
                    Fact::Value(_)
                )
        });
        profiles.pop().filter(|_| profiles.is_empty())
    }

    fn run_within(&self, timeout: Duration, program: &str, arguments: &[&str]) -> Answer<Vec<u8>> {
        let job = self
            .job(program, timeout)?
            .arguments(arguments)
            .sparing_descendants();
        let finished = job.run(self.reader.cancel);
        match finished.ending {
            Ending::Exited(0) => Ok(finished.stdout),
            ending => Err(format!(
                "{} {ending}",
                program.rsplit('/').next().unwrap_or(program)
            )),
        }
    }

    pub fn job(&self, program: &str, timeout: Duration) -> Answer<Job<'a>> {
        let path = self
            .reader
            .path(&format!("{}/Windows/{program}", self.drive));
        self.job_at(&path, timeout)
    }

    /// For a Windows program at any path.
    pub fn job_at(&self, path: &Path, timeout: Duration) -> Answer<Job<'a>> {
        // With no handler registered, the C library would give a Windows program to /bin/sh.
        let mut magic = [0; 2];
        let needs_handler = File::open(path)
            .and_then(|mut file| file.read_exact(&mut magic))
            .is_ok()
            && magic == *b"MZ";
        let has_handler = ["WSLInterop", "WSLInterop-late"].iter().any(|name| {
            self.reader
                .content(&format!("/proc/sys/fs/binfmt_misc/{name}"))
                .starts_with("enabled")
        });
        if !self.allows_interop || (needs_handler && !has_handler) {
            return Err("starting Windows programs (interop) is turned off".to_owned());
        }
        Ok(Job::new(path, self.reader.environment, timeout).folder(&self.reader.path(&self.drive)))
    }
}

pub(super) fn linux_config(reader: &Reader) -> Wsl {
    let text = reader.document(CONFIG);
    let settings = wsl_config::settings(CONFIG, text.value().map_or("", String::as_str));
    Wsl {
        settings,
        ..Wsl::default()
    }
}
