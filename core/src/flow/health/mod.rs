//! Runs the health test, and keeps the last one.

mod last_test;
mod run;

pub(crate) use last_test::load as last_test;
