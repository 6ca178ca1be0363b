//! What `conda activate` or a venv's `activate` does, for an environment that is not the active one.
//!
//! Its packages and its user may rely on the variables that activation sets, or suffer from them,
//! so that a test without them would not go as the user's own work does.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::installation::prefix_of;
use crate::base::files::{entries, read_small_file, real_path, text};
use crate::machine::process::{Cancel, Environment, JOB_VARIABLE, Job};
use crate::machine::system::python::venv;
use crate::model::snapshot::{Edit, List};

const CONDA: &str = "CONDA_PREFIX";
const VENV: &str = "VIRTUAL_ENV";
const TIMEOUT: Duration = Duration::from_secs(20);
const SOURCE_ALL: &str = r#"for script; do . "$script"; done >/dev/null; exec /usr/bin/env -0"#;
/// What any shell sets for itself.
const SHELLS_OWN: [&str; 5] = ["_", "OLDPWD", "PWD", "SHLVL", JOB_VARIABLE];

/// A terminal after the environment of this Python has been activated in it. The same terminal if
/// it is active already, or is neither a venv nor conda's.
pub(crate) fn activated(
    interpreter: &Path,
    terminal: &Environment,
    cancel: &Cancel,
) -> Environment {
    let mut environment = terminal.clone();
    activate(&prefix_of(interpreter), &mut environment, cancel);
    environment
}

/// Adds to a new terminal what was activated where GPU Ready was started.
pub(crate) fn activate_as_launched(terminal: &mut Environment, cancel: &Cancel) {
    let mut launch = Environment::current();
    // A desktop session may carry conda's base, which the terminal's own files have replaced.
    if launch.get("CONDA_DEFAULT_ENV") == Some("base") && terminal.contains(CONDA) {
        launch.remove(CONDA);
    }
    let mut prefixes = Vec::from_iter([CONDA, VENV].iter().filter_map(|it| launch.folder(it)));
    // The one that was activated last is first on the path.
    let path = launch.folders("PATH");
    prefixes.sort_by_key(|prefix| Reverse(path.iter().position(|it| *it == prefix.join("bin"))));
    for prefix in prefixes {
        activate(&prefix, terminal, cancel);
    }
}

fn activate(prefix: &Path, environment: &mut Environment, cancel: &Cancel) {
    let variable = if venv::is_at(prefix) {
        VENV
    } else if prefix.join("conda-meta").is_dir() {
        CONDA
    } else {
        return;
    };
    let active = environment.folder(variable);
    if active.as_deref().map(real_path) == Some(real_path(prefix)) {
        return;
    }
    let (name, list) = ("PATH".to_owned(), List::Paths);
    if let Some(active) = active {
        source(&scripts(&active, "deactivate.d"), environment, cancel);
        declared_variables(&active)
            .iter()
            .for_each(|(name, _)| environment.remove(name));
        let entry = text(&active.join("bin"));
        environment.apply(&Edit::Drop {
            name: name.clone(),
            list,
            entry,
        });
    }
    let own_script = prefix.join("bin/activate");
    if variable == VENV && own_script.is_file() {
        source(&[own_script], environment, cancel);
    }
    // Also where the script is missing, or names the folder that the venv was moved from.
    if environment.folder(variable).as_deref().map(real_path) != Some(real_path(prefix)) {
        let entry = text(&prefix.join("bin"));
        environment.apply(&Edit::Add { name, list, entry });
        environment.set(variable, prefix);
    }
    if prefix.join("conda-meta").is_dir() {
        environment.set(CONDA, prefix);
        environment.set("CONDA_DEFAULT_ENV", prefix.file_name().unwrap_or_default());
        for (name, value) in declared_variables(prefix) {
            environment.set(&name, value);
        }
        source(&scripts(prefix, "activate.d"), environment, cancel);
    }
}

/// Those of a conda environment, in the order in which they run.
fn scripts(prefix: &Path, folder: &str) -> Vec<PathBuf> {
    let all = entries(prefix.join("etc/conda").join(folder), "")
        .into_iter()
        .rev();
    all.filter(|script| script.extension().is_some_and(|ending| ending == "sh"))
        .collect()
}

/// Those of packages, then those of `conda env config vars set`.
fn declared_variables(prefix: &Path) -> Vec<(String, String)> {
    let read = |file: &Path| -> serde_json::Value {
        serde_json::from_str(&read_small_file(file).unwrap_or_default()).unwrap_or_default()
    };
    let of_packages = entries(prefix.join("etc/conda/env_vars.d"), "");
    let of_user = read(&prefix.join("conda-meta/state"))["env_vars"].clone();
    let tables: Vec<_> = of_packages
        .iter()
        .rev()
        .map(|it| read(it))
        .chain([of_user])
        .collect();
    (tables
        .iter()
        .filter_map(|table| table.as_object())
        .flatten())
    .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())))
    // conda's mark for a variable that was unset again.
    .filter(|(_, value)| value != "***unset***")
    .collect()
}

fn source(scripts: &[PathBuf], environment: &mut Environment, cancel: &Cancel) {
    if scripts.is_empty() {
        return;
    }
    let shell = environment
        .which("bash")
        .unwrap_or_else(|| "/bin/sh".into());
    let finished = Job::new(shell, environment, TIMEOUT)
        .arguments(["-c", SOURCE_ALL, "activate"])
        .arguments(scripts)
        .run(cancel);
    // A script that calls `exit` ends the shell before it has printed anything.
    if !finished.succeeded() || finished.stdout.is_empty() {
        return tracing::warn!(?scripts, ending = %finished.ending, "activation gave no settings");
    }
    let is_shells_own = |name: &OsStr| SHELLS_OWN.iter().any(|own| name == *own);
    let variables = finished
        .stdout
        .split(|byte| *byte == 0)
        .filter_map(|entry| {
            let (name, value) = entry.split_at(entry.iter().position(|byte| *byte == b'=')?);
            Some((
                OsStr::from_bytes(name).to_owned(),
                OsStr::from_bytes(&value[1..]).to_owned(),
            ))
        });
    environment.variables.retain(|name, _| is_shells_own(name));
    environment
        .variables
        .extend(variables.filter(|(name, _)| !is_shells_own(name)));
}
