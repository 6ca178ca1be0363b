//! Keeps a package manager from writing through links that leave the environment.
//!
//! pip and uv remove a file before they write it, so a link to a file is safe. They do write
//! through a link to a folder, and pip through a link to nothing.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use super::tree::{BYTECODE, Listing};

const MOST_ENTRIES: usize = 1_000_000;

/// A link that was taken away for as long as the manager runs.
pub(crate) struct Opened {
    path: PathBuf,
    target: PathBuf,
    /// What stands in for a link to a folder: real folders, and a link for each file.
    contents: Contents,
}

type Contents = BTreeMap<PathBuf, Option<PathBuf>>;

/// `root` has no link in it.
pub(crate) fn open_up(root: &Path, listing: &Listing) -> io::Result<Vec<Opened>> {
    let mut opened = Vec::new();
    let mut room = MOST_ENTRIES;
    for (path, _) in listing.iter().filter(|(_, kind)| kind.is_symlink()) {
        let path = root.join(path);
        let contents = match path.canonicalize() {
            Ok(real) if real.starts_with(root) || !real.is_dir() => continue,
            Ok(real) => mirror(&real, &path, &mut room)?,
            Err(_) => Contents::new(),
        };
        let target = path.read_link()?;
        fs::remove_file(&path)?;
        for (entry, file) in &contents {
            match file {
                Some(file) => symlink(file, entry)?,
                None => fs::create_dir(entry)?,
            }
        }
        opened.push(Opened {
            path,
            target,
            contents,
        });
    }
    Ok(opened)
}

fn mirror(real: &Path, link: &Path, room: &mut usize) -> io::Result<Contents> {
    let walk = WalkDir::new(real).follow_links(true).into_iter();
    let mut contents = Contents::from([(link.to_owned(), None)]);
    // Loops, dangling links and unreadable folders are of no use to the manager either.
    for entry in walk
        .filter_entry(|entry| entry.file_name() != BYTECODE)
        .flatten()
        .skip(1)
    {
        *room = room.checked_sub(1).ok_or_else(|| {
            io::Error::other(format!("{} is a link to too many files", link.display()))
        })?;
        let file = (!entry.file_type().is_dir()).then(|| entry.path().to_owned());
        contents.extend(
            entry
                .path()
                .strip_prefix(real)
                .map(|path| (link.join(path), file)),
        );
    }
    Ok(contents)
}

impl Opened {
    /// Puts the link back, unless the manager has written there.
    pub fn close(&self) -> io::Result<()> {
        let mut now = Contents::new();
        let walk = WalkDir::new(&self.path)
            .follow_root_links(false)
            .into_iter();
        for entry in walk
            .filter_entry(|entry| entry.file_name() != BYTECODE)
            .flatten()
        {
            if entry.file_type().is_file() {
                return Ok(());
            }
            now.insert(entry.path().to_owned(), entry.path().read_link().ok());
        }
        if now == self.contents && self.path.parent().is_some_and(Path::is_dir) {
            super::tree::remove(&self.path)?;
            symlink(&self.target, &self.path)?;
        }
        Ok(())
    }
}
