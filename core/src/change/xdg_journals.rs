//! Release 0.1.0 kept a journal wherever `XDG_STATE_HOME` pointed, so a click and a terminal could
//! each have their own. This brings such a journal into the one that all share.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{ChangeKind, Journal, Records, settings};
use crate::base::files::{read_small_file, real_path};
use crate::base::{Error, Folders, Lock};
use crate::machine::process::{Cancel, Environment};
use crate::machine::shell;

const VARIABLE: &str = "XDG_STATE_HOME";
const FILES: [&str; 2] = ["journal.json", "packages.json"];
/// Exists once a terminal has been asked, which is too slow to do at every start.
const SEARCHED: &str = "xdg-searched";
const STARTUP_FILES: [&str; 8] = [
    ".bash_login",
    ".bash_profile",
    ".bashrc",
    ".config/fish/config.fish",
    ".profile",
    ".zprofile",
    ".zshenv",
    ".zshrc",
];

/// Looks where this process's variable points and, once, where a terminal's does.
pub(super) fn find_and_merge(folders: &Folders) -> Result<(), Error> {
    merge_into(folders, &Environment::current())?;
    let searched = folders.state.join(SEARCHED);
    let sets_it = |file: &&str| {
        read_small_file(&folders.home.join(file)).is_some_and(|text| text.contains(VARIABLE))
    };
    if searched.exists()
        || !STARTUP_FILES.iter().any(sets_it)
        || folders.create(&folders.state).is_err()
    {
        return Ok(());
    }
    let (terminal, _) = shell::capture(&shell::Capture::default(), &Cancel::default());
    if merge_into(folders, &terminal)? {
        fs::write(&searched, "").map_err(Error::file("write", &searched))?;
    }
    Ok(())
}

/// Call it before a change, since the scripts are written from the one journal alone.
pub(crate) fn merge_journal_of(environment: &Environment) -> Result<(), Error> {
    merge_into(&Folders::of_changes()?, environment).map(drop)
}

/// False where a copy is still at work on either journal, so that it must be tried again.
pub(super) fn merge_into(folders: &Folders, environment: &Environment) -> Result<bool, Error> {
    let other = environment
        .folder(VARIABLE)
        .map(|base| base.join("gpu-ready"));
    let Some(state) = other.filter(|state| {
        real_path(state) != real_path(&folders.state) && !journals_in(state).is_empty()
    }) else {
        return Ok(true);
    };
    let lock = |kind: ChangeKind| Lock::take(&state.join(kind.policy().lock.file), Duration::ZERO);
    let locks = [lock(ChangeKind::Setting)?, lock(ChangeKind::Package)?];
    let journal = Journal::open_within(folders.clone(), ChangeKind::Setting, Duration::ZERO)?;
    let Some(mut journal) = journal.filter(|_| locks.iter().all(Option::is_some)) else {
        return Ok(false);
    };
    let other = Records::load(&Folders {
        state: state.clone(),
        ..folders.clone()
    })?;
    journal.commit(|records| records.merge(other))?;
    // Some of its fixes have new ids now, and the other journal's rebuilds may have dropped some.
    settings::keep_only_active(&mut journal, None)?;
    for file in journals_in(&state) {
        fs::rename(&file, file.with_extension("merged.json"))
            .map_err(Error::file("rename", &file))?;
    }
    Ok(true)
}

fn journals_in(state: &Path) -> Vec<PathBuf> {
    FILES
        .iter()
        .map(|name| state.join(name))
        .filter(|file| file.is_file())
        .collect()
}
