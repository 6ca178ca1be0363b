//! The settings, the Python and the program that a check is about.

use std::path::PathBuf;

use crate::base::Error;
use crate::machine::environments;
use crate::machine::options::Options;
use crate::machine::process::{Cancel, Environment};
use crate::model::snapshot::{ProgramFacts, SettingsSource};

pub(super) struct Subject {
    pub source: SettingsSource,
    /// Before the Python under test was activated.
    pub as_found: Environment,
    pub environment: Environment,
    pub interpreter: Option<PathBuf>,
    pub program: Option<ProgramFacts>,
}

impl Subject {
    pub fn find(options: &Options, cancel: &Cancel) -> Result<Self, Error> {
        let (as_found, source) = options.settings(cancel);
        let chosen = environments::interpreter_to_test(options, &as_found, cancel)?;
        let program = (options.program.as_ref())
            .map(|program| program.resolve(&as_found, chosen.as_deref()))
            .transpose()?;
        let own = program.as_ref().and_then(|it| it.interpreter.as_ref());
        let interpreter = own.map(PathBuf::from).or(chosen);
        let mut environment = as_found.clone();
        environments::enter(options, interpreter.as_deref(), &mut environment, cancel);
        Ok(Self {
            source,
            as_found,
            environment,
            interpreter,
            program,
        })
    }
}
