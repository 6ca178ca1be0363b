//! Runs pip, uv and conda for one environment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::conflicts::Conflicts;
use super::index::IndexSettings;
use super::programs::find_conda;
pub(crate) use super::programs::find_uv;
use super::{conflicts, output};
use crate::base::Error;
use crate::change::ChangeError;
use crate::machine::process::{Cancel, Environment, Finished, Job, is_executable};
use crate::model::packages::{Action, Operation, Tool};
use crate::model::snapshot::Ending;

/// Some gigabytes on a slow line. The managers give up on a dead connection by themselves.
const TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);
const CHECK_TIMEOUT: Duration = Duration::from_secs(120);
const CONTAINED_PIP: &str = include_str!("../../../../resources/scripts/contained_pip.py");
const QUIET_AND_CONTAINED: &[(&str, &str)] = &[
    ("CONDA_ALWAYS_YES", "true"),
    ("CONDA_REGISTER_ENVS", "false"),
    ("NO_COLOR", "1"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("PIP_NO_INPUT", "1"),
    ("PIP_PROGRESS_BAR", "off"),
    ("PIP_REQUIRE_VIRTUALENV", "0"),
    ("PIP_USER", "0"),
    ("PYTHONUNBUFFERED", "1"),
];

pub(crate) struct Managers<'a> {
    pub(super) interpreter: String,
    pub(super) prefix: String,
    pub(super) environment: Environment,
    pub(super) scratch: PathBuf,
    pub(super) index: IndexSettings,
    pub(super) uv: Option<PathBuf>,
    conda: Option<PathBuf>,
    /// A project's own settings for uv lie beside its environment.
    uv_folder: PathBuf,
    /// The words that start a pip for this environment, if there is one.
    pub pip: Option<Vec<OsString>>,
    pub(super) cancel: &'a Cancel,
    pub(super) announce: &'a (dyn Fn(String) + Sync),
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
        let root = Path::new(prefix);
        let index = IndexSettings::read(&environment, root);
        // What an earlier repair held must not stand in the way of the next.
        if index.has_only_our_constraint() {
            environment.set("PIP_CONSTRAINT", "/dev/null");
        }
        let own_uv = Some(root.join("bin/uv")).filter(|path| is_executable(path));
        Self {
            index,
            uv: find_uv(&environment).or(own_uv),
            conda: find_conda(&environment, root),
            uv_folder: root.parent().unwrap_or(scratch).to_owned(),
            pip: Some(contained_pip(interpreter)),
            interpreter: interpreter.to_owned(),
            prefix: prefix.to_owned(),
            scratch: scratch.to_owned(),
            environment,
            cancel,
            announce,
        }
    }

    /// Turns to another environment, and keeps the programs and settings of the first.
    pub(super) fn aim_at(&mut self, interpreter: String, prefix: String) {
        self.pip = Some(contained_pip(&interpreter));
        (self.interpreter, self.prefix) = (interpreter, prefix);
    }

    pub fn perform(&mut self, operation: &Operation) -> Result<(), Error> {
        match operation.action {
            Action::AddUv if self.uv.is_some() => return Ok(()),
            Action::AddPip => return self.add_pip(),
            Action::Remove => (self.announce)("Setting the old packages aside".to_owned()),
            _ => (self.announce)("Looking for the packages".to_owned()),
        }
        self.call(operation, &[]).map(drop)
    }

    /// Runs the operation with some more options.
    pub(super) fn call(&self, operation: &Operation, options: &[&str]) -> Result<Finished, Error> {
        let (tool, mut words) = self.program(operation.tool)?;
        let arguments = operation.arguments(tool, &self.interpreter, &self.prefix);
        words.extend(arguments.into_iter().map(Into::into));
        words.extend(options.iter().map(Into::into));
        let mut environment = self.environment.clone();
        for (name, value) in &operation.variables {
            environment.set(name, value);
        }
        match tool {
            Tool::Pip => self.run_in("pip", &words, &environment, &self.scratch),
            Tool::Conda => {
                words.push("--yes".into());
                self.run_in("conda", &words, &environment, &self.scratch)
            }
            Tool::Uv | Tool::UvModule => {
                self.run_uv(words, environment, operation.action != Action::Remove)
            }
        }
    }

    pub(super) fn run_uv(
        &self,
        mut words: Vec<OsString>,
        mut environment: Environment,
        needs_index: bool,
    ) -> Result<Finished, Error> {
        self.index.pass_network_to_uv(&mut environment);
        if needs_index {
            words.extend(
                self.index
                    .pass_index_to_uv(&mut environment)
                    .map(Into::into),
            );
        }
        self.run_in("uv", &words, &environment, &self.uv_folder)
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
            .map(drop)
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

    /// The tool that will really run, and the words that start it.
    pub(super) fn program(&self, wanted: Tool) -> Result<(Tool, Vec<OsString>), Error> {
        let missing = |name| Error::from(ChangeError::NoManager(name));
        let (tool, words) = match (wanted, &self.uv, &self.pip) {
            (Tool::Conda, ..) => {
                let conda = self.conda.clone().ok_or_else(|| missing("conda"))?;
                (Tool::Conda, vec![conda.into()])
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

    pub(super) fn run_in(
        &self,
        name: &str,
        words: &[OsString],
        environment: &Environment,
        folder: &Path,
    ) -> Result<Finished, Error> {
        let watch = |line: &str| output::step(line).into_iter().for_each(self.announce);
        let job = Job::new(&words[0], environment, TIMEOUT)
            .arguments(&words[1..])
            .folder(folder);
        let finished = job.watching(&watch).run(self.cancel);
        match &finished.ending {
            Ending::Exited(0) => Ok(finished),
            Ending::Cancelled => Err(ChangeError::Cancelled.into()),
            _ => {
                let has_mirror = ["pip", "uv"].contains(&name) && self.index.replaces_pypi();
                Err(Error::Refused(output::failure(name, &finished, has_mirror)))
            }
        }
    }
}

fn contained_pip(interpreter: &str) -> Vec<OsString> {
    [interpreter, "-c", CONTAINED_PIP].map(Into::into).into()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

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
