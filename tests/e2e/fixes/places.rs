//! A fix from start to end in each shell and scope, and in homes that resist it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::support::{Machine, Outcome};

const SHOW_MASK: &str = "printenv CUDA_VISIBLE_DEVICES";

fn masked() -> Machine {
    let machine = Machine::new();
    machine.bashrc("export CUDA_VISIBLE_DEVICES=-1");
    machine
}

#[test]
fn a_terminal_fix_arrives_in_each_shell_and_the_history_says_what_when_and_why() {
    for (shell, file) in [
        ("bash", ".bashrc"),
        ("zsh", ".zshrc"),
        ("fish", ".config/fish/config.fish"),
    ] {
        let mut machine = Machine::new();
        machine.set_variable("SHELL", format!("/usr/bin/{shell}"));
        // Without this folder, fish starts a job that reads every manual.
        fs::create_dir_all(
            machine
                .home()
                .join(".local/share/fish/generated_completions"),
        )
        .unwrap();
        let file = machine.write(file, "true\nexport CUDA_VISIBLE_DEVICES=-1\n");
        let typed = |command: &str| {
            Outcome::from(
                machine
                    .launch(shell)
                    .args(["-ic", command])
                    .output()
                    .unwrap(),
            )
            .stdout
        };
        assert_eq!(typed(SHOW_MASK), "-1\n", "{shell}");
        let before = machine.fingerprint();

        let fix = machine.run(&["fix", "--yes"]).expect_code(0);
        let place = format!("Add to the end of {}:", file.display());
        for part in [
            place.as_str(),
            "Open a new terminal",
            "File > Shut Down",
            "File > Exit",
        ] {
            assert!(fix.stdout.contains(part), "{part}: {fix}");
        }
        assert_eq!(typed(SHOW_MASK), "", "{shell}");
        assert_eq!(
            typed(&format!("CUDA_VISIBLE_DEVICES=-1 {SHOW_MASK}")),
            "-1\n",
            "{shell}"
        );

        let entry = machine.run(&["history", "--json"]).json()["fixes"][0].clone();
        assert_eq!(entry["changes"][0], "Unset CUDA_VISIBLE_DEVICES");
        assert_eq!(entry["cause"], "visible-devices-mask");
        assert!(
            entry["applied_at"].as_str().unwrap().ends_with('Z'),
            "{entry}"
        );
        assert!(!entry["reason"].as_str().unwrap().is_empty(), "{entry}");

        machine.run(&["undo", "--yes"]).expect_code(0);
        assert_eq!(typed(SHOW_MASK), "-1\n", "{shell}");
        assert_eq!(machine.changed_since(&before), [""; 0], "{shell}");
    }
}

#[test]
fn an_environments_fix_follows_its_activation_in_each_shell_and_names_the_clicks() {
    let machine = Machine::new();
    machine.install_jax();
    machine.driver().set("rdma_bug", 1);
    let fix = machine.run(&["fix", "--yes"]).expect_code(0);
    assert!(fix.stdout.contains("Kernel > Restart Kernel") && fix.stdout.contains("VS Code"));
    let show = "-c 'import os; print(os.environ.get(\"XLA_PYTHON_CLIENT_ALLOCATOR\"))'";
    for (shell, script) in [
        ("bash", "activate"),
        ("zsh", "activate"),
        ("fish", "activate.fish"),
    ] {
        let command =
            format!("source project/.venv/bin/{script}; python {show}; /usr/bin/python3 {show}");
        let shown = Outcome::from(
            machine
                .launch(shell)
                .args(["-c", &command])
                .output()
                .unwrap(),
        );
        assert_eq!(shown.stdout, "cuda_async\nNone\n", "{shell}: {shown}");
    }
}

#[test]
fn a_value_that_the_desktop_handed_down_is_fixed_for_programs_started_by_a_click() {
    let mut machine = Machine::new();
    machine.write(".profile", "export CUDA_VISIBLE_DEVICES=-1\n");
    machine.set_variable("XDG_SESSION_TYPE", "x11");
    machine.set_variable("CUDA_VISIBLE_DEVICES", "-1");
    let fix = machine.run(&["fix", "--yes"]).expect_code(0);
    assert!(fix.stdout.contains("Log out and in again"), "{fix}");
    let login = format!(". ~/.profile; {SHOW_MASK}");
    Outcome::from(
        machine
            .launch("/bin/sh")
            .args(["-c", &login])
            .output()
            .unwrap(),
    )
    .expect_code(1);
}

#[test]
fn a_read_only_file_is_named_and_left_alone_and_the_line_to_copy_works() {
    let machine = masked();
    let bashrc = machine.home().join(".bashrc");
    fs::set_permissions(&bashrc, Permissions::from_mode(0o444)).unwrap();
    let before = machine.fingerprint();
    let fix = machine.run(&["fix", "--yes"]).expect_code(1);
    assert!(fix.stdout.contains(".bashrc is read-only"), "{fix}");
    assert_eq!(machine.changed_since(&before), [""; 0]);

    let line = fix
        .stdout
        .lines()
        .skip_while(|line| !line.contains("add it yourself"))
        .nth(1);
    fs::set_permissions(&bashrc, Permissions::from_mode(0o644)).unwrap();
    machine.bashrc(line.unwrap_or_else(|| panic!("{fix}")));
    machine.check(&[]).expect_code(0);
}

#[test]
fn two_copies_at_once_leave_one_fix() {
    let machine = masked();
    let before = machine.fingerprint();
    let start = |()| {
        let mut copy = machine.app();
        copy.args(["fix", "--yes"])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for copy in [(); 2].map(start) {
        Outcome::from(copy.wait_with_output().unwrap()).expect_code(0);
    }
    assert_eq!(
        machine.run(&["history", "--json"]).json()["fixes"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    machine.run(&["undo", "--yes"]).expect_code(0);
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn the_next_start_rolls_back_a_fix_that_was_killed_before_its_retest() {
    let machine = masked();
    // Holds up the first terminal that is started once the fix is in the file.
    machine.bashrc("if grep -q 'Added by [G]PU' ~/.bashrc; then : > ~/../held; exec sleep 60; fi");
    let before = machine.fingerprint();
    let mut copy = machine.app();
    let mut copy = copy
        .args(["fix", "--yes"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !machine.root().join("held").exists() {
        assert_eq!(copy.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    copy.kill().unwrap();
    copy.wait().unwrap();
    assert!(
        machine
            .changed_since(&before)
            .contains(&".bashrc".to_owned())
    );

    let history = machine.run(&["history"]).expect_code(0);
    assert!(history.stdout.contains("took this back"), "{history}");
    assert_eq!(machine.changed_since(&before), [""; 0]);
}
