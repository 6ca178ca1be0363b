//! Drives the loops: check, fix, repair, set up and measure.

pub(crate) mod check;
pub(crate) mod child;
pub(crate) mod fixing;
pub(crate) mod health;
mod meter;
pub(crate) mod notebook;
pub(crate) mod outcome;
mod past_checks;
mod repair;
pub(crate) mod setup;
