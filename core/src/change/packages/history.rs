//! Repairs in the history, their undo, and recovery after a kill.

use std::time::Duration;

use super::aside::Aside;
use super::record::{ID_START, Journal, Ledger, Record};
use crate::base::{Error, Folders, time};
use crate::change::settings::{FixState, HistoryEntry};
use crate::model::packages::size;
use crate::model::setting_words::RESTART_PYTHON;

/// Kept files that are smaller than this are not worth a word.
const NOTABLE_BYTES: u64 = 50_000_000;

pub(crate) fn is_repair(id: &str) -> bool {
    id.starts_with(ID_START)
}

/// The newest first.
pub(crate) fn history() -> Result<Vec<HistoryEntry>, Error> {
    Ok(Ledger::load(&Folders::locate()?)?
        .repairs
        .iter()
        .rev()
        .map(entry)
        .collect())
}

pub(crate) fn recover() -> Result<(), Error> {
    let folders = Folders::locate()?;
    // If the lock is held, the unfinished work is that of a copy which is still at it.
    if Ledger::load(&folders)?.has_unfinished_work() {
        Journal::try_open(folders, Duration::ZERO)?;
    }
    Ok(())
}

pub(crate) fn undo(id: &str) -> Result<(), Error> {
    let mut journal = Journal::open()?;
    let repair = (journal.ledger.repairs.iter().find(|repair| repair.id == id))
        .ok_or_else(|| Error::Input(format!("there is no fix {id:?} in the history")))?;
    if repair.state == FixState::Undone {
        return Err(Error::Input(format!("fix {id} is already undone")));
    } else if let Some(obstacle) = obstacle(repair) {
        return Err(Error::Refused(format!(
            "fix {id} can no longer be undone, as {obstacle}"
        )));
    }
    journal.update(id, |repair| repair.state = FixState::Undoing)?;
    journal.take_back(id, None)
}

fn obstacle(repair: &Record) -> Option<String> {
    let aside = Aside::at(&repair.aside);
    match aside.is_whole().then(|| aside.overtaken()) {
        Some(Ok(overtaken)) => overtaken.map(|name| format!("{name} has been changed since")),
        _ => Some(format!(
            "the files that were kept in {} are gone",
            repair.aside.display()
        )),
    }
}

pub(crate) fn restart_advice() -> Vec<String> {
    RESTART_PYTHON.map(str::to_owned).into()
}

fn entry(repair: &Record) -> HistoryEntry {
    let mut notes = Vec::from_iter(repair.note.clone());
    let mut active = repair.state == FixState::Verified;
    if active {
        let obstacle = obstacle(repair);
        active = obstacle.is_none();
        notes.extend(obstacle.map(|it| format!("It can no longer be undone, as {it}.")));
        let bytes = Aside::at(&repair.aside).bytes();
        notes.extend((bytes > NOTABLE_BYTES).then(|| {
            format!(
                "The old files ({}) are kept for Undo. To free that space, delete {}.",
                size::about(bytes),
                repair.aside.display()
            )
        }));
    }
    HistoryEntry {
        id: repair.id.clone(),
        cause: repair.cause.clone(),
        summary: repair.summary.clone(),
        reason: repair.reason.clone(),
        scope: repair.scope.clone(),
        state: repair.state,
        active,
        applied_at: repair.applied_at.clone(),
        undone_at: repair.undone_at.clone(),
        local_time: time::local(&repair.applied_at),
        changes: repair.changes.clone(),
        preview: repair.preview.clone(),
        reopen: restart_advice(),
        notes,
    }
}
