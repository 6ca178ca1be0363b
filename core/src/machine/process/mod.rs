//! The only code that starts, times and kills children.

mod environment;
mod job;
mod output;
mod parallel;
mod pty;
mod scratch;
mod strays;
mod watchdog;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use environment::{Environment, is_executable};
pub(crate) use job::{Finished, Job, OUTPUT_VARIABLE};
pub(crate) use parallel::{Slots, both, found_in_time, side_by_side};
pub(crate) use pty::{InputMode, Pty};
pub(crate) use scratch::ScratchFolder;
pub(crate) use strays::JOB_VARIABLE;

/// Stops a running check or fix from another thread. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    parent: Option<Box<Cancel>>,
}

impl Cancel {
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::Relaxed) || self.parent.as_deref().is_some_and(Self::is_cancelled)
    }

    /// One that stops with this one, and can also be stopped alone.
    pub(crate) fn child(&self) -> Self {
        Self {
            flag: Arc::default(),
            parent: Some(Box::new(self.clone())),
        }
    }
}

/// The hidden first argument with which GPU Ready starts itself as a child.
pub(crate) const CHILD_ARGUMENT: &str = "__child";

/// GPU Ready's own binary, for [`CHILD_ARGUMENT`].
pub(crate) fn own_binary() -> std::path::PathBuf {
    // After an upgrade the path is gone, but the kernel still holds the running file.
    std::env::current_exe()
        .ok()
        .filter(|path| path.exists())
        .unwrap_or_else(|| format!("/proc/{}/exe", std::process::id()).into())
}
