//! The record of repairs, and of a set-up that is under way.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::aside::Aside;
use crate::base::{Error, Folders, Lock, json, time};
use crate::change::settings::FixState;
use crate::change::setup::Unfinished;

const FORMAT: u32 = 1;
/// Older undone repairs leave the history.
const MOST_UNDONE: usize = 50;
pub(crate) const ID_START: &str = "r";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub id: String,
    pub state: FixState,
    pub cause: String,
    pub summary: String,
    pub reason: String,
    pub scope: String,
    pub changes: Vec<String>,
    pub preview: String,
    /// The folder with the files that were kept aside.
    pub aside: PathBuf,
    /// RFC 3339, in UTC.
    pub applied_at: String,
    pub undone_at: Option<String>,
    pub note: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ledger {
    format: u32,
    /// The oldest first.
    pub repairs: Vec<Record>,
    pub setup: Option<Unfinished>,
}

/// The ledger, locked. Keep it open for the whole of a change: the next `open` takes back
/// whatever is unfinished.
pub(crate) struct Journal {
    folders: Folders,
    pub ledger: Ledger,
    _lock: Lock,
}

impl Ledger {
    fn path(folders: &Folders) -> PathBuf {
        folders.state.join("packages.json")
    }

    /// Needs no lock, since the file is only ever replaced whole.
    pub fn load(folders: &Folders) -> Result<Self, Error> {
        let advice = "move it away to start a new record of repairs";
        json::read_record(&Self::path(folders), FORMAT, advice)
    }

    pub fn has_unfinished_work(&self) -> bool {
        self.setup.is_some() || self.repairs.iter().any(Record::is_unfinished)
    }

    pub fn next_id(&self) -> String {
        let number = |repair: &Record| repair.id.strip_prefix(ID_START)?.parse::<u32>().ok();
        let last = self.repairs.iter().filter_map(number).max().unwrap_or(0);
        format!("{ID_START}{}", u64::from(last) + 1)
    }
}

impl Record {
    fn is_unfinished(&self) -> bool {
        !matches!(self.state, FixState::Verified | FixState::Undone)
    }
}

impl Journal {
    pub fn open() -> Result<Self, Error> {
        Self::try_open(Folders::locate()?, Duration::from_secs(3))?.ok_or_else(|| {
            let advice =
                "another copy of GPU Ready is changing packages; try again once it is done";
            Error::Refused(advice.to_owned())
        })
    }

    /// `None` while another copy is at work.
    pub fn try_open(folders: Folders, patience: Duration) -> Result<Option<Self>, Error> {
        folders.create(&folders.state)?;
        let Some(lock) = Lock::take(&folders.state.join("packages.lock"), patience)? else {
            return Ok(None);
        };
        let mut journal = Self {
            ledger: Ledger::load(&folders)?,
            folders,
            _lock: lock,
        };
        journal.abandon_setup()?;
        for repair in journal
            .ledger
            .repairs
            .clone()
            .iter()
            .filter(|it| it.is_unfinished())
        {
            tracing::info!(id = repair.id, "taking back an interrupted repair");
            let note = "It was interrupted, so GPU Ready took it back at its next start.";
            journal.take_back(
                &repair.id,
                (repair.state != FixState::Undoing).then_some(note),
            )?;
        }
        Ok(Some(journal))
    }

    /// An edit that could not be saved has not happened.
    pub fn commit(&mut self, edit: impl FnOnce(&mut Ledger)) -> Result<(), Error> {
        let mut ledger = Ledger {
            format: FORMAT,
            ..self.ledger.clone()
        };
        edit(&mut ledger);
        let is_undone = |repair: &Record| repair.state == FixState::Undone;
        let excess = ledger
            .repairs
            .iter()
            .filter(|it| is_undone(it))
            .skip(MOST_UNDONE)
            .count();
        ledger
            .repairs
            .extract_if(.., |repair| is_undone(repair))
            .take(excess)
            .for_each(drop);
        json::write_record(&Ledger::path(&self.folders), &ledger)?;
        self.ledger = ledger;
        Ok(())
    }

    pub fn update(&mut self, id: &str, edit: impl Fn(&mut Record)) -> Result<(), Error> {
        self.commit(|ledger| {
            ledger
                .repairs
                .iter_mut()
                .filter(|it| it.id == id)
                .for_each(edit)
        })
    }

    /// Restores before it writes anything, since a full disk may be why the repair failed.
    pub fn take_back(&mut self, id: &str, note: Option<&str>) -> Result<(), Error> {
        let Some(repair) = self.ledger.repairs.iter().find(|repair| repair.id == id) else {
            return Ok(());
        };
        let aside = Aside::at(&repair.aside);
        let is_restored = (if aside.is_whole() {
            aside.restore()
        } else {
            Ok(true)
        })
        .and_then(|is_restored| aside.discard().map(|()| is_restored))
        .map_err(Error::file("restore the files kept in", &repair.aside))?;
        let overtaken = "It was interrupted, and conda has run since, so nothing was put back.";
        self.update(id, |repair| {
            repair.state = FixState::Undone;
            repair.undone_at = Some(time::now());
            repair.note = (if is_restored { note } else { Some(overtaken) }).map(str::to_owned);
        })
    }

    pub fn abandon_setup(&mut self) -> Result<(), Error> {
        let Some(setup) = &self.ledger.setup else {
            return Ok(());
        };
        setup.remove()?;
        self.commit(|ledger| ledger.setup = None)
    }
}
