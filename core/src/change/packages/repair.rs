//! A change of an environment's packages, with a backup of the files that it replaces.

use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};
use serde::{Deserialize, Serialize};

use super::backup::Backup;
use super::managers::Managers;
use super::tree::OWN_FOLDER;
use super::{conflicts, room};
use crate::base::{Error, Folders};
use crate::change::ownership::ensure_not_anothers;
use crate::change::{Change, Context, Description, FixState, Journal, Record, Records};
use crate::model::packages::{Operation, Repair, size};
use crate::model::setting_words::RESTART_PYTHON;
use crate::model::snapshot::PythonEnvironment;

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
    /// Not saved, so that nothing in the journal can be run.
    #[serde(skip)]
    work: Work,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Work {
    interpreter: String,
    prefix: String,
    operations: Vec<Operation>,
}

impl PackageChange {
    /// `id` is the one that the journal will give it. `scope` says in words what it reaches.
    pub fn plan(
        id: &str,
        python: &PythonEnvironment,
        repair: &Repair,
        scope: &str,
    ) -> Result<Self, Error> {
        ensure_not_anothers(&python.prefix)?;
        let root = own_folder(python)?;
        room::ensure_room(&root, repair.download_bytes().unwrap_or(0))?;
        Ok(Self {
            scope: scope.to_owned(),
            steps: repair.changes(),
            // Another user of the environment counts their repairs from 1 too.
            backup: root.join(format!("{OWN_FOLDER}{id}-{:06x}", fastrand::u32(..1 << 24))),
            work: Work {
                interpreter: python.interpreter.clone(),
                prefix: python.prefix.clone(),
                operations: repair.operations.clone(),
            },
        })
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
        let Work {
            interpreter,
            prefix,
            operations,
        } = &self.work;
        (context.announce)("Keeping the present files, so that this can be undone".to_owned());
        let backup = Backup::at(&self.backup);
        let mut managers = Managers::new(
            (interpreter, prefix),
            context.environment,
            &backup.scratch(),
            context.cancel,
            context.announce,
        );
        let install = || {
            let before = managers.conflicts();
            operations
                .iter()
                .try_for_each(|operation| managers.perform(operation))?;
            Ok(conflicts::warning(&before, &managers.conflicts()))
        };
        backup
            .protect(install)
            .map_err(Error::file("keep the files of", prefix))
            .flatten()
            .inspect_err(|_| (context.announce)(PUTTING_BACK.to_owned()))
    }

    fn undo(&self, _: &str, _: &mut Journal) -> Result<Option<String>, Error> {
        let backup = Backup::at(&self.backup);
        let restored = if backup.is_whole() {
            backup.restore()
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
            Some(Ok(changed)) => changed.map(|name| format!("{name} has been changed since")),
            _ => Some(format!(
                "the files that were kept in {} are gone",
                self.backup.display()
            )),
        }
    }
}

/// The environment's real folder, provided that its packages are in it and are the user's.
fn own_folder(python: &PythonEnvironment) -> Result<PathBuf, Error> {
    let real = |path: &str| {
        Path::new(path)
            .canonicalize()
            .map_err(Error::file("find", path))
    };
    let (root, packages) = (real(&python.prefix)?, real(&python.site_packages)?);
    let refuse = |problem: String| Err(Error::Refused(format!("{} {problem}", python.prefix)));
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
