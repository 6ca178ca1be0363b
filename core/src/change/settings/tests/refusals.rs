//! What is never done, and what stays private.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

use super::*;
use crate::base::Folders;
use crate::model::setting_words::describe_edit;

#[test]
fn nothing_is_written_in_the_home_of_another_user() {
    let mut scratch = Scratch::new("bash");
    // Only root can give a folder away, and for anyone else the root folder is another's.
    if chown(scratch.user.home(), Some(1234), None).is_err() {
        scratch.user.folders.home = "/".into();
    }
    assert!(
        scratch
            .refusal(harmless()[0].clone())
            .reason
            .contains("without sudo")
    );
    let Folders { state, .. } = &scratch.user.folders;
    assert!(
        Journal::open_in(scratch.user.folders.clone(), ChangeKind::Setting).is_err()
            && !state.exists()
    );
}

#[test]
fn a_name_or_value_that_is_not_plain_data_gets_neither_a_script_nor_a_line() {
    let scratch = Scratch::new("bash");
    let names = [
        "",
        "1A",
        "A B",
        "A=B",
        "$(id)",
        "A;id",
        "é",
        "IFS",
        "PS1",
        "GPU_READY_DISABLE",
    ];
    let mut edits = Vec::from(names.map(|name| set(name, "1", None)));
    edits.extend([
        set("A", "a\0b", None),
        add("A", List::Flags, "--one --two"),
        add("LD_LIBRARY_PATH", List::Paths, ""),
        add("LD_LIBRARY_PATH", List::Paths, "relative"),
        link("../libx.so", "/bin/sh"),
        link("libx.so", "relative"),
    ]);
    for edit in edits {
        assert_eq!(scratch.refusal(edit.clone()).line_to_copy, None, "{edit:?}");
    }
}

#[test]
fn a_folder_that_other_users_can_write_to_never_goes_on_a_path_list() {
    let scratch = Scratch::new("bash");
    scratch.write("open/inner/libx.so", "");
    fs::set_permissions(scratch.path("open"), Permissions::from_mode(0o777)).unwrap();
    symlink("open", scratch.path("link")).unwrap();
    let inside = ["open", "open/inner", "open/not-yet", "link"].map(|name| scratch.text_path(name));
    for folder in inside
        .into_iter()
        .chain(["/tmp".into(), "/tmp/not-there-yet".into()])
    {
        let (name, list) = ("PATH".to_owned(), List::Paths);
        let replace = Edit::Replace {
            name,
            list,
            entry: "/old".into(),
            with: folder.clone(),
        };
        for edit in [
            add("PATH", list, &folder),
            set("LD_LIBRARY_PATH", &folder, None),
            replace,
        ] {
            assert!(
                scratch
                    .refusal(edit)
                    .reason
                    .contains("other users can write"),
                "{folder}"
            );
        }
    }
    let allowed = [
        add("PATH", List::Paths, &scratch.text_path(".config")),
        drop_entry("PATH", List::Paths, "/tmp"),
    ];
    assert!(plan_for(&scratch.user, request(&Scope::Terminals, &allowed)).is_ok());
}

#[test]
fn a_library_that_other_users_can_replace_is_neither_linked_nor_loaded_ahead() {
    let scratch = Scratch::new("bash");
    for name in ["open/inner/libx.so", "private/liby.so"] {
        scratch.write(name, "");
    }
    fs::set_permissions(scratch.path("open"), Permissions::from_mode(0o777)).unwrap();
    fs::set_permissions(
        scratch.path("private/liby.so"),
        Permissions::from_mode(0o666),
    )
    .unwrap();
    symlink("../open/inner/libx.so", scratch.path("private/libz.so")).unwrap();
    for name in ["open/inner/libx.so", "private/liby.so", "private/libz.so"] {
        let path = scratch.text_path(name);
        for edit in [
            link("libx.so", &path),
            Edit::Preload {
                paths: vec![path.clone()],
            },
        ] {
            let refusal = scratch.refusal(edit);
            assert!(refusal.reason.contains("other users can write"), "{name}");
            assert_eq!(refusal.line_to_copy, None);
        }
    }
    // On WSL, everything on a Windows drive has such modes.
    let [prefix, site_packages] = ["open", "open/inner"].map(|name| scratch.text_path(name));
    let own = [Edit::Preload {
        paths: vec![format!("{site_packages}/libx.so")],
    }];
    let scope = Scope::Python {
        interpreter: String::new(),
        prefix,
        site_packages,
    };
    assert!(plan_for(&scratch.user, request(&scope, &own)).is_ok());
}

#[test]
fn a_shell_of_another_family_is_unreachable() {
    let mut scratch = Scratch::new("bash");
    scratch.user.shell = "/bin/tcsh".into();
    assert!(
        scratch
            .refusal(harmless()[0].clone())
            .reason
            .contains("/bin/tcsh")
    );
}

#[test]
fn the_journal_scripts_and_links_are_private() {
    let scratch = Scratch::new("bash");
    scratch.fix(&Scope::Terminals, &[link("libx.so", "/bin/sh")]);
    let Folders { state, data, .. } = &scratch.user.folders;
    let entries = [state, data]
        .into_iter()
        .flat_map(walkdir::WalkDir::new)
        .map(Result::unwrap);
    let modes: Vec<u32> = (entries.filter(|entry| !entry.path().is_symlink()))
        .map(|entry| fs::metadata(entry.path()).unwrap().mode() & 0o777)
        .collect();
    assert!(
        modes.len() > 5 && modes.iter().all(|mode| [0o600, 0o700].contains(mode)),
        "{modes:?}"
    );
}

#[test]
fn the_words_for_a_change_show_only_values_that_may_be_recorded() {
    let described = |name| describe_edit(&set(name, "new", Some("old")));
    assert_eq!(
        described("JAX_PLATFORMS"),
        "Change JAX_PLATFORMS from old to new"
    );
    assert_eq!(described("HF_TOKEN"), "Correct HF_TOKEN");
}
