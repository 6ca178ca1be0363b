//! An environment's files, kept aside so that a change can be taken back with no network.
//!
//! Before the change every file gets a second name, which costs no space. Afterwards only the
//! files that were replaced or removed stay, with a list of those that were added.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::ops::Bound;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use super::later::{Later, recorded_package};
use super::tree::{BYTECODE, Listing};
use super::{links, tree};
use crate::base::Replacement;

const PULSE_INTERVAL: Duration = Duration::from_millis(500);
/// After a kill, what was written this soon after the last pulse is still the manager's.
const PULSE_MARGIN: Duration = Duration::from_secs(5);
const ENDED: &str = "ended";

pub(crate) struct Aside {
    /// The environment, with no link in its path.
    root: PathBuf,
    /// Inside the environment, so that it is on the same disk and goes with it.
    folder: PathBuf,
}

impl Aside {
    pub fn at(folder: &Path) -> Self {
        Self {
            root: folder.parent().unwrap_or(folder).to_owned(),
            folder: folder.to_owned(),
        }
    }

    pub fn scratch(&self) -> PathBuf {
        self.folder.join("downloads")
    }

    fn kept(&self) -> PathBuf {
        self.folder.join("kept")
    }

    fn added_list(&self) -> PathBuf {
        self.folder.join("added")
    }

    /// Exists once everything is kept. Its time is that of the manager's last write.
    fn pulse(&self) -> PathBuf {
        self.folder.join("pulse")
    }

    /// Whether there is anything to restore from.
    pub fn is_whole(&self) -> bool {
        self.pulse().is_file() && self.kept().is_dir()
    }

