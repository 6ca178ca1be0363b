//! A fix never makes things worse, and "Fixed" is said only of work that runs.

use std::fs;

use crate::support::{Fault, Machine, Outcome, When};

fn with_jax() -> Machine {
    let machine = Machine::new();
    machine.install_jax();
    machine
}

fn with_allocator_fault() -> Machine {
    let machine = with_jax();
    machine.driver().set("rdma_bug", 1);
    machine
}

#[test]
fn a_setting_that_keeps_work_off_a_bad_card_stays() {
    for (line, fault, harm) in [
        (
            "export JAX_PLATFORMS=cpu",
            Fault::WrongValue,
            "computes wrong results",
        ),
        (
            "export JAX_PLATFORMS=cpu",
            Fault::Crashes,
            "fails on the graphics card",
        ),
        (
            "export CUDA_VISIBLE_DEVICES=",
            Fault::WrongValue,
            "computes wrong results",
        ),
    ] {
        let machine = with_jax();
        machine.bashrc(line);
        machine
            .driver()
            .steer("jax.matmul", fault, &[When::Lacks("JAX_PLATFORMS", "cpu")]);
        let before = machine.fingerprint();
        let fix = machine.run(&["fix", "--yes", "--json"]).expect_code(1);
        let offered = &fix.alarms()[0]["fixes"][0];
        assert_eq!(offered["proven"], false, "{fix}");
        assert!(offered["summary"].to_string().contains(harm), "{fix}");
        assert_eq!(machine.changed_since(&before), [""; 0]);
    }
}

#[test]
fn a_correction_after_which_the_work_still_fails_is_kept_and_not_called_fixed() {
    let machine = with_jax();
    machine.bashrc("export JAX_PLATFORMS=gpu");
    machine
        .driver()
        .steer("jax.matmul", Fault::Raises("something new"), &[]);
    let fix = machine.run(&["fix", "--yes"]).expect_code(1);
    assert!(
        fix.stdout.contains("Changed, but not fixed") && fix.stdout.contains("A problem remains"),
        "{fix}"
    );
    assert!(!fix.stdout.contains("Fixed"), "{fix}");
}

#[test]
fn the_history_says_when_a_fix_has_stopped_acting() {
    let newest = |machine: &Machine| machine.run(&["history", "--json"]).json()["fixes"][0].clone();
    let machine = with_allocator_fault();
    machine.run(&["fix", "--yes"]).expect_code(0);
    assert_eq!(newest(&machine)["has_lapsed"], false);
    fs::rename(machine.venv(), machine.home().join("renamed")).unwrap();
    let history = machine.run(&["history"]).stdout;
    assert!(
        history.contains("no longer acting") && history.contains("moved"),
        "{history}"
    );

    let machine = Machine::new();
    machine.bashrc("export CUDA_VISIBLE_DEVICES=");
    machine.run(&["fix", "--quick", "--yes"]).expect_code(0);
    machine.bashrc("export CUDA_VISIBLE_DEVICES=5");
    assert!(
        newest(&machine)["notes"]
            .to_string()
            .contains("may override it")
    );
    for file in [".bashrc", ".profile"] {
        machine.write(file, "");
    }
    assert_eq!(newest(&machine)["has_lapsed"], true);
}

#[test]
fn a_click_and_a_terminal_share_one_journal_whatever_xdg_says() {
    let machine = with_allocator_fault();
    machine.bashrc("export XDG_STATE_HOME=~/.state XDG_DATA_HOME=~/.data");
    let in_terminal =
        |words| machine.terminal(&format!("{} {words}", env!("CARGO_BIN_EXE_gpu-ready")));
    in_terminal("fix --yes").expect_code(0);
    machine.bashrc("export CUDA_VISIBLE_DEVICES=");
    machine.run(&["fix", "--quick", "--yes"]).expect_code(0);
    assert!(machine.works_in_terminal("jax"));
    for history in [machine.run(&["history"]), in_terminal("history")] {
        assert_eq!(history.stdout.matches("in effect").count(), 2, "{history}");
    }
}

/// Root in a namespace of its own, as sudo leaves it.
fn under_sudo(machine: &Machine, arguments: &[&str]) -> Outcome {
    let mut command = machine.launch("unshare");
    command
        .env("SUDO_UID", "1000")
        .args(["--map-root-user", env!("CARGO_BIN_EXE_gpu-ready")]);
    Outcome::from(command.args(arguments).output().unwrap())
}

#[test]
fn under_sudo_the_settings_are_called_roots_and_nothing_is_called_fixed() {
    let machine = Machine::new();
    let check = under_sudo(&machine, &["check", "--quick", "--json"])
        .expect_code(0)
        .json();
    assert!(
        check["headline"].to_string().contains("only as root"),
        "{check}"
    );
    assert!(
        check["coverage"].to_string().contains("without sudo"),
        "{check}"
    );

    machine.bashrc("export CUDA_VISIBLE_DEVICES=");
    let fix = under_sudo(&machine, &["fix", "--quick", "--yes"]);
    assert!(
        fix.stdout.contains("this changed root's settings") && !fix.stdout.contains("Fixed"),
        "{fix}"
    );
}

#[test]
fn cancelling_a_fix_that_another_copy_has_made_meanwhile_leaves_it_in_place() {
    let machine = Machine::new();
    machine.bashrc("export CUDA_VISIBLE_DEVICES=");
    // Once `slow` exists, a terminal interrupts the GPU Ready that started it.
    machine.bashrc("[ ! -e ~/slow ] || { rm -f ~/slow; kill -INT $PPID; sleep 5; }");
    let two_copies = machine.write("two_copies.py", include_str!("two_copies.py"));
    let mut driver = machine.launch("/usr/bin/python3");
    driver.arg(two_copies).arg(env!("CARGO_BIN_EXE_gpu-ready"));
    let second = Outcome::from(driver.output().unwrap()).expect_code(0);
    assert!(second.stdout.contains("cancelled"), "{second}");
    assert_eq!(machine.terminal("printenv CUDA_VISIBLE_DEVICES").code, 1);
}

#[test]
fn a_fix_that_one_kind_of_terminal_never_reaches_is_taken_back() {
    let machine = Machine::new();
    // A login shell goes on in .profile, where the line is too. Any other stops here.
    machine.bashrc("export CUDA_VISIBLE_DEVICES=\n[ -f ~/.work ] || return");
    let before = machine.fingerprint();
    let fix = machine.run(&["fix", "--quick", "--yes"]).expect_code(1);
    assert!(
        fix.stdout.contains("Not fixed") && fix.stdout.contains("change line"),
        "{fix}"
    );
    assert_eq!(machine.changed_since(&before), [""; 0]);
}
