//! Root's own record of each change. An undo trusts nothing else.
//!
//! Anyone may read a record, so that the app can show it. The old text of a file is root's alone.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::command::Command;
use crate::files::{self, failure};
use crate::in_use::Need;
use crate::undo::Undo;
use crate::{Action, Result};

const FOLDER: &str = "/var/lib/gpu-ready";
const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    pub(crate) id: u64,
    user: u32,
    action: Action,
    pub state: State,
    /// What a rollback had to leave.
    pub notes: Vec<String>,
    /// Each is saved before its step starts.
    pub(crate) undo: Vec<Undo>,
    pub(crate) refresh: Vec<Command>,
    pub(crate) need: Option<Need>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Being made or undone. If that was cut off, the helper's next run takes it all back.
    Unfinished,
    InPlace,
    Undone,
}

impl Record {
    pub(crate) fn new(id: u64, user: u32, action: Action) -> Self {
        let (notes, undo, refresh) = Default::default();
        Self {
            format: FORMAT,
            id,
            user,
            action,
            state: State::Unfinished,
            notes,
            undo,
            refresh,
            need: None,
        }
    }

    pub fn read(id: u64) -> Result<Option<Self>> {
        let path = path_of(id);
        let parse = |bytes: Vec<u8>| {
            Self::parse(&bytes).map_err(|fault| format!("{} {fault}", path.display()))
        };
        files::read(&path)?.map(parse).transpose()
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let damaged = |error| format!("is damaged ({error})");
        let tree: serde_json::Value = serde_json::from_slice(bytes).map_err(damaged)?;
        if tree["format"].as_u64() > Some(FORMAT.into()) {
            return Err("is from a newer GPU Ready; use that one".to_owned());
        }
        serde_json::from_value(tree).map_err(damaged)
    }

    pub(crate) fn save(&mut self, state: State) -> Result<()> {
        self.state = state;
        files::replace(
            &path_of(self.id),
            &serde_json::to_vec_pretty(self).unwrap_or_default(),
        )
    }

    /// Why it cannot be undone, as far as the reader may see.
    pub fn edited_since(&self) -> Option<String> {
        self.undo.iter().find_map(Undo::edited_since)
    }

    pub(crate) fn private_file(&self, name: &str) -> PathBuf {
        Path::new(FOLDER).join(format!("private/{}-{name}", self.id))
    }
}

/// Makes the journal's folders. One helper at a time holds what this gives.
pub(crate) fn lock() -> Result<File> {
    let (private, path) = (
        Path::new(FOLDER).join("private"),
        Path::new(FOLDER).join("private/lock"),
    );
    files::inspect(&path)?;
    for (folder, mode) in [(Path::new(FOLDER), 0o755), (&private, 0o700)] {
        DirBuilder::new()
            .recursive(true)
            .mode(mode)
            .create(folder)
            .map_err(failure("create", folder))?;
    }
    let lock = OpenOptions::new()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(&path)
        .map_err(failure("open", &path))?;
    lock.try_lock()
        .map_err(|_| "another change to the system is being made; try again once it is done")?;
    Ok(lock)
}

/// A record that cannot be read is left for the undo that names it, which then says why.
pub(crate) fn unfinished() -> Vec<Record> {
    let names = fs::read_dir(FOLDER).into_iter().flatten().flatten();
    let ids = names.filter_map(|entry| {
        entry
            .file_name()
            .to_str()?
            .strip_suffix(".json")?
            .parse()
            .ok()
    });
    ids.filter_map(|id| Record::read(id).ok()?)
        .filter(|record| record.state == State::Unfinished)
        .collect()
}

fn path_of(id: u64) -> PathBuf {
    Path::new(FOLDER).join(format!("{id}.json"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_format_opens_whole_and_a_newer_one_is_refused() {
        let text = include_str!("../../tests/fixtures/fixes/root-record-1.json");
        let record = Record::parse(text.as_bytes()).unwrap();
        assert_eq!(
            serde_json::to_value(record).unwrap(),
            serde_json::from_str::<serde_json::Value>(text).unwrap()
        );
        assert!(
            Record::parse(br#"{"format": 2}"#)
                .unwrap_err()
                .contains("newer")
        );
    }
}
