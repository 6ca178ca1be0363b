//! The kinds of change, and how the journal treats each.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Change;
use super::app_option::AppOptionChange;
use super::packages::PackageChange;
use super::settings::SettingChange;
use super::setup::SetupChange;
use super::system::SystemChange;

/// What a change does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// Corrects variables or limits.
    Setting,
    /// Repairs an environment's packages.
    Package,
    /// Makes a new environment.
    Setup,
    /// Edits one value in an app's own options file.
    AppOption,
    /// Needs root or Windows.
    System,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum AnyChange {
    Setting(SettingChange),
    Package(PackageChange),
    Setup(SetupChange),
    AppOption(AppOptionChange),
    System(SystemChange),
}

pub(super) struct Policy {
    pub id_prefix: &'static str,
    pub lock: WorkLock,
    /// Older undone changes leave the history.
    pub undone_kept: usize,
    /// For one that the next start found unfinished.
    pub interrupted_note: Option<&'static str>,
}

/// Held from the start of a change until it is verified. Downloads have their own, since they
/// can take hours, in which a setting can still be fixed or undone.
#[derive(PartialEq)]
pub(super) struct WorkLock {
    /// As in release 0.1.0, so that a running copy of it is kept out too.
    pub file: &'static str,
    pub patience: Duration,
    /// What its holder is doing.
    pub activity: &'static str,
}

const SETTINGS: WorkLock = WorkLock {
    file: "journal.lock",
    patience: Duration::from_secs(120),
    activity: "making a change",
};
const DOWNLOADS: WorkLock = WorkLock {
    file: "packages.lock",
    patience: Duration::from_secs(3),
    activity: "changing packages",
};
const SYSTEM: WorkLock = WorkLock {
    file: "system.lock",
    patience: Duration::from_secs(3),
    activity: "changing the system",
};

impl ChangeKind {
    /// Whether `undo` without an id may take it back.
    pub fn is_fix(self) -> bool {
        matches!(self, Self::Setting | Self::Package | Self::AppOption)
    }

    /// What the history calls one, such as "Fix".
    pub fn word(self) -> &'static str {
        if self == Self::Setup { "Set-up" } else { "Fix" }
    }

    pub(super) fn policy(self) -> Policy {
        match self {
            Self::Setting => Policy {
                id_prefix: "",
                lock: SETTINGS,
                undone_kept: 200,
                interrupted_note: None,
            },
            Self::Package => Policy {
                id_prefix: "r",
                lock: DOWNLOADS,
                undone_kept: 50,
                interrupted_note: Some(
                    "It was interrupted, so GPU Ready took it back at its next start.",
                ),
            },
            Self::AppOption => Policy {
                id_prefix: "a",
                lock: SETTINGS,
                undone_kept: 50,
                interrupted_note: None,
            },
            Self::System => Policy {
                id_prefix: "y",
                lock: SYSTEM,
                undone_kept: 50,
                interrupted_note: None,
            },
            // One that did not finish has left nothing to speak of.
            Self::Setup => Policy {
                id_prefix: "s",
                lock: DOWNLOADS,
                undone_kept: 0,
                interrupted_note: None,
            },
        }
    }
}

impl AnyChange {
    pub(super) fn kind(&self) -> ChangeKind {
        match self {
            Self::Setting(_) => ChangeKind::Setting,
            Self::Package(_) => ChangeKind::Package,
            Self::Setup(_) => ChangeKind::Setup,
            Self::AppOption(_) => ChangeKind::AppOption,
            Self::System(_) => ChangeKind::System,
        }
    }

    pub(super) fn as_change(&self) -> &dyn Change {
        match self {
            Self::Setting(change) => change,
            Self::Package(change) => change,
            Self::Setup(change) => change,
            Self::AppOption(change) => change,
            Self::System(change) => change,
        }
    }
}
