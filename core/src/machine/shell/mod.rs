//! What a new terminal would have, which line gave it that, and each shell's way of writing it.

mod attendant;
mod base;
mod capture;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod origin;
mod payload;
mod startup;
mod terminal;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod trace;
mod user;

pub(crate) use base::current as without_terminal;
pub(crate) use capture::{Capture, TerminalKind, capture, capture_for, capture_kind, terminals};
pub(crate) use origin::origins;
#[cfg(test)]
pub(crate) use origin::origins_for;
pub(crate) use payload::{new_token, run_child};
pub(crate) use startup::startup_files;
pub(crate) use user::{Shell, User};

/// Set while GPU Ready reads a terminal's settings, so that a start-up file can skip tmux.
const CAPTURE_VARIABLE: &str = "GPU_READY_CAPTURE";
/// `1` makes the generated scripts do nothing.
const DISABLE_VARIABLE: &str = "GPU_READY_DISABLE";
/// The ids of the fixes that the generated scripts leave out, with spaces between.
pub(crate) const SKIP_VARIABLE: &str = "GPU_READY_SKIP";
/// With a variable's name: `=` and its value before any fix, or nothing if it was unset.
const BEFORE_PREFIX: &str = "GPU_READY_BEFORE_";
