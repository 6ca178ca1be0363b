//! Changes to the user's settings.
//!
//! The journal is the only truth. Scripts, links and hooks are made to match its active settings.

mod arrival;
mod by_hand;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod generated;
mod hook;
mod other_shells;
mod plan;
mod safety;
mod script;
mod setting;
#[cfg(test)]
mod tests;

pub(crate) use arrival::{arrives, bypass};
pub(crate) use by_hand::line_to_copy;
pub(super) use generated::folder as scripts_folder;
pub(crate) use plan::{Request, Unreachable, plan};
pub(super) use setting::{InstalledHooks, has_stray_lines, keep_only_active};
pub(crate) use setting::{SettingChange, active_fixes};
