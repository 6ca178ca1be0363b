//! Drives the loops: check, fix, repair, set up and measure.

mod app_option;
pub(crate) mod apps;
pub(crate) mod check;
pub(crate) mod child;
pub(crate) mod fixing;
pub(crate) mod health;
mod meter;
pub(crate) mod notebook;
pub(crate) mod outcome;
mod past_checks;
mod repair;
mod routing;
pub(crate) mod setup;
pub(crate) mod system;
