//! The journal as it is stored.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::settings::{self, InstalledHooks};
use super::{AnyChange, ChangeKind, first_format};
use crate::base::{Error, Folders, json};

const FORMAT: u32 = 2;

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

impl FixState {
    /// Whether the change is in place, or on its way there.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Intended | Self::Applied | Self::Verified)
    }
}

/// A change with the words that the user has seen and agreed to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// A cause id. It is empty for a set-up.
    pub cause: String,
    /// What it does.
    pub summary: String,
    /// Why it was needed.
    pub reason: String,
    /// The files and the exact lines, or the commands.
    pub preview: String,
    #[serde(flatten)]
    pub change: AnyChange,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub id: String,
    pub state: FixState,
    #[serde(flatten)]
    pub plan: Plan,
    /// RFC 3339, in UTC, like the next two.
    pub applied_at: String,
    pub verified_at: Option<String>,
    pub undone_at: Option<String>,
    /// Why GPU Ready took it back by itself.
    pub note: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Records {
    format: u32,
    /// The oldest first.
    #[serde(rename = "fixes")]
    pub list: Vec<Record>,
    /// Settings share these, so they belong to no one record.
    #[serde(flatten)]
    pub hooks: InstalledHooks,
}

impl Record {
    pub fn kind(&self) -> ChangeKind {
        self.plan.change.kind()
    }

    /// Root rolls back its own work, and a change that waits for a restart must stay.
    pub fn is_unfinished(&self) -> bool {
        self.kind() != ChangeKind::System
            && !matches!(self.state, FixState::Verified | FixState::Undone)
    }
}

impl Records {
    pub fn path(folders: &Folders) -> PathBuf {
        folders.state.join("journal.json")
    }

    /// Needs no lock, since the file is only ever replaced whole.
    pub fn load(folders: &Folders) -> Result<Self, Error> {
        let advice = format!(
            "move it away to start a new record of fixes, and delete {} to switch off the fixes \
             that it listed",
            settings::scripts_folder(folders).display()
        );
        let mut records: Self = json::read_record(
            &Self::path(folders),
            FORMAT,
            &advice,
            first_format::upgrade_settings,
        )?;
        for record in first_format::package_records(folders)? {
            records.adopt(record);
        }
        Ok(records)
    }

    pub fn save(&mut self, folders: &Folders) -> Result<(), Error> {
        self.format = FORMAT;
        self.forget_old_undone();
        json::write_record(&Self::path(folders), self)?;
        first_format::remove_package_records(folders)
    }

    pub fn find(&self, id: &str) -> Option<&Record> {
        self.list.iter().find(|record| record.id == id)
    }

    pub fn active(&self) -> impl Iterator<Item = &Record> {
        self.list.iter().filter(|record| record.state.is_active())
    }

    pub fn next_id(&self, kind: ChangeKind) -> String {
        let prefix = kind.policy().id_prefix;
        let number = |record: &Record| record.id.strip_prefix(prefix)?.parse::<u64>().ok();
        let last = self.list.iter().filter_map(number).max().unwrap_or(0);
        format!("{prefix}{}", last.saturating_add(1))
    }

    /// The kinds that have something to finish or to roll back.
    pub fn unfinished_kinds(&self) -> Vec<ChangeKind> {
        let unfinished = self.list.iter().filter(|record| record.is_unfinished());
        let stray_lines = settings::has_stray_lines(self).then_some(ChangeKind::Setting);
        unfinished.map(Record::kind).chain(stray_lines).collect()
    }

    pub fn merge(&mut self, other: Self) {
        other.list.into_iter().for_each(|record| self.adopt(record));
        self.list
            .sort_by(|first, second| first.applied_at.cmp(&second.applied_at));
        self.hooks.merge(other.hooks);
    }

    /// Takes in a record from another file. A kill may have left it in both, and it keeps its id
    /// unless that is taken.
    fn adopt(&mut self, mut record: Record) {
        if let Some(same) = self
            .list
            .iter_mut()
            .find(|known| known.plan == record.plan && known.applied_at == record.applied_at)
        {
            record.id.clone_from(&same.id);
            *same = record;
        } else {
            if self.find(&record.id).is_some() {
                record.id = self.next_id(record.kind());
            }
            self.list.push(record);
        }
    }

    fn forget_old_undone(&mut self) {
        let mut newer = HashMap::new();
        self.list.reverse();
        self.list.retain(|record| {
            let count: &mut usize = newer.entry(record.kind()).or_default();
            *count += usize::from(record.state == FixState::Undone);
            record.state != FixState::Undone || *count <= record.kind().policy().undone_kept
        });
        self.list.reverse();
    }
}
