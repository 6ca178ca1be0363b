//! What was changed, when and why.

use std::time::Duration;

use serde::Serialize;

use super::{
    ChangeKind, Description, FixState, Journal, Record, Records, undo_with_password, xdg_journals,
};
use crate::base::{Error, Folders, time};
use crate::machine::process::Cancel;
use crate::model::catalogue;

/// One change that GPU Ready made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct HistoryEntry {
    pub id: String,
    pub kind: ChangeKind,
    /// A cause id from docs/reference/causes.md. It is empty for a set-up.
    pub cause: String,
    pub summary: String,
    pub reason: String,
    /// What it reaches, in words.
    pub scope: String,
    pub state: FixState,
    /// Whether it is in place and can be undone.
    pub active: bool,
    /// It made an environment, which [`remove_environment`] can delete.
    pub can_be_removed: bool,
    /// It was never undone, but does nothing any more. A note says why.
    pub has_lapsed: bool,
    /// RFC 3339, in UTC.
    pub applied_at: String,
    pub undone_at: Option<String>,
    /// When it was applied, in the user's time zone, such as `2027-01-31 14:05`.
    pub local_time: String,
    /// Each change, in words.
    pub changes: Vec<String>,
    /// The files and the exact lines.
    pub preview: String,
    /// What to reopen after the fix, or after undoing it.
    pub reopen: Vec<String>,
    /// That it was rolled back, or which line could not be removed.
    pub notes: Vec<String>,
}

impl HistoryEntry {
    /// What was done, in the past tense.
    pub fn deed(&self) -> String {
        let cause = catalogue::cause(&self.cause);
        let done = cause.and_then(|cause| cause.done.as_deref());
        let repaired = cause.and_then(|cause| cause.repaired.as_deref());
        match self.kind {
            ChangeKind::Setup => self.summary.trim_end_matches('.'),
            ChangeKind::Package => repaired.unwrap_or("Repaired the packages that use the card"),
            ChangeKind::AppOption => "Changed one of an app's options",
            _ => done.unwrap_or("Changed a setting"),
        }
        .to_owned()
    }
}

/// Every change, the newest first. It changes nothing and waits for no other copy.
pub fn history() -> Result<Vec<HistoryEntry>, Error> {
    history_in(&Folders::of_changes()?)
}

/// Takes back one fix, and leaves the others and the user's own edits alone.
pub fn undo(id: &str) -> Result<(), Error> {
    undo_with_password(id, None, &Cancel::default())
}

/// Deletes the environment of a set-up, with its packages and its notebook kernel. Other files
/// that the user has put in its folder stay.
pub fn remove_environment(id: &str) -> Result<(), Error> {
    Journal::open(ChangeKind::Setup)?.remove(id)
}

/// Finishes or rolls back what an earlier run left half done. Call it at every start.
pub fn recover() -> Result<(), Error> {
    let folders = Folders::of_changes()?;
    xdg_journals::find_and_merge(&folders).and(recover_in(&folders))
}

pub(super) fn recover_in(folders: &Folders) -> Result<(), Error> {
    let mut result = Ok(());
    for kind in Records::load(folders)?.unfinished_kinds() {
        // If the lock is held, the unfinished work is that of a copy which is still at it.
        result = result.and(Journal::open_within(folders.clone(), kind, Duration::ZERO).map(drop));
    }
    result
}

pub(super) fn history_in(folders: &Folders) -> Result<Vec<HistoryEntry>, Error> {
    let records = Records::load(folders)?;
    let mut entries: Vec<HistoryEntry> = records
        .list
        .iter()
        .rev()
        .map(|record| entry(record, &records, folders))
        .collect();
    entries.sort_by(|first, second| second.applied_at.cmp(&first.applied_at));
    Ok(entries)
}

fn entry(record: &Record, records: &Records, folders: &Folders) -> HistoryEntry {
    let (plan, change) = (&record.plan, record.plan.change.as_change());
    let Description {
        scope,
        steps,
        reopen,
        notes,
        lapse,
        can_be_undone,
    } = change.describe(record, records, folders);
    let lapse = lapse.map(|reason| format!("It no longer acts, as {reason}."));
    HistoryEntry {
        id: record.id.clone(),
        kind: record.kind(),
        cause: plan.cause.clone(),
        summary: plan.summary.clone(),
        reason: plan.reason.clone(),
        scope,
        state: record.state,
        active: can_be_undone,
        can_be_removed: change.can_be_removed(record),
        has_lapsed: lapse.is_some(),
        applied_at: record.applied_at.clone(),
        undone_at: record.undone_at.clone(),
        local_time: time::local(&record.applied_at),
        changes: steps,
        preview: plan.preview.clone(),
        reopen,
        notes: record
            .note
            .iter()
            .cloned()
            .chain(notes)
            .chain(lapse)
            .collect(),
    }
}
