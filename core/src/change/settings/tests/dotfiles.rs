//! The ways in which editing a start-up file has gone wrong for other tools.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use rustix::fs::{XattrFlags, getxattr, setxattr};

use super::*;

const HOOK: &str = "if [ -r \"$HOME\"/.local/share/gpu-ready/fixes/terminals.sh ]; \
                    then . \"$HOME\"/.local/share/gpu-ready/fixes/terminals.sh; \
                    fi # Added by GPU Ready\n";

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn a_linked_file_stays_a_link_and_its_target_keeps_its_mode_and_attributes() {
    let scratch = Scratch::new("bash");
    let target = scratch.write("dotfiles/bashrc", "true\n");
    chmod(&target, 0o640);
    let has_attribute = setxattr(&target, "user.note", b"kept", XattrFlags::empty()).is_ok();
    symlink("dotfiles/bashrc", scratch.path(".bashrc")).unwrap();
    symlink(".bashrc", scratch.path(".bash_profile")).unwrap();
    let before = scratch.tree();
    let preview = plan_for(&scratch.user, request(&Scope::Terminals, &harmless()))
        .unwrap()
        .preview;
    assert!(
        preview.contains(&format!("Add to the end of {} (which", target.display())),
        "{preview}"
    );
    let id = scratch.fix(&Scope::Terminals, &harmless());
    assert!(scratch.path(".bashrc").is_symlink());
    assert_eq!(scratch.read("dotfiles/bashrc"), format!("true\n{HOOK}"));
    assert_eq!(fs::metadata(&target).unwrap().mode() & 0o777, 0o640);
    assert_eq!(
        getxattr(&target, "user.note", &mut [0; 4]).is_ok(),
        has_attribute
    );
    scratch.undo(&id);
    assert_eq!(scratch.tree(), before);
}

#[test]
fn a_file_that_has_since_moved_behind_a_link_loses_the_line_there() {
    let scratch = Scratch::new("bash");
    scratch.write(".bashrc", "true\n");
    let id = scratch.fix(&Scope::Terminals, &harmless());
    fs::rename(scratch.path(".bashrc"), scratch.path("moved")).unwrap();
    symlink("moved", scratch.path(".bashrc")).unwrap();
    scratch.undo(&id);
    assert!(scratch.path(".bashrc").is_symlink());
    assert_eq!(scratch.read("moved"), "true\n");
}

#[test]
fn a_file_that_cannot_be_replaced_safely_is_left_alone_and_a_line_is_offered() {
    type Spoil = fn(&Scratch, &Path);
    let cases: [(&str, Spoil); 6] = [
        ("is read-only", |_, file| chmod(file, 0o444)),
        ("in a folder that is read-only", |_, file| {
            chmod(file.parent().unwrap(), 0o555)
        }),
        ("has a second name", |scratch, file| {
            fs::hard_link(file, scratch.path("twin")).unwrap()
        }),
        ("a file that is not there", |_, file| {
            fs::remove_file(file).unwrap()
        }),
        ("as plain text", |_, file| {
            fs::write(file, b"\xff\xfet\0r\0u\0e\0").unwrap()
        }),
        ("larger than 16 MiB", |_, file| {
            fs::write(file, vec![b'\n'; 17 << 20]).unwrap()
        }),
    ];
    for (reason, spoil) in cases {
        let scratch = Scratch::new("bash");
        let file = scratch.write("managed/bashrc", "true\n");
        symlink(&file, scratch.path(".bashrc")).unwrap();
        spoil(&scratch, &file);
        let refusal = scratch.refusal(set("FIXED", "a b", None));
        assert!(refusal.reason.contains(reason), "{}", refusal.reason);
        assert_eq!(refusal.line_to_copy.as_deref(), Some("export FIXED='a b'"));
        chmod(file.parent().unwrap(), 0o755);
    }
}

#[test]
fn a_file_that_turns_read_only_after_the_preview_rolls_the_whole_fix_back() {
    let scratch = Scratch::new("bash");
    let profile = scratch.write(".profile", "true\n");
    let plan = plan_for(&scratch.user, request(&Scope::Terminals, &harmless())).unwrap();
    chmod(&profile, 0o444);
    let before = scratch.tree();
    let error = scratch
        .journal()
        .apply_setting(&plan)
        .unwrap_err()
        .to_string();
    assert!(error.ends_with(".profile is read-only"), "{error}");
    assert_eq!(scratch.tree(), before);
    assert_eq!(scratch.history()[0].state, FixState::Undone);
}

