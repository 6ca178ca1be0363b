//! One environment as the user sees it. `envs --json` prints exactly this.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};

use crate::model::diagnosis::{CardStatus, Verdict};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PythonListing {
    /// Its own name, or its project's.
    pub name: String,
    pub kind: PythonKind,
    #[serde(serialize_with = "lossy")]
    pub interpreter: PathBuf,
    #[serde(serialize_with = "lossy")]
    pub folder: PathBuf,
    pub version: Option<String>,
    /// Its names in Jupyter's list of kernels.
    pub kernels: Vec<String>,
    /// Those that a check would test.
    pub frameworks: Vec<InstalledFramework>,
    /// Why it cannot run, as a plain sentence.
    pub broken: Option<String>,
    /// `None` until it is tested, and again once its packages have changed.
    pub last_result: Option<LastResult>,
    /// It is what `python` starts.
    pub is_default: bool,
    /// The user said that they work in it.
    pub is_chosen: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PythonKind {
    #[default]
    System,
    Venv,
    Uv,
    /// Made by conda, mamba or micromamba.
    Conda,
    Pixi,
    Poetry,
    Pyenv,
    Pipx,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InstalledFramework {
    pub name: String,
    pub version: String,
    /// Such as "CUDA 12.8" or "CPU only", where its files tell.
    pub build: Option<String>,
}

/// How an environment's own tests went, whatever else that check found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LastResult {
    pub verdict: Verdict,
    pub headline: String,
    /// RFC 3339, in UTC.
    pub checked_at: String,
}

fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

impl PythonListing {
    pub fn status(&self) -> CardStatus {
        match self.last_result.as_ref().map(|result| result.verdict) {
            _ if self.broken.is_some() => CardStatus::NotWorking,
            Some(Verdict::Ready) => CardStatus::Working,
            Some(Verdict::Problem) => CardStatus::NotWorking,
            Some(Verdict::Incomplete) | None => CardStatus::NotChecked,
        }
    }

    /// Its state in one plain line.
    pub fn summary(&self) -> String {
        match (&self.broken, &self.last_result) {
            (Some(reason), _) => format!("Broken. {reason}"),
            (_, Some(result)) => result.headline.clone(),
            _ if self.frameworks.is_empty() => {
                "It has no tools that use a graphics card.".to_owned()
            }
            _ => "Not tested yet.".to_owned(),
        }
    }
}

impl PythonKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::Venv => "venv",
            Self::Uv => "uv",
            Self::Conda => "conda",
            Self::Pixi => "pixi",
            Self::Poetry => "poetry",
            Self::Pyenv => "pyenv",
            Self::Pipx => "pipx",
        }
    }
}

impl fmt::Display for InstalledFramework {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.name, self.version)?;
        self.build
            .iter()
            .try_for_each(|build| write!(formatter, " ({build})"))
    }
}
