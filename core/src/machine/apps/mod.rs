//! Finds and tests the apps that have a test of their own.

mod ollama;

use std::time::Duration;

use super::process::{Cancel, Environment};
use crate::model::snapshot::Snapshot;

#[cfg(any(test, fuzzing))]
pub(crate) const LOG_FUZZERS: &[fn(&[u8])] = &[ollama::fuzz::logs];
const FINDERS: &[Finder] = &[ollama::find];

/// Reads only. It takes a terminal's settings, and gives `None` where the app is not installed.
type Finder = fn(&Environment, &Cancel) -> Option<Box<dyn FoundApp>>;

/// An app as it was found, with what a snapshot may not keep, such as all its variables.
pub(crate) trait FoundApp: Send {
    fn name(&self) -> &str;

    /// Adds its facts to a snapshot in which the driver has been tested.
    fn test(self: Box<Self>, snapshot: &mut Snapshot, timeout: Option<Duration>, cancel: &Cancel);
}

pub(crate) fn find(terminal: &Environment, cancel: &Cancel) -> Vec<Box<dyn FoundApp>> {
    FINDERS
        .iter()
        .filter_map(|find| find(terminal, cancel))
        .collect()
}
