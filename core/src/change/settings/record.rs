//! The journal as it is stored.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Request;
use super::hook::{Hook, Installed};
use crate::base::{Error, Folders, json};

const FORMAT: u32 = 1;
/// Older undone fixes leave the history.
const MOST_UNDONE: usize = 200;

/// How far a fix has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FixState {
    /// Recorded, with its files not yet all written.
    Intended,
    /// Written, and not yet retested.
    Applied,
    /// Retested from a new terminal.
    Verified,
    Undoing,
    Undone,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub id: String,
    pub state: FixState,
    #[serde(flatten)]
    pub request: Request,
    pub hooks: Vec<Hook>,
    pub preview: String,
    /// RFC 3339, in UTC, like the next two.
    pub applied_at: String,
    pub verified_at: Option<String>,
    pub undone_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Ledger {
    format: u32,
    /// The oldest first.
    pub fixes: Vec<Record>,
    /// Each is recorded before its file is touched, and forgotten after it is restored.
    pub installed: Vec<Installed>,
    /// Folders made for a hook, outside GPU Ready's own.
    pub created_folders: Vec<PathBuf>,
}

impl FixState {
    /// Whether the generated scripts include the fix.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Intended | Self::Applied | Self::Verified)
    }
}

impl Ledger {
    pub fn path(folders: &Folders) -> PathBuf {
        folders.state.join("journal.json")
    }

    /// Needs no lock, since the file is only ever replaced whole.
    pub fn load(folders: &Folders) -> Result<Self, Error> {
        let advice = format!(
            "move it away to start a new record of fixes, and delete {} to switch off the fixes \
             that it listed",
            super::generated::folder(folders).display()
        );
        json::read_record(&Self::path(folders), FORMAT, &advice)
    }

    pub fn save(&mut self, folders: &Folders) -> Result<(), Error> {
        self.format = FORMAT;
        let is_undone = |fix: &Record| fix.state == FixState::Undone;
        let undone = self.fixes.iter().filter(|fix| is_undone(fix)).count();
        let excess = undone.saturating_sub(MOST_UNDONE);
        self.fixes
            .extract_if(.., |fix| is_undone(fix))
            .take(excess)
            .for_each(drop);
        json::write_record(&Self::path(folders), self)
    }

    pub fn active(&self) -> impl Iterator<Item = &Record> {
        self.fixes.iter().filter(|fix| fix.state.is_active())
    }

    pub fn next_id(&self) -> String {
        let numbers = self
            .fixes
            .iter()
            .filter_map(|fix| fix.id.parse::<u64>().ok());
        numbers.max().unwrap_or(0).saturating_add(1).to_string()
    }

    pub fn is_wanted(&self, hook: &Hook) -> bool {
        self.active().any(|fix| fix.hooks.contains(hook))
    }

    pub fn has_unfinished_work(&self) -> bool {
        self.fixes
            .iter()
            .any(|fix| !matches!(fix.state, FixState::Verified | FixState::Undone))
            || self
                .installed
                .iter()
                .any(|installed| !self.is_wanted(&installed.hook))
    }
}
