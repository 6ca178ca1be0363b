//! Reading the settings of real shells whose start-up files misbehave.

use std::fs;
use std::path::Path;
use std::time::Duration;

use crate::machine::process::Cancel;
use crate::machine::shell::capture::terminals_for;
use crate::machine::shell::testing::{SHELLS, Scratch, tool};
use crate::model::snapshot::{Resource, SettingsSource};

#[test]
fn banners_escape_codes_and_values_of_several_lines_do_not_confuse_it() {
    for shell in SHELLS {
        let scratch = Scratch::new(shell);
        scratch.write(
            scratch.startup_file(),
            "printf 'FAKE=1\\n\\033[2J'\nexport REAL='a\nFAKE=2'\nulimit -S -n 321\n",
        );
        let terminal = scratch.terminal();
        assert_eq!(terminal.get("REAL"), Some("a\nFAKE=2"), "{shell}");
        assert_eq!(terminal.get("FAKE"), None);
        assert_eq!(terminal.limits[&Resource::OpenFiles].soft, Some(321));
        assert!(
            !terminal
                .variables
                .keys()
                .any(|name| name.to_str().unwrap().contains("READY"))
        );
    }
}

#[test]
fn a_file_that_starts_another_shell_is_read_again_without_being_interactive() {
    let scratch = Scratch::new("bash");
    scratch.write(
        ".bashrc",
        "export EARLY=1\ncase $- in *i*) exec sh ;; esac\n",
    );
    assert_eq!(scratch.terminal().get("EARLY"), Some("1"));
}

#[test]
fn a_file_can_tell_that_it_is_read_by_gpu_ready() {
    let scratch = Scratch::new("bash");
    scratch.write(
        ".bashrc",
        "[ -n \"$GPU_READY_CAPTURE\" ] || exec sh\nexport LATE=1\n",
    );
    assert_eq!(scratch.terminal().get("LATE"), Some("1"));
}

#[test]
fn a_shell_that_never_answers_is_given_up_on_and_named() {
    let mut scratch = Scratch::new("bash");
    scratch.user.patience = Duration::from_millis(300);
    scratch.write(".bashrc", "exec sleep 1000\n");
    let (_, SettingsSource::Inherited { reason }) = scratch.capture() else {
        panic!("answered")
    };
    assert!(reason.contains("bash did not answer in time"), "{reason}");
}

#[test]
fn a_question_in_a_start_up_file_gets_no_answer_and_does_not_block() {
    let scratch = Scratch::new("bash");
    scratch.write(
        ".bashrc",
        "read -p 'Update? ' a; read -s b </dev/tty; read -n1 c; read -e d\n\
         [[ $- = *i* && $a$b$c$d != *[[:print:]]* ]] && export AFTER=1\n",
    );
    assert_eq!(scratch.terminal().get("AFTER"), Some("1"));
}

#[test]
fn a_complete_payload_counts_although_the_shell_fails() {
    let mut scratch = Scratch::new("bash");
    let failing = ["/bin/sh", "-c", "\"$@\"; exit 3", "sh"].map(str::to_owned);
    scratch.user.reporter.splice(..0, failing);
    scratch.write(".bashrc", "export SEEN=1; false\n");
    assert_eq!(scratch.terminal().get("SEEN"), Some("1"));
}

#[test]
fn reading_a_terminal_leaves_the_history_alone() {
    let startup = [
        ("bash", "HISTSIZE=10; HISTFILESIZE=20\n"),
        ("bash", ""),
        (
            "bash",
            "HISTFILE=~/.bash_history HISTFILESIZE=-1 PROMPT_COMMAND='history -w'\n",
        ),
        ("bash", "zsh\n"),
        ("zsh", "exec bash\n"),
        ("zsh", "HISTFILE=~/.zsh_history; HISTSIZE=10; SAVEHIST=10\n"),
        ("fish", ""),
    ];
    for (shell, text) in startup {
        let scratch = Scratch::new(shell);
        scratch.write(
            ".zshrc",
            "HISTFILE=~/.zsh_history; SAVEHIST=10; setopt share_history\n",
        );
        scratch.write(scratch.startup_file(), text);
        scratch.write(".bash_history", "ls\n".repeat(5000));
        scratch.write(".zsh_history", "ls\n".repeat(5000));
        let before = scratch.tree();
        assert_eq!(in_each(&scratch, "HOME").len(), 2);
        assert!(scratch.tree() == before, "{shell}: {text}");
    }
}

#[test]
fn an_interactive_zsh_leads_a_session_of_its_own_and_so_cannot_take_the_terminal() {
    let scratch = Scratch::new("zsh");
    scratch.write(
        ".zshrc",
        "export PROCESS=$$ SESSION=$(cut -d' ' -f6 /proc/$$/stat)\n",
    );
    let terminal = scratch.terminal();
    assert_eq!(
        terminal.get("SESSION").unwrap(),
        terminal.get("PROCESS").unwrap()
    );
}

#[test]
fn an_agent_that_keeps_the_pipe_open_is_neither_waited_for_nor_killed() {
    let scratch = Scratch::new("bash");
    scratch.write(".bashrc", "sleep 600 &\nexport AGENT=$!\n");
    let agent = scratch.terminal().get("AGENT").unwrap().to_owned();
    let status = fs::read_to_string(Path::new("/proc").join(&agent).join("stat")).unwrap();
    scratch.run("sh", &["-c", &format!("kill {agent}")]);
    assert!(!status.contains(") Z"), "{status}");
}

#[test]
fn secrets_are_kept_for_children_and_not_recorded() {
    let scratch = Scratch::new("bash");
    scratch.write(".bashrc", "export HF_TOKEN=hunter2 XLA_FLAGS=--a\n");
    let terminal = scratch.terminal();
    assert_eq!(terminal.get("HF_TOKEN"), Some("hunter2"));
    assert_eq!(terminal.recorded()["XLA_FLAGS"], "--a");
    assert!(!terminal.recorded().contains_key("HF_TOKEN"));
}

