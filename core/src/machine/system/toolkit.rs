//! The CUDA toolkits on the machine.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::files::{entries, text};
use crate::machine::process::{Cancel, Environment, Job, is_executable};
use crate::model::snapshot::{Edit, List, TOOLKIT_VARIABLES, Toolkit};

const TIMEOUT: Duration = Duration::from_secs(10);
pub(super) const USUAL_PLACE: &str = "/usr/local/cuda";

/// Where a toolkit may be, the preferred place first.
pub(crate) fn places(environment: &Environment) -> Vec<PathBuf> {
    let named = TOOLKIT_VARIABLES
        .iter()
        .filter_map(|name| environment.get(name))
        .map(PathBuf::from);
    let usual = [PathBuf::from(USUAL_PLACE)]
        .into_iter()
        .chain(entries("/usr/local", "cuda-"))
        .chain(entries("/opt", "cuda"));
    let conda = environment.folder("CONDA_PREFIX");
    named
        .filter(|folder| folder.is_absolute())
        .chain(conda.filter(|prefix| is_executable(&prefix.join("bin/nvcc"))))
        .chain(usual)
        .collect()
}

pub(crate) fn collect(environment: &Environment, cancel: &Cancel) -> Toolkit {
    let with_compiler = places(environment)
        .into_iter()
        .filter(|folder| is_executable(&folder.join("bin/nvcc")));
    let folders: Vec<String> = with_compiler.map(|folder| text(&folder)).collect();
    let compiler_on_path = environment.which("nvcc").is_some();
    let is_dangling = |name: &&&str| {
        environment
            .get(name)
            .is_some_and(|value| !value.is_empty() && !Path::new(value).is_dir())
    };
    Toolkit {
        compiler_runs_from_folder: !compiler_on_path
            && folders
                .first()
                .is_some_and(|folder| compiler_runs(folder, environment, cancel)),
        dangling_variables: TOOLKIT_VARIABLES
            .iter()
            .filter(is_dangling)
            .map(|name| (*name).to_owned())
            .collect(),
        compiler_on_path,
        folders,
    }
}

fn compiler_runs(folder: &str, environment: &Environment, cancel: &Cancel) -> bool {
    let mut environment = environment.clone();
    environment.apply(&Edit::Add {
        name: "PATH".to_owned(),
        list: List::Paths,
        entry: format!("{folder}/bin"),
    });
    Job::new("nvcc", &environment, TIMEOUT)
        .arguments(["--version"])
        .run(cancel)
        .succeeded()
}
