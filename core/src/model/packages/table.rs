//! What is known about each Python package, from resources/tables/packages.toml.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use pep440_rs::{Version, VersionSpecifiers};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[serde(bound = "'de: 'static")]
pub(crate) struct KnownPackage {
    /// Reports treat every package with this in its name as bearing on the GPU.
    pub name: String,
    /// The requirements and files are read of every package whose name starts with this one's.
    #[serde(default)]
    has_gpu_code: bool,
    /// The size of its own wheel.
    pub megabytes: Option<u64>,
    /// The size with all the wheels that it brings, by how it is asked for.
    #[serde(default)]
    pub megabytes_in_all: BTreeMap<String, u64>,
    framework: Option<Framework>,
    add_on: Option<AddOn>,
    #[serde(default)]
    unstated: Vec<Unstated>,
}

/// The wheels whose libraries some releases open at run time, though their metadata omits them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unstated {
    releases: VersionSpecifiers,
    requires: Vec<String>,
}

/// A package with a probe of its own, resources/probes/probe_MODULE.py.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Framework {
    /// The name that people know.
    pub name: &'static str,
    /// The name that Python imports.
    pub module: &'static str,
    /// The packages that provide it or its CUDA part. A final `*` matches any ending.
    packages: Vec<String>,
    /// The extras of those packages that bring NVIDIA's libraries.
    #[serde(default)]
    pub cuda_extras: Vec<String>,
    /// Its CPU build often comes along with other packages, and nobody expects it on the GPU.
    #[serde(default)]
    pub is_often_incidental: bool,
    /// It also finds NVIDIA's libraries where the loader does not look, as through `CUDA_PATH`.
    #[serde(default)]
    pub searches_for_toolkit: bool,
    /// It does not look in NVIDIA's wheels, so a setting has to lead it there.
    #[serde(default)]
    pub overlooks_wheels: bool,
    /// The conda package that comes in builds for the CPU and for CUDA, if not the first one.
    pub conda_variant: Option<&'static str>,
}

/// A package that works only with a fitting version of a framework.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AddOn {
    /// The framework's module.
    pub of: String,
    pub module: String,
    /// PyPI has only its source, which pip builds against the installed framework.
    #[serde(default)]
    is_compiled_on_install: bool,
    /// Each build of the framework has its own build of this, from the same index.
    #[serde(default)]
    pub moves_with_build: bool,
    /// From this release it no longer requires the framework's release of the same number, though
    /// it fails beside an earlier one.
    pub unbound_from: Option<Version>,
    /// Its build ignores PyTorch's list of architectures, and reads families such as `80` here.
    pub family_variable: Option<String>,
}

#[derive(Deserialize)]
struct Table {
    #[serde(bound = "'de: 'static")]
    package: Vec<KnownPackage>,
}

pub(crate) fn all() -> impl Iterator<Item = &'static KnownPackage> + Clone {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        toml::from_str(include_str!("../../../../resources/tables/packages.toml"))
            .expect("the embedded table is valid")
    });
    TABLE.package.iter()
}

pub(crate) fn frameworks() -> impl Iterator<Item = &'static Framework> + Clone {
    all().filter_map(|package| package.framework.as_ref())
}

pub(crate) fn framework(module: &str) -> Option<&'static Framework> {
    frameworks().find(|framework| framework.module == module)
}

/// Each with its package's name.
pub(crate) fn add_ons() -> impl Iterator<Item = (&'static str, &'static AddOn)> + Clone {
    all().filter_map(|package| Some((package.name.as_str(), package.add_on.as_ref()?)))
}

/// By pip's name or by conda's.
pub(crate) fn is_part_of_framework(package: &str) -> bool {
    frameworks().any(|it| it.owns(package) || it.conda_variant == Some(package))
}

pub(crate) fn is_compiled_on_install(package: &str) -> bool {
    add_ons().any(|(name, add_on)| name == package && add_on.is_compiled_on_install)
}

pub(crate) fn unstated_requirements(name: &str, version: &str) -> &'static [String] {
    let version = version.parse::<Version>().ok();
    all()
        .filter(|package| package.name == name)
        .flat_map(|package| &package.unstated)
        .find(|row| version.as_ref().is_some_and(|it| row.releases.contains(it)))
        .map_or(&[], |row| &row.requires)
}

pub(crate) fn has_gpu_code(name: &str) -> bool {
    all().any(|package| package.has_gpu_code && name.starts_with(&package.name))
}

pub(crate) fn bears_on_gpu(name: &str) -> bool {
    all().any(|package| name.contains(&package.name))
}

impl Framework {
    pub fn owns(&self, package: &str) -> bool {
        self.packages
            .iter()
            .any(|pattern| match pattern.strip_suffix('*') {
                Some(start) => package.starts_with(start),
                None => package == pattern,
            })
    }
}