#[test]
fn undo_switches_a_fix_off_in_a_read_only_file_and_removes_the_line_once_it_can() {
    let scratch = Scratch::new("bash");
    let bashrc = scratch.write(".bashrc", "true");
    let before = scratch.tree();
    let id = scratch.fix(&Scope::Terminals, &harmless());
    let mode = fs::metadata(&bashrc).unwrap().mode();
    chmod(&bashrc, 0o444);
    scratch.undo(&id);
    assert_eq!(scratch.terminal().get("FIXED"), None);
    assert!(scratch.history()[0].notes[0].contains(".bashrc cannot be changed"));
    chmod(&bashrc, mode);
    recover_in(&scratch.user.folders).unwrap();
    assert_eq!(scratch.tree(), before);
    assert!(scratch.history()[0].notes.is_empty());
}

#[test]
fn the_profile_that_bash_reads_is_hooked_and_none_is_created_that_would_hide_it() {
    let names = [".bash_profile", ".bash_login", ".profile"];
    for first in 0..=names.len() {
        let scratch = Scratch::new("bash");
        for name in &names[first..] {
            scratch.write(name, "");
        }
        scratch.fix(&Scope::Terminals, &harmless());
        let hooked = first.min(2);
        assert!(
            names[..hooked]
                .iter()
                .all(|name| !scratch.path(name).exists())
        );
        assert_eq!(
            [scratch.read(names[hooked]), scratch.read(".bashrc")],
            [HOOK, HOOK]
        );
        assert!(
            names[hooked + 1..]
                .iter()
                .all(|name| scratch.read(name).is_empty())
        );
    }
}

#[test]
fn an_early_return_in_bashrc_still_leaves_login_shells_fixed_and_the_preview_names_the_rest() {
    let scratch = Scratch::new("bash");
    scratch.write(".bashrc", "case $- in *i*) ;; *) return ;; esac\n");
    scratch.write(".profile", ". ~/.bashrc\n");
    scratch.fix(&Scope::Terminals, &harmless());
    let show = |options| scratch.run("bash", &[options, "echo \"$FIXED\""]);
    assert_eq!([show("-ic"), show("-lc"), show("-c")], ["1", "1", ""]);
    assert!(scratch.history()[0].preview.contains("does not reach cron"));
}

#[test]
fn zsh_is_asked_where_its_files_are_and_the_line_goes_after_their_last_export() {
    let scratch = Scratch::new("zsh");
    scratch.write(".zshenv", "echo Hello; ZDOTDIR=~/.config/zsh\n");
    scratch.write(".config/zsh/.zshrc", "export FIXED=0\n");
    scratch.write(".config/zsh/.zlogin", "export FIXED=0\n");
    scratch.fix(&Scope::Terminals, &[set("FIXED", "1", Some("0"))]);
    assert_eq!(
        scratch.read(".config/zsh/.zshrc"),
        format!("export FIXED=0\n{HOOK}")
    );
    assert!(!scratch.path(".zshrc").exists() && !scratch.read(".zshenv").contains("GPU Ready"));
    assert_eq!(scratch.terminal().get("FIXED"), Some("1"));
    assert_eq!(scratch.type_in("echo $FIXED"), "Hello\n1");
}

#[test]
fn missing_folders_of_fish_are_made_where_it_looks_and_removed_again() {
    let mut scratch = Scratch::new("fish");
    scratch
        .user
        .base
        .set("XDG_CONFIG_HOME", scratch.path("elsewhere/settings"));
    let before = scratch.tree();
    let id = scratch.fix(&Scope::Terminals, &harmless());
    scratch.undo(&id);
    assert_eq!(scratch.tree(), before);
    scratch.fix(&Scope::Terminals, &harmless());
    assert!(
        scratch
            .path("elsewhere/settings/fish/conf.d/zz-gpu-ready.fish")
            .exists()
    );
    assert_eq!(scratch.terminal().get("FIXED"), Some("1"));
}

