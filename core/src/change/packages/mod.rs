//! Repairing a Python environment's packages, and setting up a new environment.

pub(crate) mod aside;
pub(crate) mod companions;
pub(crate) mod conflicts;
pub(crate) mod history;
pub(crate) mod index;
mod later;
mod links;
pub(crate) mod managers;
pub(crate) mod record;
pub(crate) mod tree;

pub(crate) use history::{history, is_repair, recover, undo};

pub(crate) mod room;
