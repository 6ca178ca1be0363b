//! A change of variables and limits: a generated script, and one line that loads it.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::generated;
use super::hook::{Hook, Installed};
use super::script::{self, Language};
use crate::base::files::text;
use crate::base::{Error, Folders};
use crate::change::{AnyChange, Change, Context, Description, FixState, Journal, Record, Records};
use crate::model::setting_words::{TAKEN_BACK, describe_edit, describe_scope, reopen_advice};
use crate::model::snapshot::{ActiveFix, Edit, Scope, Target};
use crate::model::wording;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SettingChange {
    pub(super) scope: Scope,
    #[serde(rename = "changes")]
    pub(super) edits: Vec<Edit>,
    /// The tests that it was proven on.
    pub(super) targets: Vec<Target>,
    pub(super) hooks: Vec<Hook>,
}

/// The lines in the user's files. Each is recorded before its file is touched, and forgotten after
/// the file is restored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::change) struct InstalledHooks {
    installed: Vec<Installed>,
    /// Folders made for a line, outside GPU Ready's own.
    created_folders: Vec<PathBuf>,
}

impl InstalledHooks {
    pub fn merge(&mut self, other: Self) {
        for installed in other.installed {
            let is_same = |known: &&mut Installed| {
                known.hook == installed.hook && known.target == installed.target
            };
            match self.installed.iter_mut().find(is_same) {
                // Only the journal that came first saw the file without the line.
                Some(known) if installed.added_more_than(known) => *known = installed,
                Some(_) => {}
                None => self.installed.push(installed),
            }
        }
        self.created_folders.extend(other.created_folders);
    }
}

impl SettingChange {
    /// With the data folder that its lines load their script from.
    pub(super) fn folders(&self, usual: &Folders) -> Folders {
        let named = self
            .hooks
            .first()
            .and_then(|hook| script::data_folder_in(&hook.line, &usual.home));
        Folders {
            data: named.unwrap_or_else(|| usual.data.clone()),
            ..usual.clone()
        }
    }

    /// Why it does nothing any more.
    fn lapse(&self, usual: &Folders) -> Option<String> {
        let script = generated::script_path(
            &self.folders(usual),
            &self.scope,
            Language::of(&self.scope)[0],
        );
        match &self.scope {
            Scope::Python { prefix, .. } if !Path::new(prefix).is_dir() => {
                Some(format!("{prefix} has been moved or deleted"))
            }
            _ if !self.hooks.iter().any(Hook::is_in_place) => {
                let files = self.hooks.iter().map(|hook| text(&hook.path));
                Some(format!("its line is gone from {}", wording::list(files)))
            }
            _ if !script.exists() => Some(format!("{} has been deleted", script.display())),
            _ => None,
        }
    }

    /// Where some terminals may miss it.
    fn doubts(&self) -> impl Iterator<Item = String> {
        self.hooks.iter().filter_map(|hook| {
            let path = hook.path.display();
            if !hook.is_in_place() {
                return Some(format!(
                    "Its line is gone from {path}, so some terminals may miss it."
                ));
            }
            let name = self
                .edits
                .iter()
                .filter_map(Edit::variable)
                .find(|name| hook.is_followed_by(name))?;
            Some(format!(
                "A later line of {path} uses {name}, and may override it."
            ))
        })
    }
}

impl Change for SettingChange {
    fn describe(&self, record: &Record, records: &Records, folders: &Folders) -> Description {
        let is_verified = record.state == FixState::Verified;
        let lapse = self.lapse(folders).filter(|_| is_verified);
        let mut notes = Vec::from_iter(self.doubts().filter(|_| is_verified && lapse.is_none()));
        if record.state == FixState::Undone {
            if record.verified_at.is_none() && record.note.is_none() {
                notes.push(TAKEN_BACK.to_owned());
            }
            let left = stray_lines(records).filter(|hook| self.hooks.contains(hook));
            notes.extend(left.map(|hook| {
                let path = hook.path.display();
                format!(
                    "{path} cannot be changed, so it still has GPU Ready's line, which is harmless."
                )
            }));
        }
        Description {
            scope: describe_scope(&self.scope),
            steps: self.edits.iter().map(describe_edit).collect(),
            reopen: reopen_advice(&self.scope),
            notes,
            lapse,
            can_be_undone: record.state.is_active(),
        }
    }

    fn apply(&self, journal: &mut Journal, _: &Context) -> Result<Option<String>, Error> {
        rebuild_scripts(journal, &active(&journal.records).collect::<Vec<_>>())?;
        self.hooks
            .iter()
            .try_for_each(|hook| install(hook, journal))?;
        Ok(None)
    }

