//! The user's choice, the environments that they added, and each one's last result.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::installation::{Installation, identity};
use super::{LastResult, PythonListing};
use crate::base::files::text;
use crate::base::{Error, Folders, Lock, json};

const FILE: &str = "environments.json";
const LOCK: &str = "environments.lock";
const FORMAT: u32 = 1;
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memory {
    format: u32,
    pub chosen: Option<PathBuf>,
    pub added: Vec<PathBuf>,
    /// By identity.
    results: BTreeMap<String, KeptResult>,
}

#[derive(Debug, Serialize, Deserialize)]
struct KeptResult {
    /// As [`Installation::packages`] was then.
    packages: String,
    result: LastResult,
}

impl Memory {
    /// Empty where it cannot be read, since a check does not fail for want of it.
    pub fn load() -> Self {
        let memory = Folders::locate().and_then(|folders| Self::read(&folders));
        memory
            .inspect_err(|error| tracing::warn!(%error, "no environments"))
            .unwrap_or_default()
    }

    pub fn update(change: impl FnOnce(&mut Self)) -> Result<Self, Error> {
        let folders = Folders::locate()?;
        folders.create(&folders.state)?;
        let _lock = Lock::take(&folders.state.join(LOCK), PATIENCE)?.ok_or_else(|| {
            Error::Refused("another GPU Ready is saving the list of environments".to_owned())
        })?;
        let mut memory = Self::read(&folders)?;
        memory
            .results
            .retain(|identity, _| fs::symlink_metadata(identity).is_ok());
        change(&mut memory);
        json::write(&folders.state.join(FILE), &memory)?;
        Ok(memory)
    }

    fn read(folders: &Folders) -> Result<Self, Error> {
        Ok(Self {
            format: FORMAT,
            ..json::read_or_restart(&folders.state.join(FILE), FORMAT)?
        })
    }

    pub fn add(&mut self, interpreter: &Path) {
        self.added
            .retain(|earlier| identity(earlier) != identity(interpreter));
        self.added.push(interpreter.to_owned());
    }

    pub fn keep_result(&mut self, installation: &Installation, result: LastResult) {
        let kept = KeptResult {
            packages: installation.packages.clone(),
            result,
        };
        self.results.insert(text(&installation.identity), kept);
    }

    /// The listing, with what is remembered about it.
    pub fn annotate(&self, installation: &Installation) -> PythonListing {
        let kept = self.results.get(&text(&installation.identity));
        let kept = kept.filter(|kept| kept.packages == installation.packages);
        PythonListing {
            is_chosen: self.chosen.as_deref().map(identity).as_ref()
                == Some(&installation.identity),
            last_result: kept.map(|kept| kept.result.clone()),
            ..installation.listing.clone()
        }
    }
}
