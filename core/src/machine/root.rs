//! Starts the helper that makes changes as root, by the one road that this machine has.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use gpu_ready_root::{APPLY, Action, PREVIEW, Plan, Reply, Request};
use rustix::process::{geteuid, getuid};

use crate::base::Error;
use crate::base::files::{decode, text};
use crate::machine::desktop::is_wsl;
use crate::machine::process::{Cancel, Environment, Job, ScratchFolder, is_executable};
use crate::machine::system::host::windows::Windows;

const NAME: &str = "gpu-ready-root";
/// By their full paths, so that a password never reaches a program of the same name on PATH.
const PKEXEC: &str = "/usr/bin/pkexec";
const SUDO: &str = "/usr/bin/sudo";
const PROMPT: &str = "[gpu-ready wants the password]";
/// pkexec exits with 127 for these too, though nobody has been asked.
const NOBODY_WAS_ASKED: [&str; 3] = [
    "No authentication agent",
    "Error getting authority",
    "must be setuid root",
];
const PKEXEC_DISMISSED: i32 = 126;
/// It may fetch the lists of packages.
const PREVIEW_TIMEOUT: Duration = Duration::from_secs(600);
const POLL: Duration = Duration::from_millis(50);

/// Shows a password box, and gives `None` if the user cancels it. It is told whether the last
/// password was wrong. Without one, sudo asks on the terminal.
pub type PasswordBox<'a> = Option<&'a (dyn Fn(bool) -> Option<String> + Sync)>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Road {
    /// This process is root already.
    Direct,
    /// Holds the distribution's name.
    Wsl(String),
    /// WSL has no agent for pkexec, and with interop off it has no wsl.exe either.
    Sudo,
    /// pkexec, or sudo where that has no agent.
    Desktop,
}

#[derive(Debug)]
pub(crate) enum Refusal {
    Cancelled,
    /// The user did not get an administrator's rights. Holds a clause that says why.
    Denied(String),
    Failed(Error),
}

/// It runs as root, and waits for its one request.
pub(crate) struct Helper {
    child: Child,
    events: Receiver<Event>,
}

enum Event {
    Line(Vec<u8>),
    /// sudo's prompt has no line end.
    Errors(Vec<u8>),
}

/// How a program ended that was to start the helper.
struct Ended {
    code: Option<i32>,
    said: String,
}

/// What the action would do. It changes nothing and needs no root.
pub(crate) fn preview(action: Action, cancel: &Cancel) -> Result<Plan, Error> {
    let scratch = ScratchFolder::new().map_err(Error::file("create", "a temporary folder"))?;
    let mut environment = Environment::current();
    environment.set("TMPDIR", scratch.path());
    let action = serde_json::to_string(&action).unwrap_or_default();
    let finished = Job::new(program()?, &environment, PREVIEW_TIMEOUT)
        .arguments([PREVIEW, &action])
        .run(cancel);
    match serde_json::from_slice(&finished.stdout) {
        Ok(Reply::Plan(plan)) => Ok(plan),
        Ok(Reply::Failed(reason)) => Err(Error::Refused(reason)),
        _ => Err(Error::Refused(format!("the preview {}", finished.ending))),
    }
}

/// The packages keep it out of PATH, and cargo puts it beside the app.
fn program() -> Result<PathBuf, Error> {
    let own = std::env::current_exe().map_err(Error::file("find", "GPU Ready"))?;
    let packaged = own
        .parent()
        .map(|bin| bin.with_file_name("lib/gpu-ready").join(NAME));
    let mut places = packaged.into_iter().chain([own.with_file_name(NAME)]);
    places
        .find(|path| is_executable(path))
        .ok_or_else(|| Error::Refused(format!("this copy of GPU Ready lacks its part {NAME}")))
}

impl Road {
    pub fn find() -> Self {
        let environment = Environment::current();
        let through_windows = || {
            let name = environment.get("WSL_DISTRO_NAME")?;
            wsl_command(&environment)
                .ok()
                .map(|_| Self::Wsl(name.to_owned()))
        };
        match is_wsl() {
            _ if geteuid().is_root() => Self::Direct,
            true => through_windows().unwrap_or(Self::Sudo),
            false => Self::Desktop,
        }
    }

    /// For the screen on which the user agrees.
    pub fn words(&self) -> &'static str {
        match self {
            Self::Direct => {
                "It is done with the administrator's rights that GPU Ready was started with."
            }
            Self::Wsl(_) => {
                "It is done as the administrator of this Linux. WSL asks for no password, so your yes is all that it takes."
            }
            Self::Sudo => {
                "It needs an administrator's rights, so you are asked for your Linux password."
            }
            Self::Desktop => "It needs an administrator's rights, so you are asked for a password.",
        }
    }

    /// Where root cannot tell by itself who is asking.
    pub fn user(&self) -> Option<u32> {
        matches!(self, Self::Wsl(_)).then(|| getuid().as_raw())
    }

    pub fn start(&self, password: PasswordBox, cancel: &Cancel) -> Result<Helper, Refusal> {
        let program = program().map_err(Refusal::Failed)?;
        let start = |mut command: Command| {
            Helper::start(command.arg(&program).arg(APPLY), password, cancel)
        };
        let broken = |name: &str, said: &str| {
            Refusal::Failed(Error::Refused(format!(
                "{name} did not start the change\n{said}"
            )))
        };
        match self {
            Self::Direct => {
                return Helper::start(Command::new(&program).arg(APPLY), None, cancel)?
                    .map_err(|ended| broken(NAME, &ended.said));
            }
            Self::Wsl(name) => {
                let mut wsl = wsl_command(&Environment::current())
                    .map_err(|reason| broken("wsl.exe", &reason))?;
                wsl.args(["-d", name, "-u", "root", "--cd", "/", "--exec"]);
                return start(wsl)?.map_err(|ended| broken("wsl.exe", &ended.said));
            }
            Self::Desktop if is_executable(Path::new(PKEXEC)) => {
                let mut pkexec = Command::new(PKEXEC);
                pkexec.arg("--disable-internal-agent");
                match start(pkexec)? {
                    Ok(helper) => return Ok(helper),
                    Err(ended) if ended.code == Some(PKEXEC_DISMISSED) => {
                        return Err(Refusal::Cancelled);
                    }
                    Err(ended) if NOBODY_WAS_ASKED.iter().any(|it| ended.said.contains(it)) => {}
                    Err(ended) => return Err(ended.denial()),
                }
            }
            Self::Desktop | Self::Sudo => {}
        }
        if !is_executable(Path::new(SUDO)) {
            return Err(Refusal::Denied(
                "this computer has no way to ask for an administrator's password".to_owned(),
            ));
        }
        let mut sudo = Command::new(SUDO);
        // With a command, -k neither uses a kept authorisation nor leaves one.
        sudo.arg("-k")
            .args(password.iter().flat_map(|_| ["-S", "-p", PROMPT]))
            .arg("--");
        start(sudo)?.map_err(Ended::denial)
    }
}

