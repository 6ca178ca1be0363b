//! A fault counts in whichever kind of terminal has it.

use std::fs;

use super::assert_has;
use crate::support::{Machine, Outcome};

const HIDE_GPU: &str = "export CUDA_VISIBLE_DEVICES=";

#[test]
fn a_fault_of_one_kind_of_terminal_is_found_and_traced() {
    let windows = Machine::new();
    windows.bashrc(&format!("shopt -q login_shell || {HIDE_GPU}"));
    let logins = Machine::new();
    logins.write(
        ".bash_profile",
        format!("\n\ncase $- in *i*) {HIDE_GPU} ;; esac\n"),
    );
    for (machine, kind) in [
        (windows, "not a login shell"),
        (logins, "for a login shell"),
    ] {
        let check = machine.check(&["--quick"]).expect_code(1);
        let finding = check.finding("visible-devices-mask");
        assert_eq!(finding["evidence"][0]["line"], 3, "{check}");
        assert_has(&check.json()["coverage"], kind);
    }
}

#[test]
fn what_a_prompts_hook_or_a_second_shell_sets_is_found_and_traced() {
    for (line, file) in [
        (
            format!("hook() {{ {HIDE_GPU}; }}; PROMPT_COMMAND=hook"),
            ".bashrc",
        ),
        ("[ -t 1 ] && zsh".to_owned(), ".zshrc"),
    ] {
        let machine = Machine::new();
        machine.write(".zshrc", HIDE_GPU);
        machine.bashrc(&line);
        let check = machine.check(&["--quick"]).expect_code(1);
        assert_has(
            &check.finding("visible-devices-mask")["evidence"][0]["file"],
            file,
        );
    }
}

#[test]
fn the_tests_run_twice_only_where_the_terminals_differ_in_what_matters() {
    let machine = Machine::new();
    machine.install_jax();
    machine.on_jax_import("import os; open(os.environ['HOME'] + '/imports', 'a').write('x')");
    let imports = || {
        let file = machine.write("imports", "");
        machine.check(&[]).expect_code(0);
        fs::read(file).unwrap().len()
    };
    let once = imports();
    machine.bashrc("export SESSION=$$ XLA_FLAGS=--xla_gpu_autotune_level=2");
    machine
        .bashrc("shopt -q login_shell || PATH=~/games:$PATH XLA_FLAGS=\"$XLA_FLAGS $XLA_FLAGS\"");
    assert_eq!(imports(), once);
    machine.bashrc("shopt -q login_shell || export CUDA_VISIBLE_DEVICES=0");
    assert_eq!(imports(), 2 * once);
    assert!(once > 0);
}

#[test]
fn without_pseudo_terminals_the_start_up_files_are_still_read() {
    let machine = Machine::new();
    machine.bashrc(HIDE_GPU);
    let calls = "mount --bind /dev/null /dev/ptmx && \"$0\" check --quick --json --env terminal";
    let mut command = machine.launch("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", calls]);
    let output = command.arg(env!("CARGO_BIN_EXE_gpu-ready")).output();
    let check = Outcome::from(output.unwrap()).expect_code(1);
    assert_eq!(check.alarm_ids(), ["visible-devices-mask"]);
}
