//! The files of an environment that a package manager may change.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::{FileType, WalkDir};

pub(crate) const BYTECODE: &str = "__pycache__";
/// Starts the name of each folder that GPU Ready keeps in an environment.
pub(crate) const OWN_FOLDER: &str = ".gpu-ready-";

/// A venv can share its folder with the user's project.
const VENV_PARTS: &[&str] = &[
    ".lock", "bin", "etc", "include", "lib", "lib64", "man", "share",
];
/// A conda base also holds the other environments and the download cache, and services keep
/// their data in `var`.
const NOT_CONDA_PARTS: &[&str] = &["conda-bld", "envs", "pkgs", "var"];

/// By relative path, so a folder comes before its contents.
pub(crate) type Listing = BTreeMap<PathBuf, FileType>;

/// Follows no link, and leaves out bytecode, which Python makes again.
pub(crate) fn list(root: &Path) -> io::Result<Listing> {
    let is_conda = root.join("conda-meta").is_dir();
    let is_part = |name: &str| match is_conda {
        true => !NOT_CONDA_PARTS.contains(&name) && !name.starts_with(OWN_FOLDER),
        false => VENV_PARTS.contains(&name),
    };
    let walk = WalkDir::new(root)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| {
            let name = entry.file_name().to_string_lossy();
            name != BYTECODE && (entry.depth() > 1 || is_part(&name))
        });
    let mut listing = Listing::new();
    for entry in walk {
        let entry = entry?;
        let kind = entry.file_type();
        if kind.is_dir() || kind.is_file() || kind.is_symlink() {
            listing.extend(
                entry
                    .path()
                    .strip_prefix(root)
                    .map(|path| (path.to_owned(), kind)),
            );
        }
    }
    Ok(listing)
}

/// Whether two files, or two links, are one or have been copied from one.
pub(crate) fn is_same(first: &Path, second: &Path) -> bool {
    let (Ok(a), Ok(b)) = (first.symlink_metadata(), second.symlink_metadata()) else {
        return false;
    };
    if a.is_symlink() || b.is_symlink() {
        return first.read_link().ok() == second.read_link().ok();
    }
    (a.dev(), a.ino()) == (b.dev(), b.ino())
        || (a.len(), a.mode(), a.mtime()) == (b.len(), b.mode(), b.mtime())
            && has_same_bytes(first, second).unwrap_or(false)
}

fn has_same_bytes(first: &Path, second: &Path) -> io::Result<bool> {
    let mut first = BufReader::with_capacity(1 << 16, File::open(first)?);
    let mut second = BufReader::with_capacity(1 << 16, File::open(second)?);
    loop {
        let (a, b) = (first.fill_buf()?, second.fill_buf()?);
        let length = a.len().min(b.len());
        if length == 0 || a[..length] != b[..length] {
            return Ok(a.is_empty() && b.is_empty());
        }
        first.consume(length);
        second.consume(length);
    }
}

/// Whether the path's folder exists, and no link leads to it. `root` has no link in it.
pub(crate) fn is_reached_directly(root: &Path, path: &Path) -> bool {
    let full = root.join(path);
    full.parent()
        .is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real == folder))
}

/// Removes a file, a folder, or a link but not its target. Its absence is no error.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
        Err(error) => Err(error),
    }
}
