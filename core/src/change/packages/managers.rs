//! Finds and runs pip, uv and conda for one environment.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::conflicts;
use super::conflicts::Conflicts;
use super::index::IndexSettings;
use crate::base::Error;
use crate::change::ChangeError;
use crate::machine::process::{Cancel, Environment, Job, is_executable, own_binary};
use crate::model::packages::{Action, Operation, Tool, name_of};
use crate::model::snapshot::Ending;

/// Some gigabytes on a slow line. The managers give up on a dead connection by themselves.
const TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);
const CHECK_TIMEOUT: Duration = Duration::from_secs(120);
const CONTAINED_PIP: &str = include_str!("../../../../resources/scripts/contained_pip.py");
const QUOTED_LINES: usize = 6;
const QUIET_AND_CONTAINED: &[(&str, &str)] = &[
    ("CONDA_ALWAYS_YES", "true"),
    ("NO_COLOR", "1"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("PIP_NO_INPUT", "1"),
    ("PIP_PROGRESS_BAR", "off"),
    ("PIP_REQUIRE_VIRTUALENV", "0"),
    ("PIP_USER", "0"),
    ("PYTHONUNBUFFERED", "1"),
];

pub(crate) struct Managers<'a> {
    interpreter: String,
    prefix: String,
    environment: Environment,
    scratch: PathBuf,
    index: IndexSettings,
    uv: Option<PathBuf>,
    /// The words that start a pip for this environment, if there is one.
    pub pip: Option<Vec<OsString>>,
    cancel: &'a Cancel,
    announce: &'a (dyn Fn(String) + Sync),
}

/// The one that came with GPU Ready, else the user's.
pub(crate) fn find_uv(environment: &Environment) -> Option<PathBuf> {
    let binary = own_binary();
    let own = ["gpu-ready-uv", "../lib/gpu-ready/uv", "uv"].map(|path| binary.with_file_name(path));
    let home = Path::new(environment.get("HOME").unwrap_or("/"));
    (own.into_iter().chain(environment.which("uv")))
        .chain([".local/bin/uv", ".cargo/bin/uv"].map(|path| home.join(path)))
        .find(|path| is_executable(path))
}

/// The one that last changed this environment, else any.
fn find_conda(environment: &Environment, prefix: &Path) -> Option<PathBuf> {
    const NAMES: [&str; 3] = ["conda", "mamba", "micromamba"];
    // Each change adds a line such as `# cmd: /opt/conda/bin/conda install numpy`.
    let history = fs::read_to_string(prefix.join("conda-meta/history")).unwrap_or_default();
    let used = (history.lines().rev())
        .filter_map(|line| {
            line.strip_prefix("# cmd: ")?
                .split(' ')
                .next()
                .map(PathBuf::from)
        })
        .filter(|path| path.is_absolute() && NAMES.iter().any(|name| path.ends_with(name)));
    let named = ["CONDA_EXE", "MAMBA_EXE"]
        .into_iter()
        .filter_map(|name| environment.get(name));
    used.chain(["bin/conda", "../../bin/conda"].map(|path| prefix.join(path)))
        .chain(named.map(PathBuf::from))
        .chain(NAMES.into_iter().filter_map(|name| environment.which(name)))
        .find(|path| is_executable(path))
}

impl<'a> Managers<'a> {
    /// Downloads wait in `scratch`, since `/tmp` is often too small for them.
    pub fn new(
        (interpreter, prefix): (&str, &str),
        environment: &Environment,
        scratch: &Path,
        cancel: &'a Cancel,
        announce: &'a (dyn Fn(String) + Sync),
    ) -> Self {
        let mut environment = environment.clone();
        environment.limits.clear();
        QUIET_AND_CONTAINED
            .iter()
            .for_each(|(name, value)| environment.set(name, value));
        environment.set("TMPDIR", scratch);
        let own_uv = Some(Path::new(prefix).join("bin/uv")).filter(|path| is_executable(path));
        Self {
            index: IndexSettings::read(&environment, Path::new(prefix)),
            uv: find_uv(&environment).or(own_uv),
            pip: Some(vec![interpreter.into(), "-c".into(), CONTAINED_PIP.into()]),
            interpreter: interpreter.to_owned(),
            prefix: prefix.to_owned(),
            scratch: scratch.to_owned(),
            environment,
            cancel,
            announce,
        }
    }

