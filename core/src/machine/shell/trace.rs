//! Watching variables while the real shell reads its start-up files.
//!
//! A trace shows every command, secrets included. It is never logged or saved.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::capture::{TerminalKind, opener};
use super::terminal::{Manner, Terminal};
use super::{DISABLE_VARIABLE, Shell, User};
use crate::base::quoting::quote;
use crate::machine::process::{Cancel, Environment};
use crate::model::snapshot::Ending;

const FISH_TRACER: &str = include_str!("../../../../resources/scripts/trace.fish");

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Line {
    pub file: PathBuf,
    pub number: u32,
}

/// One command that a start-up file ran.
pub(super) struct Step {
    /// Its own line, then the line that called the function or read the file that it is in.
    pub lines: Vec<Line>,
    pub command: String,
    /// The watched variables after it.
    pub values: Vec<Option<String>>,
}

#[derive(Default)]
pub(super) struct Trace {
    pub steps: Vec<Step>,
    /// What the terminal ended up with.
    pub environment: Option<Environment>,
    has_hung: bool,
}

/// `names` must be valid variable names.
pub(super) fn trace(user: &User, kind: TerminalKind, names: &[&str], cancel: &Cancel) -> Trace {
    if !matches!(user.shell_kind(), Shell::Bash | Shell::Zsh | Shell::Fish) {
        return Trace::default();
    }
    let open = opener(user, kind, Some((DISABLE_VARIABLE, "1")), cancel);
    match trace_in(open(Manner::Plain), user, names, cancel) {
        plain if plain.environment.is_none() && !plain.has_hung && !plain.steps.is_empty() => {
            trace_in(open(Manner::InMultiplexer), user, names, cancel)
        }
        plain => plain,
    }
}

fn trace_in(mut terminal: Terminal, user: &User, names: &[&str], cancel: &Cancel) -> Trace {
    terminal.keeps_errors = true;
    // Another token than the payload's, which a traced `env` would print.
    let token = super::new_token();
    let mut trace = Trace::default();
    for (shell, finished) in terminal.run(|it| tracing_arguments(it, &token, names), cancel) {
        let mut steps = parse(&finished.stderr_text(), &token, names.len(), user.home());
        if shell == Shell::Fish {
            // A handler's own frame claims line 1 of whichever file is being read.
            for step in steps.iter_mut().filter(|step| step.command == "set") {
                step.lines.drain(..step.lines.len().min(1));
            }
        } else {
            // A prompt shows the values before its command, which are those after the one before.
            for index in 1..steps.len() {
                steps[index - 1].values = steps[index].values.clone();
            }
        }
        trace.steps.extend(steps);
        trace.environment = terminal.reported(&finished);
        trace.has_hung = finished.ending == Ending::TimedOut;
    }
    trace
}

fn tracing_arguments(terminal: &mut Terminal, token: &str, names: &[&str]) -> Vec<String> {
    let values: String = names
        .iter()
        .map(|name| format!("${{{name}+=${name}}}{token}|"))
        .collect();
    let prompt = |depth, lines| format!("+{token}[{depth}{token}|{lines}{token}|{values}");
    match terminal.shell_kind() {
        Shell::Bash => {
            let lines = "${BASH_SOURCE[0]-}:$LINENO\n${BASH_SOURCE[1]-}:${BASH_LINENO[0]-}";
            // As root, bash ignores an inherited PS4. Its own descriptor outlasts `2>/dev/null`,
            // and leaves standard error to the terminal.
            let prompt = quote(&prompt("${BASH_SUBSHELL}", lines));
            terminal.arguments(&format!(
                "exec 19>&2 2>&1; BASH_XTRACEFD=19; PS4={prompt}; set -x"
            ))
        }
        Shell::Zsh => {
            terminal.environment.set(
                "PS4",
                prompt("${ZSH_SUBSHELL}", "%x:%I\n${funcfiletrace[1]-}"),
            );
            let options = ["-x", "-o", "promptsubst"].map(str::to_owned);
            [&options[..], &terminal.arguments("")].concat()
        }
        Shell::Fish => {
            let mut words = vec!["--no-config".to_owned()];
            words.extend(terminal.arguments(FISH_TRACER));
            words.extend([token].iter().chain(names).map(|word| (*word).to_owned()));
            words
        }
        Shell::Posix | Shell::Csh | Shell::Other => terminal.arguments(""),
    }
}

/// `TOKEN[`, then the subshell depth, the lines and each value, each ended by `TOKEN|`, and then
/// the command.
pub(super) fn parse(output: &str, token: &str, watched: usize, home: &Path) -> Vec<Step> {
    let separator = format!("{token}|");
    let step = |record: &str| {
        let fields: Vec<&str> = record.split(&separator).collect();
        let ["0", lines, values @ .., command] = fields.as_slice() else {
            return None;
        };
        (values.len() == watched).then(|| Step {
            lines: lines
                .lines()
                .filter_map(|line| parse_line(line, home))
                .collect(),
            command: command.lines().next().unwrap_or_default().to_owned(),
            values: values
                .iter()
                .map(|value| value.strip_prefix('=').map(str::to_owned))
                .collect(),
        })
    };
    output
        .split(&format!("{token}["))
        .skip(1)
        .filter_map(step)
        .collect()
}

/// `/home/name/.bashrc:12`, or fish's `called on line 12 of file ~/.config/fish/config.fish`.
fn parse_line(text: &str, home: &Path) -> Option<Line> {
    static FISH_FRAME: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"^\t\D*(\d+) [^/~]*([/~].*)$").ok());
    let (file, number) = match FISH_FRAME.as_ref()?.captures(text) {
        Some(frame) => (frame.get(2)?.as_str(), frame.get(1)?.as_str()),
        None => text.rsplit_once(':').filter(|(file, _)| !file.is_empty())?,
    };
    let file = home.join(file.strip_prefix("~/").unwrap_or(file));
    Some(Line {
        file: file.components().collect(),
        number: number.parse().ok()?,
    })
}