    /// Keeps the files, lets `change` run, and notes what it did, whether or not it succeeded.
    pub fn around<T>(&self, change: impl FnOnce() -> T) -> io::Result<T> {
        let listing = tree::list(&self.root)?;
        self.keep(&listing)?;
        let (alive, ended) = channel::<()>();
        let result = thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(PULSE_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    fs::write(self.pulse(), "running").ok();
                }
            });
            let _alive = alive;
            let opened = links::open_up(&self.root, &listing)?;
            let result = change();
            opened
                .iter()
                .try_for_each(links::Opened::close)
                .map(|()| result)
        });
        tree::remove(&self.scratch())?;
        fs::write(self.pulse(), ENDED)?;
        self.settle()?;
        result
    }

    fn keep(&self, listing: &Listing) -> io::Result<()> {
        let kept = self.kept();
        fs::create_dir(&self.folder)?;
        fs::create_dir(&kept)?;
        fs::create_dir(self.scratch())?;
        for (path, kind) in listing {
            let (from, to) = (self.root.join(path), kept.join(path));
            // These are the files that a manager edits in place.
            let is_edited = path.starts_with("conda-meta") || path.ends_with("easy-install.pth");
            if kind.is_dir() {
                DirBuilder::new()
                    .mode(from.metadata()?.mode() | 0o700)
                    .create(to)?;
            } else if kind.is_symlink() {
                symlink(from.read_link()?, to)?;
            } else if is_edited || fs::hard_link(&from, &to).is_err() {
                fs::copy(&from, &to)?;
                File::open(to)?.set_modified(from.metadata()?.modified()?)?;
            }
        }
        let mut pulse = File::create(self.pulse())?;
        pulse.write_all(b"running")?;
        pulse.sync_all()
    }

    /// Lists what was added, and lets go of what did not change.
    fn settle(&self) -> io::Result<()> {
        if self.added_list().exists() {
            return Ok(());
        }
        let (kept, now) = (tree::list(&self.kept())?, tree::list(&self.root)?);
        let added = now.keys().filter(|path| !kept.contains_key(*path));
        let list: Vec<&[u8]> = added.map(|path| path.as_os_str().as_bytes()).collect();
        Replacement::prepare(&self.added_list(), &list.join(&0), 0o600)?.commit()?;
        self.let_go(&kept, |path| {
            now.get(path) == kept.get(path)
                && (kept[path].is_dir()
                    || tree::is_same(&self.root.join(path), &self.kept().join(path)))
        })
    }

    /// Also drops each folder that this empties, but for the one that marks a conda environment.
    fn let_go(&self, kept: &Listing, is_unwanted: impl Fn(&Path) -> bool) -> io::Result<()> {
        for (path, kind) in kept
            .iter()
            .rev()
            .filter(|(path, _)| *path != Path::new("conda-meta"))
        {
            let mut after =
                kept.range::<Path, _>((Bound::Excluded(path.as_path()), Bound::Unbounded));
            let had_contents = after.next().is_some_and(|(next, _)| next.starts_with(path));
            if kind.is_dir() && (had_contents || is_unwanted(path)) {
                fs::remove_dir(self.kept().join(path)).ok();
            } else if !kind.is_dir() && is_unwanted(path) {
                fs::remove_file(self.kept().join(path))?;
            }
        }
        Ok(())
    }

    fn added(&self) -> io::Result<Vec<PathBuf>> {
        let list = fs::read(self.added_list())?;
        let paths = list
            .split(|byte| *byte == 0)
            .filter(|path| !path.is_empty());
        Ok(paths.map(|path| OsStr::from_bytes(path).into()).collect())
    }

    fn later(&self, kept: &Listing) -> io::Result<Later<'_>> {
        let has_ended = fs::read(self.pulse())? == ENDED.as_bytes();
        let margin = if has_ended {
            Duration::ZERO
        } else {
            PULSE_MARGIN
        };
        let since = self.pulse().metadata()?.modified()? + margin;
        Ok(Later::find(&self.root, since, &self.kept(), kept))
    }

    /// Something of this change that has been changed again, so that undoing would mix versions.
    pub fn overtaken(&self) -> io::Result<Option<String>> {
        let (kept, added) = (tree::list(&self.kept())?, self.added()?);
        let later = self.later(&kept)?;
        let is_gone = |path: &&PathBuf| !self.root.join(path).exists();
        let gone = added
            .iter()
            .filter(is_gone)
            .find_map(|path| recorded_package(path));
        let mut touched = added
            .iter()
            .chain(kept.keys())
            .filter_map(|path| recorded_package(path));
        Ok(gone
            .or_else(|| touched.find(|name| later.packages.contains(name)))
            .or_else(|| {
                later
                    .has_conda_run()
                    .then(|| "the conda environment".to_owned())
            }))
    }

    /// The space that only the kept files take.
    pub fn bytes(&self) -> u64 {
        let kept = tree::list(&self.kept()).unwrap_or_default();
        let files = kept
            .keys()
            .filter_map(|path| self.kept().join(path).symlink_metadata().ok());
        files
            .filter(|file| file.is_file())
            .map(|file| file.len())
            .sum()
    }

    /// Takes the change back, and leaves later work alone. It can be killed and run again.
    /// False where that cannot be done.
    pub fn restore(&self) -> io::Result<bool> {
        // First, since the disk may be full.
        tree::remove(&self.scratch())?;
        self.settle()?;
        let kept = tree::list(&self.kept())?;
        let later = self.later(&kept)?;
        if later.has_conda_run() {
            return Ok(false);
        }
        for path in self.added()?.iter().rev().filter(|path| !later.owns(path)) {
            self.remove_added(path)?;
        }
        self.let_go(&kept, |path| later.owns(path))?;
        for (path, kind) in tree::list(&self.kept())? {
            let (from, to) = (self.kept().join(&path), self.root.join(&path));
            let is_folder = to.symlink_metadata().is_ok_and(|it| it.is_dir());
            if kind.is_dir() != is_folder {
                tree::remove(&to)?;
            }
            if !kind.is_dir() {
                forget_bytecode(&to)?;
                fs::rename(from, to)?;
            } else if !is_folder {
                DirBuilder::new().mode(from.metadata()?.mode()).create(to)?;
            }
        }
        Ok(true)
    }

    fn remove_added(&self, path: &Path) -> io::Result<()> {
        let full = self.root.join(path);
        if !tree::is_reached_directly(&self.root, path) {
            Ok(())
        } else if full.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            tree::remove(&full.join(BYTECODE))?;
            // One that someone has put something in is theirs now.
            fs::remove_dir(full).ok();
            Ok(())
        } else {
            forget_bytecode(&full)?;
            tree::remove(&full)
        }
    }

    /// The pulse goes first, since a part of the kept files must never pass for all of them.
    pub fn discard(&self) -> io::Result<()> {
        tree::remove(&self.pulse())?;
        tree::remove(&self.folder)
    }
}

/// Python trusts bytecode whose source has the same size and was written in the same second.
fn forget_bytecode(source: &Path) -> io::Result<()> {
    if source.extension() == Some("py".as_ref()) {
        tree::remove(&source.with_file_name(BYTECODE))?;
    }
    Ok(())
}
