//! Fixes, undos in any order and the user's own edits, against a model of what the user wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

const FILES: &[&str] = &[".bashrc", ".profile", ".zshrc"];
const MARK: &str = "# Added by GPU Ready";

#[derive(Clone, Debug)]
enum Action {
    Fix {
        scope: usize,
    },
    Undo(Index),
    Insert {
        file: &'static str,
        before: Option<Index>,
    },
    Delete {
        file: &'static str,
        line: Index,
    },
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        3 => (0..3usize).prop_map(|scope| Action::Fix { scope }),
        2 => any::<Index>().prop_map(Action::Undo),
        4 => (select(FILES), any::<Option<Index>>())
            .prop_map(|(file, before)| Action::Insert { file, before }),
        1 => (select(FILES), any::<Index>()).prop_map(|(file, line)| Action::Delete { file, line }),
    ]
}

fn lines(scratch: &Scratch, file: &str) -> Vec<String> {
    fs::read_to_string(scratch.path(file))
        .unwrap_or_default()
        .lines()
        .map(str::to_owned)
        .collect()
}

fn own_lines(scratch: &Scratch, file: &str) -> Vec<String> {
    lines(scratch, file)
        .into_iter()
        .filter(|line| !line.ends_with(MARK))
        .collect()
}

fn save(scratch: &Scratch, file: &str, lines: &[String]) {
    scratch.write(
        file,
        lines
            .iter()
            .map(|line| format!("{line}\n"))
            .collect::<String>(),
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_edit_is_lost(actions in prop::collection::vec(action(), 1..25), start: Option<bool>) {
        let scratch = Scratch::new("bash");
        let scopes = [Scope::Terminals, Scope::Desktop, scratch.empty_environment("venv")];
        if let Some(has_newline) = start {
            scratch.write(".bashrc", if has_newline { "# first\n" } else { "# first" });
        }
        let mut expected = scratch.tree();
        let mut written: BTreeMap<&str, Vec<String>> =
            FILES.iter().map(|file| (*file, own_lines(&scratch, file))).collect();
        let mut edited = BTreeSet::new();
        // The id of each active fix, and what it sets in a terminal.
        let mut active: Vec<(String, Option<String>)> = Vec::new();
        for (number, action) in actions.into_iter().enumerate() {
            match action {
                Action::Fix { scope } => {
                    let name = format!("FIXED_{number}");
                    let id = scratch.fix(&scopes[scope], &[set(&name, "1", None)]);
                    active.push((id, (scope < 2).then(|| format!("{name}=1"))));
                }
                Action::Undo(fix) if !active.is_empty() => {
                    scratch.undo(&active.remove(fix.index(active.len())).0);
                }
                Action::Insert { file, before } => {
                    let mut lines = lines(&scratch, file);
                    let place = before.map_or(lines.len(), |place| place.index(lines.len() + 1));
                    lines.insert(place, format!("export OWN_{number}=1"));
                    save(&scratch, file, &lines);
                    written.insert(file, own_lines(&scratch, file));
                    edited.insert(file);
                }
                Action::Delete { file, line } if written[file].len() > 1 => {
                    let own = written.get_mut(file).unwrap();
                    let gone = own.remove(line.index(own.len()));
                    let mut lines = lines(&scratch, file);
                    lines.retain(|line| *line != gone);
                    save(&scratch, file, &lines);
                }
                _ => {}
            }
            for file in FILES {
                prop_assert_eq!(&own_lines(&scratch, file), &written[file]);
                prop_assert!(lines(&scratch, file).len() <= written[file].len() + 1);
            }
        }
        let listing = scratch.type_in("env");
        let found: BTreeSet<&str> = listing.lines().filter(|line| line.starts_with("FIXED_")).collect();
        prop_assert_eq!(found, active.iter().filter_map(|fix| fix.1.as_deref()).collect());

        active.iter().for_each(|(id, _)| scratch.undo(id));
        let mut end = scratch.tree();
        for file in edited {
            prop_assert_eq!(&lines(&scratch, file), &written[file]);
            expected.remove(Path::new(file));
            end.remove(Path::new(file));
        }
        prop_assert_eq!(end, expected);
    }
}
