//! Homes that are missing, read-only, oddly named or damaged.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, lchown};
use std::os::unix::process::CommandExt;
use std::process::Command;

use walkdir::WalkDir;

use super::{assert_nothing_is_left, machine, set_mode};
use crate::support::{Fault, Machine, Outcome, When};

/// No account has this id, so it has no home to fall back on.
const STRANGER: u32 = 64_123;
const OWN_FOLDERS: [&str; 3] = [
    ".config/gpu-ready",
    ".local/share/gpu-ready",
    ".local/state/gpu-ready",
];

fn is_root() -> bool {
    // SAFETY: a system call that takes nothing.
    unsafe { libc::geteuid() == 0 }
}

/// Root may write anywhere, so under root the machine is handed to another user.
fn unprivileged_app(machine: &Machine) -> Command {
    if !is_root() {
        return machine.app();
    }
    let copy = machine.root().join("gpu-ready");
    if !copy.exists() {
        crate::support::succeed(
            Command::new("cp")
                .arg(env!("CARGO_BIN_EXE_gpu-ready"))
                .arg(&copy),
        );
    }
    for entry in WalkDir::new(machine.root()) {
        lchown(entry.unwrap().path(), Some(STRANGER), Some(STRANGER)).unwrap();
    }
    let mut app = machine.launch(copy);
    app.uid(STRANGER).gid(STRANGER);
    app
}

fn run(app: &mut Command, arguments: &[&str]) -> Outcome {
    app.args(arguments).output().unwrap().into()
}

#[test]
fn without_a_usable_home_a_check_still_gives_its_verdict() {
    let machine = machine();
    let missing = machine.root().join("missing");
    for home in [
        None,
        Some("".as_ref()),
        Some("relative".as_ref()),
        Some(missing.as_os_str()),
    ] {
        let mut app = unprivileged_app(&machine);
        match home {
            Some(home) => app.env("HOME", home),
            None => app.env_remove("HOME"),
        };
        // Where the account has a home to fall back on, nothing is read or kept there.
        for name in ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"] {
            app.env(name, machine.root().join("elsewhere"));
        }
        let settings = if is_root() { "terminal" } else { "current" };
        let check = run(&mut app, &["check", "--json", "--quick", "--env", settings]);
        assert_eq!(check.expect_code(0).json()["verdict"], "ready", "{home:?}");
        assert!(!missing.exists() && !machine.home().join("relative").exists());
    }
    assert_nothing_is_left(&machine);
}

#[test]
fn in_a_read_only_home_the_cause_is_found_and_a_fix_says_why_it_cannot_be_made() {
    let machine = machine();
    machine.bashrc("export CUDA_VISIBLE_DEVICES=");
    set_mode(&machine.home(), 0o555);
    let before = machine.fingerprint();
    let check = run(
        &mut unprivileged_app(&machine),
        &["check", "--json", "--env", "terminal"],
    );
    let fix = run(
        &mut unprivileged_app(&machine),
        &["fix", "--quick", "--yes"],
    );
    set_mode(&machine.home(), 0o755);
    assert_eq!(check.alarm_ids(), ["visible-devices-mask"], "{check}");
    assert!(
        fix.stderr.contains("Permission denied") && fix.code == 2,
        "{fix}"
    );
    assert_eq!(machine.changed_since(&before), [""; 0]);
    assert_nothing_is_left(&machine);
}

#[test]
fn a_temporary_folder_that_is_gone_stops_no_test() {
    let mut machine = Machine::new();
    machine.install_jax();
    machine.set_variable("TMPDIR", machine.root().join("gone"));
    let code = "python -c 'import jax; jax.devices()'";
    let check = machine.check(&["--run", code]).expect_code(0);
    assert!(!check.stages("program", "passed").is_empty(), "{check}");
}

