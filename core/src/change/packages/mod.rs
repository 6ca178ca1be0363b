//! Changes to a Python environment's packages.

pub(crate) mod add_ons;
mod backup;
mod conflicts;
pub(crate) mod index;
mod later_work;
mod links;
pub(crate) mod managers;
mod repair;
pub(crate) mod room;
pub(super) mod tree;

pub(crate) use repair::{PUTTING_BACK, PackageChange};
