//! Runs the health test and keeps the last one, and watches the cards.

mod last_test;
mod live;
mod run;

pub(crate) use last_test::load as last_test;
