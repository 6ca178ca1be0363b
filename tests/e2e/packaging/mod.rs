//! The packages, the menu entry and the Windows launcher, used as a user would.

pub mod debian;
mod entry;
mod linux;
mod manual;
mod windows;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use crate::support::{Outcome, kept, repository, succeed};

/// The package whose name has this ending. `GPU_READY_PACKAGES` may name a folder of built ones.
fn package(ending: &str) -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        env::var_os("GPU_READY_PACKAGES")
            .map(PathBuf::from)
            .unwrap_or_else(|| {
                let folder = kept("dist");
                fs::remove_dir_all(&folder).ok();
                succeed(
                    Command::new(repository().join("packaging/build"))
                        .arg("--output")
                        .arg(&folder),
                );
                folder
            })
    });
    let mut files = fs::read_dir(&*FOLDER)
        .unwrap()
        .map(|file| file.unwrap().path());
    files
        .find(|file| file.to_string_lossy().ends_with(ending))
        .expect(ending)
}

#[track_caller]
fn printed(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    Outcome::from(output).expect_code(0).stdout
}

/// `cp` writes it, since a file that this process has open for writing may refuse to run.
fn copy_program(from: impl AsRef<Path>, to: &Path) {
    succeed(Command::new("install").arg("-D").arg(from.as_ref()).arg(to));
}
