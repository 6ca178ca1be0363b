//! A minimal Debian with no desktop, in a scratch folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use tempfile::TempDir;

use super::kept;
use crate::support::{Machine, succeed};

/// The mounts are private, so they are gone before the folder is deleted.
const ENTER: &str = r#"mount -t proc proc "$0/proc" && exec chroot "$0" /bin/sh -ec "$1""#;

pub static ARCHIVE: LazyLock<PathBuf> = LazyLock::new(|| {
    assert!(
        rustix::process::geteuid().is_root(),
        "only root can make and enter a Debian root"
    );
    let archive = kept("debian-12.tar");
    if !archive.exists() {
        let (root, draft) = (TempDir::new().unwrap(), kept("debian-12.draft"));
        succeed(
            Command::new("debootstrap")
                .args(["--variant=minbase", "bookworm"])
                .arg(root.path()),
        );
        succeed(
            Command::new("tar")
                .arg("-cf")
                .arg(&draft)
                .arg("-C")
                .arg(root.path())
                .arg("."),
        );
        fs::rename(draft, &archive).unwrap();
    }
    archive
});

pub struct Debian(TempDir);

impl Debian {
    /// With a working fake driver, and a copy of this package in /tmp.
    pub fn holding(package: &Path) -> Self {
        let debian = Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        succeed(
            Command::new("tar")
                .arg("-xf")
                .arg(&*ARCHIVE)
                .arg("-C")
                .arg(debian.0.path()),
        );
        for file in ["/etc/resolv.conf", "/etc/hosts"] {
            fs::copy(file, debian.path(file)).unwrap();
        }
        fs::copy(
            package,
            debian.path("/tmp").join(package.file_name().unwrap()),
        )
        .unwrap();
        let machine = Machine::new();
        for library in fs::read_dir(machine.driver().path).unwrap().flatten() {
            let folder = debian.path("/usr/lib/x86_64-linux-gnu");
            fs::copy(library.path(), folder.join(library.file_name())).unwrap();
        }
        debian
    }

    pub fn path(&self, inside: &str) -> PathBuf {
        self.0.path().join(inside.trim_start_matches('/'))
    }

    pub fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("unshare");
        command
            .args(["--mount", "sh", "-c", ENTER])
            .arg(self.0.path())
            .arg(script);
        command
            .env_clear()
            .env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")
            .env("HOME", "/root");
        command.env("SHELL", "/bin/bash").stdin(Stdio::null());
        command
    }
}
