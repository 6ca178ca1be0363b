//! One GPU's test, with the readings that several rules share.

use super::Shortfall;
use crate::judge::health::measurements::Speed;
use crate::model::diagnosis::{Finding, Step};
use crate::model::health::NormalReadings;
use crate::model::snapshot::health::{End, GpuTest, HealthTest, Phase, Sample};

/// Fewer samples than this could all be from one passing moment.
const LEAST_SAMPLES: usize = 5;
/// Below this share of its rated clock, a GPU has lost speed that a person would notice.
const NOTICEABLE: f64 = 0.75;
const LAPTOP_WORDS: [&str; 4] = ["Laptop", "Max-Q Design", "Mobile", " MX"];

// `nvmlClocksEventReason` bits, from nvml.h.
pub(super) const POWER_CAP: u64 = 0x4;
pub(super) const HARDWARE_SLOWDOWN: u64 = 0x8;
pub(super) const SOFTWARE_HEAT: u64 = 0x20;
pub(super) const HARDWARE_HEAT: u64 = 0x40;
pub(super) const POWER_BRAKE: u64 = 0x80;

pub(in crate::judge::health) struct Case<'a> {
    pub test: &'a GpuTest,
    pub is_laptop: bool,
    is_wsl: bool,
    /// The samples under load.
    load: Vec<&'a Sample>,
}

impl NormalReadings {
    pub(crate) fn of(test: &GpuTest) -> Self {
        let least = |rated| (NOTICEABLE * f64::from(rated)) as u32;
        Self {
            least_megahertz: test.hardware.megahertz.map(least),
            most_watts: test.limits.watts.max(test.limits.default_watts),
        }
    }
}

impl<'a> Case<'a> {
    pub fn new(machine: &HealthTest, test: &'a GpuTest) -> Self {
        let is_mobile = LAPTOP_WORDS
            .iter()
            .any(|word| test.hardware.name.contains(word));
        let load: Vec<&Sample> = test.samples_of(Phase::Load).collect();
        let is_telling = test.end == End::Finished && load.len() >= LEAST_SAMPLES;
        Self {
            test,
            is_laptop: machine.has_battery || is_mobile || test.limits.is_on_battery,
            is_wsl: machine.is_wsl,
            // The first third is left out, since heat takes time to build up.
            load: if is_telling {
                load[load.len() / 3..].to_vec()
            } else {
                Vec::new()
            },
        }
    }

    pub fn hottest(&self) -> Option<u32> {
        self.test
            .samples
            .iter()
            .filter_map(|sample| sample.celsius)
            .max()
    }

    /// The driver gave one of these reasons for at least half of the load.
    pub fn is_flagged(&self, reasons: u64) -> bool {
        let flagged = self
            .load
            .iter()
            .filter(|sample| sample.clock_reasons & reasons != 0)
            .count();
        flagged > 0 && flagged * 2 >= self.load.len()
    }

    /// The usual clock under load is below this share of the rated one.
    pub fn clock_is_below(&self, share: f64) -> bool {
        self.clocks()
            .is_some_and(|(usual, rated)| f64::from(usual) < share * f64::from(rated))
    }

    pub fn has_lost_clock(&self) -> bool {
        self.clock_is_below(NOTICEABLE)
    }

    /// Completes a finding about a low clock.
    pub fn slowed_by(&self, finding: Finding) -> Option<Shortfall> {
        let (usual, rated) = self.clocks()?;
        let percent = 100.0 * f64::from(usual) / f64::from(rated);
        let finding = finding
            .with_effect(format!(
                "Under hard work, it runs at {percent:.0}% of its full clock speed."
            ))
            .with_evidence(format!(
                "Under load it ran at {usual} MHz. It is rated for {rated}."
            ));
        let memory = Some(Speed::Memory).filter(|speed| speed.falls_short(self.test));
        Some(Shortfall {
            finding,
            slows: memory.into_iter().chain([Speed::Matrix]).collect(),
        })
    }

    /// A step where the driver's settings live, which on WSL is Windows.
    pub fn as_administrator(&self, purpose: &str, command: &str) -> Step {
        if self.is_wsl {
            Step::windows(format!(
                "{purpose} Run this in a terminal opened as Administrator."
            ))
            .with_command(command)
        } else {
            Step::linux(purpose).with_command(format!("sudo {command}"))
        }
    }

    /// The median under load, and the rated one.
    fn clocks(&self) -> Option<(u32, u32)> {
        let mut clocks: Vec<u32> = self
            .load
            .iter()
            .filter_map(|sample| sample.megahertz)
            .collect();
        clocks.sort_unstable();
        clocks
            .get(clocks.len() / 2)
            .copied()
            .zip(self.test.hardware.megahertz)
    }
}
