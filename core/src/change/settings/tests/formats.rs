//! What an earlier release left in a home still works, and can be undone.
//!
//! Never regenerate a folder of tests/fixtures/fixes: a new format gets a new one.

use std::fs;

use super::*;
use crate::base::Folders;
use crate::change::settings::generated::{link_folder, script_path};
use crate::change::settings::record::Ledger;
use crate::change::settings::script::Language;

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
    let (path, history) = (Ledger::path(&scratch.user.folders), scratch.history());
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
        ("{\"format\": 2}", "newer"),
    ] {
        let scratch = first_format();
        let path = Ledger::path(&scratch.user.folders);
        fs::write(&path, text).unwrap();
        let before = scratch.tree();
        let error = Journal::open_in(scratch.user.folders.clone())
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
