//! Builds the released commit, with the dependencies that are already compiled in target/.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{kept, repository, succeed};

const RELEASED_COMMIT: &str = "dd38ff17bc4023ad8949300498aad39172685b83";

static RELEASED_SOURCE: LazyLock<PathBuf> = LazyLock::new(|| {
    let source = kept(RELEASED_COMMIT);
    if !source.exists() {
        let archive = tempfile::NamedTempFile::new().unwrap();
        let mut git = Command::new("git");
        git.current_dir(repository())
            .args(["archive", RELEASED_COMMIT, "--output"])
            .arg(archive.path());
        assert!(
            git.status().expect("tests/run installs git").success(),
            "this test needs a clone with the whole history: try `git fetch --unshallow`"
        );
        let unpacked = tempfile::tempdir_in(kept("")).unwrap();
        succeed(
            Command::new("tar")
                .args(["--extract", "--touch", "--file"])
                .arg(archive.path())
                .current_dir(&unpacked),
        );
        fs::rename(unpacked.keep(), &source).unwrap();
    }
    source
});

#[derive(Clone, Copy)]
pub enum Version {
    Released,
    Today,
}

impl Version {
    /// Where its binary and its documents go, so that neither replaces the one in target/.
    fn output(self) -> PathBuf {
        kept(match self {
            Self::Released => "output-released",
            Self::Today => "output-today",
        })
    }

    fn cargo(self, arguments: &[&str]) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(arguments)
            .arg("--locked")
            .env("CARGO_TARGET_DIR", self.output())
            .env("CARGO_BUILD_BUILD_DIR", kept("").parent().unwrap());
        match self {
            Self::Today => cargo.current_dir(repository()),
            // Cargo would give both versions' crates the same file names. It keeps those of a
            // wrapper apart, even of one that does nothing:
            // https://doc.rust-lang.org/cargo/reference/config.html#buildrustc-workspace-wrapper
            Self::Released => cargo
                .current_dir(&*RELEASED_SOURCE)
                .env("RUSTC_WORKSPACE_WRAPPER", "/usr/bin/env"),
        };
        cargo
    }

    /// Returns the file in which rustdoc describes this version of `gpu-ready-core`.
    pub fn document_core(self) -> PathBuf {
        let documents = self.output().join("doc");
        fs::remove_dir_all(&documents).ok();
        succeed(
            self.cargo(&["doc", "--no-deps", "--package=gpu-ready-core"])
                .env("RUSTDOC", rustdoc_json()),
        );
        documents.join("gpu_ready_core.json")
    }
}

pub fn rustdoc_json() -> PathBuf {
    repository().join("tests/e2e/released/rustdoc-json")
}

pub fn released_binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        // With the examples, dependencies get the features that `cargo test` compiled them with.
        succeed(&mut Version::Released.cargo(&["build", "--workspace", "--bins", "--examples"]));
        Version::Released.output().join("debug/gpu-ready")
    });
    &BINARY
}
