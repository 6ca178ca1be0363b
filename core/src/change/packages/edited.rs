//! The small text files that a repair edits, such as a project's manifest and lock.
//!
//! They are compared by their contents, since tools rewrite them without changing them.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use super::tree;
use crate::base::{Replacement, discard_replacement};

pub(super) struct Edited<'a> {
    pub paths: &'a [PathBuf],
    /// The backup's folder.
    pub folder: &'a Path,
}

#[derive(Clone, Copy)]
pub(super) enum Moment {
    Before,
    After,
}

/// `None` for a file that does not exist.
type Contents = Option<Vec<u8>>;

impl Edited<'_> {
    fn copies(&self, moment: Moment) -> PathBuf {
        self.folder.join(match moment {
            Moment::Before => "before",
            Moment::After => "after",
        })
    }

    /// The copies appear all at once.
    pub fn keep(&self, moment: Moment) -> io::Result<()> {
        let draft = self.copies(moment).with_extension("draft");
        fs::create_dir(&draft)?;
        for (number, path) in self.paths.iter().enumerate().filter(|(_, it)| it.exists()) {
            let copy = draft.join(number.to_string());
            fs::copy(path, &copy)?;
            fs::File::open(copy)?.sync_all()?;
        }
        fs::rename(draft, self.copies(moment))
    }

    fn kept(&self, moment: Moment, number: usize) -> Option<Contents> {
        let copies = self.copies(moment);
        copies
            .is_dir()
            .then(|| fs::read(copies.join(number.to_string())).ok())
    }

    /// What undoing makes of a file. `None` where someone else has changed it.
    fn undone(&self, number: usize) -> Option<Contents> {
        let (path, before) = (&self.paths[number], self.kept(Moment::Before, number)?);
        let (after, now) = (self.kept(Moment::After, number)?, fs::read(path).ok());
        if now == after {
            return Some(before);
        } else if now == before || after == before {
            return Some(now);
        }
        // conda's records are lists, which it and the user only add to.
        path.parent().filter(|it| it.ends_with("conda-meta"))?;
        let added = now.as_deref()?.strip_prefix(after.as_deref()?)?;
        Some(Some(
            [before.as_deref().unwrap_or_default(), added].concat(),
        ))
    }

    pub fn changed_since(&self) -> Option<&Path> {
        let is_changed =
            |number: &usize| self.copies(Moment::After).is_dir() && self.undone(*number).is_none();
        Some(&self.paths[(0..self.paths.len()).find(is_changed)?])
    }

    /// After a kill there is no record of the result, so what is newer than `end` is the user's.
    pub fn restore(&self, end: SystemTime) -> io::Result<()> {
        for (number, path) in self.paths.iter().enumerate() {
            let real = path.canonicalize().unwrap_or_else(|_| path.clone());
            discard_replacement(&real)?;
            let is_users = || {
                real.metadata()
                    .and_then(|it| it.modified())
                    .is_ok_and(|time| time > end)
            };
            let wanted = self
                .undone(number)
                .or_else(|| self.kept(Moment::Before, number).filter(|_| !is_users()));
            match wanted.filter(|it| *it != fs::read(&real).ok()) {
                Some(Some(contents)) => Replacement::prepare(&real, &contents, 0o666)?.commit()?,
                Some(None) => tree::remove(&real)?,
                None => {}
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_conda_added_later_stay_and_an_edited_manifest_is_an_obstacle() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("conda-meta")).unwrap();
        let paths = ["conda-meta/history", "pixi.toml", "pip.conf"].map(|it| root.path().join(it));
        let write = |texts: &[&str]| {
            paths
                .iter()
                .zip(texts)
                .for_each(|(path, text)| fs::write(path, text).unwrap())
        };
        let edited = Edited {
            paths: &paths,
            folder: root.path(),
        };
        write(&["old\n", "old"]);
        edited.keep(Moment::Before).unwrap();
        write(&["old\nours\n", "ours", "ours"]);
        edited.keep(Moment::After).unwrap();

        write(&["old\nours\nlater\n", "ours and later"]);
        assert_eq!(edited.changed_since(), Some(paths[1].as_path()));
        write(&["old\nours\nlater\n", "ours"]);
        assert_eq!(edited.changed_since(), None);
        edited.restore(SystemTime::UNIX_EPOCH).unwrap();
        let now = paths.each_ref().map(|it| fs::read_to_string(it).ok());
        assert_eq!(now, [Some("old\nlater\n".into()), Some("old".into()), None]);
    }
}