    pub fn perform(&mut self, operation: &Operation) -> Result<(), Error> {
        match operation.action {
            Action::AddUv if self.uv.is_some() => return Ok(()),
            Action::AddPip => return self.add_pip(),
            Action::Remove => (self.announce)("Setting the old packages aside".to_owned()),
            _ => (self.announce)("Looking for the packages".to_owned()),
        }
        let mut environment = self.environment.clone();
        operation
            .variables
            .iter()
            .for_each(|(name, value)| environment.set(name, value));
        let (tool, mut words) = self.program(operation.tool)?;
        words.extend(
            operation
                .arguments(tool, &self.interpreter, &self.prefix)
                .into_iter()
                .map(Into::into),
        );
        let mut folder = self.scratch.as_path();
        let name = match tool {
            Tool::Pip => "pip",
            Tool::Conda => {
                words.push("--yes".into());
                "conda"
            }
            Tool::Uv | Tool::UvModule => {
                let option = self.index.pass_to_uv(&mut environment);
                words.extend(
                    option
                        .filter(|_| operation.action != Action::Remove)
                        .map(Into::into),
                );
                // A project's own settings lie beside its environment.
                let project = Path::new(&self.prefix)
                    .parent()
                    .filter(|_| tool == Tool::Uv);
                folder = project.unwrap_or(folder);
                "uv"
            }
        };
        self.run_in(name, &words, &environment, folder)
    }

    /// Empty where neither uv nor pip can tell.
    pub fn conflicts(&self) -> Conflicts {
        let python = self.interpreter.as_str();
        let (program, arguments) = match &self.uv {
            Some(uv) => (uv.as_path(), vec!["pip", "check", "--python", python]),
            None => (Path::new(python), vec!["-m", "pip", "check"]),
        };
        let job = Job::new(program, &self.environment, CHECK_TIMEOUT).folder(&self.scratch);
        let finished = job.arguments(arguments).run(self.cancel);
        conflicts::parse(&(finished.stdout_text() + &finished.stderr_text()))
    }

    pub fn run(&self, name: &str, words: &[OsString]) -> Result<(), Error> {
        self.run_in(name, words, &self.environment, &self.scratch)
    }

    /// Ubuntu has no `ensurepip` until `python3-venv` is installed, and uv then stands in.
    fn add_pip(&mut self) -> Result<(), Error> {
        let added = self.run(
            "ensurepip",
            &[&self.interpreter, "-m", "ensurepip"].map(Into::into),
        );
        if added.is_err() && self.uv.is_some() {
            self.pip = None;
            return Ok(());
        }
        added
    }

    fn program(&self, wanted: Tool) -> Result<(Tool, Vec<OsString>), Error> {
        let missing = |name| Error::from(ChangeError::NoManager(name));
        let (tool, words) = match (wanted, &self.uv, &self.pip) {
            (Tool::Conda, ..) => {
                let conda = find_conda(&self.environment, Path::new(&self.prefix));
                (
                    Tool::Conda,
                    vec![conda.ok_or_else(|| missing("conda"))?.into()],
                )
            }
            (Tool::Pip, _, Some(pip)) => (Tool::Pip, pip.clone()),
            (_, Some(uv), _) => (Tool::Uv, vec![uv.into()]),
            (Tool::UvModule, ..) => (
                wanted,
                [&self.interpreter, "-m", "uv"].map(Into::into).to_vec(),
            ),
            _ => return Err(missing("uv")),
        };
        match self.index.redirection(tool) {
            None => Ok((tool, words)),
            Some(setting) => Err(ChangeError::Redirected(setting).into()),
        }
    }

