//! A scratch home with a real shell, for tests.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

use super::{Capture, User, capture_for};
use crate::base::Folders;
use crate::machine::process::{Cancel, Environment, Finished, Job};
use crate::model::snapshot::SettingsSource;

pub(crate) const SHELLS: [&str; 3] = ["bash", "zsh", "fish"];
pub(crate) const DEADLINE: Duration = Duration::from_secs(120);

pub(crate) struct Scratch {
    pub user: User,
    pub root: TempDir,
}

/// The mode and the contents, or the target of a link, of everything in a folder.
pub(crate) type Tree = BTreeMap<PathBuf, (u32, String)>;

/// A program that the tests need.
pub(crate) fn tool(name: &str) -> PathBuf {
    let mut search = Environment::current();
    search.set(
        "PATH",
        format!("/usr/bin:/bin:{}", search.get("PATH").unwrap_or_default()),
    );
    search
        .which(name)
        .unwrap_or_else(|| panic!("{name} is missing; tests/run installs it"))
}

/// The command that runs one test of this binary.
pub(crate) fn test_command(name: &str) -> Vec<String> {
    let binary = std::env::current_exe()
        .unwrap()
        .to_str()
        .unwrap()
        .to_owned();
    [&binary, "--exact", name, "--nocapture", "--test-threads=1"]
        .map(str::to_owned)
        .into()
}

pub(crate) fn user_of(home: &Path, shell: &str) -> User {
    let mut base = Environment {
        variables: BTreeMap::new(),
        ..Environment::current()
    };
    base.set("HOME", home);
    base.set("PATH", "/usr/bin:/bin");
    base.set("LANG", "C.UTF-8");
    User {
        folders: Folders::under(home),
        shell: tool(shell),
        base,
        reporter: test_command(
            "machine::shell::payload::tests::a_payload_is_read_whole_or_not_at_all",
        ),
        patience: DEADLINE,
    }
}

impl Scratch {
    pub fn new(shell: &str) -> Self {
        Self::named(shell, "home")
    }

    pub fn named(shell: &str, home: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().join(home);
        // What fish makes on its first start, which would else start a job that reads every manual.
        for folder in [
            ".config",
            ".local/state",
            ".local/share/fish/generated_completions",
        ] {
            fs::create_dir_all(home.join(folder)).unwrap();
        }
        let scratch = Self {
            user: user_of(&home, shell),
            root,
        };
        if shell == "fish" {
            scratch.run("fish", &["-c", "true"]);
        }
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.user.home().join(name)
    }

    pub fn text_path(&self, name: &str) -> String {
        self.path(name).to_str().unwrap().to_owned()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The file in which this shell's user would put a setting.
    pub fn startup_file(&self) -> &'static str {
        match self.user.shell_kind() {
            super::Shell::Bash => ".bashrc",
            super::Shell::Zsh => ".zshrc",
            super::Shell::Fish => ".config/fish/config.fish",
            _ => ".profile",
        }
    }

    pub fn terminal(&self) -> Environment {
        let (environment, source) = self.capture();
        assert!(
            matches!(source, SettingsSource::Terminal { .. }),
            "{source:?}"
        );
        environment
    }

    pub fn capture(&self) -> (Environment, SettingsSource) {
        capture_for(&self.user, &Capture::default(), &Cancel::default())
    }

    /// `program` is a full path or the name of a tool.
    pub fn start(&self, program: &str, arguments: &[&str]) -> Finished {
        let program = if program.starts_with('/') {
            program.into()
        } else {
            tool(program)
        };
        let job = Job::new(program, &self.user.base, DEADLINE);
        job.arguments(arguments)
            .folder(self.user.home())
            .run(&Cancel::default())
    }

    /// The output of a program that has to succeed.
    pub fn run(&self, program: &str, arguments: &[&str]) -> String {
        let finished = self.start(program, arguments);
        assert!(
            finished.succeeded(),
            "{program} {}: {}",
            finished.ending,
            finished.stderr_text()
        );
        finished.stdout_text().trim_end_matches('\n').to_owned()
    }

    /// The output of a command typed into a new terminal.
    pub fn type_in(&self, command: &str) -> String {
        self.run(self.user.shell.to_str().unwrap(), &["-i", "-c", command])
    }

    pub fn tree(&self) -> Tree {
        tree(self.user.home())
    }
}

/// Without GPU Ready's own folders.
pub(crate) fn tree(folder: &Path) -> Tree {
    let entries = walkdir::WalkDir::new(folder).into_iter();
    let describe = |entry: walkdir::DirEntry| {
        let contents = match fs::read_link(entry.path()) {
            Ok(target) => target.display().to_string(),
            Err(_) => fs::read(entry.path())
                .unwrap_or_default()
                .escape_ascii()
                .to_string(),
        };
        let name = entry.path().strip_prefix(folder).unwrap().to_owned();
        (
            name,
            (fs::symlink_metadata(entry.path()).unwrap().mode(), contents),
        )
    };
    let users = entries.filter_entry(|entry| entry.file_name() != "gpu-ready");
    users.map(Result::unwrap).map(describe).collect()
}
