//! The paths in an app's data file.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use crate::base::files::entries;
use crate::machine::process::Environment;

const XDG_FOLDERS: [(&str, &str); 2] = [
    ("~/.config/", "XDG_CONFIG_HOME"),
    ("~/.local/share/", "XDG_DATA_HOME"),
];

/// From `~`, or else from `base`. `..` is taken by name, so that it leaves a link as it came.
pub(super) fn expand(path: &str, base: &Path, environment: &Environment) -> PathBuf {
    let moved = XDG_FOLDERS.iter().find_map(|(start, variable)| {
        Some(
            environment
                .folder(variable)?
                .join(path.strip_prefix(start)?),
        )
    });
    let in_home = || Some(environment.folder("HOME")?.join(path.strip_prefix("~/")?));
    let mut plain = PathBuf::new();
    for part in moved
        .or_else(in_home)
        .unwrap_or_else(|| base.join(path))
        .components()
    {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}

/// The same, where a `*` stands for any part of one name.
pub(super) fn matching(pattern: &str, base: &Path, environment: &Environment) -> Vec<PathBuf> {
    let Some((start, end)) = pattern.split_once('*') else {
        return vec![expand(pattern, base, environment)];
    };
    let (folder, name_start) = start.rsplit_once('/').unwrap_or((".", start));
    let (name_end, below) = end.split_once('/').unwrap_or((end, ""));
    let mut paths = entries(expand(&format!("{folder}/"), base, environment), name_start);
    paths.retain(|path| name_of(path).ends_with(name_end));
    let deeper = |path: PathBuf| {
        if below.is_empty() {
            path
        } else {
            path.join(below)
        }
    };
    paths.into_iter().map(deeper).collect()
}

pub(super) fn newest(files: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    let dated = |file: PathBuf| Some((fs::metadata(&file).ok()?.modified().ok()?, file));
    let files = files.into_iter().filter(|file| file.is_file());
    files.filter_map(dated).max().map(|(_, file)| file)
}

/// Whether a folder is closed to this user. It takes one right to list it, and another to enter.
pub(super) fn is_closed(folder: &Path) -> bool {
    fs::read_dir(folder.join(".")).is_err_and(|it| it.kind() == ErrorKind::PermissionDenied)
}

pub(super) fn name_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

pub(super) fn is_same(first: &Path, second: &Path) -> bool {
    first == second
        || (first.canonicalize().ok()).is_some_and(|real| second.canonicalize().ok() == Some(real))
}