    fn run_in(
        &self,
        name: &str,
        words: &[OsString],
        environment: &Environment,
        folder: &Path,
    ) -> Result<(), Error> {
        let watch = |line: &str| progress(line).into_iter().for_each(self.announce);
        let job = Job::new(&words[0], environment, TIMEOUT)
            .arguments(&words[1..])
            .folder(folder);
        let finished = job.watching(&watch).run(self.cancel);
        match &finished.ending {
            Ending::Exited(0) => Ok(()),
            Ending::Cancelled => Err(ChangeError::Cancelled.into()),
            ending => {
                let said = Some(finished.stderr_text()).filter(|text| !text.trim().is_empty());
                let said = said.unwrap_or_else(|| finished.stdout_text());
                Err(Error::Refused(failure(name, ending, &said)))
            }
        }
    }
}

/// Reads `  Downloading nvidia_cublas-13.1.0.3-py3-none-any.whl (423.1 MB)` from pip, and
/// `Downloading nvidia-cublas (403.5MiB)` from uv.
fn progress(line: &str) -> Option<String> {
    let line = line.trim();
    let installing = [
        "Installing collected packages",
        "Prepared ",
        "Linking ",
        "Executing trans",
    ];
    if installing.iter().any(|start| line.starts_with(start)) {
        return Some("Installing the packages".to_owned());
    } else if line.starts_with("Building ") {
        return Some("Compiling, which can take a long time".to_owned());
    } else if line.starts_with("Downloading and Extracting") {
        return Some("Downloading the packages".to_owned());
    }
    let (file, size) = line.strip_prefix("Downloading ")?.split_once(" (")?;
    let file = file
        .rsplit('/')
        .next()
        .filter(|file| !file.ends_with(".metadata"))?;
    let name = if file.contains('.') {
        file.split('-').next()?
    } else {
        name_of(file)
    };
    Some(format!("Downloading {} ({size}", name.replace('_', "-")))
}

fn failure(name: &str, ending: &Ending, output: &str) -> String {
    let lower = output.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    let reason = if says(&["no space left", "quota exceeded"]) {
        "the disk is full".to_owned()
    } else if says(&[
        "connection",
        "timed out",
        "dns error",
        "error sending request",
        "resolve host",
    ]) {
        "the packages could not be downloaded; check the internet connection".to_owned()
    } else {
        format!("{name} {ending}")
    };
    let plain = strip_ansi_escapes::strip_str(output);
    let lines: Vec<&str> = plain
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    match &lines[lines.len().saturating_sub(QUOTED_LINES)..] {
        [] => reason,
        last => format!("{reason}. The last words of {name}:\n{}", last.join("\n")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn downloads_are_named_without_their_address() {
        for (line, expected) in [
            (
                "  Downloading nvidia_cublas-13.1-py3-none-any.whl (423 MB)",
                "nvidia-cublas (423 MB)",
            ),
            (
                "Downloading https://me:x@a.example/p/jax-0.5.3-py3-none-any.whl (2 MB)",
                "jax (2 MB)",
            ),
            (
                "Downloading nvidia-cudnn-cu12 (689.0MiB)",
                "nvidia-cudnn-cu12 (689.0MiB)",
            ),
        ] {
            assert_eq!(progress(line), Some(format!("Downloading {expected}")));
        }
        assert_eq!(
            progress("Downloading jax-0.5.3-py3-none-any.whl.metadata (9 kB)"),
            None
        );
    }

    #[test]
    fn outside_a_venv_pip_sees_only_the_environments_own_folders() {
        let outside = tempfile::tempdir().unwrap();
        fs::create_dir(outside.path().join("pip")).unwrap();
        fs::write(outside.path().join("pip/__init__.py"), "").unwrap();
        fs::write(
            outside.path().join("pip/__main__.py"),
            "import sys; print(*sys.path)",
        )
        .unwrap();
        let mut environment = Environment::default();
        environment.set("PYTHONPATH", outside.path());
        let job = Job::new("/usr/bin/python3", &environment, CHECK_TIMEOUT);
        let seen = job
            .arguments(["-c", CONTAINED_PIP])
            .run(&Cancel::default())
            .stdout_text();
        assert!(
            seen.split(' ').all(|folder| folder.starts_with("/usr/")),
            "{seen:?}"
        );
    }
}
