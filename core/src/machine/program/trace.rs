//! What a program and its children really loaded and called, from the watcher's log.

use std::collections::BTreeSet;
use std::io::BufRead;
use std::path::Path;

use super::calls::Calls;
use crate::base::files::real_path;
use crate::model::libraries::is_gpu_library;

/// The name of a library that only `cuInit` asks for.
pub(super) const MARKER: &str = "libgpu-ready-marker.so";

const MOST_COMMANDS: usize = 200;

/// These can hand work to a process that has other variables, or runs somewhere else.
const LAUNCHERS: &[&str] = &[
    "apptainer",
    "bash",
    "bwrap",
    "dash",
    "docker",
    "fish",
    "flatpak",
    "ksh",
    "make",
    "podman",
    "sbatch",
    "sh",
    "singularity",
    "snap",
    "srun",
    "ssh",
    "systemd-run",
    "zsh",
];

#[derive(Default)]
pub(super) struct Trace {
    was_written: bool,
    ran_launcher: bool,
    pub loaded_driver: bool,
    /// The driver was started, whether or not `calls` has the result.
    pub asked_for_marker: bool,
    pub calls: Calls,
    /// The device mask as it was when the card was last refused.
    pub mask: Option<String>,
    /// The words of each process's command.
    pub commands: BTreeSet<Vec<String>>,
    /// Every library, as the loader named it.
    pub files: BTreeSet<String>,
    /// GPU libraries, by real path.
    pub loaded: BTreeSet<String>,
    /// GPU libraries, by the name that was asked for.
    pub missing: BTreeSet<String>,
}

impl Trace {
    pub fn read(log: impl BufRead) -> Self {
        let mut trace = Self::default();
        let mut found = BTreeSet::new();
        for line in log.split(b'\n').map_while(Result::ok) {
            trace.take(&String::from_utf8_lossy(&line), &mut found);
        }
        trace.missing.retain(|name| !found.contains(name));
        trace
    }

    /// Whether the process that does the work may have gone unseen.
    pub fn may_be_partial(&self) -> bool {
        !self.was_written || self.ran_launcher && self.loaded.is_empty() && self.missing.is_empty()
    }

    /// ```text
    /// started ./server\0--port\08080\0
    /// asked libcuda.so.1
    /// tried /usr/lib/wsl/lib/libcuda.so.1
    /// loaded /usr/lib/wsl/lib/libcuda.so.1
    /// called 4711 100 start cuInit
    /// mask 3
    /// ```
    fn take(&mut self, line: &str, found: &mut BTreeSet<String>) {
        let Some((event, subject)) = line.split_once(' ') else {
            return;
        };
        let path = Path::new(subject);
        let gpu_name = path
            .file_name()
            .and_then(|name| name.to_str())
            .filter(|it| is_gpu_library(it));
        if event == "loaded" {
            self.files.insert(subject.to_owned());
        }
        match (event, gpu_name) {
            ("started", _) => {
                self.was_written = true;
                self.ran_launcher |= is_launcher(subject);
                if self.commands.len() < MOST_COMMANDS {
                    let words = subject.split_terminator('\0').map(str::to_owned);
                    self.commands.insert(words.collect());
                }
            }
            ("called", _) => drop(self.calls.take(subject)),
            ("mask", _) => self.mask = Some(subject.to_owned()),
            ("asked", _) if subject == MARKER => self.asked_for_marker = true,
            ("asked", Some(name)) if name == subject => drop(self.missing.insert(name.to_owned())),
            ("tried", Some(name)) if path.exists() => drop(found.insert(name.to_owned())),
            ("loaded", Some(name)) => {
                self.loaded_driver |= name.starts_with("libcuda.so");
                self.loaded.insert(real_path(path));
                found.insert(name.to_owned());
            }
            _ => {}
        }
    }
}

/// Plain `env` only finds a script's interpreter; with an option it may clear the variables.
fn is_launcher(command: &str) -> bool {
    let mut words = command.split('\0');
    let name = words
        .next()
        .and_then(|program| program.rsplit('/').next())
        .unwrap_or_default();
    let is_option = |word: &str| word.starts_with('-') && !word.starts_with("-S");
    LAUNCHERS.contains(&name) || name == "env" && words.next().is_some_and(is_option)
}
