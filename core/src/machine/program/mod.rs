//! The user's own program as a test.

mod command;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod trace;
mod watcher;

use std::path::Path;
use std::time::Duration;

pub use command::Program;

use crate::judge::explain;
use crate::machine::probe;
use crate::machine::process::{Cancel, Environment, Finished, Job};
use crate::machine::system::{elf, loader};
use crate::model::snapshot::{Ending, ProgramFacts, Run, Stage, StageStatus, Target};
use trace::Trace;
use watcher::Watcher;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// It may be writing its own files when the deadline comes.
const GRACE: Duration = Duration::from_secs(5);
const KEPT_OUTPUT_BYTES: usize = 16 << 10;

/// Runs the program once, and watches what the loader opens for it.
pub(crate) fn run(
    program: &ProgramFacts,
    environment: &Environment,
    timeout: Option<Duration>,
    cancel: &Cancel,
) -> Run {
    let watcher = match Watcher::new(environment) {
        Ok(watcher) => watcher,
        Err(error) => {
            let ending = Ending::NotStarted(format!("no temporary file could be made: {error}"));
            return Run {
                target: Target::Program,
                ending,
                ..Run::default()
            };
        }
    };
    let finished = job(
        program,
        &watcher.environment,
        timeout.unwrap_or(DEFAULT_TIMEOUT),
    )
    .run(cancel);
    let trace = watcher.trace();
    let started_cuda = trace.called_init || trace.loaded_driver && !init_shows(environment, cancel);
    let mut run = judge(&finished, trace, started_cuda);
    // The loader gives up at the first missing library, and a trial should supply them all.
    let executable = Path::new(&program.command[0]);
    if run.failed_stage("start").is_some() && !elf::needed(executable).is_empty() {
        run.missing.extend(loader::unresolved(
            executable,
            Path::new(&program.folder),
            environment,
            cancel,
        ));
        run.missing.sort();
        run.missing.dedup();
    }
    run
}

/// Whether this driver's `cuInit` shows in a trace. If not, having loaded it is all that is known.
fn init_shows(environment: &Environment, cancel: &Cancel) -> bool {
    Watcher::new(environment).is_ok_and(|watcher| {
        probe::run(
            &Target::Driver,
            &watcher.environment,
            &probe::Setup::default(),
            cancel,
        );
        watcher.trace().called_init
    })
}

pub(crate) fn job<'a>(
    program: &ProgramFacts,
    environment: &'a Environment,
    timeout: Duration,
) -> Job<'a> {
    Job::new(&program.command[0], environment, timeout)
        .arguments(&program.command[1..])
        .folder(Path::new(&program.folder))
        .with_grace(GRACE)
}

fn judge(finished: &Finished, trace: Trace, started_cuda: bool) -> Run {
    let output = finished.stdout_text() + &finished.stderr_text();
    let last_line = || {
        output
            .lines()
            .rev()
            .find(|line| !line.trim().is_empty())
            .map(str::to_owned)
    };
    let ending = &finished.ending;
    let how_it_ended = || match explain::key_line(&output).or_else(last_line) {
        Some(line) => format!(
            "it {ending}: {}",
            line.chars().take(400).collect::<String>()
        ),
        None => format!("it {ending}"),
    };
    let loader_error = output.lines().find(|line| {
        line.contains("error while loading shared libraries")
            || line.contains("symbol lookup error")
    });
    // ./server: /lib/libc.so.6: version `GLIBC_2.38' not found (required by ./server)
    let version_error = output
        .lines()
        .next()
        .filter(|line| line.contains("' not found (required by "));
    let lacks_thread_storage = output.contains("cannot allocate memory in static TLS block");
    let gpu_error = explain::gpu_error_line(&output);
    let (failed, unfinished) = (StageStatus::Failed, StageStatus::Unfinished);
    let (stop, status, detail) = match ending {
        Ending::Cancelled => ("start", unfinished, "cancelled".to_owned()),
        Ending::NotStarted(_) => ("start", failed, how_it_ended()),
        // The watcher itself can be the reason.
        Ending::Exited(1..) if lacks_thread_storage => (
            "start",
            unfinished,
            format!("it could not be watched: {}", how_it_ended()),
        ),
        Ending::Exited(1) if version_error.is_some() && !trace.called_init => (
            "start",
            failed,
            version_error.unwrap_or_default().to_owned(),
        ),
        Ending::Exited(127) if loader_error.is_some() => {
            ("start", failed, loader_error.unwrap_or_default().to_owned())
        }
        Ending::Exited(0) | Ending::TimedOut if gpu_error.is_some() => (
            if started_cuda { "run" } else { "start-cuda" },
            failed,
            format!("it printed: {}", gpu_error.unwrap_or_default()),
        ),
        Ending::TimedOut if started_cuda => (
            "run",
            unfinished,
            "started, not proven: it was still running at the deadline".to_owned(),
        ),
        Ending::TimedOut => (
            "start-cuda",
            unfinished,
            "started, not proven: it had not used CUDA by the deadline".to_owned(),
        ),
        // A static or set-user-id program leaves no trace, and a script can start one.
        Ending::Exited(0) if trace.may_be_partial() => (
            "start-cuda",
            unfinished,
            "it exited with status 0, but what it loaded could not be watched".to_owned(),
        ),
        Ending::Exited(0) if started_cuda => ("run", StageStatus::Passed, String::new()),
        Ending::Exited(0) => (
            "start-cuda",
            failed,
            "it exited with status 0 without having started CUDA".to_owned(),
        ),
        _ => (
            if started_cuda { "run" } else { "start-cuda" },
            failed,
            how_it_ended(),
        ),
    };
    let stage = |name: &str, status, detail| Stage {
        name: name.to_owned(),
        status,
        detail,
        ..Stage::default()
    };
    let before = ["start", "start-cuda"]
        .into_iter()
        .take_while(|name| *name != stop);
    let stages = before
        .map(|name| stage(name, StageStatus::Passed, String::new()))
        .chain([stage(stop, status, detail)]);
    Run {
        target: Target::Program,
        stages: stages.collect(),
        ending: ending.clone(),
        mapped: trace.loaded.into_iter().collect(),
        missing: trace.missing.into_iter().collect(),
        output: Run::end_of(&output, KEPT_OUTPUT_BYTES).to_owned(),
        milliseconds: finished.elapsed.as_millis().try_into().unwrap_or(u64::MAX),
        ..Run::default()
    }
}
