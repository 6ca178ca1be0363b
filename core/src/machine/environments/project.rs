//! The environment that belongs to a project's folder. Only files are read.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

use super::home_search::is_environment;
use super::installation::interpreter_of;
use super::poetry;
use crate::machine::process::Environment;

pub(super) const PROJECT_FILE: &str = "pyproject.toml";
const USUAL_FOLDERS: [&str; 5] = [".venv", "venv", "env", ".conda", ".pixi/envs/default"];

/// The Python that this very folder has, inside it or in Poetry's store.
pub(super) fn own_python(folder: &Path, environment: &Environment) -> Option<PathBuf> {
    let inside = USUAL_FOLDERS.iter().map(|name| folder.join(name));
    let mut prefixes = poetry::prefix(folder, environment)
        .into_iter()
        .chain(inside);
    prefixes.find_map(|prefix| interpreter_of(&prefix).filter(|_| is_environment(&prefix)))
}

/// That of a folder, or of the project that it is part of. A home folder is no project.
fn nearest_python(start: &Path, environment: &Environment) -> Option<PathBuf> {
    let home = environment.folder("HOME");
    for folder in start.ancestors() {
        if folder != start && home.as_ref().is_some_and(|home| home.starts_with(folder)) {
            break;
        }
        let found = own_python(folder, environment);
        if found.is_some() || folder.join(".git").exists() {
            return found;
        }
    }
    None
}

pub(super) fn python_here(environment: &Environment) -> Option<PathBuf> {
    nearest_python(&std::env::current_dir().ok()?, environment)
}

/// In a shared folder such as `/tmp`, anyone could have put an environment beside the script.
pub(super) fn beside_script(script: &Path, environment: &Environment) -> Option<PathBuf> {
    let python = nearest_python(script.parent()?, environment)?;
    let owner = |path: &Path| fs::symlink_metadata(path).ok().map(|it| it.uid());
    let maker = owner(python.ancestors().nth(2)?)?;
    [Some(0), Some(geteuid().as_raw()), owner(script)]
        .contains(&Some(maker))
        .then_some(python)
}
