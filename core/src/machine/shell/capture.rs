//! What each kind of new terminal ends up with.

use super::startup::profile_reads_bashrc;
pub(super) use super::terminal::{Manner, Terminal};
use super::{SKIP_VARIABLE, Shell, User};
use crate::machine::process::{Cancel, Environment, both};
use crate::model::snapshot::{Ending, SettingsSource};

/// WSL, ssh and tmux start a login shell. Most desktop terminals and editors do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum TerminalKind {
    /// The login shell, unless that leaves out a `.bashrc` which this user's terminals read.
    #[default]
    Usual,
    Other,
}

impl TerminalKind {
    pub const BOTH: [Self; 2] = [Self::Usual, Self::Other];

    pub fn opposite(self) -> Self {
        match self {
            Self::Usual => Self::Other,
            Self::Other => Self::Usual,
        }
    }

    fn is_login(self, user: &User) -> bool {
        let is_login_usual = user.shell_kind() != Shell::Bash
            || user.is_on_wsl()
            || profile_reads_bashrc(user.home());
        is_login_usual == (self == Self::Usual)
    }
}

#[derive(Default)]
pub(crate) struct Capture<'a> {
    /// The id of a fix that this terminal leaves out.
    pub bypass: Option<&'a str>,
}

/// The variables and limits of the usual new terminal.
pub(crate) fn capture(options: &Capture, cancel: &Cancel) -> (Environment, SettingsSource) {
    capture_kind(TerminalKind::Usual, options, cancel)
}

pub(crate) fn capture_kind(
    kind: TerminalKind,
    options: &Capture,
    cancel: &Cancel,
) -> (Environment, SettingsSource) {
    match User::current() {
        Ok(user) => read(&user, kind, options, cancel),
        Err(error) => inherited(error.to_string()),
    }
}

pub(crate) fn capture_for(
    user: &User,
    options: &Capture,
    cancel: &Cancel,
) -> (Environment, SettingsSource) {
    read(user, TerminalKind::Usual, options, cancel)
}

/// Each kind that answered, the usual one first.
pub(crate) fn terminals(cancel: &Cancel) -> Vec<Environment> {
    User::current()
        .map(|user| terminals_for(&user, cancel))
        .unwrap_or_default()
}

pub(crate) fn terminals_for(user: &User, cancel: &Cancel) -> Vec<Environment> {
    let answer = |kind| match read(user, kind, &Capture::default(), cancel) {
        (environment, SettingsSource::Terminal { .. }) => Some(environment),
        _ => None,
    };
    let (other, usual) = both(
        || answer(TerminalKind::Other),
        || answer(TerminalKind::Usual),
    );
    usual.into_iter().chain(other).collect()
}

fn read(
    user: &User,
    kind: TerminalKind,
    options: &Capture,
    cancel: &Cancel,
) -> (Environment, SettingsSource) {
    let shell = user.shell.to_string_lossy().into_owned();
    let bypass = options.bypass.map(|id| (SKIP_VARIABLE, id));
    let open = opener(user, kind, bypass, cancel);
    let mut ending = Ending::Cancelled;
    for manner in [Manner::Plain, Manner::InMultiplexer, Manner::Batch] {
        if ending == Ending::TimedOut && manner == Manner::InMultiplexer {
            continue;
        }
        let mut terminal = open(manner);
        let Some((_, finished)) = terminal.run(|it| it.arguments(""), cancel).pop() else {
            continue;
        };
        if let Some(environment) = terminal.reported(&finished) {
            let source = SettingsSource::Terminal {
                shell,
                is_partial: manner == Manner::Batch,
                is_login: Some(kind.is_login(user)),
            };
            return (environment, source);
        }
        ending = finished.ending;
        tracing::info!(?kind, ?manner, %ending, "a terminal gave no settings");
    }
    inherited(format!("{shell} {ending} without giving its settings"))
}

fn inherited(reason: String) -> (Environment, SettingsSource) {
    (Environment::current(), SettingsSource::Inherited { reason })
}

/// Makes terminals of one kind. `switch` is a variable that turns off fixes in them.
pub(super) fn opener<'a>(
    user: &'a User,
    kind: TerminalKind,
    switch: Option<(&'a str, &'a str)>,
    cancel: &Cancel,
) -> impl Fn(Manner) -> Terminal<'a> + use<'a> {
    let switched = move |mut terminal: Terminal<'a>| {
        if let Some((name, value)) = switch {
            terminal.environment.set(name, value);
        }
        terminal
    };
    // Any other shell descends from a login. A desktop's own variables show what that gave.
    let session = (!kind.is_login(user)).then(|| {
        let is_desktop = user.base.contains("XDG_CURRENT_DESKTOP") && !user.is_on_wsl();
        let logged_in = || {
            let mut login = switched(Terminal::new(user, Manner::Batch));
            let (_, finished) = login.run(|it| it.arguments(""), cancel).pop()?;
            login.exported(&finished)
        };
        let session = (!is_desktop).then(logged_in).flatten();
        session.unwrap_or_else(|| user.base.clone())
    });
    move |manner| {
        switched(match &session {
            Some(session) => Terminal::in_session(user, manner, session.clone()),
            None => Terminal::new(user, manner),
        })
    }
}
