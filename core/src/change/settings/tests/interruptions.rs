//! Kills, full disks and second copies. Each test runs itself again as the process that suffers.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::time::Duration;

use super::*;
use crate::base::Error;
use crate::machine::process::side_by_side;
use crate::machine::shell::User;
use crate::machine::shell::testing::{Tree, test_command, user_of};
use crate::model::snapshot::Ending;

/// Names the home of a test that runs as a child.
const CHILD_HOME: &str = "INTERRUPTED_HOME";
/// Every call that changes the disk comes just before one of these. `?` allows for other CPUs.
const SYSTEM_CALLS: [&str; 7] = [
    "write",
    "fsync",
    "?rename,?renameat,?renameat2",
    "?unlink,?unlinkat",
    "?mkdir,?mkdirat",
    "?rmdir",
    "?symlink,?symlinkat",
];

fn child() -> Option<User> {
    std::env::var_os(CHILD_HOME).map(|home| user_of(home.as_ref(), "bash"))
}

/// Runs a test of this file, behind the words of `wrapper`.
fn run_child(scratch: &Scratch, test: &str, wrapper: &[&str]) -> crate::machine::process::Finished {
    let home = format!("{CHILD_HOME}={}", scratch.user.home().display());
    let test = test_command(&format!("change::settings::tests::interruptions::{test}"));
    let words = wrapper
        .iter()
        .copied()
        .chain(test.iter().map(String::as_str));
    scratch.start(
        "env",
        &[home.as_str()].into_iter().chain(words).collect::<Vec<_>>(),
    )
}

/// A linked file with no final newline, a missing file and a missing folder.
fn furnished() -> Scratch {
    let scratch = Scratch::new("bash");
    scratch.write(
        "dotfiles/bashrc",
        "# a long line\n".repeat(700) + "export OWN=1",
    );
    symlink("dotfiles/bashrc", scratch.path(".bashrc")).unwrap();
    scratch.empty_environment("venv");
    scratch
}

fn fix_twice_and_undo(user: &User) -> Result<(), Error> {
    let prefix = user.home().join("venv").to_str().unwrap().to_owned();
    let site_packages = format!("{prefix}/lib/site-packages");
    let python = Scope::Python {
        interpreter: String::new(),
        prefix,
        site_packages,
    };
    let mut journal = Journal::open_in(user.folders.clone(), ChangeKind::Setting)?;
    let mut ids = Vec::new();
    for (scope, edit) in [
        (Scope::Desktop, link("libx.so", "/bin/sh")),
        (python, unset("A", "1")),
    ] {
        let id = journal.apply_setting(&plan_for(user, request(&scope, &[edit])).unwrap())?;
        journal.mark_verified(&id)?;
        ids.push(id);
    }
    ids.iter().try_for_each(|id| journal.undo(id))
}

fn assert_undamaged(home: &Path, before: &Tree, moment: &str) {
    let now = crate::machine::shell::testing::tree(home);
    for (name, (mode, contents)) in before {
        let added = now[name]
            .1
            .strip_prefix(contents)
            .unwrap_or_else(|| panic!("{name:?} {moment}"));
        assert!(
            added.is_empty() || added.ends_with("# Added by GPU Ready\\n"),
            "{name:?} {moment}"
        );
        assert_eq!(now[name].0, *mode, "{name:?} {moment}");
    }
}

/// Every fix ends up whole or gone, and undoing the whole ones restores the home.
fn assert_recovers(user: &User, before: &Tree, moment: &str) {
    recover_in(&user.folders).unwrap();
    let records = Records::load(&user.folders).unwrap();
    assert!(records.unfinished_kinds().is_empty(), "{moment}");
    let generated = fs::read_dir(user.folders.data.join("fixes"))
        .into_iter()
        .flatten()
        .count();
    assert_eq!(generated == 0, records.active().count() == 0, "{moment}");
    for (record, fix) in super::super::setting::active(&records) {
        assert!(fix.hooks.iter().all(|hook| hook.is_in_place()), "{moment}");
        Journal::open_in(user.folders.clone(), ChangeKind::Setting)
            .unwrap()
            .undo(&record.id)
            .unwrap();
    }
    assert!(
        crate::machine::shell::testing::tree(user.home()) == *before,
        "{moment}"
    );
}

/// Has strace spoil the first such call, then the second, until the child gets through.
fn at_every_call(test: &str, calls: &[&str], fault: &str, repeat: &str) -> usize {
    let spoil_each = |calls: &&str| {
        let spoil = |count: &usize| {
            let scratch = furnished();
            let (before, log) = (scratch.tree(), scratch.root.path().join("trace"));
            let inject = format!("inject={calls}:{fault}:when={count}{repeat}");
            let strace = [
                "strace",
                "-fo",
                log.to_str().unwrap(),
                "-e",
                calls,
                "-e",
                &inject,
            ];
            let finished = run_child(&scratch, test, &strace);
            assert_undamaged(scratch.user.home(), &before, &inject);
            assert_recovers(&scratch.user, &before, &inject);
            let log = fs::read_to_string(log).unwrap();
            let was_hit = log.contains("(INJECTED)") || finished.ending == Ending::Signalled(9);
            assert!(
                was_hit || finished.succeeded(),
                "{inject}: {}",
                finished.stderr_text()
            );
            was_hit
        };
        (1..).take_while(spoil).count()
    };
    side_by_side(calls, 2, spoil_each).iter().sum()
}

