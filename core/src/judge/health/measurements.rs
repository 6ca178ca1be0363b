//! Each speed beside its ceiling.

use super::ceilings;
use crate::model::diagnosis::CardStatus;
use crate::model::health::Measurement;
use crate::model::snapshot::health::{End, GpuTest};

/// A healthy GPU reaches 70 to 92% of its memory's ceiling, less with error correction.
const LEAST_MEMORY_SHARE: f64 = 0.5;
/// The computer's own memory often holds a fast link back.
const LEAST_LINK_SHARE: f64 = 0.2;
/// Cards with a small power budget, such as the T4, reach only about 40%.
const LEAST_MATRIX_SHARE: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Speed {
    Memory,
    Upload,
    Download,
    Matrix,
}

impl Speed {
    pub const ALL: [Self; 4] = [Self::Memory, Self::Upload, Self::Download, Self::Matrix];

    /// Far below the ceiling, whatever the reason.
    pub fn falls_short(self, test: &GpuTest) -> bool {
        let least = self.least_share();
        let (value, ceiling) = self.figures(test);
        value
            .zip(ceiling)
            .is_some_and(|(value, ceiling)| value < least * ceiling)
    }

    fn least_share(self) -> f64 {
        match self {
            Self::Memory => LEAST_MEMORY_SHARE,
            Self::Upload | Self::Download => LEAST_LINK_SHARE,
            Self::Matrix => LEAST_MATRIX_SHARE,
        }
    }

    fn id_and_title(self) -> (&'static str, &'static str) {
        match self {
            Self::Memory => ("memory", "Memory speed"),
            Self::Upload => ("upload", "Sending data"),
            Self::Download => ("download", "Fetching data"),
            Self::Matrix => ("matrix", "Calculating"),
        }
    }

    pub fn measurement(self, test: &GpuTest, is_held_back: bool) -> Measurement {
        let (id, title) = self.id_and_title();
        let unit = if self == Self::Matrix {
            "TFLOP/s"
        } else {
            "GB/s"
        };
        let (value, ceiling) = self.figures(test);
        let status = match value {
            None => CardStatus::NotChecked,
            Some(_) if is_held_back => CardStatus::NeedsAttention,
            Some(_) => CardStatus::Working,
        };
        let source = if matches!(self, Self::Upload | Self::Download) {
            "link"
        } else {
            "card"
        };
        let summary = match (value, ceiling) {
            (Some(value), Some(ceiling)) => format!(
                "{} {unit}, {:.0}% of the {} that this {source} is rated for.",
                rounded(value),
                100.0 * value / ceiling,
                rounded(ceiling)
            ),
            (Some(value), None) => {
                format!(
                    "{} {unit}. There is no rating to compare it with.",
                    rounded(value)
                )
            }
            (None, _) => self.why_unmeasured(test).to_owned(),
        };
        let (id, title, unit) = (id.to_owned(), title.to_owned(), unit.to_owned());
        Measurement {
            id,
            title,
            status,
            summary,
            value,
            ceiling,
            unit,
        }
    }

    /// The speed and its ceiling, in the unit that is shown.
    fn figures(self, test: &GpuTest) -> (Option<f64>, Option<f64>) {
        let (value, ceiling, unit) = match self {
            Self::Memory => (test.memory_speed, ceilings::memory(test), 1e9),
            Self::Upload => (test.upload_speed, ceilings::transfers(test), 1e9),
            Self::Download => (test.download_speed, ceilings::transfers(test), 1e9),
            Self::Matrix => (test.matrix_speed, ceilings::matrices(test), 1e12),
        };
        let scaled = |number: f64| (number / unit * 100.0).round() / 100.0;
        (
            value.map(|value| scaled(value as f64)),
            ceiling.map(scaled).filter(|it| *it > 0.0),
        )
    }

    fn why_unmeasured(self, test: &GpuTest) -> &'static str {
        match self {
            _ if test.end != End::Finished => NOT_REACHED,
            Self::Matrix if test.matrix_failure.is_some() => {
                "This needs NVIDIA's cuBLAS library, and the copy here did not work."
            }
            Self::Matrix => "This needs NVIDIA's cuBLAS library, which comes with PyTorch or JAX.",
            _ => "The computer would not set memory aside for this.",
        }
    }
}

impl Measurement {
    /// The share of its ceiling from which a speed is normal.
    pub fn least_normal_share(&self) -> Option<f64> {
        let is_it = |speed: &Speed| speed.id_and_title().0 == self.id;
        Speed::ALL.into_iter().find(is_it).map(Speed::least_share)
    }
}

const NOT_REACHED: &str = "The test ended before this step.";

pub(super) fn wrong_values(test: &GpuTest) -> Measurement {
    let checked = count(test.checked_values);
    let (status, summary) = match test.wrong_values {
        0 if test.end == End::Finished => (
            CardStatus::Working,
            format!("All {checked} checked values were right."),
        ),
        0 => (CardStatus::NotChecked, NOT_REACHED.to_owned()),
        wrong => (
            CardStatus::NotWorking,
            format!("{} of {checked} values came out wrong.", count(wrong)),
        ),
    };
    Measurement {
        id: "wrong_values".to_owned(),
        title: "Right answers".to_owned(),
        value: (status != CardStatus::NotChecked).then_some(test.wrong_values as f64),
        ceiling: None,
        unit: "values".to_owned(),
        status,
        summary,
    }
}

fn rounded(number: f64) -> String {
    if number < 100.0 {
        format!("{number:.1}")
    } else {
        format!("{number:.0}")
    }
}

fn count(number: u64) -> String {
    match number {
        ..2_000_000 => number.to_string(),
        2_000_000..2_000_000_000 => format!("{} million", number / 1_000_000),
        _ => format!("{} billion", number / 1_000_000_000),
    }
}
