//! The one marked line in a file that is not GPU Ready's own.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};
use rustix::process::geteuid;
use serde::{Deserialize, Serialize};

use crate::base::{Replacement, discard_replacement, fingerprint};

/// No start-up file is this long, and reading one that is would stall the app.
const MOST_BYTES: u64 = 16 << 20;
const MOST_ATTEMPTS: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Hook {
    /// As the shell or Python names it, which may be a link.
    pub path: PathBuf,
    pub line: String,
}

/// What it takes to leave the file byte for byte as it was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Installed {
    #[serde(flatten)]
    pub hook: Hook,
    /// Where `path` led at the time.
    pub target: PathBuf,
    created_file: bool,
    /// How many newlines were put before the line.
    padding: usize,
    /// A fingerprint of the user's line that they were put after.
    follows: String,
}

impl Hook {
    /// The file that is really written.
    pub fn target(&self) -> PathBuf {
        resolve(&self.path)
    }

    pub fn is_in_place(&self) -> bool {
        read(&self.path).is_ok_and(|text| text.is_some_and(|text| self.is_in(&text)))
    }

    /// Only there does it have the last word.
    pub fn is_at_the_end(&self) -> bool {
        read(&self.path).is_ok_and(|text| text.is_some_and(|text| self.ends(&text)))
    }

    /// Whether a line after this one has that word, outside a comment.
    pub fn is_followed_by(&self, word: &str) -> bool {
        let text = read(&self.path).ok().flatten().unwrap_or_default();
        let mut later = lines(&text).rev().take_while(|line| !self.matches(line));
        later.any(|line| {
            String::from_utf8_lossy(line)
                .split('#')
                .next()
                .is_some_and(|code| code.contains(word))
        })
    }

    /// The outermost first.
    pub fn missing_folders(&self) -> Vec<PathBuf> {
        let missing = self
            .path
            .ancestors()
            .skip(1)
            .take_while(|folder| !folder.exists());
        missing
            .map(Path::to_owned)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
            .collect()
    }

    /// Why the line cannot be added or removed without harm.
    pub fn obstacle(&self) -> Option<String> {
        let target = self.target();
        let folder = target.ancestors().skip(1).find(|folder| folder.exists())?;
        let problem = match fs::symlink_metadata(&target) {
            Ok(file) if file.is_symlink() => "is a link to a file that is not there",
            Ok(file) if !file.is_file() => "is not an ordinary file",
            Ok(file) if file.uid() != geteuid().as_raw() => "belongs to another user",
            Ok(_) if is_read_only(&target) => "is read-only",
            Ok(file) if file.nlink() > 1 => "has a second name, which would lose track of it",
            Ok(file) if file.len() > MOST_BYTES => "is larger than 16 MiB",
            Ok(_) if fs::read(&target).map_or(true, |text| text.contains(&0)) => {
                "cannot be read as plain text"
            }
            _ if !folder.is_dir() || is_read_only(folder) => "is in a folder that is read-only",
            _ => return None,
        };
        Some(format!("{} {problem}", target.display()))
    }

    /// Describes the file as it is now, for the journal.
    pub fn survey(&self, earlier: Option<&Installed>) -> io::Result<Installed> {
        let text = read(&self.path)?;
        let users = self.strip(text.as_deref().unwrap_or_default());
        Ok(Installed {
            hook: self.clone(),
            target: self.target(),
            created_file: text.is_none() || earlier.is_some_and(|earlier| earlier.created_file),
            padding: padding(&users),
            follows: last_line_fingerprint(&users),
        })
    }

    /// Adds the line, or moves it past what the user has appended since.
    pub fn put_at_the_end(&self) -> io::Result<()> {
        for folder in self.missing_folders() {
            fs::create_dir(folder)?;
        }
        rewrite(&self.target(), |text| {
            let text = text.unwrap_or_default();
            if self.ends(text) {
                return Some(text.to_vec());
            }
            let mut text = self.strip(text);
            text.extend("\n".repeat(padding(&text)).bytes());
            text.extend(self.line.bytes().chain(*b"\n"));
            Some(text)
        })
    }

    fn strip(&self, text: &[u8]) -> Vec<u8> {
        let mut kept = Vec::new();
        for line in lines(text) {
            if !self.matches(line) {
                kept.extend(line);
            } else if opens_a_block(&kept) && !self.ends(text) {
                // The user has wrapped the line in a block, which may not be left empty.
                kept.extend(b"true\n");
            }
        }
        kept
    }

