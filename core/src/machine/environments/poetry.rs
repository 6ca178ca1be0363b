//! Where Poetry keeps the environment of a project.
//!
//! <https://python-poetry.org/docs/configuration/#virtualenvspath>

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::managers::Place;
use super::project::PROJECT_FILE;
use crate::base::files::{entries, read_small_file};
use crate::machine::process::Environment;
use crate::machine::system::python::lock_file::poetry_hash;

/// The environment's folder, if it is in Poetry's store and Poetry would use it.
pub(super) fn prefix(project: &Path, environment: &Environment) -> Option<PathBuf> {
    let settings = Settings::read(project, environment)?;
    let allows_inside = settings.get("virtualenvs.in-project").as_deref() != Some("false");
    if allows_inside && project.join(".venv").is_dir() {
        return None;
    }
    let (store, hash) = (settings.store()?, poetry_hash(project)?);
    if let Some(selected) = selected(&store, &hash) {
        return Some(selected);
    }
    // `project-Xy3_aB9z-py3.12`. Of several, the newest is the one last installed into.
    let mut all = entries(store, "");
    all.retain(|prefix| prefix.to_string_lossy().contains(&format!("-{hash}-py")));
    all.into_iter()
        .max_by_key(|it| it.metadata().and_then(|it| it.modified()).ok())
}

/// `poetry env use` has chosen one, which then counts even where another environment is active.
pub(super) fn has_selection(project: &Path, environment: &Environment) -> bool {
    let store = Settings::read(project, environment).and_then(|settings| settings.store());
    store
        .zip(poetry_hash(project))
        .is_some_and(|(store, hash)| selected(&store, &hash).is_some())
}

fn selected(store: &Path, hash: &str) -> Option<PathBuf> {
    let selections = table(&store.join("envs.toml"))?;
    let (name, selection) = selections.iter().find(|(name, _)| name.ends_with(hash))?;
    Some(store.join(format!("{name}-py{}", selection.get("minor")?.as_str()?)))
}

fn table(file: &Path) -> Option<Table> {
    read_small_file(file)?.parse().ok()
}

struct Settings<'a> {
    environment: &'a Environment,
    /// The project's, then the user's.
    files: Vec<Table>,
}

impl<'a> Settings<'a> {
    /// `None` for a folder that is no project.
    fn read(project: &Path, environment: &'a Environment) -> Option<Self> {
        project.join(PROJECT_FILE).is_file().then(|| {
            let folder = (environment.folder("POETRY_CONFIG_DIR"))
                .or_else(|| Place::Config("pypoetry").path(environment));
            let files = [
                Some(project.join("poetry.toml")),
                folder.map(|it| it.join("config.toml")),
            ];
            let files = files
                .iter()
                .flatten()
                .filter_map(|file| table(file))
                .collect();
            Self { environment, files }
        })
    }

    fn get(&self, key: &str) -> Option<String> {
        let variable = format!("POETRY_{}", key.to_uppercase().replace(['.', '-'], "_"));
        let in_file = |file: &Table| {
            let mut parts = key.split('.');
            let first = file.get(parts.next()?)?;
            match parts.try_fold(first, |value, part| value.get(part))? {
                Value::Boolean(flag) => Some(flag.to_string()),
                value => value.as_str().map(str::to_owned),
            }
        };
        let set = self.environment.get(&variable).map(str::to_owned);
        set.or_else(|| self.files.iter().find_map(in_file))
    }

    fn store(&self) -> Option<PathBuf> {
        let folder = |text: String| match text.strip_prefix("~/") {
            Some(rest) => Some(self.environment.folder("HOME")?.join(rest)),
            None => Some(PathBuf::from(text)),
        };
        let cache = (self.get("cache-dir").and_then(folder))
            .or_else(|| Place::Cache("pypoetry").path(self.environment))?;
        match self.get("virtualenvs.path") {
            Some(path) => folder(path.replace("{cache-dir}", &cache.to_string_lossy())),
            None => Some(cache.join("virtualenvs")),
        }
    }
}
