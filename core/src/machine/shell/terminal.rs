//! One start of the user's shell, as a terminal would start it.
//!
//! The shell is given a command that runs its prompt's hooks and then reports. Typing that at the
//! prompt would put it in the history, or hand it to whatever else was reading the keys.

use std::path::PathBuf;

use super::attendant::{Successor, attend};
use super::payload::{decode, end_marker, new_token};
use super::startup::bash_profile;
use super::{BEFORE_PREFIX, CAPTURE_VARIABLE, SKIP_VARIABLE, Shell, User};
use crate::base::quoting::{Dialect, quote};
use crate::machine::process::{
    Cancel, Environment, Finished, JOB_VARIABLE, Job, OUTPUT_VARIABLE, Pty, both,
};

/// A server that a start-up file started from here would hand these variables, and so no history
/// file, to the user's later terminals. Below a file, none can make or find a socket.
const WITHOUT_MULTIPLEXERS: [(&str, &str); 3] = [
    ("TMUX_TMPDIR", "/dev/null"),
    ("SCREENDIR", "/dev/null"),
    ("ZELLIJ_SOCKET_DIR", "/dev/null"),
];
/// What start-up files look at before they start a multiplexer.
const IN_MULTIPLEXER: [(&str, &str); 3] = [
    ("TMUX", "/dev/null/tmux,0,0"),
    ("STY", "0.gpu-ready"),
    ("ZELLIJ", "0"),
];
const SHELLS_OWN: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];
/// Two shells' files may start each other for ever.
const MOST_SHELLS: usize = 3;

/// The history was never loaded, so a hook's `history -w` would empty its file. Under `eval`, a
/// trace would count a function's lines from its own start and not from its file's.
const BASH_PROMPT: &str = r#"HISTFILE=; function history { :; }
for _gpu_ready_hook in ${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"}; do
. <(printf %s "$_gpu_ready_hook") || :
done
unset -f history; unset -v _gpu_ready_hook"#;
/// zsh rewrites its history file on `exec`. An error in a hook must not end the command.
const ZSH_PROMPT: &str = r#"unset HISTFILE
for _gpu_ready_hook in precmd ${precmd_functions[@]-}; do
if typeset -f -- "$_gpu_ready_hook" >/dev/null; then
{ "$_gpu_ready_hook" || : } always { TRY_BLOCK_ERROR=0 }
fi
done
unset HISTFILE _gpu_ready_hook"#;
/// fish's own hook greets, and on a first start begins to read every manual.
const FISH_PROMPT: &str = "functions -e __fish_on_interactive; emit fish_prompt";

/// The ways to start a shell, from the most faithful.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Manner {
    Plain,
    /// As it is once the start-up files have replaced it with a multiplexer.
    InMultiplexer,
    /// What hangs or waits for an answer mostly does so only in an interactive shell.
    Batch,
}

pub(super) struct Terminal<'a> {
    user: &'a User,
    manner: Manner,
    shell: PathBuf,
    is_login: bool,
    /// A container or a chroot may have no pseudo-terminals.
    can_open_pty: bool,
    /// Standard error is collected, and not shown on the terminal.
    pub keeps_errors: bool,
    pub token: String,
    pub environment: Environment,
}

impl<'a> Terminal<'a> {
    /// A login shell.
    pub fn new(user: &'a User, manner: Manner) -> Self {
        let mut terminal = Self {
            user,
            manner,
            shell: user.shell.clone(),
            is_login: true,
            can_open_pty: Pty::open().is_ok(),
            keeps_errors: false,
            token: new_token(),
            environment: Environment::default(),
        };
        terminal.start_from(user.base.clone());
        terminal
    }

    /// A shell that is no login shell, and has what its session gave it.
    pub fn in_session(user: &'a User, manner: Manner, session: Environment) -> Self {
        let mut terminal = Self::new(user, manner);
        terminal.is_login = false;
        terminal.start_from(session);
        terminal
    }

    fn start_from(&mut self, mut environment: Environment) {
        environment.set(CAPTURE_VARIABLE, &self.token);
        // bash cuts the history file as soon as a start-up file assigns HISTFILESIZE.
        environment.set("HISTFILE", "");
        environment.set("HOME", self.user.home());
        if !environment.contains("TERM") {
            environment.set("TERM", "xterm-256color");
        }
        let disguise = IN_MULTIPLEXER
            .into_iter()
            .filter(|_| self.manner != Manner::Plain);
        for (name, value) in disguise.chain(WITHOUT_MULTIPLEXERS) {
            environment.set(name, value);
        }
        self.environment = environment;
    }

    pub fn shell_kind(&self) -> Shell {
        Shell::at(&self.shell)
    }

    /// Reporting from a terminal takes a redirection, which other shells write differently.
    fn has_pty(&self) -> bool {
        self.can_open_pty
            && self.manner != Manner::Batch
            && !matches!(self.shell_kind(), Shell::Csh | Shell::Other)
    }