    fn ends(&self, text: &[u8]) -> bool {
        last_code(text).is_some_and(|line| self.matches(line))
    }

    fn is_in(&self, text: &[u8]) -> bool {
        lines(text).any(|line| self.matches(line))
    }

    /// An editor may have changed the line endings or the indentation, or added a byte order mark.
    fn matches(&self, line: &[u8]) -> bool {
        line.strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(line)
            .trim_ascii()
            == self.line.as_bytes()
    }
}

impl Installed {
    pub fn added_more_than(&self, other: &Self) -> bool {
        (self.created_file, self.padding) > (other.created_file, other.padding)
    }

    /// Also where the file has since become a link, or stopped being one.
    pub fn remove(&self) -> io::Result<()> {
        for target in [resolve(&self.target), self.hook.target()] {
            discard_replacement(&target)?;
            if target.is_file() {
                let is_ours = self.created_file && !self.hook.path.is_symlink();
                rewrite(&target, |text| {
                    let kept = self.without_line(text?);
                    Some(kept).filter(|kept| !(is_ours && kept.is_empty()))
                })?;
            }
        }
        Ok(())
    }

    fn without_line(&self, text: &[u8]) -> Vec<u8> {
        let mut kept = self.hook.strip(text);
        if lines(text)
            .next_back()
            .is_some_and(|line| self.hook.matches(line))
            && let Some(before) = kept.strip_suffix("\n".repeat(self.padding).as_bytes())
            && last_line_fingerprint(before) == self.follows
        {
            kept.truncate(before.len());
        }
        kept
    }
}

/// Also follows the links among the folders of a file that is not there yet.
fn resolve(path: &Path) -> PathBuf {
    let through = |known: &Path| {
        let rest = path.strip_prefix(known).ok()?.components();
        let mut real = fs::canonicalize(known).ok()?;
        real.extend(rest);
        Some(real)
    };
    path.ancestors()
        .find_map(through)
        .unwrap_or_else(|| path.to_owned())
}

fn last_code(text: &[u8]) -> Option<&[u8]> {
    lines(text)
        .map(<[u8]>::trim_ascii)
        .rfind(|line| !line.is_empty() && !line.starts_with(b"#"))
}

fn opens_a_block(text: &[u8]) -> bool {
    let word = last_code(text).and_then(|line| line.rsplit(|byte| b" \t;".contains(byte)).next());
    matches!(word, Some(b"then" | b"else" | b"do" | b"{"))
}

fn lines(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

fn last_line_fingerprint(text: &[u8]) -> String {
    fingerprint(lines(text).next_back().unwrap_or_default())
}

/// Ends an unfinished last line, and one that a backslash would join to ours.
fn padding(text: &[u8]) -> usize {
    let finished = text.strip_suffix(b"\n");
    usize::from(!text.is_empty() && finished.is_none())
        + usize::from(finished.unwrap_or(text).ends_with(b"\\"))
}

/// Root may write anything, but a file without the permission is still meant to stay as it is.
fn is_read_only(path: &Path) -> bool {
    access(path, Access::WRITE_OK).is_err()
        || fs::metadata(path).is_ok_and(|file| file.permissions().readonly())
}

fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Ok(file) if !file.is_file() || file.len() > MOST_BYTES => {
            Err(ErrorKind::InvalidData.into())
        }
        _ => fs::read(path).map(Some),
    }
}

/// `None` stands for no file. Starts again if an editor saves the file meanwhile.
fn rewrite(target: &Path, edit: impl Fn(Option<&[u8]>) -> Option<Vec<u8>>) -> io::Result<()> {
    for _ in 0..MOST_ATTEMPTS {
        let old = read(target)?;
        let new = edit(old.as_deref());
        if new == old {
            return Ok(());
        }
        if old.is_some() && is_read_only(target) {
            return Err(ErrorKind::PermissionDenied.into());
        }
        let replacement = new
            .map(|new| Replacement::prepare(target, &new, 0o644))
            .transpose()?;
        if read(target)? == old {
            return replacement.map_or_else(|| fs::remove_file(target), Replacement::commit);
        }
    }
    Err(io::Error::other("another program keeps changing it"))
}
