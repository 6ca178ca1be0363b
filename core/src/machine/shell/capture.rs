//! Starting the user's shell as a terminal would, and asking what it ended up with.

use super::payload::{decode, end_marker, new_token};
use super::startup::{bash_profile, profile_reads_bashrc};
use super::{BEFORE_PREFIX, CAPTURE_VARIABLE, SKIP_VARIABLE, Shell, User};
use crate::base::quoting::{Dialect, quote};
use crate::machine::process::{Cancel, Environment, Finished, JOB_VARIABLE, Job};
use crate::model::snapshot::{Ending, SettingsSource};

/// A tmux server that a start-up file started from here would hand these variables, and so no
/// history file, to the user's later terminals. Below a file, tmux can make no socket.
const WITHOUT_TMUX: (&str, &str) = ("TMUX_TMPDIR", "/dev/null");
/// What start-up files look at before they start a multiplexer.
const IN_MULTIPLEXER: [(&str, &str); 3] = [
    ("TMUX", "/dev/null/tmux,0,0"),
    ("STY", "0.gpu-ready"),
    ("ZELLIJ", "0"),
];

/// The ways to start a shell, from the most faithful.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Manner {
    Plain,
    /// As it is once the start-up files have replaced it with a multiplexer or another shell.
    HandedOver,
    /// What hangs or waits for an answer mostly does so only in an interactive shell.
    Batch,
}

#[derive(Default)]
pub(crate) struct Capture<'a> {
    /// The id of a fix that this terminal leaves out.
    pub bypass: Option<&'a str>,
}

/// The variables and limits of a new terminal.
pub(crate) fn capture(options: &Capture, cancel: &Cancel) -> (Environment, SettingsSource) {
    match User::current() {
        Ok(user) => capture_for(&user, options, cancel),
        Err(error) => inherited(error.to_string()),
    }
}

pub(crate) fn capture_for(
    user: &User,
    options: &Capture,
    cancel: &Cancel,
) -> (Environment, SettingsSource) {
    let shell = user.shell.to_string_lossy().into_owned();
    let mut reason = String::new();
    let mut has_hung = false;
    for manner in [Manner::Plain, Manner::HandedOver, Manner::Batch] {
        if has_hung && manner == Manner::HandedOver {
            continue;
        }
        let mut terminal = Terminal::new(user, manner);
        if let Some(id) = options.bypass {
            terminal.environment.set(SKIP_VARIABLE, id);
        }
        let finished = terminal.run(&terminal.arguments(""), cancel);
        if let Some(environment) = terminal.reported(&finished) {
            let is_partial = manner == Manner::Batch;
            return (environment, SettingsSource::Terminal { shell, is_partial });
        }
        has_hung = finished.ending == Ending::TimedOut;
        reason = format!("{shell} {} without giving its settings", finished.ending);
        tracing::info!(?manner, reason);
    }
    inherited(reason)
}

fn inherited(reason: String) -> (Environment, SettingsSource) {
    (Environment::current(), SettingsSource::Inherited { reason })
}

/// One start of the user's shell.
pub(super) struct Terminal<'a> {
    user: &'a User,
    manner: Manner,
    pub token: String,
    pub environment: Environment,
}

impl<'a> Terminal<'a> {
    pub fn new(user: &'a User, manner: Manner) -> Self {
        let token = new_token();
        let mut environment = user.base.clone();
        environment.set(CAPTURE_VARIABLE, &token);
        // bash cuts the history file as soon as a start-up file assigns HISTFILESIZE.
        environment.set("HISTFILE", "");
        environment.set("HOME", user.home());
        if !environment.contains("TERM") {
            environment.set("TERM", "xterm-256color");
        }
        let disguise = IN_MULTIPLEXER
            .into_iter()
            .filter(|_| manner != Manner::Plain);
        for (name, value) in disguise.chain([WITHOUT_TMUX]) {
            environment.set(name, value);
        }
        Self {
            user,
            manner,
            token,
            environment,
        }
    }

