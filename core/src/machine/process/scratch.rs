use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, io};

use tempfile::TempDir;

use super::watchdog::Watchdog;

/// A private folder for a child's files. It goes when this is dropped, or GPU Ready is killed.
pub(crate) struct ScratchFolder {
    folder: TempDir,
    _watchdog: Watchdog,
}

impl ScratchFolder {
    pub fn new() -> io::Result<Self> {
        Self::filled(|_| Ok(()))
    }

    /// A full or missing temporary folder may be the very fault under test, so others are tried.
    pub fn filled(fill: impl Fn(&Path) -> io::Result<()>) -> io::Result<Self> {
        let inside = |parent: &Path| {
            let folder = tempfile::Builder::new()
                .prefix("gpu-ready-")
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(parent)?;
            // The second try is for a file that a dying child has only just made.
            let remove = r#"rm -rf -- "$1"; sleep 1; rm -rf -- "$1""#;
            let scratch = Self {
                _watchdog: Watchdog::start(remove, [folder.path()]),
                folder,
            };
            fill(scratch.path()).map(|()| scratch)
        };
        (inside(&env::temp_dir()).or_else(|_| inside(Path::new("/tmp"))))
            .or_else(|_| inside(Path::new("/dev/shm")))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
