//! The user's Python environments: finding them, choosing the one to test, and remembering.

mod activation;
mod choice;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod home_search;
mod installation;
pub(crate) mod kernel_process;
pub(crate) mod kernels;
mod launchers;
mod listing;
mod managers;
mod poetry;
mod project;
mod remembered;
mod survey;

use std::path::{Path, PathBuf};

pub(crate) use activation::{activate_as_launched, activated};
pub(crate) use choice::{default_interpreter, interpreter_to_test};
use installation::Installation;
pub(crate) use installation::{damage_of, identity, interpreter_of, prefix_of, sites_of};
pub(crate) use launchers::python_behind;
pub use listing::{InstalledFramework, LastResult, PythonKind, PythonListing};
pub(crate) use managers::prefixes as managed_prefixes;
use remembered::Remembered;
pub(crate) use survey::Survey;

use crate::base::Error;
use crate::base::files::text;
use crate::machine::options::{EnvironmentChoice, Options};
use crate::machine::process::{Cancel, Environment};
use crate::model::snapshot::settings::FolderEnvironment;

/// A value of [`InstalledFramework::build`] that `envs --json` promises.
const CPU_ONLY: &str = "CPU only";

/// Every environment that can be found, those with GPU tools first. None of them is run.
pub fn list_environments(settings: EnvironmentChoice, cancel: &Cancel) -> Vec<PythonListing> {
    let (environment, _) = settings.read(cancel);
    Survey::take(&environment, Remembered::load(), cancel).listings()
}

/// The default Python, and those that the user has added. None is read.
pub(crate) fn own_interpreters(environment: &Environment) -> Vec<PathBuf> {
    let default = default_interpreter(environment)
        .and_then(|program| managers::behind_shim(program, environment));
    (default.into_iter().chain(Remembered::load().added)).collect()
}

/// Keeps an environment in the list. `path` is its folder, its project's folder or its Python.
pub fn add_environment(path: &Path) -> Result<PythonListing, Error> {
    let installation = picked(path)?;
    let remembered =
        Remembered::update(|remembered| remembered.add(&installation.listing.interpreter))?;
    Ok(remembered.annotate(&installation))
}

/// Remembers the environment that the user works in, which later checks test unless they are
/// given another. `None` forgets the choice.
pub fn choose_environment(path: Option<&Path>) -> Result<(), Error> {
    let chosen = path
        .map(picked)
        .transpose()?
        .map(|found| found.listing.interpreter);
    Remembered::update(|remembered| {
        chosen
            .iter()
            .for_each(|interpreter| remembered.add(interpreter));
        remembered.chosen = chosen;
    })
    .map(drop)
}

fn picked(path: &Path) -> Result<Installation, Error> {
    let path = std::path::absolute(path).map_err(Error::file("find", path))?;
    let interpreter = if path.is_dir() {
        interpreter_under(&path, &Environment::current())?
    } else {
        path
    };
    let refuse = |reason| Error::Input(format!("{} {reason}", interpreter.display()));
    if interpreter.to_str().is_none() {
        return Err(refuse(
            "cannot be remembered, because its name is not valid UTF-8",
        ));
    }
    let installation = Installation::read(&interpreter, &Environment::current());
    installation.ok_or_else(|| refuse("is not a Python interpreter or environment"))
}

/// The Python of an environment's folder, of its `bin`, or of a project's own or only environment.
pub(crate) fn interpreter_under(
    folder: &Path,
    environment: &Environment,
) -> Result<PathBuf, Error> {
    let prefix = folder
        .parent()
        .filter(|_| folder.ends_with("bin"))
        .unwrap_or(folder);
    if let Some(interpreter) = installation::interpreter_of(prefix) {
        return Ok(interpreter);
    }
    if folder.join(project::PROJECT_FILE).is_file()
        && let Some(interpreter) = project::own_python(folder, environment)
    {
        return Ok(interpreter);
    }
    let prefixes = home_search::environments_under(folder, &Cancel::default());
    let mut found: Vec<PathBuf> = prefixes
        .iter()
        .filter_map(|prefix| installation::interpreter_of(prefix))
        .collect();
    let reason = match found.len() {
        1 => return Ok(found.remove(0)),
        0 if prefixes
            .iter()
            .any(|prefix| prefix.join("Scripts").is_dir()) =>
        {
            "has a Python environment for Windows, which cannot run in Linux".to_owned()
        }
        0 => "has no Python environment in it".to_owned(),
        count => format!("has {count} Python environments in it; pick the folder of one of them"),
    };
    Err(Error::Input(format!("{} {reason}", folder.display())))
}

/// The current folder's environment, if it is for GPU work and the check is of another one that
/// the user did not name. Being in a folder is no consent to run what is in it.
pub(crate) fn left_out_here(
    options: &Options,
    tested: Option<&Path>,
    environment: &Environment,
) -> Option<FolderEnvironment> {
    if options.quick || options.python.is_some() {
        return None;
    }
    let python = project::python_here(environment)?;
    if tested.map(identity) == Some(identity(&python)) {
        return None;
    }
    let listing = Installation::read(&python, environment)
        .filter(|it| it.is_for_gpu_work)?
        .listing;
    let cpu_only = (listing.frameworks.iter()).filter(|it| it.build.as_deref() == Some(CPU_ONLY));
    Some(FolderEnvironment {
        prefix: text(&listing.folder),
        frameworks: listing.frameworks.iter().map(ToString::to_string).collect(),
        cpu_only: cpu_only.map(|it| it.name.clone()).collect(),
        broken: listing.broken,
    })
}

/// Makes the settings under test those that work in this Python really has.
pub(crate) fn enter(
    options: &Options,
    interpreter: Option<&Path>,
    environment: &mut Environment,
    cancel: &Cancel,
) {
    if options.in_notebook {
        kernel_process::restore_kernel_start(environment);
    } else if let Some(interpreter) = interpreter
        && !options.quick
        && (options.program.as_ref()).is_none_or(|program| program.python_script().is_some())
    {
        *environment = activated(interpreter, environment, cancel);
    }
}