#[test]
fn bashrc_counts_on_a_desktop_whatever_the_profile_does_but_on_wsl_only_if_it_is_read() {
    let mut scratch = Scratch::new("bash");
    scratch.write(
        ".bash_profile",
        "export FROM_PROFILE=1 # and not ~/.bashrc\n",
    );
    scratch.write(".bashrc", "export READ=x$READ\n");
    let terminal = scratch.terminal();
    assert_eq!(
        (terminal.get("FROM_PROFILE"), terminal.get("READ")),
        (Some("1"), Some("x"))
    );

    scratch.user.base.set("WSL_DISTRO_NAME", "Ubuntu");
    assert_eq!(scratch.terminal().get("READ"), None);

    scratch.user.base.remove("WSL_DISTRO_NAME");
    scratch.write(".bash_profile", ". ~/.profile\n");
    scratch.write(".profile", ". \"$HOME/.bashrc\"\n");
    assert_eq!(scratch.terminal().get("READ"), Some("x"));
}

#[test]
fn what_a_container_hands_to_every_terminal_stays() {
    let mut scratch = Scratch::new("bash");
    scratch
        .user
        .base
        .set("PATH", "/opt/conda/bin:/usr/bin:/bin");
    scratch
        .user
        .base
        .set("LD_LIBRARY_PATH", "/usr/local/nvidia/lib64");
    let terminal = scratch.terminal();
    let path = terminal.get("PATH").unwrap();
    assert!(
        path.find("/opt/conda/bin").unwrap() < path.find("/usr/bin").unwrap(),
        "{path}"
    );
    assert_eq!(
        terminal.get("LD_LIBRARY_PATH"),
        Some("/usr/local/nvidia/lib64")
    );
}

/// A variable in the usual terminal and in the other one.
fn in_each(scratch: &Scratch, name: &str) -> Vec<String> {
    let terminals = terminals_for(&scratch.user, &Cancel::default());
    let values = terminals.iter().map(|it| it.get(name).unwrap_or("unset"));
    values.map(str::to_owned).collect()
}

#[test]
fn each_shell_has_a_terminal_and_runs_its_prompts_hooks() {
    let hook = "test -t 0 && test -t 1 && test -t 2 && export HOOKED=1";
    for (shell, text) in [
        ("bash", "PROMPT_COMMAND='false; HOOK'"),
        ("bash", "set -u; PROMPT_COMMAND=(false 'HOOK')"),
        ("zsh", "precmd() { HOOK }"),
        (
            "zsh",
            "good() { HOOK }; bad() { : ${NONE?} }; precmd_functions=(gone good bad)",
        ),
        ("fish", "function hook --on-event fish_prompt; HOOK; end"),
    ] {
        let scratch = Scratch::new(shell);
        scratch.write(".profile", ". ~/.bashrc\n");
        scratch.write(scratch.startup_file(), text.replace("HOOK", hook));
        assert_eq!(in_each(&scratch, "HOOKED"), ["1", "1"], "{text}");
    }
}

#[test]
fn a_login_shell_and_another_one_are_both_read() {
    for (shell, test) in [
        ("bash", "shopt -q login_shell"),
        ("zsh", "[[ -o login ]]"),
        ("fish", "status is-login"),
    ] {
        let scratch = Scratch::new(shell);
        scratch.write(".profile", ". ~/.bashrc\n");
        let text = format!("export KIND=other; {test} && export KIND=login\n");
        scratch.write(scratch.startup_file(), text);
        assert_eq!(in_each(&scratch, "KIND"), ["login", "other"], "{shell}");
    }
}

#[test]
fn a_shell_that_is_no_login_shell_inherits_the_profile_unless_the_desktop_shows_otherwise() {
    let mut scratch = Scratch::new("bash");
    scratch.write(".profile", "export PROFILE=1; . ~/.bashrc\n");
    scratch.write(".bashrc", "");
    assert_eq!(in_each(&scratch, "PROFILE"), ["1", "1"]);
    scratch.user.base.set("XDG_CURRENT_DESKTOP", "sway");
    assert_eq!(in_each(&scratch, "PROFILE"), ["1", "unset"]);
}

#[test]
fn the_shell_that_is_given_the_terminal_is_followed_however_it_is_started() {
    for (shell, line, its_file) in [
        ("bash", "[ -t 1 ] && exec zsh", ".zshrc"),
        ("bash", "bash -c zsh; export SECOND=too-late", ".zshrc"),
        (
            "bash",
            "[ -z \"$BASH_EXECUTION_STRING\" ] && exec fish -l",
            ".config/fish/config.fish",
        ),
        ("zsh", "bash", ".bashrc"),
    ] {
        let mut scratch = Scratch::new("fish");
        scratch.user.shell = tool(shell);
        scratch.write(its_file, "export SECOND=\"$FIRST\"2\n");
        scratch.write(scratch.startup_file(), format!("export FIRST=1\n{line}\n"));
        assert_eq!(scratch.terminal().get("SECOND"), Some("12"), "{line}");
    }
}

#[test]
fn a_program_that_takes_every_key_is_given_none_and_is_ended() {
    let scratch = Scratch::new("bash");
    let remote = "stty raw; cat >~/keys";
    scratch.write(
        ".bashrc",
        format!("[ -n \"$STY\" ] || {{ {remote}; }}\nexport LATE=1\n"),
    );
    assert_eq!(scratch.terminal().get("LATE"), Some("1"));
    assert_eq!(scratch.read("keys").replace('\0', ""), "");
}
