//! Completions in the real shells, and the manual in the real `man`.

use super::printed;
use crate::support::Machine;

#[test]
fn each_shell_takes_its_completions() {
    let machine = Machine::without_driver();
    for (shell, ask) in [
        (
            "bash",
            "source ./script; COMP_WORDS=(gpu-ready inst) COMP_CWORD=1; $(complete -p gpu-ready | sed 's/.*-F //; s/ .*//') gpu-ready inst gpu-ready; echo $COMPREPLY",
        ),
        ("fish", "source ./script; complete -C 'gpu-ready inst'"),
        (
            "zsh",
            "autoload compinit; compinit -uD; source ./script; functions ${_comps[gpu-ready]}",
        ),
    ] {
        machine.write(
            "script",
            printed(machine.app().args(["completions", shell])),
        );
        let offered = printed(machine.launch(shell).args(["-c", ask]));
        assert!(offered.contains("install-shortcut"), "{shell}: {offered}");
    }
}

#[test]
fn man_shows_the_commands_and_their_options() {
    let machine = Machine::without_driver();
    printed(machine.app().args(["manual", "man"]));
    let page = |name: &str| printed(machine.launch("man").args(["-l", &format!("man/{name}.1")]));
    let main = page("gpu-ready");
    assert!(
        main.contains("install-shortcut") && main.contains("EXIT STATUS"),
        "{main}"
    );
    assert!(page("gpu-ready-check").contains("--quick"));
    assert!(!machine.home().join("man/gpu-ready-manual.1").exists());
}
