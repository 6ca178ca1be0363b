//! What was changed, when and why.

use std::time::Duration;

use serde::Serialize;

use super::record::{Ledger, Record};
use super::{FixState, Journal};
use crate::base::{Error, Folders, time};
use crate::change::packages;
use crate::model::setting_words::{TAKEN_BACK, describe_change, describe_scope, reopen_advice};
use crate::model::snapshot::ActiveFix;

/// One fix that GPU Ready made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct HistoryEntry {
    pub id: String,
    /// A cause id from docs/reference/causes.md.
    pub cause: String,
    pub summary: String,
    pub reason: String,
    /// What it reaches, in words.
    pub scope: String,
    pub state: FixState,
    /// Whether it is in effect, and so can be undone.
    pub active: bool,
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

/// Every fix, the newest first. It changes nothing and waits for no other copy.
pub fn history() -> Result<Vec<HistoryEntry>, Error> {
    let mut entries = packages::history()?;
    entries.extend(history_in(&Folders::locate()?)?);
    entries.sort_by(|first, second| second.applied_at.cmp(&first.applied_at));
    Ok(entries)
}

/// Takes back one fix, and leaves the others and the user's own edits alone.
pub fn undo(id: &str) -> Result<(), Error> {
    if packages::is_repair(id) {
        packages::undo(id)
    } else {
        Journal::open()?.undo(id)
    }
}

/// Finishes or rolls back what an earlier run left half done. Call it at every start.
pub fn recover() -> Result<(), Error> {
    recover_in(Folders::locate()?).and(packages::recover())
}

pub(super) fn recover_in(folders: Folders) -> Result<(), Error> {
    // If the lock is held, the unfinished work is that of a copy which is still at it.
    if Ledger::load(&folders)?.has_unfinished_work() {
        Journal::open_within(folders, Duration::ZERO)?;
    }
    Ok(())
}

pub(super) fn history_in(folders: &Folders) -> Result<Vec<HistoryEntry>, Error> {
    let ledger = Ledger::load(folders)?;
    Ok(ledger
        .fixes
        .iter()
        .rev()
        .map(|fix| entry(&ledger, fix))
        .collect())
}

/// The oldest first.
pub(crate) fn active_fixes() -> Vec<ActiveFix> {
    let ledger = Folders::locate().and_then(|folders| Ledger::load(&folders));
    let ledger = ledger
        .inspect_err(|error| tracing::warn!(%error))
        .unwrap_or_default();
    let active = |Record { id, request, .. }: &Record| ActiveFix {
        id: id.clone(),
        cause: request.cause.clone(),
        summary: request.summary.clone(),
        scope: request.scope.clone(),
        targets: request.targets.clone(),
        ..ActiveFix::default()
    };
    ledger.active().map(active).collect()
}

fn entry(ledger: &Ledger, fix: &Record) -> HistoryEntry {
    let request = &fix.request;
    let mut notes = Vec::new();
    if fix.state == FixState::Undone {
        if fix.verified_at.is_none() {
            notes.push(TAKEN_BACK.to_owned());
        }
        let left = (ledger.installed.iter().map(|installed| &installed.hook))
            .filter(|hook| fix.hooks.contains(hook) && !ledger.is_wanted(hook));
        notes.extend(left.map(|hook| {
            let path = hook.path.display();
            format!(
                "{path} cannot be changed, so it still has GPU Ready's line, which is harmless."
            )
        }));
    }
    HistoryEntry {
        id: fix.id.clone(),
        cause: request.cause.clone(),
        summary: request.summary.clone(),
        reason: request.reason.clone(),
        scope: describe_scope(&request.scope),
        state: fix.state,
        active: fix.state.is_active(),
        applied_at: fix.applied_at.clone(),
        undone_at: fix.undone_at.clone(),
        local_time: time::local(&fix.applied_at),
        changes: request.changes.iter().map(describe_change).collect(),
        preview: fix.preview.clone(),
        reopen: reopen_advice(&request.scope),
        notes,
    }
}
