//! One child with a deadline.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{io, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions, getrlimit, kill_process_group,
    set_parent_process_death_signal, setrlimit, setsid, waitid,
};

use super::environment::system_resource;
use super::output::Pipe;
use super::strays::{JOB_VARIABLE, Mark};
use super::{Cancel, Environment, Pty};
use crate::model::snapshot::Ending;

/// For a job on a terminal, the path to which it writes what is to count as its standard output.
pub(crate) const OUTPUT_VARIABLE: &str = "GPU_READY_OUTPUT";

/// A process that is stuck in the driver may never die.
const WAIT_AFTER_KILL: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 20_000_000,
};
const NO_WAIT: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 0,
};

/// The child gets its own session, no standard input, and the given environment with a mark.
pub(crate) struct Job<'a> {
    program: OsString,
    arguments: Vec<OsString>,
    environment: &'a Environment,
    folder: PathBuf,
    timeout: Duration,
    end_marker: Option<Vec<u8>>,
    spares_descendants: bool,
    grace: Duration,
    watcher: Option<&'a (dyn Fn(&str) + Sync)>,
    terminal: Option<&'a Pty>,
    keeps_errors: bool,
}

pub(crate) struct Finished {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub elapsed: Duration,
}

impl Finished {
    pub fn unstarted(error: &io::Error) -> Self {
        Self::silent(Ending::NotStarted(error.to_string()))
    }

    fn silent(ending: Ending) -> Self {
        Self {
            ending,
            stdout: vec![],
            stderr: vec![],
            elapsed: Duration::ZERO,
        }
    }

    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    pub fn stdout_text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    pub fn stderr_text(&self) -> String {
        String::from_utf8_lossy(&self.stderr).into_owned()
    }
}

impl<'a> Job<'a> {
    pub fn new(
        program: impl AsRef<OsStr>,
        environment: &'a Environment,
        timeout: Duration,
    ) -> Self {
        Self {
            program: program.as_ref().to_owned(),
            arguments: Vec::new(),
            environment,
            folder: "/".into(),
            timeout,
            end_marker: None,
            spares_descendants: false,
            grace: Duration::ZERO,
            watcher: None,
            terminal: None,
            keeps_errors: true,
        }
    }

    pub fn arguments(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(
            arguments
                .into_iter()
                .map(|argument| argument.as_ref().to_owned()),
        );
        self
    }

    pub fn folder(mut self, folder: &Path) -> Self {
        self.folder = folder.to_owned();
        self
    }

    /// Counts the job as a success as soon as its standard output has this.
    pub fn until(mut self, end_marker: &[u8]) -> Self {
        self.end_marker = Some(end_marker.to_vec());
        self
    }

    /// Leaves alone what a job that ends by itself has started, such as a shell's key agent.
    pub fn sparing_descendants(mut self) -> Self {
        self.spares_descendants = true;
        self
    }

    /// Asks the job to stop before it is killed, so that it can close its files.
    pub fn with_grace(mut self, grace: Duration) -> Self {
        self.grace = grace;
        self
    }

    /// Passes on each line of output as it arrives.
    pub fn watching(mut self, watcher: &'a (dyn Fn(&str) + Sync)) -> Self {
        self.watcher = Some(watcher);
        self
    }

    /// The caller must keep reading the terminal. See [`OUTPUT_VARIABLE`].
    pub fn on_terminal(mut self, terminal: &'a Pty, keeps_errors: bool) -> Self {
        (self.terminal, self.keeps_errors) = (Some(terminal), keeps_errors);
        self
    }

    pub fn run(&self, cancel: &Cancel) -> Finished {
        let start = Instant::now();
        if cancel.is_cancelled() {
            return Finished::silent(Ending::Cancelled);
        }
        let mark = Mark::new();
        let (mut child, _open_output) = match self.spawn(&mark) {
            Ok(started) => started,
            Err(error) => return Finished::unstarted(&error),
        };
        let id = Pid::from_child(&child);
        let watchdog = mark.watchdog(id);
        let mut pipes = [
            Pipe::new(child.stdout.take()),
            Pipe::new(child.stderr.take()),
        ];
        let interruption = loop {
            read_ready(&mut pipes, &POLL_INTERVAL);
            if let Some(watcher) = self.watcher {
                pipes
                    .iter_mut()
                    .for_each(|pipe| pipe.new_lines().lines().for_each(watcher));
            }
            if self
                .end_marker
                .as_ref()
                .is_some_and(|marker| pipes[0].has_received(marker))
            {
                break Some(Ending::Exited(0));
            } else if has_exited(id) {
                break None;
            } else if cancel.is_cancelled() {
                break Some(Ending::Cancelled);
            } else if start.elapsed() >= self.timeout {
                break Some(Ending::TimedOut);
            }
        };
        let is_cut_short = matches!(interruption, Some(Ending::Cancelled | Ending::TimedOut));
        if is_cut_short && !self.grace.is_zero() {
            signal_group(id, Signal::TERM);
            wait_for_exit(id, &mut pipes, self.grace);
        }
        // The child is not reaped yet, so its id cannot have passed to another process.
        let kills_descendants = is_cut_short || !self.spares_descendants;
        if kills_descendants {
            signal_group(id, Signal::KILL);
        } else if child.kill().is_err() {
            tracing::debug!("the child had already ended");
        }
        wait_for_exit(id, &mut pipes, WAIT_AFTER_KILL);
        if kills_descendants {
            mark.kill_bearers(id);
        }
        drop(watchdog);
        // Bounded, since a spared descendant may keep writing.
        for _ in 0..64 {
            if !read_ready(&mut pipes, &NO_WAIT) {
                break;
            }
        }
        let reaped = reap(child);
        let ending = interruption.unwrap_or(reaped);
        tracing::debug!(program = ?self.program, ?ending, elapsed = ?start.elapsed(), "child ended");
        let [stdout, stderr] = pipes.map(Pipe::into_bytes);
        Finished {
            ending,
            stdout,
            stderr,
            elapsed: start.elapsed(),
        }
    }

