//! Planning, applying and undoing changes to the user's settings.
//!
//! The journal is the only truth. Scripts, links and hooks are made to match its active fixes.

mod arrival;
mod by_hand;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod generated;
mod history;
mod hook;
mod journal;
mod plan;
mod record;
mod safety;
mod script;
#[cfg(test)]
mod tests;

pub(crate) use arrival::{arrives, bypass};
pub(crate) use by_hand::line_to_copy;
pub(crate) use history::active_fixes;
pub use history::{HistoryEntry, history, recover, undo};
pub(crate) use journal::Journal;
pub(crate) use plan::{Plan, Request, plan};
pub use record::FixState;
