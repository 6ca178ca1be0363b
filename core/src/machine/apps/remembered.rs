//! The apps that the user added or marked as not used, and when each last worked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::{Error, Folders, Lock, json};

const FILE: &str = "apps.json";
const LOCK: &str = "apps.lock";
const FORMAT: u32 = 1;
const PATIENCE: Duration = Duration::from_secs(10);

/// Each copy goes by its key, which unlike its id stays the same when another copy turns up.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Remembered {
    format: u32,
    pub added: BTreeSet<PathBuf>,
    pub ignored: BTreeSet<String>,
    /// RFC 3339, in UTC.
    pub last_worked: BTreeMap<String, String>,
    pub opened: BTreeMap<String, Opened>,
}

/// A process that GPU Ready started. Its start time tells it from a later one with the same id.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Opened {
    pub id: i32,
    pub start_ticks: u64,
}

impl Remembered {
    /// Empty where it cannot be read, since a check does not fail for want of it.
    pub fn load() -> Self {
        let remembered = Folders::of_changes().and_then(|folders| Self::read(&folders));
        remembered
            .inspect_err(|error| tracing::warn!(%error, "no list of apps"))
            .unwrap_or_default()
    }

    pub fn update(change: impl FnOnce(&mut Self)) -> Result<(), Error> {
        let folders = Folders::of_changes()?;
        folders.create(&folders.state)?;
        let _lock = Lock::take(&folders.state.join(LOCK), PATIENCE)?.ok_or_else(|| {
            Error::Refused("another GPU Ready is saving the list of apps".to_owned())
        })?;
        let mut remembered = Self::read(&folders)?;
        change(&mut remembered);
        json::write_record(&folders.state.join(FILE), &remembered)
    }

    fn read(folders: &Folders) -> Result<Self, Error> {
        let advice = "move it away to start a new list of apps";
        let read = json::read_record(&folders.state.join(FILE), FORMAT, advice, |_| ())?;
        Ok(Self {
            format: FORMAT,
            ..read
        })
    }
}
