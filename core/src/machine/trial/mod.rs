//! Runs a failing test again with candidate changes, and keeps the smallest that cures it.

mod runner;
mod search;
mod suspects;
mod trials;

pub(crate) use runner::{Experiment, TestRunner};
pub(crate) use suspects::{is_allowed, suspects, withheld};
pub(crate) use trials::{Budget, Steadiness, Trials, confirmations, may_be_crowding};
