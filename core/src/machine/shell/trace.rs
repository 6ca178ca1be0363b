//! Watching variables while the real shell reads its start-up files.
//!
//! A trace shows every command, secrets included. It is never logged or saved.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::capture::{Manner, Terminal};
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
pub(super) fn trace(user: &User, names: &[&str], cancel: &Cancel) -> Trace {
    match trace_as(Manner::Plain, user, names, cancel) {
        plain if plain.environment.is_none() && !plain.has_hung && !plain.steps.is_empty() => {
            trace_as(Manner::HandedOver, user, names, cancel)
        }
        plain => plain,
    }
}

fn trace_as(manner: Manner, user: &User, names: &[&str], cancel: &Cancel) -> Trace {
    let mut terminal = Terminal::new(user, manner);
    terminal.environment.set(DISABLE_VARIABLE, "1");
    // Another token than the payload's, which a traced `env` would print.
    let token = super::new_token();
    let values: String = names
        .iter()
        .map(|name| format!("${{{name}+=${name}}}{token}|"))
        .collect();
    let prompt = |depth, lines| format!("+{token}[{depth}{token}|{lines}{token}|{values}");
    let shell = user.shell_kind();
    let arguments = match shell {
        Shell::Bash => {
            let lines = "${BASH_SOURCE[0]-}:$LINENO\n${BASH_SOURCE[1]-}:${BASH_LINENO[0]-}";
            // As root, bash ignores an inherited PS4. Its own descriptor outlasts `2>/dev/null`.
            let prompt = quote(&prompt("${BASH_SUBSHELL}", lines));
            terminal.arguments(&format!(
                "exec 19>&2; BASH_XTRACEFD=19; PS4={prompt}; set -x"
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
            let script = format!("{FISH_TRACER}\n{}", terminal.report_command());
            let words = ["--no-config", "-l", "-i", "-c", &script, &token];
            words
                .iter()
                .chain(names)
                .map(|word| (*word).to_owned())
                .collect()
        }
        Shell::Posix | Shell::Other => return Trace::default(),
    };
    let finished = terminal.run(&arguments, cancel);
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
    let has_hung = finished.ending == Ending::TimedOut;
    Trace {
        steps,
        environment: terminal.reported(&finished),
        has_hung,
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