    /// Starts something for the user, such as a terminal or a browser, which outlives GPU Ready.
    pub fn detach(&self) -> io::Result<()> {
        self.start_apart(Stdio::null(), Stdio::null()).map(drop)
    }

    /// The same, with its output kept. Gives its id, which is also that of its process group.
    pub fn detach_into(&self, log: File) -> io::Result<u32> {
        self.start_apart(log.try_clone()?.into(), log.into())
    }

    fn start_apart(&self, stdout: Stdio, stderr: Stdio) -> io::Result<u32> {
        let mut command = self.command();
        command.stdout(stdout).stderr(stderr);
        // SAFETY: `setsid` is one system call, which is safe between fork and exec.
        unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
        let mut child = command.spawn()?;
        let id = child.id();
        thread::spawn(move || child.wait());
        Ok(id)
    }

    /// For a child that is talked to, and that must not be killed.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(&self.arguments)
            .env_clear()
            .envs(&self.environment.variables)
            .current_dir(&self.folder)
            .stdin(Stdio::null());
        command
    }

    /// Also gives what [`OUTPUT_VARIABLE`] leads to, which must stay open while the child runs.
    fn spawn(&self, mark: &Mark) -> io::Result<(Child, Option<io::PipeWriter>)> {
        let mut limits: Vec<(Resource, Rlimit)> = (self.environment.limits.iter())
            .map(|(resource, limit)| {
                (
                    system_resource(*resource),
                    Rlimit {
                        current: limit.soft,
                        maximum: limit.hard,
                    },
                )
            })
            .collect();
        // A crash is an expected result here, and must not leave a core file.
        limits.push((
            Resource::Core,
            Rlimit {
                current: Some(0),
                ..getrlimit(Resource::Core)
            },
        ));
        let prepare = move || {
            setsid()?;
            set_parent_process_death_signal(Some(Signal::KILL))?;
            for (resource, limit) in &limits {
                // Only root may raise a hard limit; the child then keeps the inherited one.
                setrlimit(*resource, *limit).ok();
            }
            Ok(())
        };
        let mut command = self.command();
        command
            .env(JOB_VARIABLE, &mark.0)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // SAFETY: `prepare` makes only system calls and allocates nothing.
        unsafe { command.pre_exec(prepare) };
        let Some(Pty { device, .. }) = self.terminal else {
            return Ok((command.spawn()?, None));
        };
        // A path outlasts whatever the child does with its descriptors.
        let (reader, writer) = io::pipe()?;
        let path = format!("/proc/{}/fd/{}", std::process::id(), writer.as_raw_fd());
        command
            .env(OUTPUT_VARIABLE, path)
            .stdin(device.try_clone()?)
            .stdout(device.try_clone()?);
        if !self.keeps_errors {
            command.stderr(device.try_clone()?);
        }
        // SAFETY: both are plain system calls.
        unsafe {
            command.pre_exec(|| {
                // Else the end of the job would hang up on the descendants that are to be spared.
                libc::signal(libc::SIGHUP, libc::SIG_IGN);
                match libc::ioctl(libc::STDIN_FILENO, libc::TIOCSCTTY, 0) {
                    0 => Ok(()),
                    _ => Err(io::Error::last_os_error()),
                }
            })
        };
        let mut child = command.spawn()?;
        child.stdout = Some(OwnedFd::from(reader).into());
        Ok((child, Some(writer)))
    }
}

/// Tells whether a pipe had anything.
fn read_ready(pipes: &mut [Pipe; 2], wait: &Timespec) -> bool {
    let mut open: Vec<&mut Pipe> = pipes
        .iter_mut()
        .filter(|pipe| pipe.file.is_some())
        .collect();
    if open.is_empty() {
        thread::sleep(Duration::from_nanos(wait.tv_nsec.unsigned_abs() / 10));
        return false;
    }
    let files = open.iter().filter_map(|pipe| pipe.file.as_ref());
    let mut polled: Vec<_> = files.map(|file| PollFd::new(file, PollFlags::IN)).collect();
    if poll(&mut polled, Some(wait)).is_err() {
        return false;
    }
    let ready: Vec<bool> = polled
        .iter()
        .map(|entry| !entry.revents().is_empty())
        .collect();
    for (pipe, _) in open
        .iter_mut()
        .zip(&ready)
        .filter(|(_, is_ready)| **is_ready)
    {
        pipe.read_once();
    }
    ready.contains(&true)
}

fn has_exited(id: Pid) -> bool {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    !matches!(waitid(WaitId::Pid(id), options), Ok(None))
}

fn wait_for_exit(id: Pid, pipes: &mut [Pipe; 2], limit: Duration) {
    let start = Instant::now();
    while !has_exited(id) && start.elapsed() < limit {
        read_ready(pipes, &POLL_INTERVAL);
    }
}

fn signal_group(id: Pid, signal: Signal) {
    if let Err(error) = kill_process_group(id, signal) {
        tracing::debug!(%error, "nothing was left to signal");
    }
}

fn reap(mut child: Child) -> Ending {
    if let Ok(Some(status)) = child.try_wait() {
        return status.signal().map_or(
            Ending::Exited(status.code().unwrap_or(-1)),
            Ending::Signalled,
        );
    }
    tracing::warn!(id = child.id(), "a killed child has not died");
    thread::spawn(move || child.wait());
    Ending::TimedOut
}

#[cfg(test)]
mod tests;
