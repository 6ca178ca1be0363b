//! The values of variables.

use super::{judge_with, run_of};
use crate::base::quoting::Dialect;
use crate::machine::program::Program;
use crate::model::snapshot::{Change, List, Snapshot, StageStatus, Target};

const NEW_ENTRY: &str = "--new=/entry";

/// An edit touches one entry, and a second terminal that repeats it changes nothing more.
pub(super) fn edits(input: &[u8]) {
    let value = String::from_utf8_lossy(input);
    for list in [List::Paths, List::Flags, List::Options] {
        let entries = list.split(&value);
        assert_eq!(list.split(&entries.join(list.separator())), entries);
        let Some(&chosen) = entries.get(input.len() % entries.len().max(1)) else {
            continue;
        };
        let (name, entry, new) = (
            String::from("NAME"),
            chosen.to_owned(),
            NEW_ENTRY.to_owned(),
        );
        let others = |value: &str| -> Vec<String> {
            let is_other = |entry: &&str| ![chosen, NEW_ENTRY, ""].contains(entry);
            list.split(value)
                .into_iter()
                .filter(is_other)
                .map(str::to_owned)
                .collect()
        };
        for change in [
            Change::Drop {
                name: name.clone(),
                list,
                entry: entry.clone(),
            },
            Change::Replace {
                name: name.clone(),
                list,
                entry,
                with: new.clone(),
            },
            Change::Add {
                name,
                list,
                entry: new,
            },
        ] {
            let once = change.edit(Some(&value));
            assert_eq!(change.edit(once.as_deref()), once, "{change:?}");
            let once = once.unwrap_or_default();
            if matches!(change, Change::Add { .. }) {
                assert!(once.contains(NEW_ENTRY));
            } else {
                assert_eq!(others(&once), others(&value), "{change:?}");
                assert!(chosen == NEW_ENTRY || !list.split(&once).contains(&chosen));
            }
        }
    }
}

pub(super) fn quoting(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let words: Vec<&str> = text.split('\0').collect();
    let read = Program::parse(&Dialect::Posix.command(&words)).expect("quoted words can be read");
    assert_eq!(read.command, words);
}

/// The first line is the value of each variable that a rule takes apart, and the rest an error.
pub(super) fn rules(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (value, error) = text.split_once('\n').unwrap_or((&text, ""));
    let mut snapshot = Snapshot::default();
    for name in [
        "CUDA_HOME",
        "CUDA_VISIBLE_DEVICES",
        "JAX_PLATFORMS",
        "LD_LIBRARY_PATH",
        "LD_PRELOAD",
        "PYTORCH_CUDA_ALLOC_CONF",
        "XLA_FLAGS",
    ] {
        snapshot
            .settings
            .variables
            .insert(name.to_owned(), value.to_owned());
    }
    let module = ["jax", "torch"][input.len() % 2].to_owned();
    judge_with(
        snapshot,
        run_of(Target::Framework(module), StageStatus::Failed, error),
    );
}
