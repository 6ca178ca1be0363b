//! What an earlier release left in a home still works, and can be undone.
//!
//! Never regenerate a folder of tests/fixtures/fixes: a new format gets a new one.

use std::fs;

use super::*;
use crate::base::Folders;
use crate::change::settings::generated::{link_folder, script_path};
use crate::change::settings::script::Language;
use crate::change::xdg_journals::merge_into;

/// The files name their home `/home/user`. In their names, `dot-` stands for a dot.
fn first_format() -> Scratch {
    let scratch = Scratch::new("bash");
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/fixes/format-1");
    for entry in walkdir::WalkDir::new(&fixture)
        .into_iter()
        .map(Result::unwrap)
    {
        if let Ok(text) = fs::read_to_string(entry.path()) {
            let name = entry
                .path()
                .strip_prefix(&fixture)
                .unwrap()
                .to_str()
                .unwrap();
            let home = scratch.user.home().to_str().unwrap();
            scratch.write(&name.replace("dot-", "."), text.replace("/home/user", home));
        }
    }
    scratch
}

#[test]
fn the_first_format_still_acts_and_is_listed_rewritten_and_undone() {
    let scratch = first_format();
    let show = "echo \"$JAX_PLATFORMS $XLA_FLAGS\"";
    assert_eq!(scratch.type_in(show), "cuda --own --new=''");
    let history = scratch.history();
    let states: Vec<_> = history
        .iter()
        .map(|entry| (entry.id.as_str(), entry.state))
        .collect();
    assert_eq!(
        states,
        [
            ("3", FixState::Undone),
            ("2", FixState::Verified),
            ("1", FixState::Verified)
        ]
    );
    let first = &history[2];
    assert_eq!(first.changes[0], "Change JAX_PLATFORMS from gpu to cuda");
    assert_eq!(first.reason, "The GPU test failed with it");
    assert_eq!(
        first.scope,
        "new terminals, and everything started from them"
    );
    assert_eq!(first.applied_at, "2026-01-31T12:00:00Z");
    assert!(first.local_time.starts_with("2026-0") && first.local_time.len() == 16);

    scratch.undo("2");
    assert!(!scratch.path("venv/lib").exists());
    assert_eq!(scratch.type_in(show), "cuda --own --new=''");
    scratch.undo("1");
    assert_eq!(
        scratch.read(".bashrc"),
        "export JAX_PLATFORMS=gpu XLA_FLAGS='--own --old'"
    );
    assert!(!scratch.path(".profile").exists());
}

/// The lines that are already in users' files load them by these names.
#[test]
fn generated_files_keep_their_names() {
    let folders = Folders::under("/home/user".as_ref());
    let (interpreter, site_packages) = Default::default();
    let scope = Scope::Python {
        interpreter,
        prefix: "/home/user/venv".into(),
        site_packages,
    };
    assert!(
        script_path(&folders, &scope, Language::Python).ends_with("fixes/python-05869579bcbb.py")
    );
    let links = [Link {
        name: "libcuda.so".into(),
        target: "/usr/lib/wsl/lib/libcuda.so.1".into(),
    }];
    assert!(link_folder(&folders, &links).ends_with("fixes/links-df35dc54da56"));
}

#[test]
fn a_journal_that_an_editor_has_saved_again_reads_the_same() {
    let scratch = first_format();
    let (path, history) = (Records::path(&scratch.user.folders), scratch.history());
    let text = format!(
        "\u{feff}{}\r\n",
        fs::read_to_string(&path).unwrap().replace('\n', "\r\n")
    );
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), wide] {
        fs::write(&path, bytes).unwrap();
        assert_eq!(scratch.history(), history);
    }
}

#[test]
fn a_damaged_or_newer_journal_is_named_and_nothing_is_changed() {
    for (text, problem) in [
        ("{\"format\": 1, \"fix", "is damaged"),
        ("{\"format\": 3}", "newer"),
    ] {
        let scratch = first_format();
        let path = Records::path(&scratch.user.folders);
        fs::write(&path, text).unwrap();
        let before = scratch.tree();
        let error = Journal::open_in(scratch.user.folders.clone(), ChangeKind::Setting)
            .err()
            .unwrap()
            .to_string();
        assert!(
            error.contains(problem) && error.contains("journal.json"),
            "{error}"
        );
        assert_eq!(
            (scratch.tree(), fs::read_to_string(&path).unwrap()),
            (before, text.into())
        );
    }
}

#[test]
fn undoing_an_unknown_or_undone_fix_says_which() {
    let scratch = first_format();
    let error = |id| scratch.journal().undo(id).unwrap_err().to_string();
    assert_eq!(error("9"), "there is no fix \"9\" in the history");
    assert_eq!(error("3"), "fix 3 is already undone");
}

const PACKAGES: &str = include_str!("../../../../../tests/e2e/packages/fixtures/packages-1.json");

