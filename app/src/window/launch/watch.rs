//! Runs the window in a child, and notices when that fails, crashes or hangs.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;
use std::{env, thread};

use procfs::process::Process;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};

use super::ROUTE_VARIABLE;
use super::instance::Instance;
use super::link::Sign;
use super::route::{Renderer, Route};

/// The child's exit status after an error that it has printed.
pub const FAILED: i32 = 2;
const PANICKED: i32 = 101;

const TICK: Duration = Duration::from_millis(250);
/// How long OpenGL may take over its first frame.
const FIRST_PATIENCE: Duration = Duration::from_secs(8);
const PATIENCE: Duration = Duration::from_secs(30);
const KEPT_COMPLAINTS: usize = 3;

pub enum Outcome {
    Closed,
    Failed { reason: String, was_shown: bool },
}

pub fn run(route: Route, instance: &mut Instance, on_shown: impl Fn()) -> Outcome {
    let mut watch = match Watch::start(route) {
        Ok(watch) => watch,
        Err(error) => {
            let reason = format!("GPU Ready could not start itself: {error}");
            return Outcome::Failed {
                reason,
                was_shown: false,
            };
        }
    };
    loop {
        // Asked first, so that what a child sent just before it ended is still heard.
        let ending = watch.child.try_wait().ok().flatten();
        let was_shown = watch.is_shown;
        let has_heard = watch.listen(instance);
        if watch.is_shown && !was_shown {
            on_shown();
        }
        if watch.is_closed {
            // A fix may still be finishing, but a new launch should get a new window.
            *instance = Instance::unlisted();
        }
        if let Some(status) = ending {
            return watch.judge(status);
        }
        if !has_heard && watch.has_hung(route) {
            // It is not waited for: a process that is stuck in a driver may never die.
            watch.child.kill().ok();
            return watch.failure("it stopped answering".to_owned());
        }
    }
}

struct Watch {
    child: Child,
    socket: Option<UnixStream>,
    complaints: Receiver<String>,
    is_shown: bool,
    is_closed: bool,
    /// How long the current piece of work has taken; `None` while the window is idle.
    stalled: Option<Duration>,
    processor_time: Option<Duration>,
}

impl Watch {
    fn start(route: Route) -> io::Result<Self> {
        let (socket, other_end) = UnixStream::pair()?;
        socket.set_nonblocking(true)?;
        let mut child = Command::new(env::current_exe()?)
            .args(env::args_os().skip(1))
            .env(ROUTE_VARIABLE, route.to_string())
            .stdin(OwnedFd::from(other_end))
            .stderr(Stdio::piped())
            .spawn()?;
        let complaints = collect(child.stderr.take());
        Ok(Self {
            child,
            socket: Some(socket),
            complaints,
            is_shown: false,
            is_closed: false,
            stalled: Some(Duration::ZERO),
            processor_time: None,
        })
    }

    /// Waits up to one tick while the window is busy, and tells whether anything happened.
    fn listen(&mut self, instance: &Instance) -> bool {
        let Some(mut socket) = self.socket.as_ref() else {
            // The child is ending, which a stuck driver can hold up for ever.
            self.stalled.get_or_insert_default();
            return (0..25).any(|_| {
                thread::sleep(TICK / 25);
                matches!(self.child.try_wait(), Ok(Some(_)))
            });
        };
        let mut polled = vec![PollFd::new(socket, PollFlags::IN)];
        polled.extend(
            instance
                .0
                .iter()
                .map(|launches| PollFd::new(launches, PollFlags::IN)),
        );
        let limit = self.stalled.and_then(|_| Timespec::try_from(TICK).ok());
        if poll(&mut polled, limit.as_ref()) == Ok(0) {
            return false;
        }
        if polled
            .get(1)
            .is_some_and(|launches| !launches.revents().is_empty())
            && instance
                .0
                .as_ref()
                .is_some_and(|launches| launches.accept().is_ok())
        {
            socket.write_all(&[0]).ok();
        }
        let mut signs = Vec::new();
        if !matches!(socket.read_to_end(&mut signs), Err(error) if error.kind() == io::ErrorKind::WouldBlock)
        {
            self.socket = None;
        }
        for sign in signs.into_iter().filter_map(Sign::from_byte) {
            match sign {
                Sign::Busy => (self.stalled, self.processor_time) = (Some(Duration::ZERO), None),
                Sign::Idle => self.stalled = None,
                Sign::Shown => self.is_shown = true,
                Sign::Closed => self.is_closed = true,
            }
        }
        true
    }

    /// Call after a silent tick. Ticks are counted, not the clock, so a suspended computer or a
    /// crowded processor is not taken for a hang.
    fn has_hung(&mut self, route: Route) -> bool {
        let Some(stalled) = &mut self.stalled else {
            return false;
        };
        let id = self.child.id().cast_signed();
        let stat = Process::new(id)
            .and_then(|child| child.task_main_thread()?.stat())
            .ok();
        let used = (stat.as_ref()).map(|stat| {
            Duration::from_millis((stat.utime + stat.stime) * 1000 / procfs::ticks_per_second())
        });
        let before = std::mem::replace(&mut self.processor_time, used);
        *stalled += match stat.map(|stat| stat.state) {
            Some('R' | 'T' | 't') => used
                .zip(before)
                .map_or(Duration::ZERO, |(used, before)| used.saturating_sub(before)),
            _ => TICK,
        };
        match (route.renderer, self.is_shown) {
            (Renderer::OpenGl, false) => *stalled > FIRST_PATIENCE,
            (Renderer::OpenGl, true) | (Renderer::Cpu, false) => *stalled > PATIENCE,
            // There is nothing better to fall back to.
            (Renderer::Cpu, true) => false,
        }
    }

    fn judge(self, status: ExitStatus) -> Outcome {
        let was_ended = match (status.code(), status.signal()) {
            // Xlib exits by itself when the desktop session ends.
            (Some(code), _) => self.is_shown && ![FAILED, PANICKED].contains(&code),
            (_, signal) => {
                signal.is_some_and(|signal| [SIGTERM, SIGINT, SIGHUP, SIGKILL].contains(&signal))
            }
        };
        if was_ended {
            return Outcome::Closed;
        }
        let next = || self.complaints.recv_timeout(4 * TICK).ok();
        let mut lines: Vec<String> = std::iter::from_fn(next).collect();
        if lines.is_empty() || status.signal().is_some() {
            lines.push(format!("it ended with {status}"));
        }
        self.failure(lines.join(" "))
    }

    fn failure(self, reason: String) -> Outcome {
        // A window that the user has closed does not come back, however badly it went.
        if self.is_closed && self.is_shown {
            tracing::warn!("the window did not close cleanly: {reason}");
            return Outcome::Closed;
        }
        Outcome::Failed {
            reason,
            was_shown: self.is_shown,
        }
    }
}

/// Logs what the child and its libraries print, and keeps the first lines.
fn collect(stderr: Option<ChildStderr>) -> Receiver<String> {
    let (sender, receiver) = sync_channel(KEPT_COMPLAINTS);
    thread::spawn(move || {
        let Some(stderr) = stderr else { return };
        let lines = BufReader::new(stderr).split(b'\n').map_while(Result::ok);
        for line in lines.map(|line| String::from_utf8_lossy(&line).trim().to_owned()) {
            // The log has a panic's place already, and the user needs only its message.
            let is_noise =
                line.contains(" panicked at ") || line.to_lowercase().contains("backtrace");
            if !line.is_empty() && !is_noise {
                tracing::debug!("the window printed: {line}");
                sender.try_send(line).ok();
            }
        }
    });
    receiver
}
