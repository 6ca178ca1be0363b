//! Start-up files that hang, or hand the terminal to another program.

use super::{FORKS, assert_nothing_is_left, machine, set_mode};
use crate::support::Machine;

const HIDE_GPU: &str = "export CUDA_VISIBLE_DEVICES=";

/// The setting is seen, traced to its line of `.bashrc` and fixed.
#[track_caller]
fn assert_is_fixed(machine: &Machine, line: u32) {
    let check = machine.check(&["--quick"]).expect_code(1);
    assert_eq!(
        check.finding("visible-devices-mask")["evidence"][0]["line"],
        line,
        "{check}"
    );
    machine.run(&["fix", "--quick", "--yes"]).expect_code(0);
    machine.check(&["--quick"]).expect_code(0);
    assert_nothing_is_left(machine);
}

#[test]
fn a_file_that_hangs_is_ended_with_all_that_it_started_and_the_verdict_says_so() {
    let machine = machine();
    machine.bashrc(&format!("{FORKS}; sleep 600"));
    let check = machine.check(&["--quick"]).expect_code(0);
    assert!(
        check.json()["coverage"]
            .as_str()
            .unwrap()
            .contains("did not finish starting")
    );
    assert_nothing_is_left(&machine);
}

#[test]
fn a_file_that_becomes_tmux_is_read_as_it_is_inside_tmux() {
    let machine = machine();
    machine
        .bashrc("if [ -z \"$TMUX\" ]; then exec tmux -L gpu-ready-test new-session -A -s main; fi");
    machine.bashrc(HIDE_GPU);
    assert_is_fixed(&machine, 4);
}

#[test]
fn a_file_that_starts_a_tmux_server_leaves_none() {
    let machine = machine();
    machine.bashrc("[ -n \"$TMUX\" ] || tmux -L gpu-ready-test new-session -d; echo $? > ~/status");
    machine.check(&["--quick"]).expect_code(0);
    assert_eq!(
        std::fs::read(machine.home().join("status")).unwrap(),
        b"1\n"
    );
    assert_nothing_is_left(&machine);
}

#[test]
fn a_file_that_becomes_another_shell_is_followed_there() {
    for (shell, its_file) in [("zsh -l", ".zshrc"), ("fish", ".config/fish/config.fish")] {
        let mut machine = machine();
        // Else fish keeps a folder of its own among the temporary files.
        set_mode(machine.root(), 0o700);
        machine.set_variable("XDG_RUNTIME_DIR", machine.root().to_owned());
        machine.write(its_file, "");
        // Without this folder, fish starts a job that reads every manual.
        machine.write(".local/share/fish/generated_completions/none.fish", "");
        machine.bashrc(HIDE_GPU);
        machine.bashrc(&format!("exec {shell}"));
        assert_is_fixed(&machine, 3);
    }
}

#[test]
fn a_tmux_with_a_socket_of_its_own_is_not_left_running() {
    let machine = machine();
    machine.bashrc("[ -n \"$TMUX\" ] || exec tmux -S ~/socket-$$ new-session");
    machine.bashrc(HIDE_GPU);
    machine.check(&["--quick"]).expect_code(1);
    assert_nothing_is_left(&machine);
}