fn ids(scratch: &Scratch) -> Vec<String> {
    scratch
        .history()
        .into_iter()
        .map(|entry| entry.id)
        .collect()
}

#[test]
fn both_first_journals_become_one_at_the_next_change_and_lose_nothing() {
    let scratch = first_format();
    let packages = scratch.write(".local/state/gpu-ready/packages.json", PACKAGES);
    // The fixture's Python script is named after another home, so it seems to lapse.
    let stored = || {
        let entries = scratch
            .history()
            .into_iter()
            .filter(|entry| entry.id != "4");
        let without_lapse = |entry| HistoryEntry {
            has_lapsed: false,
            notes: Vec::new(),
            ..entry
        };
        entries.map(without_lapse).collect::<Vec<_>>()
    };
    let before = stored();
    assert_eq!(ids(&scratch), ["r1", "3", "2", "1"]);
    assert!(packages.exists(), "reading changes nothing");

    assert_eq!(scratch.fix(&Scope::Terminals, &harmless()), "4");
    assert!(!packages.exists());
    assert_eq!(stored(), before);

    // A kill between the save and the removal leaves the repair in both files.
    fs::write(&packages, PACKAGES).unwrap();
    assert_eq!(scratch.history().len(), 5);
    // The first release, started again, counts its repairs from 1.
    fs::write(&packages, PACKAGES.replace("5c01e7", "77aa00")).unwrap();
    assert!(
        ["r1", "r2"]
            .iter()
            .all(|id| ids(&scratch).contains(&(*id).to_owned()))
    );
}

#[test]
fn a_set_up_that_the_first_release_left_unfinished_is_removed() {
    let scratch = Scratch::new("bash");
    let before = scratch.tree();
    scratch.write("new/.gpu-ready-setup/wheel", "");
    scratch.write("new/pyvenv.cfg", "");
    let folder = scratch.path("new");
    let setup = serde_json::json!({"folder": folder, "kernel": scratch.path("kernel"), "created": [folder]});
    let journal = serde_json::json!({"format": 1, "repairs": [], "setup": setup});
    scratch.write(".local/state/gpu-ready/packages.json", journal.to_string());
    recover_in(&scratch.user.folders).unwrap();
    assert_eq!((scratch.tree(), scratch.history()), (before, Vec::new()));
}

#[test]
fn the_second_format_is_listed() {
    let scratch = Scratch::new("bash");
    let journal = include_str!("../../../../../tests/fixtures/fixes/journal-2.json");
    scratch.write(".local/state/gpu-ready/journal.json", journal);
    let listed: Vec<_> = scratch
        .history()
        .into_iter()
        .map(|entry| (entry.kind, entry.active))
        .collect();
    assert_eq!(
        listed,
        [
            (ChangeKind::Setup, false),
            (ChangeKind::Package, false),
            (ChangeKind::Setting, true)
        ]
    );
}

#[test]
fn a_setting_can_be_fixed_while_another_copy_downloads() {
    let scratch = Scratch::new("bash");
    let mut downloading =
        Journal::open_in(scratch.user.folders.clone(), ChangeKind::Package).unwrap();
    let id = scratch.fix(&Scope::Terminals, &harmless());
    downloading
        .commit(|records| records.list[0].note = Some("seen".into()))
        .unwrap();
    assert_eq!(
        (&scratch.history()[0].id, &scratch.history()[0].notes[0]),
        (&id, &"seen".to_owned())
    );
}

#[test]
fn a_journal_under_xdg_folders_is_merged_and_its_fixes_still_act_and_are_undone_one_by_one() {
    let mut scratch = Scratch::named("bash", "é home");
    scratch.write(".bashrc", "true");
    let scope = scratch.venv("venv");
    let before = scratch.tree();
    let usual = scratch.user.folders.clone();
    scratch.user.folders.state = scratch.root.path().join("state/gpu-ready");
    scratch.user.folders.data = scratch.root.path().join("é data/gpu-ready");
    for (scope, name) in [
        (&Scope::Terminals, "A"),
        (&Scope::Terminals, "B"),
        (&scope, "C"),
    ] {
        scratch.fix(scope, &[set(name, name, None)]);
    }
    scratch.user.folders = usual;
    scratch.fix(&Scope::Terminals, &[set("D", "D", None)]);

    let mut terminal = Environment::default();
    terminal.set("XDG_STATE_HOME", scratch.root.path().join("state"));
    for _ in 0..2 {
        assert!(merge_into(&scratch.user.folders, &terminal).unwrap());
    }
    assert!(scratch.history().iter().all(|entry| !entry.has_lapsed));
    let show = "venv/bin/python -c \"import os; print(*filter(os.getenv, 'ABCD'))\"";
    assert_eq!(scratch.type_in(show), "A B C D");
    for (id, left) in [("2", "B C D"), ("4", "B D"), ("1", "B"), ("3", "")] {
        scratch.undo(id);
        assert_eq!(scratch.type_in(show), left);
    }
    assert_eq!(scratch.tree(), before);
}
