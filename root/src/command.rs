//! Runs the system's own programs: by absolute path, with no shell and none of the caller's settings.

use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::{env, fmt, io};

use serde::{Deserialize, Serialize};

use crate::Result;

const PATH: &str = "/usr/sbin:/usr/bin:/sbin:/bin";
const VARIABLES: [(&str, &str); 4] = [
    ("PATH", PATH),
    ("LC_ALL", "C"),
    ("DEBIAN_FRONTEND", "noninteractive"),
    // Ubuntu would otherwise restart services after an install.
    ("NEEDRESTART_SUSPEND", "1"),
];
/// WSL sets these from Windows' proxy. pkexec drops them, and sudo does unless told otherwise.
const PROXIES: [&str; 3] = ["http_proxy", "https_proxy", "no_proxy"];
const LINES_OF_A_FAILURE: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Command {
    program: PathBuf,
    pub arguments: Vec<String>,
}

impl Command {
    pub fn new(name: &str, arguments: &[&str]) -> Result<Self> {
        let mut places = PATH.split(':').map(|folder| Path::new(folder).join(name));
        let program = places.find(|path| path.is_file());
        let program = program.ok_or_else(|| format!("the program {name} is not installed"))?;
        Ok(Self {
            program,
            arguments: Vec::new(),
        }
        .with(arguments))
    }

    pub fn with(mut self, more: impl IntoIterator<Item = impl ToString>) -> Self {
        self.arguments
            .extend(more.into_iter().map(|it| it.to_string()));
        self
    }

    /// Gives all that it printed. A failure ends in its last lines.
    pub fn run(&self) -> Result<String> {
        let (has_passed, output) = self.ask()?;
        if has_passed {
            return Ok(output);
        }
        let lines: Vec<&str> = output.trim().lines().collect();
        let last = &lines[lines.len().saturating_sub(LINES_OF_A_FAILURE)..];
        Err(format!("{} failed\n{}", self.name(), last.join("\n"))
            .trim()
            .to_owned())
    }

    /// Whether it succeeded, and all that it printed.
    pub fn ask(&self) -> Result<(bool, String)> {
        self.spawn()
            .map_err(|error| format!("{} could not be started: {error}", self.name()))
    }

    /// With a file for its output and a group of its own, dpkg outlives a Ctrl-C and this process.
    fn spawn(&self) -> io::Result<(bool, String)> {
        let mut log = tempfile::tempfile()?;
        let proxies = PROXIES
            .iter()
            .filter_map(|name| Some((name, env::var_os(name)?)));
        let status = process::Command::new(&self.program)
            .args(&self.arguments)
            .env_clear()
            .envs(VARIABLES)
            .envs(proxies)
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            .status()?;
        let mut output = Vec::new();
        log.rewind()?;
        log.read_to_end(&mut output)?;
        Ok((
            status.success(),
            String::from_utf8_lossy(&output).into_owned(),
        ))
    }

    pub fn name(&self) -> impl fmt::Display {
        self.program.file_name().unwrap_or_default().display()
    }
}

impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.name())?;
        self.arguments
            .iter()
            .try_for_each(|argument| write!(formatter, " {argument}"))
    }
}
