//! The settings, the Python and the program that a check is about.

use std::path::PathBuf;

use crate::base::Error;
use crate::machine::apps::InstalledApp;
use crate::machine::options::Options;
use crate::machine::process::{Cancel, Environment};
use crate::machine::{environments, shell};
use crate::model::snapshot::{ProgramFacts, SettingsSource};

pub(super) struct Subject {
    pub source: SettingsSource,
    /// Before the Python under test was activated.
    pub as_found: Environment,
    pub environment: Environment,
    pub interpreter: Option<PathBuf>,
    pub program: Option<ProgramFacts>,
    pub app: Option<InstalledApp>,
}

impl Subject {
    pub fn find(options: &Options, cancel: &Cancel) -> Result<Self, Error> {
        let of_app = options.of_app.as_deref();
        let known = of_app.and_then(|it| it.known.as_ref());
        let (as_found, source) = match known {
            _ if of_app.is_some_and(|it| it.app.copy.starts_from_menu) => {
                (shell::without_terminal(), SettingsSource::Current)
            }
            Some(known) => (known.terminal.clone(), known.source.clone()),
            None => options.settings(cancel),
        };
        let app = of_app.map(|it| match known {
            Some(_) => it.app.clone(),
            None => it.app.read_again(&as_found),
        });
        if let Some(app) = app.clone().filter(|app| !app.copy.is_own_program) {
            return Ok(Self {
                source,
                environment: app.environment(&as_found, cancel),
                as_found,
                interpreter: app.interpreter.clone(),
                program: None,
                app: Some(app),
            });
        }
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
            app,
        })
    }
}
