//! Registers an environment with Jupyter and VS Code.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::Framework;
use crate::base::{Error, Folders, write_atomically};
use crate::machine::process::Environment;

pub(crate) const FILE: &str = "kernel.json";

/// What a notebook's list of kernels shows.
pub(crate) fn title(framework: Framework, environment: &Path) -> String {
    let folder = environment
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    format!("{} on the GPU ({folder})", framework.name())
}

/// A folder that no kernel has yet.
pub(crate) fn folder(framework: Framework, environment: &Environment) -> Result<PathBuf, Error> {
    let named = |name| {
        environment
            .get(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let home = Folders::locate()?.home;
    let data = named("XDG_DATA_HOME").unwrap_or_else(|| home.join(".local/share"));
    let jupyter = named("JUPYTER_DATA_DIR").unwrap_or_else(|| data.join("jupyter"));
    Ok(framework.new_folder_in(&jupyter.join("kernels")))
}

pub(crate) fn register(folder: &Path, title: &str, interpreter: &str) -> Result<(), Error> {
    let kernel = json!({
        "argv": [interpreter, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        "display_name": title,
        "language": "python",
        "metadata": {"debugger": true},
    });
    fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
    write_atomically(&folder.join(FILE), format!("{kernel:#}\n"))
}

pub(crate) fn interpreter(file: &Path) -> Option<PathBuf> {
    let kernel: serde_json::Value = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
    Some(kernel["argv"][0].as_str()?.into())
}
