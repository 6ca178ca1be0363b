//! Whoever can write to a library, or to a folder on a path list, can run code as the user.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{StatVfsMountFlags, statvfs};
use rustix::process::{getegid, geteuid};

/// The owner that a container shows for the host's root.
const UNMAPPED_USER: u32 = 65534;
/// Debian lets this group of administrators write to /usr/local.
const STAFF_GROUP: u32 = 50;

/// The file or folder, on the way to `path`, that lets another user change what is there.
pub(crate) fn open_to_others(path: &Path) -> Option<PathBuf> {
    let nearest = path.ancestors().find(|path| path.exists())?;
    let real = fs::canonicalize(nearest).ok()?;
    let is_open = |path: &&Path| {
        fs::metadata(path).is_ok_and(|file| {
            // In a sticky folder such as /tmp, others can add entries but not replace ours.
            let is_guarded = file.mode() & 0o1000 != 0 && ![nearest, &real].contains(path);
            !is_guarded && others_can_write(&file) && !is_mounted_read_only(path)
        })
    };
    real.ancestors()
        .chain(nearest.ancestors())
        .find(is_open)
        .map(Path::to_owned)
}

/// Many systems give each user a group of their own, and let that group write.
fn others_can_write(file: &Metadata) -> bool {
    let is_shared_group = ![0, STAFF_GROUP, getegid().as_raw()].contains(&file.gid());
    file.mode() & 0o002 != 0
        || file.mode() & 0o020 != 0 && is_shared_group
        || ![0, UNMAPPED_USER, geteuid().as_raw()].contains(&file.uid())
}

/// As WSL's driver store is, whose modes come from Windows and mean nothing.
fn is_mounted_read_only(path: &Path) -> bool {
    statvfs(path).is_ok_and(|mount| mount.f_flag.contains(StatVfsMountFlags::RDONLY))
}
