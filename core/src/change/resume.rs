//! What GPU Ready was doing when it had to wait for a restart. It holds a finding as a report
//! would, so it can be checked again but nothing in it can be applied.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::system::ask_windows;
use crate::base::{Error, Folders, fingerprint, json};
use crate::machine::desktop::is_wsl;
use crate::machine::process::Cancel;
use crate::machine::shortcut;
use crate::model::diagnosis::Finding;

const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    format: u32,
    waiting: Option<Waiting>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Waiting {
    pub finding: Finding,
    pub summary: String,
    /// The id of the change, if GPU Ready made one.
    pub change: Option<String>,
    /// What the user has to do.
    pub advice: String,
    start: String,
}

impl Waiting {
    pub fn new(finding: &Finding, summary: &str, change: Option<String>, advice: String) -> Self {
        Self {
            finding: finding.clone(),
            summary: summary.to_owned(),
            change,
            advice,
            start: this_start(),
        }
    }

    pub fn load() -> Option<Self> {
        json::read_or_restart::<Stored>(&path().ok()?, FORMAT)
            .ok()?
            .waiting
    }

    pub fn save(self) -> Result<(), Error> {
        let folders = Folders::of_changes()?;
        folders.create(&folders.state)?;
        json::write(
            &path()?,
            &Stored {
                format: FORMAT,
                waiting: Some(self),
            },
        )
    }

    pub fn has_restarted(&self) -> bool {
        self.start != this_start()
    }
}

/// Has the window open when the user next signs in.
pub(crate) fn reopen_at_sign_in(cancel: &Cancel) -> Result<(), Error> {
    if is_wsl() {
        ask_windows(gpu_ready_windows::Action::ReopenAtSignIn, cancel)
    } else {
        shortcut::start_at_sign_in(true)
    }
}

pub(crate) fn forget() -> Result<(), Error> {
    let path = path()?;
    shortcut::start_at_sign_in(false)?;
    fs::remove_file(&path).map_err(Error::file("remove", &path))
}

pub(super) fn forget_change(id: &str) -> Result<(), Error> {
    match Waiting::load() {
        Some(waiting) if waiting.change.as_deref() == Some(id) => forget(),
        _ => Ok(()),
    }
}

fn path() -> Result<PathBuf, Error> {
    Ok(Folders::of_changes()?.state.join("resume.json"))
}

/// Differs after a reboot, after WSL has restarted this Linux, and after a login that brought a group.
fn this_start() -> String {
    let boot = procfs::sys::kernel::random::boot_id().ok();
    let init = procfs::process::Process::new(1)
        .and_then(|init| init.stat())
        .ok();
    let groups = rustix::process::getgroups().ok();
    fingerprint(format!("{boot:?} {:?} {groups:?}", init.map(|stat| stat.starttime)).as_bytes())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_first_format_opens_whole_and_offers_nothing_to_apply() {
        let text = include_str!("../../../tests/fixtures/fixes/resume-1.json");
        let waiting = serde_json::from_str::<super::Stored>(text)
            .unwrap()
            .waiting
            .unwrap();
        assert_eq!(
            (waiting.finding.id.as_str(), waiting.change.as_deref()),
            ("wsl-gpu-disabled", Some("y1"))
        );
        assert!(waiting.has_restarted() && waiting.finding.system_fix().is_none());
    }
}
