//! Takes back one step. Each can be cut off and run again, also when its step never started.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::apt::Reversal;
use crate::command::Command;
use crate::files::{self, fingerprint};
use crate::{Group, Result, caller};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Undo {
    File {
        path: PathBuf,
        /// The fingerprint of the new text.
        written: String,
        /// A copy of the old text, if there was any.
        original: Option<PathBuf>,
        made_folder: bool,
    },
    Leave {
        user: String,
        group: Group,
    },
    Packages(Reversal),
    Run(Command),
}

impl Undo {
    pub fn edited_since(&self) -> Option<String> {
        let Self::File { path, written, .. } = self else {
            return None;
        };
        let now = files::read(path).ok()??;
        (fingerprint(&now) != *written).then(|| format!("{} has been edited since", path.display()))
    }

    pub fn obstacle(&self) -> Result<()> {
        match self {
            Self::File { path, .. } => {
                files::inspect(path).and(self.edited_since().map_or(Ok(()), Err))
            }
            Self::Packages(reversal) => reversal.obstacle(),
            Self::Leave { .. } | Self::Run(_) => Ok(()),
        }
    }

    /// Gives a note on what it had to leave.
    pub fn run(&self) -> Result<Option<String>> {
        match self {
            Self::File {
                path,
                written,
                original,
                made_folder,
            } => {
                let now = files::read(path)?;
                files::remove(&files::draft_of(path))?;
                let old = original.as_deref().map(files::read).transpose()?.flatten();
                match now {
                    Some(now) if Some(&now) == old.as_ref() => {}
                    Some(now) if fingerprint(&now) != *written => {
                        return Ok(Some(format!(
                            "{} had been edited since, and was left as it is.",
                            path.display()
                        )));
                    }
                    Some(_) if original.is_none() => files::remove(path)?,
                    Some(_) => {
                        files::replace(path, &old.ok_or("the copy of the old file is gone")?)?
                    }
                    None => {}
                }
                if let Some(folder) = path.parent().filter(|_| *made_folder) {
                    // It stays if anything else has been put there.
                    fs::remove_dir(folder).ok();
                }
            }
            Self::Leave { user, group } if caller::is_member(user, group.name())? => {
                Command::new("gpasswd", &["--delete", user, group.name()])?.run()?;
            }
            Self::Leave { .. } => {}
            Self::Packages(reversal) => reversal.run()?,
            Self::Run(command) => drop(command.run()?),
        }
        Ok(None)
    }
}
