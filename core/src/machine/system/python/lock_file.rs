//! The lock file that owns an environment, whose tool would undo any other change.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use sha2::{Digest, Sha256};

use crate::base::files::{entries, read_small_file};
use crate::model::snapshot::python::{Lock, LockTool};

const BESIDE_VENV: &[(&str, LockTool)] = &[
    ("uv.lock", LockTool::Uv),
    ("poetry.lock", LockTool::Poetry),
    ("pdm.lock", LockTool::Pdm),
    ("Pipfile.lock", LockTool::Pipenv),
];

pub(crate) fn find(prefix: &Path) -> Option<Lock> {
    let lock = |tool, project: Option<&Path>| {
        Some(Lock {
            tool,
            project: project.map(|folder| folder.to_string_lossy().into_owned()),
        })
    };
    let parent = prefix.parent()?;
    let pipenv = fs::read_to_string(prefix.join(".project")).map(|text| PathBuf::from(text.trim()));
    if prefix.join("conda-meta/pixi").exists() || parent.ends_with(".pixi/envs") {
        let project = prefix
            .ancestors()
            .nth(3)
            .filter(|it| it.join("pixi.lock").exists());
        lock(LockTool::Pixi, project)
    } else if parent.ends_with("pypoetry/virtualenvs") {
        lock(LockTool::Poetry, poetry_project(prefix).as_deref())
    } else if let Some(project) = pipenv.ok().filter(|it| it.join("Pipfile.lock").exists()) {
        lock(LockTool::Pipenv, Some(&project))
    } else if prefix.ends_with(".venv") {
        let (_, tool) = BESIDE_VENV
            .iter()
            .find(|(file, _)| parent.join(file).exists())?;
        lock(*tool, Some(parent))
    } else {
        None
    }
}

/// Poetry's store knows a project only by this hash of its path.
pub(crate) fn poetry_hash(project: &Path) -> Option<String> {
    let digest = Sha256::digest(project.canonicalize().ok()?.as_os_str().as_bytes());
    Some(URL_SAFE.encode(&digest[..6]))
}

/// It is above the current folder, or above the sources that the environment has on its path.
fn poetry_project(prefix: &Path) -> Option<PathBuf> {
    let name = prefix.file_name()?.to_str()?;
    let sites = entries(prefix.join("lib"), "python").into_iter();
    let files = sites.flat_map(|python| entries(python.join("site-packages"), ""));
    let sources = files
        .filter(|file| file.extension().is_some_and(|it| it == "pth"))
        .filter_map(|file| Some(PathBuf::from(read_small_file(&file)?.lines().next()?)));
    let is_it = |folder: &&Path| {
        folder.join("poetry.lock").exists()
            && poetry_hash(folder).is_some_and(|hash| name.contains(&format!("-{hash}-py")))
    };
    (sources.chain(std::env::current_dir()))
        .find_map(|start| start.ancestors().find(is_it).map(Path::to_owned))
}
