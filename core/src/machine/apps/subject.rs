//! What it takes to test an app as it starts: its variables, its options and its own code.

use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Serialize;

use super::InstalledApp;
use crate::base::files::text;
use crate::machine::environments::{self, prefix_of, sites_of};
use crate::machine::process::{Cancel, Environment};
use crate::machine::program::Program;
use crate::machine::system::python;
use crate::model::apps::App;
use crate::model::apps::habits::Effect;
use crate::model::snapshot::program::MASK;
use crate::model::snapshot::{Fact, PythonEnvironment, SettingsSource, Snapshot, StageName};

/// The app that one check is about.
pub(crate) struct AppSubject {
    pub app: InstalledApp,
    /// `None` in a retest, which reads everything again.
    pub known: Option<Known>,
}

/// What the check around it has just read.
#[derive(Clone)]
pub(crate) struct Known {
    pub terminal: Environment,
    pub source: SettingsSource,
    pub machine: Snapshot,
}

impl fmt::Debug for AppSubject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.app.copy.id)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct AppTest {
    pub script: Option<&'static str>,
    pub request: Request,
    /// Its native program, and the id of the app whose steps test that.
    pub(super) native: Option<(String, &'static str)>,
    plain_allocator_option: Option<String>,
}

/// What the harness of a framework's probe is told.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Request {
    /// Where its script finds its code.
    folder: Option<String>,
    options: Vec<String>,
    operations: Vec<StageName>,
    turns_pool_on: bool,
}

impl AppTest {
    pub fn with_plain_allocator(&self) -> Self {
        let mut plain = self.clone();
        plain.request.turns_pool_on = false;
        // Of its options, only those for the allocator reach the test, and they exclude each other.
        plain.request.options = Vec::from_iter(self.plain_allocator_option.clone());
        plain
    }
}

impl InstalledApp {
    pub fn test(&self) -> AppTest {
        let (app, own) = (self.sighting.app, self.own_environment());
        let script = app.filter(|app| app.is_folder()).and_then(App::script);
        let mut options = self.words();
        options.retain(|word| own.is_some_and(|own| own.test_options.contains(word)));
        let engine = app.map(|app| app.engine().id.as_str());
        AppTest {
            script,
            request: Request {
                folder: script.map(|_| text(&self.folder)),
                options,
                operations: own.map(|own| own.operations.clone()).unwrap_or_default(),
                turns_pool_on: self.copy.options_that(Effect::UsesPool).next().is_some(),
            },
            native: self
                .copy
                .native
                .as_ref()
                .map(|it| it.path.clone())
                .zip(engine),
            plain_allocator_option: app.and_then(|app| app.plain_allocator_option.clone()),
        }
    }

    pub fn own_program(&self) -> Option<Program> {
        let file = Path::new(&self.copy.location);
        Program::from_file(file, "", None)
            .ok()
            .filter(|_| self.copy.is_own_program)
    }

    /// Its Python, with nothing run.
    pub fn describe_python(&self, environment: &Environment) -> Fact<PythonEnvironment> {
        let Some(interpreter) = self.interpreter.as_ref().filter(|_| self.copy.can_test()) else {
            return Fact::NotCollected;
        };
        let (version, sites) = sites_of(interpreter, environment);
        python::describe_files(
            interpreter,
            &prefix_of(interpreter),
            &version.unwrap_or_default(),
            &sites,
        )
    }

    /// What it has once it has started from a terminal or a menu with these settings.
    pub fn environment(&self, start: &Environment, cancel: &Cancel) -> Environment {
        let mut environment = self.activated(start, cancel);
        if let Some(own) = self.own_environment() {
            let prefix = self
                .interpreter
                .as_deref()
                .map(prefix_of)
                .unwrap_or_default();
            own.unset.iter().for_each(|name| environment.remove(name));
            for (name, value) in &own.set {
                environment.set(name, value.replace("{prefix}", &text(&prefix)));
            }
        }
        self.apply_variables(&mut environment);
        if let Some((_, card)) = self.chosen_card() {
            environment.set(MASK, card);
        }
        environment
    }

    pub(super) fn activated(&self, start: &Environment, cancel: &Cancel) -> Environment {
        match &self.interpreter {
            Some(interpreter) => environments::activated(interpreter, start, cancel),
            None => start.clone(),
        }
    }

    pub(super) fn apply_variables(&self, environment: &mut Environment) {
        for variable in self
            .files
            .iter()
            .flat_map(|(_, contents)| &contents.variables)
        {
            match &variable.value {
                None => environment.remove(&variable.name),
                Some(value) if !variable.expands => environment.set(&variable.name, value),
                Some(value) => {
                    if let Some(value) = expanded(value, environment) {
                        environment.set(&variable.name, value);
                    }
                }
            }
        }
    }
}

/// `None` where it takes more than the values of variables, such as running a command.
fn expanded(value: &str, environment: &Environment) -> Option<String> {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})").expect("the pattern is valid")
    });
    let is_plain = !REFERENCE.replace_all(value, "").contains(['$', '`']);
    let value_of = |found: &Captures| {
        let name = found
            .get(1)
            .or(found.get(2))
            .map_or("", |name| name.as_str());
        environment.get(name).unwrap_or_default().to_owned()
    };
    is_plain.then(|| REFERENCE.replace_all(value, value_of).into_owned())
}