    /// In bash, `prelude` runs before any start-up file.
    pub fn arguments(&self, prelude: &str) -> Vec<String> {
        let report = self.report_command();
        let (options, command): (&[&str], _) = match self.user.shell_kind() {
            Shell::Bash => (
                &["--noprofile", "-l"],
                [
                    &self.bash_handover(),
                    prelude,
                    &self.bash_startup(),
                    &report,
                ]
                .join("\n"),
            ),
            // zsh rewrites its history file on `exec`.
            Shell::Zsh => (&["-l"], format!("unset HISTFILE; {report}")),
            Shell::Fish | Shell::Posix => (&["-l"], report),
            // csh takes `-l` only on its own.
            Shell::Other => (&[], report),
        };
        let options = options
            .iter()
            .copied()
            .chain((self.manner != Manner::Batch).then_some("-i"));
        options.chain(["-c", &command]).map(str::to_owned).collect()
    }

    pub fn report_command(&self) -> String {
        let is_fish = self.user.shell_kind() == Shell::Fish;
        let dialect = if is_fish {
            Dialect::Fish
        } else {
            Dialect::Posix
        };
        format!("exec {}", dialect.command(&self.user.reporter))
    }

    /// Where `chsh` is not allowed, people end `.bashrc` with `exec zsh`. That shell must report.
    fn bash_handover(&self) -> String {
        if self.manner != Manner::HandedOver {
            return String::new();
        }
        let report = |dialect: Dialect| format!("exec {}", dialect.command(&self.user.reporter));
        let zsh = quote(&format!("unset HISTFILE; {}", report(Dialect::Posix)));
        let fish = quote(&report(Dialect::Fish));
        format!(
            "exec() {{ case ${{1-}} in *zsh) set -- \"$@\" -i -c {zsh} ;; \
             *fish) set -- \"$@\" -i -c {fish} ;; esac; builtin exec \"$@\"; }}"
        )
    }

    /// A WSL terminal is a login shell. Elsewhere the session has read the profile, and the
    /// terminal reads `.bashrc` on top, keeping the `PATH` that Debian's `/etc/profile` resets.
    fn bash_startup(&self) -> String {
        let read = |file: &str| format!("if [ -r {file} ]; then . {file}; fi");
        let in_home = |name: &str| read(&format!("\"$HOME\"/{name}"));
        let is_login = self.environment.contains("WSL_DISTRO_NAME");
        let mut lines = vec![read("/etc/profile")];
        if let Some(path) = self
            .environment
            .get("PATH")
            .filter(|_| !is_login)
            .map(quote)
        {
            lines.push(format!(
                "case :$PATH: in *:{path}:*) ;; *) PATH={path}:$PATH ;; esac"
            ));
        }
        lines.push(in_home(bash_profile(self.user.home())));
        if !is_login && !profile_reads_bashrc(self.user.home()) {
            lines.push(in_home(".bashrc"));
        }
        lines.join("\n")
    }

    pub fn run(&self, arguments: &[String], cancel: &Cancel) -> Finished {
        let home = self.user.home();
        Job::new(&self.user.shell, &self.environment, self.user.patience)
            .arguments(arguments)
            .folder(if home.is_dir() { home } else { "/".as_ref() })
            .until(end_marker(&self.token).as_bytes())
            .sparing_descendants()
            .run(cancel)
    }

    /// Without what only this way of starting a shell has added.
    pub fn reported(&self, finished: &Finished) -> Option<Environment> {
        let mut environment = decode(&finished.stdout, &self.token)?;
        for name in [
            CAPTURE_VARIABLE,
            SKIP_VARIABLE,
            "HISTFILE",
            "_",
            "PWD",
            "OLDPWD",
            "SHLVL",
        ] {
            environment.remove(name);
        }
        for name in IN_MULTIPLEXER
            .map(|(name, _)| name)
            .into_iter()
            .chain([WITHOUT_TMUX.0])
        {
            environment.remove(name);
            if let Some(value) = self.user.base.get(name) {
                environment.set(name, value);
            }
        }
        environment.remove(JOB_VARIABLE);
        environment
            .variables
            .retain(|name, _| !name.to_string_lossy().starts_with(BEFORE_PREFIX));
        Some(environment)
    }
}
