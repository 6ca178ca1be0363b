//! What a new terminal starts from, for each way of starting GPU Ready.

use crate::base::quoting::Dialect;
use crate::machine::shell::base;
use crate::machine::shell::testing::{Scratch, test_command};
use crate::model::snapshot::Resource;

const SHOWN: &str = "SHOWN_NAMES";

/// What `names` are in the base of the app, which a shell in `start` becomes by reading `./app`.
fn base_values(scratch: &Scratch, names: &str, start: &str) -> String {
    let app = test_command(
        "machine::shell::tests::bases::an_app_that_no_shell_started_keeps_what_it_got",
    );
    scratch.write(
        "app",
        format!("{SHOWN}={names} exec {}", Dialect::Posix.command(app)),
    );
    let output = scratch.run("sh", &["-c", &format!("exec {start}")]);
    output
        .split(['<', '>'])
        .nth(1)
        .unwrap_or_else(|| panic!("{output}"))
        .to_owned()
}

/// The other tests here run this one as the app.
#[test]
fn an_app_that_no_shell_started_keeps_what_it_got() {
    if let Ok(names) = std::env::var(SHOWN) {
        let base = base::current();
        let value = |name| match name {
            "files" => base.limits[&Resource::OpenFiles].soft.unwrap().to_string(),
            _ => base.get(name).unwrap_or("unset").to_owned(),
        };
        return println!(
            "<{}>",
            names.split(',').map(value).collect::<Vec<_>>().join(" ")
        );
    }
    let start = "env LD_LIBRARY_PATH=/driver sh ./app";
    assert_eq!(
        base_values(&Scratch::new("bash"), "LD_LIBRARY_PATH", start),
        "/driver"
    );
}

#[test]
fn what_was_exported_or_typed_in_a_terminal_does_not_linger() {
    let mut scratch = Scratch::new("bash");
    scratch.user.base.set("SESSION", "kept");
    scratch
        .user
        .base
        .limits
        .get_mut(&Resource::OpenFiles)
        .unwrap()
        .soft = Some(500);
    scratch.write(".bashrc", "export FROM_FILE=1 SESSION=changed\n");
    // `timeout` stands for the terminal's window, and the inner shell for a script.
    let start = "timeout 100 bash -ic 'ulimit -Sn 99; TYPED=1 sh -c \"sh ./app; true\"; true'";
    let values = base_values(&scratch, "SESSION,FROM_FILE,TYPED,files", start);
    assert_eq!(values, "kept unset unset 500");
}

#[test]
fn the_start_menu_of_wsl_leaves_only_what_wsl_itself_sets() {
    let mut scratch = Scratch::new("bash");
    for (name, value) in [
        ("WSL_DISTRO_NAME", "Ubuntu"),
        ("WSLENV", "SHARED/p"),
        ("SHARED", "1"),
        ("https_proxy", "windows"),
    ] {
        scratch.user.base.set(name, value);
    }
    scratch.write(
        ".profile",
        "export STALE=1 PATH='/stale:/usr/bin:/mnt/c/Program Files'\n",
    );
    let values = base_values(
        &scratch,
        "STALE,SHARED,https_proxy,PATH",
        "bash -lc '. ./app'",
    );
    assert!(
        values.starts_with("unset 1 windows /usr/local/sbin:"),
        "{values}"
    );
    assert!(
        values.ends_with(":/usr/lib/wsl/lib:/mnt/c/Program Files"),
        "{values}"
    );
}

#[test]
fn fixes_that_a_desktop_session_read_at_login_are_taken_back() {
    let scratch = Scratch::new("bash");
    let script = include_str!("../../../../../resources/scripts/fixes.sh");
    let fixes = "_gpu_ready_set ADDED 1; _gpu_ready_unset GONE; _gpu_ready_prepend LIST : a; \
                 _gpu_ready_prepend LIST : b";
    scratch.write("fixes.sh", script.replace("# FIXES", fixes));
    let start = "env GONE= LIST=own sh -c '. ./fixes.sh; [ $LIST = b:a:own ] && . ./app'";
    assert_eq!(
        base_values(&scratch, "ADDED,GONE,LIST", start),
        "unset  own"
    );
}
