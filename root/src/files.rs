//! Reads and replaces files that only root can change, and follows no link.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::Result;

const LARGEST_BYTES: u64 = 4 << 20;

pub(crate) fn fingerprint(bytes: &[u8]) -> String {
    Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

pub(crate) fn failure(action: &str, path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("could not {action} {}: {error}", path.display())
}

/// `None` if it does not exist. Once this has passed, nobody but root can alter the way to it.
pub(crate) fn inspect(path: &Path) -> Result<Option<Metadata>> {
    let mut last = None;
    for part in Vec::from_iter(path.ancestors()).into_iter().rev() {
        let metadata = match part.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            found => found.map_err(failure("read", part))?,
        };
        let others_write = if metadata.gid() == 0 { 0o002 } else { 0o022 };
        let fault = if metadata.is_symlink() {
            "is a link"
        } else if !metadata.is_file() && !metadata.is_dir() {
            "is no plain file"
        } else if metadata.uid() != 0 || metadata.mode() & others_write != 0 {
            "can be changed by others than the administrator"
        } else {
            last = Some(metadata);
            continue;
        };
        return Err(format!(
            "{} {fault}, so GPU Ready leaves it alone",
            part.display()
        ));
    }
    Ok(last)
}

pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match inspect(path)? {
        None => Ok(None),
        Some(metadata) if metadata.len() > LARGEST_BYTES => {
            Err(format!("{} is larger than 4 MB", path.display()))
        }
        Some(_) => fs::read(path).map(Some).map_err(failure("read", path)),
    }
}

/// All at once, with the mode and group that it had.
pub(crate) fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    let (old, draft) = (inspect(path)?, draft_of(path));
    remove(&draft)?;
    let write = || {
        let mut file = OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&draft)?;
        file.write_all(contents)?;
        fchown(&file, None, old.as_ref().map(Metadata::gid))?;
        file.set_permissions(
            old.as_ref()
                .map_or(Permissions::from_mode(0o644), Metadata::permissions),
        )?;
        file.sync_all()?;
        fs::rename(&draft, path)?;
        File::open(path.parent().unwrap_or(path))?.sync_all()
    };
    write()
        .map_err(failure("write", path))
        .inspect_err(|_| drop(remove(&draft)))
}

/// No program reads a file with this ending from its folder of drop-ins.
pub(crate) fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("gpu-ready-draft")
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(failure("remove", path)),
    }
}
