//! What a health test tells the user. `bench --json` prints exactly this.

use serde::{Deserialize, Serialize};

use crate::model::diagnosis::{CardStatus, Finding};
use crate::model::snapshot::health::Sample;

/// The result of a health test. Later releases may add fields, ids and verdicts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Health {
    pub format: u32,
    pub app_version: String,
    /// RFC 3339, in UTC.
    pub taken_at: String,
    /// The worst of the GPUs' verdicts.
    pub verdict: HealthVerdict,
    /// The verdict as one plain sentence.
    pub headline: String,
    /// In CUDA's order.
    pub gpus: Vec<GpuHealth>,
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HealthVerdict {
    Healthy,
    Incomplete,
    Slow,
    Faulty,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GpuHealth {
    pub name: String,
    pub verdict: HealthVerdict,
    /// How the test went, in plain sentences.
    pub summary: String,
    pub measurements: Vec<Measurement>,
    /// The reasons for a shortfall, with ids from docs/reference/health.md.
    pub findings: Vec<Finding>,
    /// The hardware's own figures, for "Details".
    pub details: Vec<String>,
    pub readings: Vec<Reading>,
    #[serde(default)]
    pub normal: NormalReadings,
}

/// What this card's sensors should show under load, where that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NormalReadings {
    pub least_megahertz: Option<u32>,
    pub most_watts: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measurement {
    /// `memory`, `upload`, `download`, `matrix` or `wrong_values`.
    pub id: String,
    pub title: String,
    pub status: CardStatus,
    /// One plain line.
    pub summary: String,
    pub value: Option<f64>,
    /// What the GPU's clocks, bus or link allow in theory, where that is known.
    pub ceiling: Option<f64>,
    pub unit: String,
}

/// The sensors at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reading {
    pub seconds: f64,
    pub celsius: Option<u32>,
    pub megahertz: Option<u32>,
    pub watts: Option<u32>,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HealthProgress {
    /// What is being done, in plain words.
    pub step: String,
    /// Of the GPU under test, so far.
    pub readings: Vec<Reading>,
    pub normal: NormalReadings,
}

impl Reading {
    pub(crate) fn of(sample: &Sample) -> Self {
        let Sample {
            celsius,
            megahertz,
            watts,
            ..
        } = *sample;
        Self {
            seconds: f64::from(sample.milliseconds) / 1000.0,
            celsius,
            megahertz,
            watts,
        }
    }
}
