//! What an environment's files say about it. Nothing in it is run.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use super::{InstalledFramework, PythonKind, PythonListing};
use crate::base::files::{entries, text};
use crate::base::version;
use crate::judge::environments;
use crate::machine::probe;
use crate::machine::process::{Environment, is_executable};
use crate::machine::system::python;
use crate::machine::system::python::venv;

pub(super) struct Installation {
    /// With nothing of what is remembered about it.
    pub listing: PythonListing,
    pub identity: PathBuf,
    /// Changes when a package is added, removed or replaced.
    pub packages: String,
    /// It has a framework that someone may expect on the GPU.
    pub is_for_gpu_work: bool,
    pub last_used: Option<SystemTime>,
}

/// The same for every name of one environment's Python.
pub(crate) fn identity(interpreter: &Path) -> PathBuf {
    let own = venv_of(interpreter).unwrap_or(interpreter);
    own.canonicalize().unwrap_or_else(|_| own.to_owned())
}

/// Also one whose link dangles, which is a broken environment and not an absent one.
pub(crate) fn interpreter_of(prefix: &Path) -> Option<PathBuf> {
    let paths = ["bin/python", "bin/python3"].map(|name| prefix.join(name));
    paths
        .into_iter()
        .find(|path| path.is_symlink() || is_executable(path))
}

pub(super) fn is_python_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    (name.starts_with("python") && !name.starts_with("python2")) || name.starts_with("pypy")
}

/// Python 2, or the 3.6 that Red Hat and SUSE keep for their own tools. No probe runs on these.
pub(super) fn is_obsolete(interpreter: &Path) -> bool {
    let real = interpreter.canonicalize().unwrap_or_default();
    let name = real.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("python2") || (name.contains("python3.6") && venv_of(interpreter).is_none())
}

fn venv_of(interpreter: &Path) -> Option<&Path> {
    interpreter
        .ancestors()
        .nth(2)
        .filter(|prefix| venv::is_at(prefix))
}

/// The installation that holds an interpreter which is not a venv's.
pub(crate) fn prefix_of(interpreter: &Path) -> PathBuf {
    let given = interpreter.ancestors().nth(2).unwrap_or(interpreter);
    if venv_of(interpreter).is_some() || given.join("conda-meta").is_dir() {
        return given.to_owned();
    }
    let real = interpreter.canonicalize().ok();
    real.as_deref()
        .and_then(|real| real.ancestors().nth(2))
        .unwrap_or(given)
        .to_owned()
}

impl Installation {
    /// `None` where there is no Python to speak of, not even a dangling link to one.
    pub fn read(interpreter: &Path, environment: &Environment) -> Option<Self> {
        let is_there = is_executable(interpreter) || interpreter.is_symlink();
        (is_there && is_python_name(interpreter) && !is_obsolete(interpreter))
            .then(|| Self::expected(interpreter, environment))
    }

    /// For an interpreter that something names, so that its absence is worth listing.
    pub fn expected(interpreter: &Path, environment: &Environment) -> Self {
        let prefix = prefix_of(interpreter);
        let settings = venv::settings(&prefix);
        let (minor, sites) = sites_of(interpreter, environment);
        let frameworks = python::installed_frameworks(&sites);
        let last_used = last_used(&sites, frameworks.iter().map(|it| it.framework.module));
        let is_for_gpu_work = frameworks.iter().any(|installed| !installed.is_incidental);
        let frameworks = frameworks.into_iter().map(|installed| InstalledFramework {
            name: installed.framework.name.to_owned(),
            version: installed.version,
            build: installed.build,
        });
        let kind = kind(&prefix, settings.as_ref());
        let listing = PythonListing {
            name: environments::name(&prefix),
            kind,
            interpreter: interpreter.to_owned(),
            broken: damage_of(interpreter, minor.as_deref()),
            version: minor.map(|minor| full_version(&prefix, minor, settings.as_ref())),
            frameworks: frameworks.collect(),
            folder: prefix,
            ..PythonListing::default()
        };
        Self {
            listing,
            identity: identity(interpreter),
            packages: stamp(&sites),
            is_for_gpu_work,
            last_used,
        }
    }
}

/// The minor version that its packages are for, and the folders that it imports them from.
pub(crate) fn sites_of(
    interpreter: &Path,
    environment: &Environment,
) -> (Option<String>, Vec<PathBuf>) {
    let prefix = prefix_of(interpreter);
    let settings = venv::settings(&prefix);
    let has_packages = |minor: &String| !own_sites(&prefix, minor).is_empty();
    let minor = minor_version_of(interpreter)
        .filter(|minor| settings.is_none() || has_packages(minor))
        .or_else(|| minor_version_in(&prefix));
    let sites = (minor.as_ref()).map(|minor| sites(&prefix, minor, &settings, environment));
    (minor, sites.unwrap_or_default())
}

/// "3.12" of `python3.12`, and "3.13t" of a free-threaded build.
fn minor_version_of(path: &Path) -> Option<String> {
    let real = path.canonicalize().ok()?;
    let version = real.file_name()?.to_str()?.strip_prefix("python")?;
    let number = version.strip_prefix("3.")?.trim_end_matches('t');
    number.parse::<u32>().is_ok().then(|| version.to_owned())
}

fn minor_version_in(prefix: &Path) -> Option<String> {
    entries(prefix.join("lib"), "python3.")
        .iter()
        .find_map(|folder| minor_version_of(folder))
}

