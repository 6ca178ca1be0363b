//! Where each environment manager keeps its environments, and its lists of them.

use std::path::{Path, PathBuf};

use crate::base::files::{entries, read_small_file};
use crate::machine::process::Environment;

/// In the home folder and in /opt.
const CONDA_ROOTS: &[&str] = &[
    ".conda",
    "anaconda3",
    "conda",
    "mambaforge",
    "micromamba",
    "miniconda",
    "miniconda3",
    "miniforge3",
];

/// A folder of environments: the variable that moves it, what follows that, and its usual place.
const STORES: &[(&str, &str, Place)] = &[
    ("PYENV_ROOT", "versions", Place::Home(".pyenv/versions")),
    ("PIXI_HOME", "envs", Place::Home(".pixi/envs")),
    ("PIPX_HOME", "venvs", Place::Data("pipx/venvs")),
    ("PIPX_HOME", "venvs", Place::Home(".local/pipx/venvs")),
    (
        "POETRY_VIRTUALENVS_PATH",
        "",
        Place::Cache("pypoetry/virtualenvs"),
    ),
    (
        "POETRY_CACHE_DIR",
        "virtualenvs",
        Place::Cache("pypoetry/virtualenvs"),
    ),
    ("UV_TOOL_DIR", "", Place::Data("uv/tools")),
    ("MAMBA_ROOT_PREFIX", "envs", Place::Data("mamba/envs")),
    // virtualenvwrapper, then Pipenv.
    ("WORKON_HOME", "", Place::Home(".virtualenvs")),
    ("WORKON_HOME", "", Place::Data("virtualenvs")),
];

#[derive(Clone, Copy)]
pub(super) enum Place {
    Home(&'static str),
    Data(&'static str),
    Cache(&'static str),
    Config(&'static str),
}

impl Place {
    pub fn path(self, environment: &Environment) -> Option<PathBuf> {
        let in_home = |folder| Some(folder_in("HOME", environment)?.join(folder));
        let base = |name, usual| folder_in(name, environment).or_else(|| in_home(usual));
        match self {
            Self::Home(folder) => in_home(folder),
            Self::Data(folder) => Some(base("XDG_DATA_HOME", ".local/share")?.join(folder)),
            Self::Cache(folder) => Some(base("XDG_CACHE_HOME", ".cache")?.join(folder)),
            Self::Config(folder) => Some(base("XDG_CONFIG_HOME", ".config")?.join(folder)),
        }
    }
}

pub(super) fn folder_in(variable: &str, environment: &Environment) -> Option<PathBuf> {
    Some(PathBuf::from(
        environment.variables.get(std::ffi::OsStr::new(variable))?,
    ))
    .filter(|folder| folder.is_absolute())
}

pub(super) fn folders_in(variable: &str, environment: &Environment) -> Vec<PathBuf> {
    let folders = std::env::split_paths(environment.get(variable).unwrap_or_default());
    folders.filter(|folder| folder.is_absolute()).collect()
}

/// The folder of each environment that a manager may have. Many will not exist.
pub(crate) fn prefixes(environment: &Environment) -> Vec<PathBuf> {
    let roots = conda_roots(environment);
    let stores = (STORES.iter())
        .flat_map(|(variable, inside, usual)| {
            [
                folder_in(variable, environment).map(|it| it.join(inside)),
                usual.path(environment),
            ]
        })
        .flatten()
        .chain(roots.iter().map(|root| root.join("envs")))
        .chain(
            ["CONDA_ENVS_PATH", "CONDA_ENVS_DIRS"]
                .map(|it| folders_in(it, environment))
                .concat(),
        );
    let stored: Vec<PathBuf> = stores.flat_map(|store| entries(store, "")).collect();
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].map(|name| folder_in(name, environment));
    [
        active.into_iter().flatten().collect(),
        roots,
        conda_list(environment),
        stored,
    ]
    .concat()
}

fn conda_roots(environment: &Environment) -> Vec<PathBuf> {
    let parents = folder_in("HOME", environment)
        .into_iter()
        .chain([PathBuf::from("/opt")]);
    let usual = parents.flat_map(|parent| CONDA_ROOTS.iter().map(move |name| parent.join(name)));
    let of_program = folder_in("CONDA_EXE", environment)
        .and_then(|program| Some(program.ancestors().nth(2)?.to_owned()));
    of_program
        .into_iter()
        .chain(folder_in("MAMBA_ROOT_PREFIX", environment))
        .chain(usual)
        .collect()
}

/// conda, mamba and micromamba add a line for each environment, wherever it is.
fn conda_list(environment: &Environment) -> Vec<PathBuf> {
    let file = Place::Home(".conda/environments.txt").path(environment);
    let text = file
        .and_then(|file| read_small_file(&file))
        .unwrap_or_default();
    text.lines()
        .map(|line| PathBuf::from(line.trim()))
        .filter(|path| path.is_absolute())
        .collect()
}

/// The Python that a pyenv shim would start outside any project, or else the program itself.
pub(super) fn behind_shim(program: PathBuf, environment: &Environment) -> Option<PathBuf> {
    let Some(root) = program
        .parent()
        .filter(|it| it.ends_with("shims"))
        .and_then(Path::parent)
    else {
        return Some(program);
    };
    let names = (environment.get("PYENV_VERSION").map(str::to_owned))
        .or_else(|| read_small_file(&root.join("version")))?;
    let name = names
        .split([':', '\r', '\n'])
        .find(|name| !name.trim().is_empty())?;
    Some(root.join("versions").join(name.trim()).join("bin/python"))
}
