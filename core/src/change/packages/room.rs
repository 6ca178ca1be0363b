//! Whether a disk has room for a download.

use std::path::Path;

use crate::base::Error;
use crate::model::packages::size::{about, room_for};

/// Of the disk that has this path, or will have it.
pub(crate) fn free_bytes(path: &Path) -> Option<u64> {
    let disk = path
        .ancestors()
        .find_map(|folder| rustix::fs::statvfs(folder).ok())?;
    // Some network file systems report no size at all.
    (disk.f_blocks > 0).then(|| disk.f_bavail.saturating_mul(disk.f_frsize))
}

pub(crate) fn ensure_room(path: &Path, download: u64) -> Result<(), Error> {
    match free_bytes(path) {
        Some(free) if free < room_for(download) => Err(Error::Refused(format!(
            "the disk that holds {} has {} free, and this needs {}; make room and try again",
            path.display(),
            about(free),
            about(room_for(download))
        ))),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_download_that_the_disk_cannot_hold_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("not/made/yet");
        let error = ensure_room(&path, free_bytes(&path).unwrap()).unwrap_err();
        assert!(error.to_string().contains("make room"));
        assert!(ensure_room(&path, 1000).is_ok());
    }
}
