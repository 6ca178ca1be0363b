//! Making changes under a lock, with each intention recorded first.

use std::time::Duration;

use super::{ChangeError, ChangeKind, Context, FixState, Plan, Record, Records, settings};
use crate::base::{Error, Folders, Lock, time};
use crate::model::setting_words::TAKEN_BACK;

/// Copies that work on different kinds take turns to rewrite the file.
const WRITE_LOCK: &str = "journal-write.lock";
const WRITE_PATIENCE: Duration = Duration::from_secs(30);

/// Keep it open from `apply` to `mark_verified`: the next `open` rolls back what is unverified.
pub(crate) struct Journal {
    pub(super) folders: Folders,
    pub(super) records: Records,
    _work_lock: Lock,
}

#[derive(Debug)]
pub(crate) struct Applied {
    pub id: String,
    pub warning: Option<String>,
    /// The same change was in place already, and has only been written again.
    pub is_repeat: bool,
}

#[derive(Debug)]
pub(crate) struct Failed {
    pub cause: Error,
    /// What kept it from being rolled back, which the next start then tries again.
    pub rollback_error: Option<Error>,
}

impl Journal {
    /// For changes of one kind. It waits for other copies, then rolls back what was interrupted.
    pub fn open(kind: ChangeKind) -> Result<Self, Error> {
        Self::open_in(Folders::of_changes()?, kind)
    }

    pub(super) fn open_in(folders: Folders, kind: ChangeKind) -> Result<Self, Error> {
        let lock = kind.policy().lock;
        Self::open_within(folders, kind, lock.patience)?
            .ok_or_else(|| ChangeError::Busy(lock.activity).into())
    }

    /// `None` while another copy is at work.
    pub(super) fn open_within(
        folders: Folders,
        kind: ChangeKind,
        patience: Duration,
    ) -> Result<Option<Self>, Error> {
        folders.create(&folders.state)?;
        let lock = kind.policy().lock;
        let Some(work_lock) = Lock::take(&folders.state.join(lock.file), patience)? else {
            return Ok(None);
        };
        let mut journal = Self {
            records: Records::load(&folders)?,
            folders,
            _work_lock: work_lock,
        };
        let mut interrupted = journal.records.list.clone();
        interrupted.retain(|record| record.is_unfinished() && record.kind().policy().lock == lock);
        for record in interrupted.iter().rev() {
            tracing::info!(id = record.id, "taking back an interrupted change");
            let note = record
                .kind()
                .policy()
                .interrupted_note
                .filter(|_| record.state != FixState::Undoing);
            journal.take_back(&record.id, note)?;
        }
        if kind == ChangeKind::Setting && settings::has_stray_lines(&journal.records) {
            settings::keep_only_active(&mut journal, None)?;
        }
        Ok(Some(journal))
    }

    pub fn next_id(&self, kind: ChangeKind) -> String {
        self.records.next_id(kind)
    }

    pub fn apply(&mut self, plan: &Plan, context: &Context) -> Result<Applied, Failed> {
        let change = plan.change.as_change();
        let unchanged = |cause| Failed {
            cause,
            rollback_error: None,
        };
        // Another copy was first, or some of the change's files have been deleted since.
        let repeated = self
            .records
            .active()
            .find(|record| change.repeats(&record.plan.change));
        if let Some(id) = repeated.map(|record| record.id.clone()) {
            let warning = change.apply(self, context).map_err(unchanged)?;
            return Ok(Applied {
                id,
                warning,
                is_repeat: true,
            });
        }
        let id = self.next_id(plan.change.kind());
        let record = Record {
            id: id.clone(),
            state: FixState::Intended,
            plan: plan.clone(),
            applied_at: time::now(),
            verified_at: None,
            undone_at: None,
            note: None,
        };
        self.commit(|records| records.list.push(record))
            .map_err(unchanged)?;
        tracing::info!(id, cause = plan.cause, "applying a change");
        let applied = change.apply(self, context).and_then(|warning| {
            self.update(&id, |record| record.state = FixState::Applied)?;
            Ok(warning)
        });
        match applied {
            Ok(warning) => Ok(Applied {
                id,
                warning,
                is_repeat: false,
            }),
            Err(cause) => Err(Failed {
                cause,
                rollback_error: self.roll_back(&id).err(),
            }),
        }
    }

    pub fn mark_verified(&mut self, id: &str) -> Result<(), Error> {
        self.update(id, |record| {
            record.state = FixState::Verified;
            record.verified_at = Some(time::now());
        })
    }

    /// Takes back a change that no retest has confirmed.
    pub fn roll_back(&mut self, id: &str) -> Result<(), Error> {
        self.take_back(id, Some(TAKEN_BACK))
            .inspect_err(|error| tracing::warn!(%error, "the next start will roll back"))
    }

    /// Takes back a finished change, at the user's wish.
    pub fn undo(&mut self, id: &str) -> Result<(), Error> {
        if let Some(obstacle) = self.standing(id)?.plan.change.as_change().obstacle() {
            let id = id.to_owned();
            return Err(ChangeError::CannotBeUndone { id, obstacle }.into());
        }
        self.update(id, |record| record.state = FixState::Undoing)?;
        tracing::info!(id, "undoing a change");
        self.take_back(id, None)
    }

    /// Deletes what a finished change made, at the user's wish.
    pub(super) fn remove(&mut self, id: &str) -> Result<(), Error> {
        let record = self.standing(id)?;
        let change = record.plan.change.as_change();
        if !change.can_be_removed(record) {
            return Err(ChangeError::NotRemovable(id.to_owned()).into());
        }
        change.release()?;
        self.update(id, |record| record.state = FixState::Undoing)?;
        self.take_back(id, None)
    }

    /// An edit that could not be saved has not happened.
    pub(super) fn commit(&mut self, edit: impl FnOnce(&mut Records)) -> Result<(), Error> {
        let _turn = Lock::take(&self.folders.state.join(WRITE_LOCK), WRITE_PATIENCE)?
            .ok_or(ChangeError::Busy("saving its journal"))?;
        let saved = Records::load(&self.folders)?;
        let mut records = saved.clone();
        edit(&mut records);
        if records != saved {
            records.save(&self.folders)?;
        }
        self.records = records;
        Ok(())
    }

    pub(super) fn take_back(&mut self, id: &str, note: Option<&str>) -> Result<(), Error> {
        let change = self.standing(id)?.plan.change.clone();
        let own_note = change.as_change().undo(id, self)?;
        self.update(id, |record| {
            record.state = FixState::Undone;
            record.undone_at = Some(time::now());
            record.note = own_note.or(note.map(str::to_owned));
        })
    }

    fn standing(&self, id: &str) -> Result<&Record, ChangeError> {
        match self.records.find(id) {
            None => Err(ChangeError::UnknownId(id.to_owned())),
            Some(record) if record.state == FixState::Undone => {
                Err(ChangeError::AlreadyUndone(id.to_owned()))
            }
            Some(record) => Ok(record),
        }
    }

    fn update(&mut self, id: &str, edit: impl FnOnce(&mut Record)) -> Result<(), Error> {
        self.standing(id)?;
        self.commit(|records| {
            if let Some(record) = records.list.iter_mut().find(|record| record.id == id) {
                edit(record);
            }
        })
    }
}
