//! Whether a working GPU is as fast as it should be. docs/reference/health.md has the method.

pub(crate) mod busy;
pub(crate) mod ceilings;
mod measurements;
mod shortfalls;
#[cfg(test)]
mod tests;
mod verdict;

pub(crate) use verdict::judge as judge_health;
