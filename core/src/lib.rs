//! The checks, trials and fixes behind GPU Ready.
//!
//! Everything exported here is promised for ever, so the modules stay private.

mod catalogue;
mod check;
mod desktop;
mod diagnosis;
mod environments;
mod error;
mod explain;
mod fix;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod health;
mod ollama;
mod packages;
mod probe;
mod process;
mod program;
mod report;
mod rules;
mod shell;
mod shortcut;
mod snapshot;
mod store;
mod system;
mod trial;
mod wording;

pub use diagnosis::{
    Area, Card, CardStatus, Diagnosis, Evidence, Finding, Fix, FixKind, Place, Severity, Step,
    Test, TestStatus, Verdict,
};
pub use error::Error;
pub use packages::{Framework, NewEnvironment, SetupPlan};
pub use process::Cancel;
pub use program::Program;
pub use shortcut::{has_shortcut, install_shortcut, remove_shortcut};
// Each of these modules marks its few public items `pub`, and all else `pub(crate)`.
pub use {
    check::*, desktop::*, environments::*, explain::*, fix::*, health::*, report::*, store::*,
};

/// The version of this release.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
