//! The lock file that owns an environment, whose tool would undo any other change.

use std::fs;
use std::path::{Path, PathBuf};

use crate::model::snapshot::python::{Lock, LockTool};

const BESIDE_VENV: &[(&str, LockTool)] = &[
    ("uv.lock", LockTool::Uv),
    ("poetry.lock", LockTool::Poetry),
    ("pdm.lock", LockTool::Pdm),
    ("Pipfile.lock", LockTool::Pipenv),
];

pub(super) fn find(prefix: &Path) -> Option<Lock> {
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
        lock(LockTool::Poetry, None)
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
