//! Whether a working GPU is as fast as it should be. docs/reference/health.md has the method.

pub(crate) mod busy;
pub(crate) mod ceilings;
pub(crate) mod fits;
mod measurements;
mod shortfalls;
#[cfg(test)]
mod tests;
mod verdict;
pub(crate) mod watch;

pub(crate) use verdict::judge as judge_health;
