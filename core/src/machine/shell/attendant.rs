//! Sits at a terminal while its shell starts. The only key that it ever presses is Ctrl-D.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use procfs::process::Process;
use rustix::process::{Pid, Signal, kill_process};

use super::Shell;
use super::base::adopt_soft_limits;
use crate::machine::process::{Cancel, Environment, InputMode, Pty};

/// After this long with no output, something may be waiting for a key.
const PAUSE: Duration = Duration::from_millis(100);
/// A program that only asks the terminal about itself gives it back sooner.
const LONGEST_RAW: Duration = Duration::from_secs(3);
const LOGIN_OPTIONS: [&str; 4] = ["-l", "--login", "-il", "-li"];

/// Another shell, to which the start-up files gave the terminal, as `exec zsh` does.
pub(super) struct Successor {
    pub shell: PathBuf,
    pub is_login: bool,
    /// What it was started with.
    pub environment: Environment,
}

/// Returns when `job` is cancelled, or cancels it when a program such as ssh keeps the terminal.
pub(super) fn attend(pty: &Pty, job: &Cancel) -> Option<Successor> {
    let (mut last_activity, mut last_not_raw) = (Instant::now(), Instant::now());
    while !job.is_cancelled() {
        if pty.discard_output() {
            last_activity = Instant::now();
        }
        let mode = pty.input_mode();
        if mode == InputMode::Raw {
            if last_not_raw.elapsed() > LONGEST_RAW {
                job.cancel();
            }
            continue;
        }
        last_not_raw = Instant::now();
        if last_activity.elapsed() < PAUSE {
            continue;
        }
        if mode == InputMode::LineEditor {
            let readers = pty.readers();
            if let Some(successor) = readers.iter().rev().find_map(as_successor) {
                end_at_once(&readers);
                return Some(successor);
            }
        }
        pty.end_input();
        last_activity = Instant::now();
    }
    None
}

/// A shell that was given no command and no script.
fn as_successor(process: &Process) -> Option<Successor> {
    let words = process.cmdline().ok()?;
    let (name, options) = words.split_first()?;
    let asks_for_login = |option: &String| LOGIN_OPTIONS.contains(&option.as_str());
    let shell = process.exe().ok()?;
    if Shell::at(&shell) == Shell::Other
        || !options.iter().all(|it| asks_for_login(it) || it == "-i")
    {
        return None;
    }
    let mut environment = Environment {
        variables: process.environ().ok()?.into_iter().collect(),
        ..Environment::current()
    };
    adopt_soft_limits(&mut environment, process);
    Some(Successor {
        shell,
        is_login: name.starts_with('-') || options.iter().any(asks_for_login),
        environment,
    })
}

/// A shell that saw another one end would go on with its file, or save its history.
fn end_at_once(processes: &[Process]) {
    let ids = || processes.iter().filter_map(|it| Pid::from_raw(it.pid));
    let stops = ids().map(|id| (id, Signal::STOP));
    for (id, signal) in stops.chain(ids().rev().map(|id| (id, Signal::KILL))) {
        if let Err(error) = kill_process(id, signal) {
            tracing::debug!(%error, "a process on the terminal had already ended");
        }
    }
}
