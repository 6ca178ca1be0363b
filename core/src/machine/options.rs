use std::path::PathBuf;
use std::time::Duration;

use crate::machine::process::{Cancel, Environment};
use crate::machine::program::Program;
use crate::machine::shell;
use crate::model::snapshot::SettingsSource;

/// Start from the default and set what differs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Stop after the driver.
    pub quick: bool,
    /// Add the slow tests that compile kernels with this machine's compilers.
    pub compile_tests: bool,
    /// An interpreter or an environment's folder, in place of the default Python.
    pub python: Option<PathBuf>,
    pub program: Option<Program>,
    pub environment: EnvironmentChoice,
    /// For each test.
    pub timeout: Option<Duration>,
    /// This process is the child of a notebook's kernel, whose settings are tested as they are.
    pub(crate) in_notebook: bool,
}

/// Whose variables and limits are tested.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EnvironmentChoice {
    /// Those of this process.
    Current,
    /// Those that a new terminal would have.
    #[default]
    Terminal,
}

impl EnvironmentChoice {
    pub(crate) fn read(self, cancel: &Cancel) -> (Environment, SettingsSource) {
        match self {
            Self::Current => (Environment::current(), SettingsSource::Current),
            Self::Terminal => shell::capture(&shell::Capture::default(), cancel),
        }
    }
}
