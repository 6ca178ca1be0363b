//! Measures whether a working GPU is as fast as it should be. docs/reference/health.md has the method.

mod busy;
mod ceilings;
mod child;
mod cublas_copies;
mod judge;
mod last_test;
mod measurements;
mod messages;
mod outcome;
mod run;
mod shortfalls;
#[cfg(test)]
mod tests;

pub(crate) use child::run_child;
pub(crate) use judge::judge as judge_health;
pub(crate) use last_test::load as last_test;
pub use outcome::{GpuHealth, Health, HealthProgress, HealthVerdict, Measurement, Reading};
