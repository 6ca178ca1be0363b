//! Finds the user's apps, reads how they start, tests them and opens them.

mod discovery;
mod installed;
mod launchers;
mod logs;
mod native;
mod ollama;
pub(crate) mod opening;
pub(crate) mod option_edits;
mod option_files;
mod paths;
mod recognition;
pub(crate) mod remembered;
mod running;
mod search;
mod start_files;
mod subject;
mod tiny_model;

use std::time::Duration;

pub(crate) use discovery::{discover, named, on_windows, pick};
pub(crate) use installed::InstalledApp;
pub(crate) use subject::{AppSubject, AppTest, Known};

use super::process::{Cancel, Environment};
use crate::model::snapshot::Snapshot;

#[cfg(any(test, fuzzing))]
pub(crate) const LOG_FUZZERS: &[fn(&[u8])] = &[ollama::fuzz::logs];

const FINDERS: &[Finder] = &[ollama::find];

/// Reads only. It takes a terminal's settings, and gives `None` where the app is not installed.
type Finder = fn(&Environment, &Cancel) -> Option<Box<dyn FoundApp>>;

/// An app with a test of its own, with what a snapshot may not keep, such as all its variables.
pub(crate) trait FoundApp: Send {
    fn name(&self) -> &str;

    /// Adds its facts to a snapshot in which the driver has been tested.
    fn test(self: Box<Self>, snapshot: &mut Snapshot, timeout: Option<Duration>, cancel: &Cancel);
}

pub(crate) fn with_own_tests(terminal: &Environment, cancel: &Cancel) -> Vec<Box<dyn FoundApp>> {
    FINDERS
        .iter()
        .filter_map(|find| find(terminal, cancel))
        .collect()
}
