//! Changing files under a lock, with each intention recorded first.

use std::fs;
use std::io::ErrorKind;
use std::time::Duration;

use super::hook::{Hook, Installed};
use super::record::{FixState, Ledger, Record};
use super::{Plan, generated};
use crate::base::{Error, Folders, Lock, time};

/// Another copy holds the lock while it retests its fix.
const PATIENCE: Duration = Duration::from_secs(120);

/// Keep it open from `apply` to `mark_verified`: the next `open` rolls back an unverified fix.
pub(crate) struct Journal {
    folders: Folders,
    ledger: Ledger,
    _lock: Lock,
}

impl Journal {
    /// Waits for other copies, then finishes or rolls back what was interrupted.
    pub fn open() -> Result<Self, Error> {
        Self::open_in(Folders::locate()?)
    }

    pub(super) fn open_in(folders: Folders) -> Result<Self, Error> {
        Self::open_within(folders, PATIENCE)?.ok_or_else(|| {
            let advice = "another copy of GPU Ready is making a change; try again once it is done";
            Error::Refused(advice.to_owned())
        })
    }

    pub(super) fn open_within(folders: Folders, patience: Duration) -> Result<Option<Self>, Error> {
        folders.create(&folders.state)?;
        let Some(lock) = Lock::take(&folders.state.join("journal.lock"), patience)? else {
            return Ok(None);
        };
        let mut journal = Self {
            ledger: Ledger::load(&folders)?,
            folders,
            _lock: lock,
        };
        if journal.ledger.has_unfinished_work() {
            tracing::info!("finishing an interrupted change");
            for fix in &mut journal.ledger.fixes {
                if matches!(fix.state, FixState::Intended | FixState::Applied) {
                    fix.state = FixState::Undoing;
                }
            }
            journal.finish_undoing()?;
        }
        Ok(Some(journal))
    }

    /// Gives the fix's id. After an error, nothing of the fix is left, or the next start sees to it.
    pub fn apply(&mut self, plan: &Plan) -> Result<String, Error> {
        let Plan { request, hooks, .. } = plan;
        let is_same = |fix: &&Record| {
            (&fix.request.scope, &fix.request.changes, &fix.hooks)
                == (&request.scope, &request.changes, hooks)
        };
        // Another copy was first, or some of the fix's files have been deleted since.
        let existing = self.ledger.active().find(is_same).map(|fix| fix.id.clone());
        if let Some(id) = existing {
            return self.write(hooks).map(|()| id);
        }
        let id = self.ledger.next_id();
        self.commit(|ledger| {
            ledger.fixes.push(Record {
                id: id.clone(),
                state: FixState::Intended,
                request: request.clone(),
                hooks: hooks.clone(),
                preview: plan.preview(),
                applied_at: time::now(),
                verified_at: None,
                undone_at: None,
            });
        })?;
        tracing::info!(id, cause = request.cause, "applying a fix");
        let applied = self
            .write(hooks)
            .and_then(|()| self.update(&id, |fix| fix.state = FixState::Applied));
        if applied.is_err() {
            // Unsaved, as the disk may be full: the saved "intended" leads to the same end.
            self.ledger
                .fixes
                .iter_mut()
                .filter(|fix| fix.id == id)
                .for_each(|fix| {
                    fix.state = FixState::Undoing;
                });
            if let Err(error) = self.finish_undoing() {
                tracing::warn!(%error, "the next start will roll back");
            }
        }
        applied.map(|()| id)
    }

    pub fn mark_verified(&mut self, id: &str) -> Result<(), Error> {
        self.update(id, |fix| {
            fix.state = FixState::Verified;
            fix.verified_at = Some(time::now());
        })
    }

    pub fn undo(&mut self, id: &str) -> Result<(), Error> {
        self.update(id, |fix| fix.state = FixState::Undoing)?;
        tracing::info!(id, "undoing a fix");
        self.finish_undoing()
    }

    fn update(&mut self, id: &str, edit: impl FnOnce(&mut Record)) -> Result<(), Error> {
        match self.ledger.fixes.iter().position(|fix| fix.id == id) {
            None => Err(Error::Input(format!(
                "there is no fix {id:?} in the history"
            ))),
            Some(index) if self.ledger.fixes[index].state == FixState::Undone => {
                Err(Error::Input(format!("fix {id} is already undone")))
            }
            Some(index) => self.commit(|ledger| edit(&mut ledger.fixes[index])),
        }
    }

    /// An edit that could not be saved has not happened.
    fn commit(&mut self, edit: impl FnOnce(&mut Ledger)) -> Result<(), Error> {
        let mut ledger = self.ledger.clone();
        edit(&mut ledger);
        if ledger != self.ledger {
            ledger.save(&self.folders)?;
            self.ledger = ledger;
        }
        Ok(())
    }

    fn rebuild_scripts(&self) -> Result<(), Error> {
        generated::rebuild(&self.folders, &self.ledger.active().collect::<Vec<_>>())
    }

    fn write(&mut self, hooks: &[Hook]) -> Result<(), Error> {
        self.rebuild_scripts()?;
        for hook in hooks {
            let is_known =
                |known: &&Installed| known.hook == *hook && known.target == hook.target();
            let earlier = self.ledger.installed.iter().find(is_known);
            match hook.obstacle() {
                Some(_) if hook.is_in_place() => continue,
                Some(obstacle) => return Err(Error::Refused(obstacle)),
                None if earlier.is_some() && hook.is_at_the_end() => continue,
                None => {}
            }
            let installed = hook
                .survey(earlier)
                .map_err(Error::file("read", &hook.path))?;
            self.commit(|ledger| {
                // Where a link now leads elsewhere, the earlier target still has the line.
                ledger
                    .installed
                    .retain(|old| old.hook != *hook || old.target != installed.target);
                ledger.installed.push(installed);
                ledger.created_folders.extend(hook.missing_folders());
            })?;
            hook.put_at_the_end()
                .map_err(Error::file("change", &hook.path))?;
        }
        Ok(())
    }

    fn finish_undoing(&mut self) -> Result<(), Error> {
        self.rebuild_scripts()?;
        let mut kept = Vec::new();
        for installed in self.ledger.installed.iter().rev() {
            if self.ledger.is_wanted(&installed.hook) {
                kept.insert(0, installed.clone());
            } else if let Err(error) = installed.remove() {
                if matches!(
                    error.kind(),
                    ErrorKind::StorageFull | ErrorKind::QuotaExceeded
                ) {
                    return Err(Error::file("change", &installed.hook.path)(error));
                }
                // The line does nothing now, and each later start tries again to remove it.
                tracing::warn!(%error, path = ?installed.hook.path, "a line was left behind");
                kept.insert(0, installed.clone());
            }
        }
        let (used, unused): (Vec<_>, Vec<_>) = (self.ledger.created_folders.iter().cloned())
            .partition(|folder| kept.iter().any(|kept| kept.hook.path.starts_with(folder)));
        for folder in unused.iter().rev() {
            // One that the user has put something in is theirs now.
            fs::remove_dir(folder).ok();
        }
        self.commit(|ledger| {
            (ledger.installed, ledger.created_folders) = (kept, used);
            for fix in ledger
                .fixes
                .iter_mut()
                .filter(|fix| fix.state == FixState::Undoing)
            {
                fix.state = FixState::Undone;
                fix.undone_at = Some(time::now());
            }
        })
    }
}