    fn undo(&self, id: &str, journal: &mut Journal) -> Result<Option<String>, Error> {
        keep_only_active(journal, Some(id)).map(|()| None)
    }

    fn repeats(&self, earlier: &AnyChange) -> bool {
        matches!(earlier, AnyChange::Setting(earlier) if (&earlier.scope, &earlier.edits, &earlier.hooks) == (&self.scope, &self.edits, &self.hooks))
    }
}

/// The settings that are in place, the oldest first.
pub(crate) fn active_fixes() -> Vec<ActiveFix> {
    let records = Folders::of_changes().and_then(|folders| Records::load(&folders));
    let records = records
        .inspect_err(|error| tracing::warn!(%error))
        .unwrap_or_default();
    let fix = |(record, change): (&Record, &SettingChange)| ActiveFix {
        id: record.id.clone(),
        cause: record.plan.cause.clone(),
        summary: record.plan.summary.clone(),
        scope: change.scope.clone(),
        targets: change.targets.clone(),
        ..ActiveFix::default()
    };
    active(&records).map(fix).collect()
}

pub(super) fn active(records: &Records) -> impl Iterator<Item = (&Record, &SettingChange)> {
    records
        .active()
        .filter_map(|record| Some((record, setting_of(record)?)))
}

/// Whether a line that no setting needs is still in a file, which was read-only at the undo.
pub(in crate::change) fn has_stray_lines(records: &Records) -> bool {
    stray_lines(records).next().is_some()
}

fn stray_lines(records: &Records) -> impl Iterator<Item = &Hook> {
    let hooks = records
        .hooks
        .installed
        .iter()
        .map(|installed| &installed.hook);
    hooks.filter(|hook| active(records).all(|(_, change)| !change.hooks.contains(hook)))
}

/// In the usual data folder, and in each other one that a line of the first release names.
fn rebuild_scripts(journal: &Journal, active: &[(&Record, &SettingChange)]) -> Result<(), Error> {
    let usual = &journal.folders;
    let recorded = journal
        .records
        .list
        .iter()
        .filter_map(|record| Some(setting_of(record)?.folders(usual).data));
    for data in recorded
        .chain([usual.data.clone()])
        .collect::<BTreeSet<_>>()
    {
        let mut own = active.to_vec();
        own.retain(|(_, change)| change.folders(usual).data == data);
        generated::rebuild(
            &Folders {
                data,
                ..usual.clone()
            },
            &own,
        )?;
    }
    Ok(())
}

fn setting_of(record: &Record) -> Option<&SettingChange> {
    match &record.plan.change {
        AnyChange::Setting(change) => Some(change),
        _ => None,
    }
}

fn install(hook: &Hook, journal: &mut Journal) -> Result<(), Error> {
    let is_known = |known: &&Installed| known.hook == *hook && known.target == hook.target();
    let earlier = journal.records.hooks.installed.iter().find(is_known);
    match hook.obstacle() {
        Some(_) if hook.is_in_place() => return Ok(()),
        Some(obstacle) => return Err(Error::Refused(obstacle)),
        None if earlier.is_some() && hook.is_at_the_end() => return Ok(()),
        None => {}
    }
    let installed = hook
        .survey(earlier)
        .map_err(Error::file("read", &hook.path))?;
    journal.commit(|Records { hooks, .. }| {
        // Where a link now leads elsewhere, the earlier target still has the line.
        hooks
            .installed
            .retain(|old| old.hook != *hook || old.target != installed.target);
        hooks.installed.push(installed);
        hooks.created_folders.extend(hook.missing_folders());
    })?;
    hook.put_at_the_end()
        .map_err(Error::file("change", &hook.path))
}

/// Makes the scripts and the lines match the active settings, less the one that is `leaving`.
pub(in crate::change) fn keep_only_active(
    journal: &mut Journal,
    leaving: Option<&str>,
) -> Result<(), Error> {
    let staying: Vec<_> = active(&journal.records)
        .filter(|(record, _)| Some(record.id.as_str()) != leaving)
        .collect();
    rebuild_scripts(journal, &staying)?;
    let mut kept = Vec::new();
    for installed in journal.records.hooks.installed.iter().rev() {
        if staying
            .iter()
            .any(|(_, change)| change.hooks.contains(&installed.hook))
        {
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
    let folders = journal.records.hooks.created_folders.iter().cloned();
    let (used, unused): (Vec<_>, Vec<_>) =
        folders.partition(|folder| kept.iter().any(|kept| kept.hook.path.starts_with(folder)));
    for folder in unused.iter().rev() {
        // One that the user has put something in is theirs now.
        fs::remove_dir(folder).ok();
    }
    journal.commit(|records| {
        records.hooks = InstalledHooks {
            installed: kept,
            created_folders: used,
        };
    })
}
