//! Reading the machine.

pub(crate) mod account;
pub(crate) mod copies;
pub(crate) mod elf;
pub(crate) mod exposure;
pub(crate) mod files;
pub(crate) mod host;
pub(crate) mod loader;
pub(crate) mod platform;
pub(crate) mod python;
pub(crate) mod scheduler;
pub(crate) mod toolkit;

use std::fs;
use std::path::{Path, PathBuf};

/// The entries of a folder whose names start with `prefix`, the last in order first, which for
/// versioned folders is usually the newest.
pub(crate) fn entries(folder: impl AsRef<Path>, prefix: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    let named = all.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<PathBuf> = named.map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

pub(crate) fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// With every link followed, as far as that is possible.
pub(crate) fn real_path(path: &Path) -> String {
    text(&fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()))
}
