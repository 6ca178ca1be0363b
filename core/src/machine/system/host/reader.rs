//! Files and small programs of the machine, below a root that tests can move.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::files::decode;
use crate::machine::process::{Cancel, Environment, Job, is_executable};
use crate::model::snapshot::Fact;

/// Of a longer file, only the start is read.
const LARGEST_READ_BYTES: u64 = 8 << 20;
const TOOL_TIMEOUT: Duration = Duration::from_secs(3);
const TOOL_FOLDERS: [&str; 6] = [
    "/usr/bin",
    "/usr/sbin",
    "/bin",
    "/sbin",
    "/usr/local/bin",
    "/run/current-system/sw/bin",
];

#[derive(Clone)]
pub(crate) struct Reader<'a> {
    root: PathBuf,
    pub environment: &'a Environment,
    pub cancel: &'a Cancel,
}

impl<'a> Reader<'a> {
    pub fn new(root: impl Into<PathBuf>, environment: &'a Environment, cancel: &'a Cancel) -> Self {
        Self {
            root: root.into(),
            environment,
            cancel,
        }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path.trim_start_matches('/'))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    pub fn bytes(&self, path: &str) -> Fact<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(self.path(path))
            .and_then(|file| file.take(LARGEST_READ_BYTES).read_to_end(&mut bytes))
            .map(|_| bytes)
            .into()
    }

    /// In UTF-8 or UTF-16.
    pub fn text(&self, path: &str) -> Fact<String> {
        self.bytes(path).map(|bytes| decode(&bytes))
    }

    /// Trimmed, and empty if the file cannot be read.
    pub fn content(&self, path: &str) -> String {
        self.text(path)
            .value()
            .map_or("", |text| text.trim())
            .to_owned()
    }

    /// Sorted.
    pub fn names_in(&self, folder: &str) -> Fact<Vec<String>> {
        Fact::from(fs::read_dir(self.path(folder))).map(|entries| {
            let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
            let mut names: Vec<String> = entries.flatten().map(name).collect();
            names.sort();
            names
        })
    }

    pub fn paths_in(&self, folder: &str) -> Vec<String> {
        let names = self.names_in(folder);
        names
            .value()
            .into_iter()
            .flatten()
            .map(|name| format!("{folder}/{name}"))
            .collect()
    }

    /// Not from `PATH`, which often lacks sbin, and on WSL leads through slow Windows folders.
    pub fn system_tool(&self, name: &str) -> Option<PathBuf> {
        let mut paths = TOOL_FOLDERS
            .iter()
            .map(|folder| self.path(folder).join(name));
        paths.find(|path| is_executable(path))
    }

    /// What a system tool prints, if it succeeds. It gets none of the settings under test.
    pub fn run(&self, name: &str, arguments: &[&str]) -> Option<String> {
        let mut environment = Environment::default();
        environment.set("PATH", TOOL_FOLDERS.join(":"));
        let job =
            Job::new(self.system_tool(name)?, &environment, TOOL_TIMEOUT).arguments(arguments);
        let finished = job.run(self.cancel);
        finished
            .succeeded()
            .then(|| finished.stdout_text().trim().to_owned())
    }

    pub fn link_name(&self, path: &str) -> Option<String> {
        let target = fs::read_link(self.path(path)).ok()?;
        Some(Path::new(target.file_name()?).display().to_string())
    }
}
