//! A scratch machine for the real binary: a home folder, a fake driver and fake frameworks.
//!
//! ```ignore
//! let machine = Machine::new();
//! machine.install_jax();
//! machine.driver().steer("cuInit", Fault::Returns(999), &[When::Set("BAD")]);
//! machine.bashrc("export BAD=1");
//! assert_eq!(machine.check(&[]).alarm_ids(), ["setting-breaks-gpu"]);
//! ```

mod libraries;
mod machine;
mod outcome;
mod own_apps;
mod python;
mod steering;

use std::path::{Path, PathBuf};

pub use libraries::Libraries;
pub use machine::Machine;
pub use outcome::Outcome;
pub use steering::{Fault, When};

/// A file or folder under tests/fake.
fn fake(name: &str) -> PathBuf {
    repository().join("tests/fake").join(name)
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A path under target/tmp, which is kept from one run to the next.
pub fn kept(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

pub fn succeed(command: &mut std::process::Command) {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}
