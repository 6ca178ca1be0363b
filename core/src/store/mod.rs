//! GPU Ready's own folders, and writing files so that a crash leaves no half of one.

mod atomic;
mod folders;
pub(crate) mod json;
mod lock;
mod log;
mod preferences;
pub(crate) mod time;

pub(crate) use atomic::{Replacement, discard_replacement, write_atomically};
pub(crate) use folders::{Folders, ensure_owned};
pub(crate) use lock::Lock;
pub use log::{log_file, start_log};
pub use preferences::{load_preference, save_preference};
