//! The apps that have a test of their own, and so a card and rules of their own.

mod ollama;

use super::rules::Rule;
use crate::model::diagnosis::{Card, Test};
use crate::model::snapshot::Snapshot;

const APPS: &[AppJudge] = &[ollama::JUDGE];

struct AppJudge {
    rules: &'static [Rule],
    /// `None` where the app is not installed.
    assess: fn(&Snapshot) -> Option<Assessment>,
}

/// How one app did.
pub(super) struct Assessment {
    /// Its title is the app's name.
    pub card: Card,
    /// Only what was settled, since an app that nobody uses must not leave a check incomplete.
    pub tests: Vec<Test>,
    /// The user's own work in it ran on the card, wholly.
    pub is_on_gpu: bool,
}

pub(super) fn assess(snapshot: &Snapshot) -> Vec<Assessment> {
    APPS.iter()
        .filter_map(|app| (app.assess)(snapshot))
        .collect()
}

pub(super) fn rules() -> impl Iterator<Item = &'static Rule> {
    APPS.iter().flat_map(|app| app.rules)
}
