//! What a set-up makes, recorded first so that it can be removed after a failure or a kill.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::kernel;
use crate::base::Error;
use crate::change::packages::tree;
use crate::change::packages::tree::OWN_FOLDER;

/// Everything that venv, uv and wheels put at the top of an environment.
const PARTS: &[&str] = &[
    ".gitignore",
    ".lock",
    "CACHEDIR.TAG",
    "bin",
    "etc",
    "include",
    "lib",
    "lib64",
    "man",
    "pyvenv.cfg",
    "share",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Unfinished {
    folder: PathBuf,
    kernel: PathBuf,
    /// The folders that did not exist, the innermost first.
    created: Vec<PathBuf>,
}

impl Unfinished {
    pub(crate) fn new(folder: &Path, kernel: &Path) -> Self {
        let all = folder.ancestors().chain(kernel.ancestors());
        let mut created: Vec<PathBuf> = all.filter(|it| !it.exists()).map(Into::into).collect();
        created.sort_by(|first, second| second.cmp(first));
        Self {
            folder: folder.to_owned(),
            kernel: kernel.to_owned(),
            created,
        }
    }

    /// Holds the downloads. While it exists, the environment is the one that GPU Ready began.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.folder.join(format!("{OWN_FOLDER}setup"))
    }

    /// Leaves whatever the user has put there since.
    pub fn remove(&self) -> Result<(), Error> {
        if self.scratch().is_dir() {
            let parts = PARTS.iter().map(|part| self.folder.join(part));
            for path in parts.chain([self.kernel.join(kernel::FILE), self.scratch()]) {
                tree::remove(&path).map_err(Error::file("remove", &path))?;
            }
        }
        for folder in &self.created {
            fs::remove_dir(folder).ok();
        }
        Ok(())
    }
}
