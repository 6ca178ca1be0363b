//! The frameworks in an environment that is not being run.

use std::path::PathBuf;

use super::builds;
use super::distribution::Distribution;
use crate::model::packages::table::{Framework, frameworks};

pub(crate) struct Installed {
    pub framework: &'static Framework,
    pub version: String,
    /// Such as "CUDA 12.8" or "CPU only".
    pub build: Option<String>,
    pub cuda_version: Option<String>,
    pub is_cpu_only: bool,
    /// A CPU build of the kind that comes along with other packages.
    pub is_incidental: bool,
}

/// Those that a check would test, given the folders that Python imports from.
pub(crate) fn installed_frameworks(sites: &[PathBuf]) -> Vec<Installed> {
    let is_wanted = |name: &str| frameworks().any(|framework| framework.owns(name));
    let distributions = Distribution::find_named(sites, is_wanted);
    let main_package = |framework: &Framework| {
        distributions
            .iter()
            .find(|it| framework.owns(&it.package.name) && it.site.join(framework.module).is_dir())
    };
    let present = frameworks().filter(|framework| main_package(framework).is_some());
    let installed: Vec<&str> = present.map(|framework| framework.module).collect();
    let mut cpu_only = installed.clone();
    cpu_only.retain(|module| builds::is_cpu_only(module, &distributions));
    let tested = builds::worth_testing(&installed, &cpu_only, &distributions);
    let describe = |framework: &'static Framework| {
        let version = &main_package(framework)?.package.version;
        let is_cpu_only = cpu_only.contains(&framework.module);
        let is_incidental = is_cpu_only && framework.is_often_incidental;
        let cuda_version = builds::cuda_version(framework, &distributions);
        let build = if is_cpu_only {
            Some("CPU only".to_owned())
        } else {
            cuda_version.as_ref().map(|it| format!("CUDA {it}"))
        };
        // The part after the plus sign repeats the build.
        let version = version.split('+').next()?.to_owned();
        Some(Installed {
            framework,
            version,
            build,
            cuda_version,
            is_cpu_only,
            is_incidental,
        })
    };
    let frameworks = frameworks().filter(|it| tested.iter().any(|name| name == it.module));
    frameworks.filter_map(describe).collect()
}
