//! What `conda activate` does, for testing a conda environment that is not the active one.
//!
//! Its packages and its user may rely on the variables that activation sets, so that a test
//! without them would fail where the user's own work does not.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use super::installation::prefix_of;
use super::managers::folder_in;
use crate::base::files::{entries, read_small_file, real_path, text};
use crate::machine::process::{Cancel, Environment, JOB_VARIABLE, Job};
use crate::model::snapshot::{Change, List};

const TIMEOUT: Duration = Duration::from_secs(20);
const SOURCE_ALL: &str = r#"for script; do . "$script"; done >/dev/null; exec /usr/bin/env -0"#;
/// What any shell sets for itself.
const SHELLS_OWN: [&str; 5] = ["_", "OLDPWD", "PWD", "SHLVL", JOB_VARIABLE];

/// Does nothing for any other kind of environment.
pub(super) fn activate(interpreter: &Path, environment: &mut Environment, cancel: &Cancel) {
    let prefix = prefix_of(interpreter);
    let active = folder_in("CONDA_PREFIX", environment);
    let is_active = active.as_deref().map(real_path) == Some(real_path(&prefix));
    if is_active || !prefix.join("conda-meta").is_dir() {
        return;
    }
    let (name, list) = ("PATH".to_owned(), List::Paths);
    if let Some(active) = active {
        source(&active.join("etc/conda/deactivate.d"), environment, cancel);
        declared_variables(&active)
            .iter()
            .for_each(|(name, _)| environment.remove(name));
        let entry = text(&active.join("bin"));
        environment.apply(&Change::Drop {
            name: name.clone(),
            list,
            entry,
        });
    }
    environment.apply(&Change::Add {
        name,
        list,
        entry: text(&prefix.join("bin")),
    });
    environment.set("CONDA_PREFIX", &prefix);
    environment.set("CONDA_DEFAULT_ENV", prefix.file_name().unwrap_or_default());
    for (name, value) in declared_variables(&prefix) {
        environment.set(&name, value);
    }
    source(&prefix.join("etc/conda/activate.d"), environment, cancel);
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

fn source(folder: &Path, environment: &mut Environment, cancel: &Cancel) {
    let mut scripts = entries(folder, "");
    scripts.retain(|script| script.extension().is_some_and(|ending| ending == "sh"));
    if scripts.is_empty() {
        return;
    }
    let shell = environment
        .which("bash")
        .unwrap_or_else(|| "/bin/sh".into());
    let finished = Job::new(shell, environment, TIMEOUT)
        .arguments(["-c", SOURCE_ALL, "activate"])
        .arguments(scripts.iter().rev())
        .run(cancel);
    // A script that calls `exit` ends the shell before it has printed anything.
    if !finished.succeeded() || finished.stdout.is_empty() {
        return tracing::warn!(?folder, ending = %finished.ending, "activation gave no settings");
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