#[test]
fn bytes_that_are_not_utf8_in_a_path_list_outlast_the_fix_of_its_neighbour() {
    let machine = machine();
    let driver = machine.root().join(OsStr::from_bytes(b"pilote-\xe9"));
    let when = [When::Contains("LD_LIBRARY_PATH", "/harmful")];
    machine.driver().steer("cuInit", Fault::Returns(999), &when);
    fs::rename(machine.driver().path, &driver).unwrap();
    let lines = [
        b"# caf\xe9\nexport NAME=caf\xe9 LD_LIBRARY_PATH=/harmful:",
        driver.as_os_str().as_bytes(),
        b"\n",
    ];
    machine.write(".bashrc", lines.concat());
    let before = machine.fingerprint();
    machine.run(&["fix", "--quick", "--yes"]).expect_code(0);
    let path = machine.terminal("printenv LD_LIBRARY_PATH").stdout;
    assert_eq!(path.trim_end(), driver.to_string_lossy());
    machine
        .run(&["report", "--env", "terminal", "--output", "../report.zip"])
        .expect_code(0);
    machine.run(&["undo", "--yes"]).expect_code(0);
    assert_eq!(machine.changed_since(&before), [""; 0]);
    assert_nothing_is_left(&machine);
}

#[test]
fn a_home_whose_name_is_not_utf8_is_checked_and_no_half_fix_is_left_in_it() {
    let mut machine = machine();
    machine.install_jax();
    let home = machine.root().join(OsStr::from_bytes(b"caf\xe9"));
    fs::rename(machine.home(), &home).unwrap();
    machine.set_variable("HOME", &home);
    machine.bashrc("PATH=~/project/.venv/bin:$PATH");
    let check = machine.check(&[]).expect_code(0);
    assert!(!check.stages("jax", "passed").is_empty(), "{check}");

    machine.bashrc("export CUDA_VISIBLE_DEVICES=");
    let before = machine.fingerprint();
    let fix = machine.run(&["fix", "--quick", "--yes"]).expect_code(1);
    assert!(fix.stdout.contains("unset CUDA_VISIBLE_DEVICES"), "{fix}");
    assert_eq!(machine.changed_since(&before), [""; 0]);
    assert_nothing_is_left(&machine);
}

#[test]
fn damaged_state_stops_no_check_and_the_way_out_of_a_damaged_journal_works() {
    let machine = machine();
    machine.bashrc("export CUDA_VISIBLE_DEVICES=");
    let before = machine.fingerprint();
    machine.run(&["fix", "--quick", "--yes"]).expect_code(0);
    let state = machine.home().join(".local/state/gpu-ready");
    for file in fs::read_dir(&state).unwrap() {
        fs::write(file.unwrap().path(), b"{\"format\": 1, \"fix\0\xff").unwrap();
    }
    machine.check(&[]).expect_code(0);
    let scripts = machine.home().join(".local/share/gpu-ready/fixes");
    for call in [&["history"][..], &["undo", "--all", "--yes"]] {
        let refusal = machine.run(call).expect_code(2).stderr;
        assert!(refusal.contains("is damaged") && refusal.contains(scripts.to_str().unwrap()));
    }
    fs::remove_file(state.join("journal.json")).unwrap();
    fs::remove_dir_all(scripts).unwrap();
    machine.check(&["--quick"]).expect_code(1);
    machine.run(&["fix", "--quick", "--yes"]).expect_code(0);
    machine.run(&["undo", "--yes"]).expect_code(0);
    assert_eq!(machine.changed_since(&before), [""; 0]);
    assert_nothing_is_left(&machine);
}

#[test]
fn whatever_the_umask_no_other_user_can_read_what_the_app_keeps() {
    let machine = machine();
    machine.install_jax();
    machine.bashrc("export JAX_PLATFORMS=gpu CUDA_VISIBLE_DEVICES=");
    let calls = "umask 0; \"$0\" fix --yes && \"$0\" report --output report.zip";
    let app = env!("CARGO_BIN_EXE_gpu-ready");
    run(&mut machine.launch("/bin/sh"), &["-c", calls, app]).expect_code(0);
    let kept = OWN_FOLDERS.into_iter().chain(["report.zip"]);
    let entries: Vec<_> = kept
        .flat_map(|path| WalkDir::new(machine.home().join(path)))
        .flatten()
        .collect();
    assert!(entries.len() > 8);
    for entry in entries {
        assert_eq!(
            entry.path().metadata().unwrap().mode() & 0o077,
            0,
            "{}",
            entry.path().display()
        );
    }
    let site = fs::read_dir(machine.site_packages())
        .unwrap()
        .map(|file| file.unwrap().path());
    let hooks: Vec<_> = site
        .filter(|file| file.extension() == Some("pth".as_ref()))
        .collect();
    assert_eq!(hooks[0].metadata().unwrap().mode() & 0o022, 0);
}