fn full_version(prefix: &Path, minor: String, settings: Option<&venv::Settings>) -> String {
    let of_venv = settings.and_then(|it| it.get("version").or(it.get("version_info")).cloned());
    let of_conda = || {
        let record = entries(prefix.join("conda-meta"), "python-3")
            .into_iter()
            .next()?;
        Some(record.file_name()?.to_str()?.split('-').nth(1)?.to_owned())
    };
    let full = of_venv
        .or_else(of_conda)
        .filter(|full| full.starts_with(&format!("{minor}.")));
    // virtualenv writes 3.12.3.final.0.
    full.map_or(minor, |full| {
        version::shortened(full.trim_end_matches(".final.0"), 3)
    })
}

fn own_sites(prefix: &Path, minor: &str) -> Vec<PathBuf> {
    let folders = [
        format!("local/lib/python{minor}/dist-packages"),
        format!("local/lib64/python{minor}/site-packages"),
        format!("local/lib/python{minor}/site-packages"),
        format!("lib/python{minor}/site-packages"),
        format!("lib64/python{minor}/site-packages"),
        "lib/python3/dist-packages".to_owned(),
    ];
    folders
        .iter()
        .map(|folder| prefix.join(folder))
        .filter(|site| site.is_dir())
        .collect()
}

/// The folders that Python would import packages from, in its order.
fn sites(
    prefix: &Path,
    minor: &str,
    venv: &Option<venv::Settings>,
    environment: &Environment,
) -> Vec<PathBuf> {
    let user_base = (environment.get("PYTHONUSERBASE").map(PathBuf::from))
        .or_else(|| Some(Path::new(environment.get("HOME")?).join(".local")))
        .filter(|_| {
            environment
                .get("PYTHONNOUSERSITE")
                .is_none_or(str::is_empty)
        });
    let user = user_base.map(|base| base.join(format!("lib/python{minor}/site-packages")));
    let with_user = |prefix: &Path| {
        user.iter()
            .cloned()
            .chain(own_sites(prefix, minor))
            .collect()
    };
    let Some(settings) = venv else {
        return with_user(prefix);
    };
    let shares = settings.get("include-system-site-packages");
    let base = settings
        .get("home")
        .and_then(|home| Path::new(home).parent());
    let base = base.filter(|_| shares.is_some_and(|value| value.eq_ignore_ascii_case("true")));
    [
        own_sites(prefix, minor),
        base.map(with_user).unwrap_or_default(),
    ]
    .concat()
}

fn kind(prefix: &Path, venv: Option<&venv::Settings>) -> PythonKind {
    let is_under = |folder: &str| prefix.iter().any(|part| part == folder);
    let is_pyenvs = || {
        prefix
            .ancestors()
            .take(5)
            .any(|root| root.join("shims").is_dir())
    };
    match venv {
        None if is_under(".pixi") || prefix.join("conda-meta/pixi").is_file() => PythonKind::Pixi,
        None if prefix.join("conda-meta").is_dir() => PythonKind::Conda,
        _ if is_under("versions") && is_pyenvs() => PythonKind::Pyenv,
        None if is_under("uv") => PythonKind::Uv,
        None => PythonKind::System,
        _ if prefix.join("pipx_metadata.json").is_file() => PythonKind::Pipx,
        _ if is_under("pypoetry") || prefix.with_file_name("poetry.lock").is_file() => {
            PythonKind::Poetry
        }
        Some(settings) if settings.contains_key("uv") => PythonKind::Uv,
        Some(_) => PythonKind::Venv,
    }
}

/// `made_for` is the minor version that its packages are for.
pub(crate) fn damage_of(interpreter: &Path, made_for: Option<&str>) -> Option<String> {
    if let Some(lost) = probe::lost_installation(interpreter) {
        Some(format!(
            "It was made from {}, which no longer exists.",
            lost.display()
        ))
    } else if !is_executable(interpreter) {
        Some(format!(
            "Its Python, {}, no longer exists.",
            interpreter.display()
        ))
    } else {
        let versions = made_for.zip(minor_version_of(interpreter));
        let (made_for, running) = versions.filter(|(made_for, running)| made_for != running)?;
        Some(format!(
            "It was made for Python {made_for}, but now starts Python {running}."
        ))
    }
}

fn stamp(sites: &[PathBuf]) -> String {
    let mut hasher = Sha256::new();
    for path in sites.iter().flat_map(|site| entries(site, "")) {
        if path
            .extension()
            .is_some_and(|ending| ending == "dist-info" || ending == "egg-info")
        {
            hasher.update(text(Path::new(path.file_name().unwrap_or_default())));
        }
    }
    hasher.finalize()[..8]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// When a package was last installed, or a framework last imported, which reads its bytecode.
fn last_used<'a>(sites: &[PathBuf], modules: impl Iterator<Item = &'a str>) -> Option<SystemTime> {
    let bytecode = modules.flat_map(|module| {
        sites
            .iter()
            .flat_map(move |site| entries(site.join(module).join("__pycache__"), "__init__"))
    });
    let imported = bytecode.filter_map(|file| fs::metadata(file).ok()?.accessed().ok());
    let installed = sites
        .iter()
        .filter_map(|site| fs::metadata(site).ok()?.modified().ok());
    imported.chain(installed).max()
}
