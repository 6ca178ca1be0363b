//! Errors, text, quoting, GPU Ready's own folders, and writes that a crash cannot tear.

mod atomic;
mod error;
pub(crate) mod files;
mod folders;
pub(crate) mod json;
mod lock;
mod log;
mod preferences;
pub(crate) mod quoting;
pub(crate) mod text;
pub(crate) mod time;

use sha2::{Digest, Sha256};

pub(crate) use atomic::{Replacement, discard_replacement, write_atomically};
pub use error::Error;
pub(crate) use folders::{Folders, ensure_owned};
pub(crate) use lock::Lock;
pub use log::{log_file, start_log};
pub use preferences::{load_preference, save_preference};

/// The version of this release.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A short name that is the same whenever the bytes are.
pub(crate) fn fingerprint(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..6]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
