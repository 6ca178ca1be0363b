use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{XattrFlags, fsetxattr, getxattr, listxattr};
use tempfile::{Builder, NamedTempFile};

use crate::base::Error;

/// The most that Linux allows for an extended attribute, and for the list of their names.
const ATTRIBUTE_BYTES: usize = 1 << 16;

/// Follows a link, keeps the mode of an existing file, and makes a new one private.
pub(crate) fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    Builder::new()
        .prefix(".gpu-ready-")
        .tempfile_in(folder_of(&target))
        .and_then(|draft| Replacement::fill(draft, &target, contents.as_ref()))
        .and_then(Replacement::commit)
        .map_err(Error::file("write", path))
}

/// A file's next contents, complete and on disk beside it. Dropping it leaves the file alone.
pub(crate) struct Replacement {
    draft: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    /// Needs a lock: the draft has a fixed name, so that it can be found after a crash.
    pub fn prepare(target: &Path, contents: &[u8], new_file_mode: u32) -> io::Result<Self> {
        discard_replacement(target)?;
        let mode = if target.exists() {
            0o600
        } else {
            new_file_mode
        };
        let draft = Builder::new()
            .prefix(&draft_name(target))
            .rand_bytes(0)
            .permissions(fs::Permissions::from_mode(mode))
            .tempfile_in(folder_of(target))?;
        Self::fill(draft, target, contents)
    }

    fn fill(draft: NamedTempFile, target: &Path, contents: &[u8]) -> io::Result<Self> {
        let mut file = draft.as_file();
        file.write_all(contents)?;
        if let Ok(old) = fs::metadata(target) {
            let new = file.metadata()?;
            if (old.uid(), old.gid()) != (new.uid(), new.gid()) {
                fchown(file, Some(old.uid()), Some(old.gid()))?;
            }
            if old.permissions() != new.permissions() {
                file.set_permissions(old.permissions())?;
            }
            copy_attributes(target, file);
        }
        file.sync_all()?;
        Ok(Self {
            draft,
            target: target.to_owned(),
        })
    }

    pub fn commit(self) -> io::Result<()> {
        self.draft.persist(&self.target)?;
        // Some network and Windows file systems cannot flush a folder.
        if let Err(error) = File::open(folder_of(&self.target)).and_then(|file| file.sync_all()) {
            tracing::debug!(%error, "a folder was not flushed");
        }
        Ok(())
    }
}

/// Removes the draft that a killed [`Replacement::prepare`] left.
pub(crate) fn discard_replacement(target: &Path) -> io::Result<()> {
    let draft = folder_of(target).join(draft_name(target));
    match fs::symlink_metadata(&draft) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
        _ => fs::remove_file(draft),
    }
}

fn draft_name(target: &Path) -> OsString {
    let mut name = OsString::from(".");
    name.push(target.file_name().unwrap_or_default());
    name.push(".gpu-ready-draft");
    name
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Access lists and security labels are extended attributes.
fn copy_attributes(from: &Path, to: &File) {
    let (mut names, mut value) = (vec![0; ATTRIBUTE_BYTES], vec![0; ATTRIBUTE_BYTES]);
    let length = listxattr(from, &mut names[..]).unwrap_or(0);
    for name in names[..length]
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty())
    {
        let copied = getxattr(from, name, &mut value[..])
            .and_then(|length| fsetxattr(to, name, &value[..length], XattrFlags::empty()));
        if let Err(error) = copied {
            tracing::debug!(%error, "an extended attribute was not copied");
        }
    }
}
