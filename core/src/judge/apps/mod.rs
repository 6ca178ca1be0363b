//! How the user's apps did. One with a test of its own also has a card and rules of its own.

mod listing;
mod ollama;
mod own_findings;

use listing::Judged;
pub(super) use own_findings::own_findings;

use super::rules::Rule;
use crate::model::diagnosis::{AppListing, Card, Finding, Test};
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

/// The apps' findings, beside those of the snapshot itself.
pub(super) struct Judgement<'a> {
    snapshot: &'a Snapshot,
    apps: Vec<Judged<'a>>,
}

impl<'a> Judgement<'a> {
    /// Adds each app's findings to the others, the worst first.
    pub fn new(snapshot: &'a Snapshot, findings: &mut Vec<Finding>) -> Self {
        let judged = snapshot
            .found_apps
            .iter()
            .map(|app| Judged::of(app, snapshot, findings));
        let apps: Vec<Judged> = judged.collect();
        findings.extend(apps.iter().flat_map(|app| app.findings.clone()));
        findings.sort_by_key(|finding| finding.severity);
        Self { snapshot, apps }
    }

    /// Every app is listed, and each that counts is assessed.
    pub fn assess(&self, findings: &mut [Finding]) -> (Vec<AppListing>, Vec<Assessment>) {
        let mut assessed = with_own_judges(self.snapshot);
        let mut listings = Vec::new();
        for judged in &self.apps {
            let app = &judged.record.copy;
            let own = assessed
                .iter_mut()
                .find(|it| app.has_own_judge() && it.card.title == app.name);
            let own_card = own.map(|it| {
                it.card.app = Some(app.id.clone());
                it.card.clone()
            });
            for finding in findings
                .iter_mut()
                .filter(|it| own_card.as_ref().is_some_and(|card| card.area == it.area))
            {
                finding.app = Some(app.id.clone());
            }
            let listing = judged.listing(self.snapshot, findings, own_card.as_ref());
            if own_card.is_none() && (app.counts() || app.is_wanted) {
                assessed.push(judged.assessment(&listing));
            }
            listings.push(listing);
        }
        (listings, assessed)
    }
}

fn with_own_judges(snapshot: &Snapshot) -> Vec<Assessment> {
    APPS.iter()
        .filter_map(|app| (app.assess)(snapshot))
        .collect()
}

pub(super) fn rules() -> impl Iterator<Item = &'static Rule> {
    APPS.iter().flat_map(|app| app.rules)
}
