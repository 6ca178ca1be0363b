//! The Python environment under test.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Scope;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PythonEnvironment {
    /// Not resolved: a venv's link is what makes it a venv.
    pub interpreter: String,
    pub version: String,
    pub prefix: String,
    pub kind: EnvironmentKind,
    /// Where a `.pth` file reaches this environment and no other.
    pub site_packages: String,
    /// `sys.path`, in order.
    pub search_path: Vec<String>,
    /// The module of each framework to test.
    pub frameworks: Vec<String>,
    /// The module of each installed framework whose files show that it has no GPU code.
    pub cpu_only: Vec<String>,
    /// What each framework's files say that it was built for, by module.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub builds: BTreeMap<String, BuiltFor>,
    pub packages: Vec<Package>,
    /// Those of conda's own packages that bear on the GPU. Some leave no trace in Python.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conda_packages: Vec<CondaPackage>,
    /// The CUDA libraries that its wheels brought.
    pub libraries: Vec<WheelLibrary>,
    /// Each `ptxas` and `libdevice.10.bc` that its wheels brought.
    pub compiler_files: Vec<String>,
    pub overlaps: Vec<Overlap>,
    pub lock: Option<Lock>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EnvironmentKind {
    #[default]
    System,
    Venv,
    Conda,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Package {
    /// Normalised: lower case, with dashes.
    pub name: String,
    pub version: String,
    /// `Requires-Dist` lines, kept for GPU packages only.
    pub requires: Vec<String>,
    /// "pip", "uv" or "conda", kept for GPU packages only.
    pub installer: String,
    /// Its folder, where a venv or conda environment borrows it from outside, as from `~/.local`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub borrowed_from: Option<String>,
    /// RFC 3339, kept for GPU packages only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub installed_at: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BuiltFor {
    /// Holds its version, such as "12.8" or "13".
    Cuda(String),
    Rocm,
    Xpu,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CondaPackage {
    pub name: String,
    pub version: String,
    pub build: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WheelLibrary {
    pub package: String,
    pub path: String,
    /// The same file with every link followed, as a run lists it when it is mapped.
    pub real_path: String,
    /// Why the file is not what the package installed.
    pub damage: Option<String>,
}

/// Packages that installed different libraries at one path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Overlap {
    pub packages: Vec<String>,
    /// One of the shared paths.
    pub path: String,
    /// The package whose file is there now, where its size tells.
    pub winner: Option<String>,
}

/// How many environments with GPU frameworks a check left out. Their names stay private.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct OtherEnvironments {
    pub untested: usize,
    /// Broken, or failed when last tested.
    pub failing: usize,
    pub passed_earlier: usize,
    /// The user named the one that was tested, now or earlier.
    pub is_users_choice: bool,
}

/// A lock file decides the environment's packages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lock {
    pub tool: LockTool,
    /// The folder that has it, where that is known.
    pub project: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LockTool {
    Uv,
    Poetry,
    Pdm,
    Pipenv,
    Pixi,
}

impl Lock {
    /// Whether GPU Ready can change the project by itself.
    pub fn is_repairable(&self) -> bool {
        self.project.is_some()
            && matches!(self.tool, LockTool::Uv | LockTool::Poetry | LockTool::Pixi)
    }
}

impl PythonEnvironment {
    /// That of a fix which reaches this environment alone.
    pub fn scope(&self) -> Scope {
        Scope::Python {
            interpreter: self.interpreter.clone(),
            prefix: self.prefix.clone(),
            site_packages: self.site_packages.clone(),
        }
    }

    pub fn conda_package(&self, name: &str) -> Option<&CondaPackage> {
        self.conda_packages.iter().find(|it| it.name == name)
    }

    pub fn package(&self, name: &str) -> Option<&Package> {
        self.packages.iter().find(|package| package.name == name)
    }
}
