//! Reads the two journals of release 0.1.0: journal.json for settings, and packages.json for
//! repairs and an unfinished set-up. The next save puts both into one file.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::setup::SetupChange;
use super::{AnyChange, FixState, Plan, Record};
use crate::base::{Error, Folders, json};

const FORMAT: u32 = 1;

#[derive(Default, Deserialize)]
struct PackageJournal {
    repairs: Vec<Record>,
    setup: Option<SetupChange>,
}

/// Its records lack only their kind.
pub(super) fn upgrade_settings(journal: &mut Value) {
    if journal["format"] == FORMAT {
        add_kind(journal, "fixes", "setting");
    }
}

pub(super) fn package_records(folders: &Folders) -> Result<Vec<Record>, Error> {
    let advice = "move it away to start a new record of repairs";
    let upgrade = |journal: &mut Value| add_kind(journal, "repairs", "package");
    let PackageJournal { repairs, setup } =
        json::read_record(&path(folders), FORMAT, advice, upgrade)?;
    // It is only ever removed, so it needs no words.
    let unfinished = |setup| Record {
        id: "s0".to_owned(),
        state: FixState::Intended,
        plan: Plan {
            cause: String::new(),
            summary: String::new(),
            reason: String::new(),
            preview: String::new(),
            change: AnyChange::Setup(setup),
        },
        applied_at: String::new(),
        verified_at: None,
        undone_at: None,
        note: None,
    };
    Ok(repairs.into_iter().chain(setup.map(unfinished)).collect())
}

/// Call it once its records have been saved in the one journal.
pub(super) fn remove_package_records(folders: &Folders) -> Result<(), Error> {
    match fs::remove_file(path(folders)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(Error::file("remove", path(folders))),
    }
}

fn path(folders: &Folders) -> PathBuf {
    folders.state.join("packages.json")
}

fn add_kind(journal: &mut Value, list: &str, kind: &str) {
    let records = journal.get_mut(list).and_then(Value::as_array_mut);
    for record in records
        .into_iter()
        .flatten()
        .filter_map(Value::as_object_mut)
    {
        record.insert("kind".to_owned(), kind.into());
    }
}