fn wsl_command(environment: &Environment) -> Result<Command, String> {
    let cancel = Cancel::default();
    let windows = Windows::find(environment, &cancel)?;
    let command = windows.job("System32/wsl.exe", Duration::MAX)?.command();
    let is_there = Path::new(command.get_program()).exists();
    is_there
        .then_some(command)
        .ok_or_else(|| "Windows has no wsl.exe".to_owned())
}

impl Ended {
    fn denial(self) -> Refusal {
        Refusal::Denied(format!(
            "the password was wrong, or your account is not an administrator's\n{}",
            self.said
        ))
    }
}

impl Helper {
    /// Returns once the helper says that it is root. Before that, giving up changes nothing.
    fn start(
        command: &mut Command,
        password: PasswordBox,
        cancel: &Cancel,
    ) -> Result<Result<Self, Ended>, Refusal> {
        let name = text(Path::new(command.get_program()));
        let mut helper = Self::spawn(command)
            .map_err(|error| Refusal::Failed(Error::file("start", name)(error)))?;
        let (mut output, mut errors, mut answered) = (Vec::new(), String::new(), 0);
        while !cancel.is_cancelled() {
            match helper.events.recv_timeout(POLL) {
                Ok(Event::Line(line))
                    if matches!(serde_json::from_slice(&line), Ok(Reply::Ready)) =>
                {
                    return Ok(Ok(helper));
                }
                Ok(Event::Line(line)) => output.extend(line),
                Ok(Event::Errors(bytes)) => errors += &String::from_utf8_lossy(&bytes),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) if cancel.is_cancelled() => break,
                Err(RecvTimeoutError::Disconnected) => {
                    let code = helper.child.wait().ok().and_then(|status| status.code());
                    let said = format!("{}{}", decode(&output), errors.replace(PROMPT, ""));
                    return Ok(Err(Ended {
                        code,
                        said: said.trim().to_owned(),
                    }));
                }
            }
            if let Some(ask) = password.filter(|_| errors.matches(PROMPT).count() > answered) {
                let Some(password) = ask(answered > 0) else {
                    break;
                };
                helper.write_line(password.lines().next().unwrap_or_default());
                answered += 1;
            }
        }
        // This closes the system's password dialog. sudo may not be killed, and ends with its input.
        helper.child.kill().ok();
        helper.child.stdin = None;
        thread::spawn(move || helper.child.wait());
        Err(Refusal::Cancelled)
    }

    fn spawn(command: &mut Command) -> std::io::Result<Self> {
        // pkexec's reasons are told apart by their words.
        command
            .env("LC_ALL", "C")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let (sender, events) = mpsc::channel();
        if let Some((stdout, mut stderr)) = child.stdout.take().zip(child.stderr.take()) {
            let lines = sender.clone();
            thread::spawn(move || {
                let mut read = BufReader::new(stdout).split(b'\n').map_while(Result::ok);
                read.try_for_each(|line| lines.send(Event::Line([&line, &b"\n"[..]].concat())))
            });
            thread::spawn(move || {
                let mut buffer = [0; 1024];
                while let Ok(length @ 1..) = stderr.read(&mut buffer) {
                    sender.send(Event::Errors(buffer[..length].to_vec())).ok();
                }
            });
        }
        Ok(Self { child, events })
    }

    /// A reader that has gone shows in how it ends.
    fn write_line(&mut self, line: &str) {
        if let Some(input) = &mut self.child.stdin {
            input.write_all(format!("{line}\n").as_bytes()).ok();
        }
    }

    /// From here on the helper finishes or rolls back by itself, so there is no cancelling.
    pub fn ask(mut self, request: &Request, announce: &dyn Fn(String)) -> Result<(), Error> {
        self.write_line(&serde_json::to_string(request).unwrap_or_default());
        let mut result = Err(
            "it was cut off. The next change to the system, or Undo, takes back what it had done"
                .to_owned(),
        );
        for event in &self.events {
            let Event::Line(line) = event else { continue };
            match serde_json::from_slice(&line) {
                Ok(Reply::Doing(step)) => announce(step),
                Ok(Reply::Done) => result = Ok(()),
                Ok(Reply::Failed(reason)) => result = Err(reason),
                _ => {}
            }
        }
        self.child.wait().ok();
        result.map_err(Error::Refused)
    }
}