#[test]
fn any_ending_and_encoding_of_the_file_comes_back_byte_for_byte() {
    let texts: [&[u8]; 9] = [
        b"",
        b"export OWN=1",
        b"# a comment",
        b"export OWN=1 \\\n",
        b"export OWN=1 \\",
        b"true\n\n\n",
        b"echo what to do\n",
        b"\xef\xbb\xbf# caf\xe9\r\n# end\r",
        b"\n",
    ];
    for text in texts {
        let scratch = Scratch::new("dash");
        scratch.write(".profile", text);
        let before = scratch.tree();
        let id = scratch.fix(&Scope::Terminals, &harmless());
        assert_eq!(
            scratch.terminal().get("FIXED"),
            Some("1"),
            "{}",
            text.escape_ascii()
        );
        scratch.undo(&id);
        assert_eq!(scratch.tree(), before);
    }
}

#[test]
fn undo_removes_only_the_whole_line_whatever_the_user_has_done_around_it() {
    let crlf = HOOK.replace('\n', "\r\n");
    let cases = [
        (format!("own\n{HOOK}later"), "own\nlater".to_owned()),
        (format!("own\nbetween\n{HOOK}"), "own\nbetween\n".to_owned()),
        (
            format!("own\n# {HOOK}true; {HOOK}{HOOK}"),
            format!("own\n# {HOOK}true; {HOOK}"),
        ),
        (
            format!("own\r\n{crlf}later\r\n"),
            "own\r\nlater\r\n".to_owned(),
        ),
        (
            format!("if own; then\n  {HOOK}fi\n"),
            "if own; then\ntrue\nfi\n".to_owned(),
        ),
        (format!("own\n{}", HOOK.trim_end()), "own".to_owned()),
        ("rewritten\n".to_owned(), "rewritten\n".to_owned()),
    ];
    for (edited, expected) in cases {
        let scratch = Scratch::new("bash");
        scratch.write(".bashrc", "own");
        let id = scratch.fix(&Scope::Terminals, &harmless());
        scratch.write(".bashrc", edited);
        scratch.undo(&id);
        assert_eq!(scratch.read(".bashrc"), expected);
    }
}

#[test]
fn a_new_fix_moves_the_line_past_what_the_user_has_appended_and_the_last_undo_removes_it() {
    let scratch = Scratch::new("bash");
    let first = scratch.fix(&Scope::Terminals, &harmless());
    scratch.write(".bashrc", format!("{HOOK}export JAX_PLATFORMS=cpu"));
    let second = scratch.fix(&Scope::Terminals, &[unset("JAX_PLATFORMS", "cpu")]);
    assert!(scratch.history()[0].preview.contains("Move to the end of"));
    assert_eq!(scratch.type_in("echo $FIXED$JAX_PLATFORMS"), "1");
    scratch.undo(&first);
    assert_eq!(
        scratch.read(".bashrc"),
        format!("export JAX_PLATFORMS=cpu\n{HOOK}")
    );
    scratch.undo(&second);
    assert_eq!(scratch.read(".bashrc"), "export JAX_PLATFORMS=cpu");
}

#[test]
fn reading_the_line_twice_adds_an_entry_once_and_leaves_no_empty_one() {
    let scratch = Scratch::new("bash");
    scratch.write(".profile", ". ~/.bashrc\n");
    scratch.write(".bashrc", "export PYTHONPATH=/bad\n");
    let edits = [
        add("LD_LIBRARY_PATH", List::Paths, "/usr/lib"),
        drop_entry("PYTHONPATH", List::Paths, "/bad"),
    ];
    scratch.fix(&Scope::Terminals, &edits);
    let terminal = scratch.terminal();
    assert_eq!(
        (terminal.get("LD_LIBRARY_PATH"), terminal.get("PYTHONPATH")),
        (Some("/usr/lib"), None)
    );
}

#[test]
fn new_flags_join_the_users_own_with_their_quotes() {
    for shell in crate::machine::shell::testing::SHELLS {
        let scratch = Scratch::new(shell);
        scratch.write(
            scratch.startup_file(),
            "export XLA_FLAGS=\"--own='a  b'\n   --old=0\"\n",
        );
        let edits = [
            add(
                "XLA_FLAGS",
                List::Flags,
                "--xla_gpu_enable_command_buffer=''",
            ),
            drop_entry("XLA_FLAGS", List::Flags, "--old=0"),
        ];
        scratch.fix(&Scope::Terminals, &edits);
        let expected = "--own='a  b' --xla_gpu_enable_command_buffer=''";
        assert_eq!(
            scratch.terminal().get("XLA_FLAGS"),
            Some(expected),
            "{shell}"
        );
    }
}
