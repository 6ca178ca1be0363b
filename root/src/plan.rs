//! What an action comes to on this machine. The preview and the helper each work it out.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Group;
use crate::apt::Transaction;
use crate::command::Command;
use crate::files::fingerprint;
use crate::in_use::Need;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// What it does, in plain sentences.
    pub words: String,
    /// What it takes effect after.
    pub restart: Option<Restart>,
    pub(crate) steps: Vec<Step>,
    /// Run after the steps, and again after they are undone.
    pub(crate) refresh: Vec<Command>,
    pub(crate) need: Option<Need>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Restart {
    /// Logging out and in.
    Session,
    /// This one Linux, on WSL.
    Distribution,
    Wsl,
    Computer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    Write {
        path: PathBuf,
        before: Vec<u8>,
        after: Vec<u8>,
    },
    /// A tool writes a private copy of the file, whose path ends its last argument.
    Generate {
        path: PathBuf,
        tool: Command,
    },
    Join {
        user: String,
        group: Group,
    },
    Packages(Transaction),
    Run {
        command: Command,
        undo: Option<Command>,
    },
}

impl Plan {
    pub(crate) fn new(words: impl Into<String>, steps: Vec<Step>) -> Self {
        Self {
            words: words.into(),
            steps,
            ..Self::default()
        }
    }

    pub fn digest(&self) -> String {
        fingerprint(&serde_json::to_vec(self).unwrap_or_default())
    }

    /// A reload or a restart leaves nothing to take back.
    pub fn can_be_undone(&self) -> bool {
        self.steps
            .iter()
            .any(|step| !matches!(step, Step::Run { undo: None, .. }))
    }

    /// The exact files, lines, packages and commands.
    pub fn lines(&self) -> Vec<String> {
        let refresh = self.refresh.iter().map(|command| format!("Run: {command}"));
        self.steps
            .iter()
            .flat_map(Step::lines)
            .chain(refresh)
            .collect()
    }
}

impl Step {
    pub fn run(command: Command) -> Self {
        Self::Run {
            command,
            undo: None,
        }
    }

    fn lines(&self) -> Vec<String> {
        match self {
            Self::Write {
                path,
                before,
                after,
            } => {
                let [before, after] = [before, after].map(|text| String::from_utf8_lossy(text));
                let (mut old, mut lines) =
                    (before.lines(), vec![format!("In {}:", path.display())]);
                for new in after.lines() {
                    let old = old.next();
                    if old != Some(new) {
                        lines.extend(old.map(|old| format!("- {old}")));
                        lines.push(format!("+ {new}"));
                    }
                }
                lines
            }
            Self::Generate { path, tool } => vec![format!("Run: {tool}{}", path.display())],
            Self::Join { user, group } => {
                vec![format!("Run: gpasswd --add {user} {}", group.name())]
            }
            Self::Packages(transaction) => transaction.lines(),
            Self::Run { command, .. } => vec![format!("Run: {command}")],
        }
    }
}
