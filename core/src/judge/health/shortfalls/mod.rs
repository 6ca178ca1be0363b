//! The reasons for a shortfall, one in each file. Each needs both a cause and a real loss of speed.

mod another_program;
mod case;
mod clock_held_down;
mod heat;
mod narrow_link;
mod power_cap;
mod power_supply;
mod unexplained_slowness;
mod wrong_values;

pub(super) use case::Case;

use super::measurements::Speed;
use crate::model::diagnosis::{Area, Finding, Fix, Severity, Step};

pub(super) struct Shortfall {
    pub finding: Finding,
    pub slows: Vec<Speed>,
}

/// The worst first.
pub(super) fn find(case: &Case) -> Vec<Shortfall> {
    let of_clock = of_heat_or_power(case).or_else(|| clock_held_down::find(case));
    let of_chip = another_program::find(case, of_clock.is_some());
    let mut found: Vec<Shortfall> = [
        wrong_values::find(case),
        of_clock,
        of_chip,
        narrow_link::find(case),
    ]
    .into_iter()
    .flatten()
    .collect();
    found.extend(unexplained_slowness::find(case, &found));
    found.sort_by_key(|shortfall| shortfall.finding.severity);
    found
}

/// A low clock has one cause, although the driver often flags several.
pub(super) fn of_heat_or_power(case: &Case) -> Option<Shortfall> {
    let rules = [heat::find, power_supply::find, power_cap::find];
    rules.iter().find_map(|rule| rule(case))
}

fn warning(id: &str, title: &str, cause: impl Into<String>) -> Finding {
    Finding::new(id, Area::GraphicsCard, title, cause).with_severity(Severity::Warning)
}

/// For steps that need no command, and are the same in Linux and Windows.
fn advice(summary: &str, steps: &[&str]) -> Fix {
    Fix::manual(summary, steps.iter().copied().map(Step::linux).collect())
}
