//! The Python kernels that are registered with Jupyter.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::installation::is_python_name;
use super::managers::{Place, folder_in, folders_in};
use crate::base::files::{entries, read_small_file};
use crate::machine::process::Environment;

pub(crate) struct Kernel {
    pub name: String,
    pub interpreter: PathBuf,
    pub file: PathBuf,
    pub variables: Vec<String>,
}

/// `{"argv": ["/home/pat/.venv/bin/python", "-m", "ipykernel_launcher"], "display_name": "Mine"}`
#[derive(Default, Deserialize)]
#[serde(default)]
struct Specification {
    argv: Vec<String>,
    display_name: String,
    env: Option<BTreeMap<String, serde_json::Value>>,
}

/// A kernel that starts plain `python` is left out: it is whichever Python runs Jupyter.
pub(crate) fn find(environment: &Environment) -> Vec<Kernel> {
    let own = folder_in("JUPYTER_DATA_DIR", environment)
        .or_else(|| Place::Data("jupyter").path(environment));
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].map(|name| folder_in(name, environment));
    let prefixes = active
        .into_iter()
        .flatten()
        .chain(["/usr/local", "/usr"].map(PathBuf::from));
    (folders_in("JUPYTER_PATH", environment)
        .into_iter()
        .chain(own))
    .chain(prefixes.map(|prefix| prefix.join("share/jupyter")))
    .flat_map(|folder| entries(folder.join("kernels"), "").into_iter().rev())
    .filter_map(|folder| read(folder.join("kernel.json")))
    .collect()
}

fn read(file: PathBuf) -> Option<Kernel> {
    let specification: Specification = serde_json::from_str(&read_small_file(&file)?).ok()?;
    let interpreter = PathBuf::from(specification.argv.first()?);
    let variables = specification.env.unwrap_or_default().into_keys().collect();
    (interpreter.is_absolute() && is_python_name(&interpreter)).then_some(Kernel {
        name: specification.display_name,
        interpreter,
        file,
        variables,
    })
}
