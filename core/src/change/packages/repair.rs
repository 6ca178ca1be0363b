//! A change of an environment's packages, with a backup of the files that it replaces.

use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};
use serde::{Deserialize, Serialize};

use super::backup::Backup;
use super::edited::{Edited, Moment};
use super::holds::Holds;
use super::later_work::CONDA_HISTORY;
use super::managers::Managers;
use super::projects::Project;
use super::tree::OWN_FOLDER;
use super::{building, conflicts, installed, room};
use crate::base::{Error, Folders};
use crate::change::ownership::ensure_not_anothers;
use crate::change::{
    Change, ChangeError, Context, Description, FixState, Journal, Record, Records,
};
use crate::model::packages::{Action, Operation, Outcome, Site, Solution, Tool, size};
use crate::model::setting_words::RESTART_PYTHON;
use crate::model::wording;

pub(crate) const PUTTING_BACK: &str = "Putting the old packages back";
/// A backup that is smaller than this is not worth a word.
const NOTABLE_BYTES: u64 = 50_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PackageChange {
    scope: String,
    #[serde(rename = "changes")]
    steps: Vec<String>,
    #[serde(rename = "aside")]
    backup: PathBuf,
    /// The text files that it may edit, such as a project's manifest.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    edited: Vec<PathBuf>,
    /// Not saved, so that nothing in the journal can be run.
    #[serde(skip)]
    work: Work,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Work {
    site: Site,
    operations: Vec<Operation>,
    outcome: Outcome,
}

impl PackageChange {
    /// `id` is the one that the journal will give it. `scope` says in words what it reaches.
    pub fn plan(
        id: &str,
        site: &Site,
        solution: &Solution,
        scope: &str,
        context: &Context,
    ) -> Result<Self, Error> {
        let root = own_folder(site)?;
        let (operations, outcome) = (solution.operations.clone(), solution.outcome.clone());
        room::ensure_room(&root, outcome.bytes().unwrap_or(0))?;
        let mut change = Self {
            scope: scope.to_owned(),
            steps: solution.changes(),
            // Another user of the environment counts their repairs from 1 too.
            backup: root.join(format!("{OWN_FOLDER}{id}-{:06x}", fastrand::u32(..1 << 24))),
            edited: Vec::from_iter(Some(root.join(CONDA_HISTORY)).filter(|it| it.exists())),
            work: Work {
                site: site.clone(),
                operations,
                outcome,
            },
        };
        let managers = change.managers(context);
        change.edited.extend(
            match Project::owning(site, &solution.operations, &managers)? {
                Some(project) => project.files().into(),
                None => change.work.holds(&managers).paths().collect::<Vec<_>>(),
            },
        );
        Ok(change)
    }

    fn managers<'a>(&self, context: &Context<'a>) -> Managers<'a> {
        let site = &self.work.site;
        let scratch = Backup::at(&self.backup).scratch();
        Managers::new(
            (&site.interpreter, &site.prefix),
            context.environment,
            &scratch,
            context.cancel,
            context.announce,
        )
    }

    fn edited(&self) -> Edited<'_> {
        Edited {
            paths: &self.edited,
            folder: &self.backup,
        }
    }
}

impl Work {
    fn holds(&self, managers: &Managers) -> Holds {
        Holds::of(&self.site, &self.operations, &self.outcome, &managers.index)
    }

    /// Gives a warning for the user, if there is one.
    fn perform(&self, managers: &mut Managers) -> Result<Option<String>, Error> {
        let tool = if self
            .operations
            .iter()
            .any(|it| it.tool == Tool::Conda && it.installs())
        {
            Tool::Conda
        } else {
            Tool::Pip
        };
        let (before, conflicts) = (installed(&self.site, tool), managers.conflicts());
        if let Some(project) = Project::owning(&self.site, &self.operations, managers)? {
            project.repair(managers)?;
        } else {
            let holds = self.holds(managers);
            for operation in &self.operations {
                let equipped = (operation.action == Action::Build).then(|| {
                    building::equip(
                        operation,
                        &self.site,
                        &managers.environment,
                        &managers.scratch,
                    )
                });
                let equipped = equipped
                    .transpose()
                    .map_err(Error::file("prepare the build in", &managers.scratch))?;
                managers.perform(equipped.as_ref().unwrap_or(operation))?;
            }
            holds.write()?;
        }
        // An index can change between the dry run and the real one.
        let after = installed(&self.site, tool);
        let is_surprise = |name: &&String| !after.contains_key(*name) && !self.outcome.drops(name);
        let lost: Vec<&String> = before.keys().filter(is_surprise).collect();
        if !lost.is_empty() {
            return Err(ChangeError::RemovedMore(wording::list(lost)).into());
        }
        Ok(conflicts::warning(&conflicts, &managers.conflicts()))
    }
}

