//! Finds the package managers.

use std::fs;
use std::path::{Path, PathBuf};

use crate::machine::process::{Environment, is_executable, own_binary};

/// Where the tools' own installers put them, which a desktop's `PATH` often lacks.
const IN_HOME: [&str; 3] = [".local/bin", ".cargo/bin", ".pixi/bin"];

pub(super) fn find_users(name: &str, environment: &Environment) -> Option<PathBuf> {
    let home = Path::new(environment.get("HOME").unwrap_or("/"));
    let mut in_home = IN_HOME.iter().map(|folder| home.join(folder).join(name));
    environment
        .which(name)
        .or_else(|| in_home.find(|path| is_executable(path)))
}

/// The one that came with GPU Ready, else the user's.
pub(crate) fn find_uv(environment: &Environment) -> Option<PathBuf> {
    let binary = own_binary();
    let own = ["gpu-ready-uv", "../lib/gpu-ready/uv", "uv"].map(|path| binary.with_file_name(path));
    let own = own.into_iter().find(|path| is_executable(path));
    own.or_else(|| find_users("uv", environment))
}

/// The one that last changed this environment, else any.
pub(super) fn find_conda(environment: &Environment, prefix: &Path) -> Option<PathBuf> {
    const NAMES: [&str; 3] = ["conda", "mamba", "micromamba"];
    // Each change adds a line such as `# cmd: /opt/conda/bin/conda install numpy`.
    let history = fs::read_to_string(prefix.join("conda-meta/history")).unwrap_or_default();
    let used = (history.lines().rev())
        .filter_map(|line| {
            line.strip_prefix("# cmd: ")?
                .split(' ')
                .next()
                .map(PathBuf::from)
        })
        .filter(|path| NAMES.iter().any(|name| path.ends_with(name)))
        // mamba records its name as it was typed.
        .filter_map(|path| {
            if path.is_absolute() {
                Some(path)
            } else {
                environment.which(path.file_name()?.to_str()?)
            }
        });
    let named = ["CONDA_EXE", "MAMBA_EXE"]
        .into_iter()
        .filter_map(|name| environment.get(name));
    used.chain(["bin/conda", "../../bin/conda"].map(|path| prefix.join(path)))
        .chain(named.map(PathBuf::from))
        .chain(NAMES.into_iter().filter_map(|name| environment.which(name)))
        .find(|path| is_executable(path))
}
