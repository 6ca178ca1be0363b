//! The desktop entries, and what the app sees when one of them starts it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use super::{copy_program, printed, repository};
use crate::startup::log;
use crate::support::Machine;
use crate::window::desktop::{Window, wait_until};

fn keys(entry: &Path) -> BTreeMap<String, String> {
    assert_eq!(
        printed(Command::new("desktop-file-validate").arg(entry)),
        ""
    );
    let text = fs::read_to_string(entry).unwrap();
    let lines = text.strip_prefix("[Desktop Entry]\n").unwrap().lines();
    let pairs = lines.map(|line| line.split_once('=').unwrap());
    pairs
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .collect()
}

/// WSLg's rules for listing an entry in the Start menu, from
/// rdprail-shell/app-list.c in https://github.com/microsoft/weston-mirror
pub fn assert_wslg_lists(entry: &Path) {
    let keys = keys(entry);
    assert_eq!(entry.file_name().unwrap(), "gpu-ready.desktop");
    for (key, value) in [
        ("Type", "Application"),
        ("Name", "GPU Ready"),
        ("Exec", "/usr/bin/gpu-ready"),
        ("Icon", "gpu-ready"),
        ("Terminal", "false"),
        ("StartupWMClass", "gpu-ready"),
    ] {
        assert_eq!(keys[key], value);
    }
    for key in ["Hidden", "NoDisplay", "OnlyShowIn", "TryExec", "Path"] {
        assert!(!keys.contains_key(key), "{key}");
    }
}

#[test]
fn wslg_would_list_the_entry() {
    assert_wslg_lists(&repository().join("resources/gpu-ready.desktop"));
}

#[test]
fn the_menu_entry_starts_a_copy_with_any_name_and_is_removed_without_trace() {
    let machine = Machine::with_home("Zoë O'Neil");
    let program = machine.home().join(r#"100% "new" $HOME\`x`/gpu-ready"#);
    copy_program(env!("CARGO_BIN_EXE_gpu-ready"), &program);
    let before = machine.fingerprint();
    let shortcut =
        |words: &[&str]| printed(machine.launch(&program).arg("install-shortcut").args(words));
    for _ in 0..2 {
        assert_eq!(shortcut(&[]), "Added GPU Ready to the applications menu.\n");
    }
    let entry = machine
        .home()
        .join(".local/share/applications/gpu-ready.desktop");
    assert!(image::open(&keys(&entry)["Icon"]).is_ok());
    printed(machine.launch("gio").arg("launch").arg(&entry));
    wait_until(
        || log(&machine).contains("check finished").then_some(()),
        || log(&machine),
    );

    assert!(shortcut(&["--remove"]).starts_with("Removed"));
    assert_eq!(machine.changed_since(&before), [""; 0]);
    assert_eq!(
        shortcut(&["--remove"]),
        "There was no shortcut to remove.\n"
    );
}

#[test]
fn started_as_wslg_does_the_window_sees_conda_and_the_exports_in_bashrc() {
    let mut machine = Machine::new();
    let guard = fs::read_to_string(machine.home().join(".bashrc")).unwrap();
    machine.install_jax();
    // No list of environments names this one, so only `.bashrc` leads to it.
    let science = machine.home().join("science");
    fs::rename(machine.venv(), &science).unwrap();
    machine.write("science/conda-meta/history", "");
    let activate = r#"conda() { export CONDA_PREFIX="$HOME/$2" CONDA_DEFAULT_ENV="$2" PATH="$HOME/$2/bin:$PATH"; }"#;
    machine.write(
        ".bashrc",
        format!("{guard}{activate}\nconda activate science\n"),
    );
    machine.library_path(&machine.driver());
    machine.library_path(machine.libraries("cuda/lib64/stubs").add_stub_driver());
    machine.set_variable("WSL_DISTRO_NAME", "Ubuntu");
    let through_login_shell = |command: &str| {
        let mut shell = machine.launch("/bin/bash");
        shell.args(["-lc", command, env!("CARGO_BIN_EXE_gpu-ready")]);
        shell
    };
    assert_eq!(
        printed(&mut through_login_shell("echo \"$CONDA_PREFIX\"")),
        "\n"
    );

    let window = Window::open(through_login_shell("\"$0\""));
    window.wait_for("science");
    window.click("Fix this");
    window.wait_for("Fixed");
    window.wait_for("JAX");
    assert!(machine.works_in_terminal("jax"));
}