impl Change for PackageChange {
    fn describe(&self, record: &Record, _: &Records, _: &Folders) -> Description {
        let mut notes = Vec::new();
        let environment = self
            .backup
            .parent()
            .filter(|folder| record.state == FixState::Verified && !folder.exists());
        let lapse =
            environment.map(|folder| format!("{} has been moved or deleted", folder.display()));
        let mut can_be_undone = record.state == FixState::Verified;
        if can_be_undone {
            let obstacle = self.obstacle();
            can_be_undone = obstacle.is_none();
            notes.extend(obstacle.map(|it| format!("It can no longer be undone, as {it}.")));
            let bytes = Backup::at(&self.backup).bytes();
            notes.extend((bytes > NOTABLE_BYTES).then(|| {
                format!(
                    "The old files ({}) are kept for Undo. To free that space, delete {}.",
                    size::about(bytes),
                    self.backup.display()
                )
            }));
        }
        Description {
            scope: self.scope.clone(),
            steps: self.steps.clone(),
            reopen: RESTART_PYTHON.map(str::to_owned).into(),
            notes,
            lapse,
            can_be_undone,
        }
    }

    fn apply(&self, _: &mut Journal, context: &Context) -> Result<Option<String>, Error> {
        (context.announce)("Keeping the present files, so that this can be undone".to_owned());
        let (backup, prefix) = (Backup::at(&self.backup), &self.work.site.prefix);
        let keep = |moment| {
            self.edited()
                .keep(moment)
                .map_err(Error::file("keep the files of", prefix))
        };
        let install = || {
            keep(Moment::Before)?;
            let warning = self.work.perform(&mut self.managers(context))?;
            keep(Moment::After).map(|()| warning)
        };
        backup
            .protect(install)
            .map_err(Error::file("keep the files of", prefix))
            .flatten()
            .inspect_err(|_| (context.announce)(PUTTING_BACK.to_owned()))
    }

    fn undo(&self, _: &str, _: &mut Journal) -> Result<Option<String>, Error> {
        let backup = Backup::at(&self.backup);
        let restore = || {
            let is_restored = backup.restore()?;
            if is_restored {
                self.edited().restore(backup.end()?)?;
            }
            Ok(is_restored)
        };
        let restored = if backup.is_whole() {
            restore()
        } else {
            Ok(true)
        };
        let is_restored = restored
            .and_then(|is_restored| backup.discard().map(|()| is_restored))
            .map_err(Error::file("restore the files kept in", &self.backup))?;
        let note = "It was interrupted, and conda has run since, so nothing was put back.";
        Ok((!is_restored).then(|| note.to_owned()))
    }

    fn obstacle(&self) -> Option<String> {
        let backup = Backup::at(&self.backup);
        match backup.is_whole().then(|| backup.changed_since()) {
            Some(Ok(changed)) => {
                let file = || Some(self.edited().changed_since()?.display().to_string());
                changed
                    .or_else(file)
                    .map(|name| format!("{name} has been changed since"))
            }
            _ => Some(format!(
                "the files that were kept in {} are gone",
                self.backup.display()
            )),
        }
    }
}

/// The environment's real folder, provided that its packages are in it and are the user's.
pub(super) fn own_folder(site: &Site) -> Result<PathBuf, Error> {
    ensure_not_anothers(&site.prefix)?;
    let real = |path: &str| {
        Path::new(path)
            .canonicalize()
            .map_err(Error::file("find", path))
    };
    let root = real(&site.prefix)?;
    let packages = if site.interpreter.is_empty() {
        root.clone()
    } else {
        real(&site.site_packages)?
    };
    let refuse = |problem: String| Err(Error::Refused(format!("{} {problem}", site.prefix)));
    if !packages.starts_with(&root) {
        refuse(format!(
            "keeps its packages outside itself, in {}",
            packages.display()
        ))
    } else if [&root, &packages]
        .iter()
        .any(|folder| access(*folder, Access::WRITE_OK).is_err())
    {
        refuse("cannot be changed by you; ask its owner, or set up one of your own".to_owned())
    } else {
        Ok(root)
    }
}
