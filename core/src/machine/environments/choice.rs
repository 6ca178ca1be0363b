//! Which Python a check tests.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::installation::{Installation, interpreter_of, is_obsolete};
use super::managers::folder_in;
use super::project;
use super::remembered::Remembered;
use super::survey::Survey;
use crate::base::Error;
use crate::machine::options::Options;
use crate::machine::process::{Cancel, Environment, is_executable};
use crate::machine::program::Program;
use crate::machine::{probe, system};
use crate::model::packages::table;
use crate::model::snapshot::Target;

/// The one that was named or activated; else the one beside the user's script; else their earlier
/// choice; else the default Python; or, if that has no GPU framework, the registered environment
/// with one that was used last.
pub(crate) fn interpreter_to_test(
    options: &Options,
    environment: &Environment,
    cancel: &Cancel,
) -> Result<Option<PathBuf>, Error> {
    if let Some(path) = &options.python {
        return named_interpreter(path, environment).map(Some);
    }
    let remembered = Remembered::load();
    let default = default_interpreter(environment);
    // Activating an environment and then typing `gpu-ready` names it as clearly as can be.
    let is_activated = activated_prefix(&Environment::current()).is_some();
    let script = options.program.as_ref().and_then(Program::python_script);
    let beside = script.and_then(|script| project::beside_script(&script, environment));
    if beside.is_some() && !is_activated {
        return Ok(beside);
    }
    let chosen = remembered.chosen.clone().filter(|path| is_there(path));
    if chosen.is_some() && !is_activated {
        return Ok(chosen);
    }
    let default_suits = |default: &Path| {
        Installation::read(default, environment).is_some_and(|it| it.is_for_gpu_work)
    };
    if options.quick || options.program.is_some() || default.as_deref().is_some_and(default_suits) {
        return Ok(default);
    }
    let other = chosen.or_else(|| last_used(Survey::registered(environment, remembered)));
    let has_nothing = |default| lacks_frameworks(default, environment, options, cancel);
    Ok(other
        .filter(|_| default.as_deref().is_none_or(has_nothing))
        .or(default))
}

/// conda's base does not count, since it is active wherever nothing else is.
pub(super) fn activated_prefix(environment: &Environment) -> Option<PathBuf> {
    let is_base = environment
        .get("CONDA_DEFAULT_ENV")
        .is_none_or(|name| name == "base");
    let of_conda = environment.folder("CONDA_PREFIX").filter(|_| !is_base);
    environment.folder("VIRTUAL_ENV").or(of_conda)
}

fn last_used(survey: Survey) -> Option<PathBuf> {
    let usable = (survey.installations.into_iter())
        .filter(|found| found.is_for_gpu_work && found.listing.broken.is_none());
    usable
        .max_by_key(|found| found.last_used)
        .map(|found| found.listing.interpreter)
}

/// Asks Python itself, since its files do not show what `PYTHONPATH` or a shim adds.
fn lacks_frameworks(
    interpreter: &Path,
    environment: &Environment,
    options: &Options,
    cancel: &Cancel,
) -> bool {
    let (interpreter, timeout) = (Some(interpreter), options.timeout);
    let setup = probe::Setup {
        interpreter,
        timeout,
        ..probe::Setup::default()
    };
    let run = probe::run(&Target::Python, environment, &setup, cancel);
    system::python::describe(&run)
        .value()
        .is_some_and(|python| {
            python.frameworks.iter().all(|module| {
                python.cpu_only.contains(module)
                    && table::framework(module).is_some_and(|it| it.is_often_incidental)
            })
        })
}

/// The first folder on `PATH` that has either name, since an environment may have only one.
pub(crate) fn default_interpreter(environment: &Environment) -> Option<PathBuf> {
    // The shell would skip an activated environment's dangling link, and hide that it is broken.
    let activated = folder_in("VIRTUAL_ENV", environment).map(|prefix| prefix.join("bin/python"));
    if let Some(broken) = activated.filter(|python| is_dangling(python)) {
        return Some(broken);
    }
    let folders = std::env::split_paths(environment.variables.get(OsStr::new("PATH"))?)
        .filter(|folder| folder.is_absolute());
    folders
        .flat_map(|folder| ["python", "python3"].map(|name| folder.join(name)))
        .find(|path| is_executable(path) && !is_obsolete(path))
}

fn is_dangling(path: &Path) -> bool {
    path.is_symlink() && !path.exists()
}

/// A dangling link is a broken environment, which is a result and not a wrong call.
fn is_there(path: &Path) -> bool {
    is_executable(path) || is_dangling(path)
}

fn named_interpreter(path: &Path, environment: &Environment) -> Result<PathBuf, Error> {
    let on_path = path
        .to_str()
        .filter(|name| !name.contains('/') && !path.exists())
        .and_then(|name| environment.which(name));
    let path = match on_path.or_else(|| interpreter_of(path)) {
        Some(interpreter) => interpreter,
        None if path.is_dir() => super::interpreter_under(path, environment)?,
        None => path.to_owned(),
    };
    if !is_there(&path) {
        return Err(Error::Input(format!(
            "{} is not a Python interpreter",
            path.display()
        )));
    }
    std::path::absolute(&path).map_err(Error::file("find", &path))
}
