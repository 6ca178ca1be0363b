//! The Python that a new environment is made from, and the tool that makes it.

use std::ffi::{CStr, OsString};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::{Error, version};
use crate::machine::process::{Cancel, Environment, Job, is_executable, side_by_side};

/// What uv downloads where the machine has no suitable Python.
const DOWNLOADED_PYTHON: u32 = 12;
const TIMEOUT: Duration = Duration::from_secs(30);
/// Another Python's pip serves only from 22.3, which brought `--python`.
const QUESTION: &str = "import importlib.util as u, sys
modules = [name for name in ['ensurepip', 'pip'] if getattr(u.find_spec(name), 'origin', None)]
if 'pip' in modules and float('.'.join(__import__('pip').__version__.split('.')[:2])) < 22.3:
    modules.remove('pip')
print('\\ngpu-ready', sys.version_info[1], *modules)";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Maker {
    pub uv: Option<PathBuf>,
    /// `None` where uv has to download one.
    python: Option<PathBuf>,
    pub python_minor: u32,
    /// Another Python, whose pip serves where `ensurepip` is absent.
    pub pip_from: Option<PathBuf>,
}

struct Candidate {
    path: PathBuf,
    minor: u32,
    modules: Vec<String>,
}

impl Candidate {
    fn ask(path: &Path, environment: &Environment, cancel: &Cancel) -> Option<Self> {
        let job = Job::new(path, environment, TIMEOUT).arguments(["-E", "-B", "-c", QUESTION]);
        let answer = job.run(cancel).stdout_text();
        let mut words = answer
            .lines()
            .find_map(|line| line.strip_prefix("gpu-ready "))?
            .split(' ');
        let minor = words.next()?.parse().ok()?;
        Some(Self {
            path: path.to_owned(),
            minor,
            modules: words.map(str::to_owned).collect(),
        })
    }

    fn has(&self, module: &str) -> bool {
        self.modules.iter().any(|name| name == module)
    }
}

impl Maker {
    pub fn find(
        uv: Option<PathBuf>,
        versions: RangeInclusive<u32>,
        environment: &Environment,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let versioned = versions
            .clone()
            .rev()
            .map(|minor| format!("python3.{minor}"));
        let names = ["python3".to_owned()].into_iter().chain(versioned);
        // The system's comes first, as it is the least likely to be removed.
        let paths: Vec<PathBuf> = (Some(PathBuf::from("/usr/bin/python3")).into_iter())
            .filter(|path| is_executable(path))
            .chain(names.filter_map(|name| environment.which(&name)))
            .collect();
        let answers = side_by_side(&paths, 4, |path| Candidate::ask(path, environment, cancel));
        let candidates: Vec<Candidate> = answers.into_iter().flatten().collect();
        let mut suitable = candidates.iter().filter(|it| versions.contains(&it.minor));
        let maker = |python: Option<&Candidate>, pip_from| Self {
            uv: uv.clone(),
            python: python.map(|python| python.path.clone()),
            python_minor: python.map_or(DOWNLOADED_PYTHON, |python| python.minor),
            pip_from,
        };
        if uv.is_some() {
            return Ok(maker(suitable.next(), None));
        } else if let Some(python) = suitable.clone().find(|python| python.has("ensurepip")) {
            return Ok(maker(Some(python), None));
        }
        let (oldest, newest) = versions.clone().into_inner();
        match (
            suitable.next(),
            candidates.iter().rfind(|python| python.has("pip")),
        ) {
            (Some(python), Some(other)) => Ok(maker(Some(python), Some(other.path.clone()))),
            (Some(_), None) => Err(Error::Refused(
                "neither uv nor a recent pip was found; install uv, or on Ubuntu python3-venv"
                    .to_owned(),
            )),
            (None, _) => Err(Error::Refused(format!(
                "this needs Python 3.{oldest} to 3.{newest}, or uv, and neither was found"
            ))),
        }
    }

    pub fn describe(&self) -> String {
        let source = self
            .python
            .as_ref()
            .map(|python| format!("from {}", python.display()));
        format!(
            "3.{}, {}",
            self.python_minor,
            source.as_deref().unwrap_or("which uv downloads")
        )
    }

    /// The command that makes the environment in a folder that exists.
    pub fn command(&self, folder: &Path) -> Vec<OsString> {
        let version = || format!("3.{}", self.python_minor).into();
        let python: OsString = self.python.clone().map_or_else(version, Into::into);
        let mut words = Vec::new();
        if let Some(uv) = &self.uv {
            words.push(uv.into());
            words.extend(["venv", "--no-project", "--allow-existing", "--python"].map(Into::into));
            words.push(python);
        } else {
            words.extend([python, "-m".into(), "venv".into()]);
            words.extend(self.pip_from.as_ref().map(|_| "--without-pip".into()));
        }
        words.push(folder.into());
        words
    }
}

pub(crate) fn glibc() -> (u32, u32) {
    // SAFETY: it takes nothing, and returns a static string such as "2.39".
    let version = unsafe { CStr::from_ptr(libc::gnu_get_libc_version()) }.to_string_lossy();

    version::major_minor(&version).unwrap_or((u32::MAX, 0))
}
