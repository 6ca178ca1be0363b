//! Runs a failing test again with candidate changes, and keeps the smallest that cures it.

mod bench;
mod search;
mod suspects;
mod trials;

pub(crate) use bench::Bench;
pub(crate) use suspects::{is_allowed, suspects, withheld};
pub(crate) use trials::{Budget, Steadiness, Trials};