#[test]
fn a_kill_at_any_step_damages_nothing() {
    if let Some(user) = child() {
        return fix_twice_and_undo(&user).unwrap();
    }
    let kills = at_every_call(
        "a_kill_at_any_step_damages_nothing",
        &SYSTEM_CALLS,
        "signal=KILL",
        "",
    );
    assert!(kills > 80, "{kills}");
}

#[test]
fn a_disk_that_fails_at_any_step_damages_nothing() {
    if let Some(user) = child() {
        return drop(fix_twice_and_undo(&user));
    }
    let (test, calls) = (
        "a_disk_that_fails_at_any_step_damages_nothing",
        &SYSTEM_CALLS[1..5],
    );
    assert!(at_every_call(test, calls, "error=EIO", "") > 50);
    assert!(at_every_call(test, &SYSTEM_CALLS[..1], "error=ENOSPC", "+") > 15);
}

#[test]
fn a_full_disk_gives_a_clear_error_and_damages_nothing() {
    let Some(user) = child() else {
        let scratch = furnished();
        let move_in = "mount -t tmpfs -o size=256k,mode=700 none ../small && cp -a . ../small && \
                       mount --bind ../small \"$HOME\" && exec \"$@\"";
        fs::create_dir(scratch.root.path().join("small")).unwrap();
        let options = if rustix::process::geteuid().is_root() {
            "-m"
        } else {
            "-rm"
        };
        let test = "a_full_disk_gives_a_clear_error_and_damages_nothing";
        let finished = run_child(
            &scratch,
            test,
            &["unshare", options, "sh", "-c", move_in, "sh"],
        );
        return assert!(
            finished.stdout_text().contains("1 passed"),
            "{}",
            finished.stderr_text()
        );
    };
    let before = crate::machine::shell::testing::tree(user.home());
    let runs_out = |free_pages: &u64| {
        fs::remove_dir_all(&user.folders.state).ok();
        let mut ballast = tempfile::tempfile_in(user.home()).unwrap();
        while ballast.write_all(&[0; 4096]).is_ok() {}
        ballast
            .set_len(ballast.metadata().unwrap().len() - free_pages * 4096)
            .unwrap();
        let result = fix_twice_and_undo(&user);
        let moment = format!("with {free_pages} pages free");
        assert_undamaged(user.home(), &before, &moment);
        drop(ballast);
        assert_recovers(&user, &before, &moment);
        result.is_err_and(|error| {
            assert!(error.to_string().contains("No space left"), "{error}");
            true
        })
    };
    assert!((0..).take_while(runs_out).count() > 5);
}

#[test]
fn copies_that_run_at_once_lose_nothing_of_each_other() {
    if let Some(user) = child() {
        for round in 0..5 {
            let name = format!("FIXED_{}_{round}", std::process::id());
            let plan =
                plan_for(&user, request(&Scope::Terminals, &[set(&name, "1", None)])).unwrap();
            let mut journal = Journal::open_in(user.folders.clone(), ChangeKind::Setting).unwrap();
            let id = journal.apply_setting(&plan).unwrap();
            if round < 3 {
                journal.undo(&id)
            } else {
                journal.mark_verified(&id)
            }
            .unwrap();
        }
        return;
    }
    let scratch = furnished();
    let before = scratch.tree();
    let test = "copies_that_run_at_once_lose_nothing_of_each_other";
    for finished in side_by_side(&[(); 4], 4, |()| run_child(&scratch, test, &[])) {
        assert!(finished.succeeded(), "{}", finished.stderr_text());
    }
    assert_eq!(scratch.history().len(), 20);
    assert_eq!(scratch.type_in("env | grep -c ^FIXED_"), "8");
    assert_eq!(scratch.read(".bashrc").matches("GPU Ready").count(), 1);
    assert_recovers(&scratch.user, &before, "at the end");
}

#[test]
fn a_fix_that_another_copy_is_still_retesting_is_left_to_it_and_rolled_back_if_it_dies() {
    let scratch = furnished();
    let (before, folders) = (scratch.tree(), &scratch.user.folders);
    let mut journal = scratch.journal();
    journal
        .apply_setting(&plan_for(&scratch.user, request(&Scope::Terminals, &harmless())).unwrap())
        .unwrap();
    recover_in(folders).unwrap();
    assert!(
        Journal::open_within(folders.clone(), ChangeKind::Setting, Duration::ZERO)
            .unwrap()
            .is_none()
    );
    assert_eq!(scratch.history()[0].state, FixState::Applied);
    drop(journal);
    recover_in(folders).unwrap();
    assert_eq!(scratch.tree(), before);
    assert!(scratch.history()[0].notes[0].contains("took this back"));
}

#[test]
fn the_same_fix_twice_is_one_fix_and_restores_its_deleted_files() {
    let scratch = furnished();
    let id = scratch.fix(&Scope::Terminals, &harmless());
    fs::remove_dir_all(&scratch.user.folders.data).unwrap();
    assert_eq!(scratch.fix(&Scope::Terminals, &harmless()), id);
    assert_eq!(scratch.terminal().get("FIXED"), Some("1"));
}
