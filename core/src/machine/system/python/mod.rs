//! Describes a Python environment from its interpreter's answers and its packages' metadata.

mod builds;
pub(crate) mod conda;
mod distribution;
mod inventory;
pub(crate) mod lock_file;
mod overlaps;
pub(crate) mod venv;
mod wheel_libraries;

use std::path::{Path, PathBuf};

use distribution::{COMPILER_FILES, Distribution};
pub(crate) use distribution::{normalise, versions_in};
pub(crate) use inventory::installed_frameworks;

use crate::base::files::{real_path, text};
use crate::model::packages::table;
use crate::model::snapshot::python::{EnvironmentKind, Package};
use crate::model::snapshot::{Fact, PythonEnvironment, Run, Stage, StageStatus};

/// `run` is of [`crate::model::snapshot::Target::Python`]. No framework is imported.
pub(crate) fn describe(run: &Run) -> Fact<PythonEnvironment> {
    if let Some(failure) = run.failure() {
        return Fact::Unreadable(failure.detail.clone());
    } else if !run.passed() {
        return Fact::NotCollected;
    }
    let fact = |name| run.fact(name).unwrap_or_default().to_owned();
    let search_path: Vec<String> = serde_json::from_str(&fact("search_path")).unwrap_or_default();
    let distributions = Distribution::find_all(&search_path);
    let modules = fact("modules");
    let installed: Vec<&str> = modules.split_whitespace().collect();
    let mut cpu_only = installed.clone();
    cpu_only.retain(|module| builds::is_cpu_only(module, &distributions));
    let compiler_files = (distributions
        .iter()
        .flat_map(|distribution| &distribution.files))
    .filter(|file| COMPILER_FILES.contains(&file.name()) && file.path.is_file())
    .map(|file| file.path.to_string_lossy().into_owned());
    let (kind, prefix) = (kind(&fact("prefix"), &fact("base_prefix")), fact("prefix"));
    let is_borrowed = |site: &Path| {
        kind != EnvironmentKind::System
            && !site.starts_with(&prefix)
            && !Path::new(&real_path(site)).starts_with(real_path(Path::new(&prefix)))
    };
    let package = |Distribution { package, site, .. }| Package {
        borrowed_from: is_borrowed(&site).then(|| text(&site)),
        ..package
    };
    let build = |module: &&str| {
        Some((
            (*module).to_owned(),
            builds::built_for(module, &distributions)?,
        ))
    };
    let mut conda_packages = conda::packages(Path::new(&prefix));
    conda_packages.retain(|package| table::bears_on_gpu(&package.name));
    Fact::Value(PythonEnvironment {
        builds: installed.iter().filter_map(build).collect(),
        conda_packages,
        interpreter: fact("interpreter"),
        version: fact("version"),
        prefix: fact("prefix"),
        kind,
        site_packages: fact("site_packages"),
        search_path,
        frameworks: builds::worth_testing(&installed, &cpu_only, &distributions),
        cpu_only: cpu_only.into_iter().map(str::to_owned).collect(),
        compiler_files: compiler_files.collect(),
        lock: lock_file::find(Path::new(&fact("prefix"))),
        overlaps: overlaps::find(&distributions),
        libraries: wheel_libraries::list(&distributions),
        packages: distributions.into_iter().map(package).collect(),
    })
}

/// The same for an environment that may not be run, with its files' answers in place of Python's.
pub(crate) fn describe_files(
    interpreter: &Path,
    prefix: &Path,
    version: &str,
    sites: &[PathBuf],
) -> Fact<PythonEnvironment> {
    let installed = installed_frameworks(sites);
    let modules: Vec<&str> = installed.iter().map(|it| it.framework.module).collect();
    let search_path: Vec<String> = sites.iter().map(|site| text(site)).collect();
    let own_site = sites.iter().find(|site| site.starts_with(prefix));
    let base = (!venv::is_at(prefix)).then(|| text(prefix));
    let facts = [
        ("interpreter", text(interpreter)),
        ("version", version.to_owned()),
        ("prefix", text(prefix)),
        ("base_prefix", base.unwrap_or_default()),
        (
            "site_packages",
            own_site.map(|it| text(it)).unwrap_or_default(),
        ),
        ("search_path", serde_json::json!(search_path).to_string()),
        ("modules", modules.join(" ")),
    ];
    describe(&Run {
        stages: vec![Stage {
            status: StageStatus::Passed,
            ..Stage::default()
        }],
        facts: facts.map(|(name, value)| (name.to_owned(), value)).into(),
        ..Run::default()
    })
}

fn kind(prefix: &str, base_prefix: &str) -> EnvironmentKind {
    if prefix != base_prefix {
        EnvironmentKind::Venv
    } else if Path::new(prefix).join("conda-meta").is_dir() {
        EnvironmentKind::Conda
    } else {
        EnvironmentKind::System
    }
}