    /// `prelude` runs first: in bash before the start-up files, elsewhere after them.
    pub fn arguments(&self, prelude: &str) -> Vec<String> {
        let shell = self.shell_kind();
        let options: &[&str] = match (shell, self.is_login) {
            (Shell::Bash, true) => &["--noprofile", "-l"],
            // bash still reads the system's file, wherever this build keeps it.
            (Shell::Bash, false) => &["--rcfile", "/dev/null"],
            // csh takes `-l` only on its own.
            (Shell::Csh | Shell::Other, _) | (_, false) => &[],
            (_, true) => &["-l"],
        };
        let is_interactive = self.manner != Manner::Batch;
        let startup = (shell == Shell::Bash).then(|| self.bash_startup());
        let prompt = match shell {
            Shell::Bash if is_interactive => BASH_PROMPT,
            Shell::Zsh if is_interactive => ZSH_PROMPT,
            Shell::Fish if is_interactive => FISH_PROMPT,
            _ => "",
        };
        let report = self.report_command();
        let command = [prelude, &startup.unwrap_or_default(), prompt, &report].join("\n");
        let options = options
            .iter()
            .copied()
            .chain(is_interactive.then_some("-i"));
        let words = options.chain(["-c", command.trim_start()]);
        words.map(str::to_owned).collect()
    }

    fn report_command(&self) -> String {
        let dialect = match self.shell_kind() {
            Shell::Fish => Dialect::Fish,
            _ => Dialect::Posix,
        };
        let command = format!("exec {}", dialect.command(&self.user.reporter));
        if self.has_pty() {
            format!("{command} >\"${OUTPUT_VARIABLE}\"")
        } else {
            command
        }
    }

    /// Outside WSL, the `PATH` of a container or a session outlasts Debian's `/etc/profile`.
    fn bash_startup(&self) -> String {
        let read = |file: &str| format!("if [ -r {file} ]; then . {file}; fi");
        let in_home = |name: &str| read(&format!("\"$HOME\"/{name}"));
        // Files look at it to tell a terminal from `bash -c`.
        let mut lines = vec!["unset BASH_EXECUTION_STRING".to_owned()];
        if self.is_login {
            lines.push(read("/etc/profile"));
            let path = self.environment.get("PATH").map(quote);
            lines.extend(path.filter(|_| !self.user.is_on_wsl()).map(|path| {
                format!("case :$PATH: in *:{path}:*) ;; *) PATH={path}:$PATH ;; esac")
            }));
            lines.push(in_home(bash_profile(self.user.home())));
        } else {
            lines.push(in_home(".bashrc"));
        }
        lines.join("\n")
    }

    /// Runs the shell, and then each shell to which the files gave the terminal, since only one
    /// that is started from here reports. The last one has the answer.
    pub fn run(
        &mut self,
        mut arguments: impl FnMut(&mut Self) -> Vec<String>,
        cancel: &Cancel,
    ) -> Vec<(Shell, Finished)> {
        let mut runs = Vec::new();
        while runs.len() < MOST_SHELLS {
            let arguments = arguments(self);
            let (successor, finished) = self.run_once(&arguments, cancel);
            runs.push((self.shell_kind(), finished));
            let Some(successor) = successor else { break };
            (self.shell, self.is_login) = (successor.shell, successor.is_login);
            self.start_from(successor.environment);
        }
        runs
    }

    fn run_once(&self, arguments: &[String], cancel: &Cancel) -> (Option<Successor>, Finished) {
        let home = self.user.home();
        let job = Job::new(&self.shell, &self.environment, self.user.patience)
            .arguments(arguments)
            .folder(if home.is_dir() { home } else { "/".as_ref() })
            .until(end_marker(&self.token).as_bytes())
            .sparing_descendants();
        if !self.has_pty() {
            return (None, job.run(cancel));
        }
        let pty = match Pty::open() {
            Ok(pty) => pty,
            Err(error) => return (None, Finished::unstarted(&error)),
        };
        let stop = cancel.child();
        let run = || {
            let finished = job.on_terminal(&pty, self.keeps_errors).run(&stop);
            stop.cancel();
            finished
        };
        both(|| attend(&pty, &stop), run)
    }

    /// All that a program started from the shell would have got.
    pub fn exported(&self, finished: &Finished) -> Option<Environment> {
        let mut environment = decode(&finished.stdout, &self.token)?;
        let disguises = IN_MULTIPLEXER.into_iter().chain(WITHOUT_MULTIPLEXERS);
        for name in disguises.map(|(name, _)| name).chain(SHELLS_OWN) {
            environment.remove(name);
            if let Some(value) = self.user.base.get(name) {
                environment.set(name, value);
            }
        }
        Some(environment)
    }

    /// Without what only this way of starting a shell has added.
    pub fn reported(&self, finished: &Finished) -> Option<Environment> {
        let mut environment = self.exported(finished)?;
        let added = [
            CAPTURE_VARIABLE,
            JOB_VARIABLE,
            OUTPUT_VARIABLE,
            SKIP_VARIABLE,
            "HISTFILE",
        ];
        for name in added.into_iter().chain(SHELLS_OWN) {
            environment.remove(name);
        }
        environment
            .variables
            .retain(|name, _| !name.to_string_lossy().starts_with(BEFORE_PREFIX));
        Some(environment)
    }
}
