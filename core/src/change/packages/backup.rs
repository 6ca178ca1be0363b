//! An environment's files, kept aside so that a change can be taken back with no network.
//!
//! Before the change every file gets a second name, which costs no space. Afterwards only the
//! files that were replaced or removed stay, with a list of those that were added.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::ops::Bound;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, SystemTime};

use super::later_work::{LaterWork, recorded_package};
use super::tree::{BYTECODE, Listing};
use super::{links, tree};
use crate::base::Replacement;

const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);
/// After a kill, what was written this soon after the last heartbeat is still the manager's.
const HEARTBEAT_MARGIN: Duration = Duration::from_secs(5);
const ENDED: &str = "ended";

pub(crate) struct Backup {
    /// The environment, with no link in its path.
    root: PathBuf,
    /// Inside the environment, so that it is on the same disk and goes with it.
    folder: PathBuf,
}

impl Backup {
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
    fn heartbeat(&self) -> PathBuf {
        self.folder.join("pulse")
    }

    /// Whether there is anything to restore from.
    pub fn is_whole(&self) -> bool {
        self.heartbeat().is_file() && self.kept().is_dir()
    }

    /// Keeps the files, lets `change` run, and notes what it did, whether or not it succeeded.
    pub fn protect<T>(&self, change: impl FnOnce() -> T) -> io::Result<T> {
        let listing = tree::list(&self.root)?;
        self.keep(&listing)?;
        let (alive, ended) = channel::<()>();
        let result = thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(HEARTBEAT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    fs::write(self.heartbeat(), "running").ok();
                }
            });
            let _alive = alive;
            let detached = links::detach_outside_links(&self.root, &listing)?;
            let result = change();
            detached
                .iter()
                .try_for_each(links::DetachedLink::reattach)
                .map(|()| result)
        });
        tree::remove(&self.scratch())?;
        fs::write(self.heartbeat(), ENDED)?;
        self.record_differences()?;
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
        let mut heartbeat = File::create(self.heartbeat())?;
        heartbeat.write_all(b"running")?;
        heartbeat.sync_all()
    }

    /// Lists what was added, and lets go of what did not change.
    fn record_differences(&self) -> io::Result<()> {
        if self.added_list().exists() {
            return Ok(());
        }
        let (kept, now) = (tree::list(&self.kept())?, tree::list(&self.root)?);
        let added = now.keys().filter(|path| !kept.contains_key(*path));
        let list: Vec<&[u8]> = added.map(|path| path.as_os_str().as_bytes()).collect();
        Replacement::prepare(&self.added_list(), &list.join(&0), 0o600)?.commit()?;
        self.drop_from_backup(&kept, |path| {
            now.get(path) == kept.get(path)
                && (kept[path].is_dir()
                    || tree::is_same(&self.root.join(path), &self.kept().join(path)))
        })
    }

    /// Also drops each folder that this empties, but for the one that marks a conda environment.
    fn drop_from_backup(
        &self,
        kept: &Listing,
        is_unwanted: impl Fn(&Path) -> bool,
    ) -> io::Result<()> {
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

    fn has_ended(&self) -> io::Result<bool> {
        Ok(fs::read(self.heartbeat())? == ENDED.as_bytes())
    }

    /// What was written after this is not the manager's.
    pub fn end(&self) -> io::Result<SystemTime> {
        let margin = if self.has_ended()? {
            Duration::ZERO
        } else {
            HEARTBEAT_MARGIN
        };
        Ok(self.heartbeat().metadata()?.modified()? + margin)
    }

    fn later_work(&self, kept: &Listing) -> io::Result<LaterWork<'_>> {
        Ok(LaterWork::find(&self.root, self.end()?, &self.kept(), kept))
    }

    /// Something of this change that has been changed again, so that undoing would mix versions.
    pub fn changed_since(&self) -> io::Result<Option<String>> {
        let (kept, added) = (tree::list(&self.kept())?, self.added()?);
        let later_work = self.later_work(&kept)?;
        let is_gone = |path: &&PathBuf| !self.root.join(path).exists();
        let gone = added
            .iter()
            .filter(is_gone)
            .find_map(|path| recorded_package(path));
        let touched: BTreeSet<String> = added
            .iter()
            .chain(kept.keys())
            .filter_map(|path| recorded_package(path))
            .collect();
        let replaced = touched.intersection(&later_work.packages).next();
        let built_on = || {
            later_work
                .needs
                .iter()
                .find(|(_, need)| touched.contains(need))
                .map(|(name, _)| name)
        };
        Ok(gone.or(replaced.or_else(built_on).cloned()))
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
        self.record_differences()?;
        let kept = tree::list(&self.kept())?;
        let later_work = self.later_work(&kept)?;
        // conda's next run finishes or reverses the one that was killed, in ways that it does not record.
        if later_work.has_conda_run() && !self.has_ended()? {
            return Ok(false);
        }
        for path in self
            .added()?
            .iter()
            .rev()
            .filter(|path| !later_work.owns(path))
        {
            self.remove_added(path)?;
        }
        self.drop_from_backup(&kept, |path| later_work.owns(path))?;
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

    /// The heartbeat goes first, since a part of the kept files must never pass for all of them.
    pub fn discard(&self) -> io::Result<()> {
        tree::remove(&self.heartbeat())?;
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
