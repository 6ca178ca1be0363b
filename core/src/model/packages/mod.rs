//! What is known about Python packages, and the operations that change them.

pub(crate) mod builds;
pub(crate) mod frameworks;
mod operation;
pub(crate) mod size;

pub(crate) use operation::{Action, Operation, Repair, Tool, name_of};
