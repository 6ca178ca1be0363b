//! What a health test measured. Any sensor can be missing, above all on WSL.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct HealthTest {
    /// RFC 3339, in UTC.
    pub taken_at: String,
    pub is_wsl: bool,
    pub has_battery: bool,
    pub gpus: Vec<GpuTest>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct GpuTest {
    pub hardware: Hardware,
    pub limits: Limits,
    /// Bytes read plus bytes written each second.
    pub memory_speed: Option<u64>,
    /// Bytes each second.
    pub upload_speed: Option<u64>,
    pub download_speed: Option<u64>,
    /// Floating-point operations each second.
    pub matrix_speed: Option<u64>,
    /// The copy of cuBLAS that was measured.
    pub matrix_library: Option<String>,
    /// Why the copies that were found could not be measured.
    pub matrix_failure: Option<String>,
    pub checked_values: u64,
    pub wrong_values: u64,
    /// The other programs that compute on this GPU. A name is empty where NVML has none.
    pub programs: Vec<String>,
    pub samples: Vec<Sample>,
    pub end: End,
}

/// As CUDA describes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Hardware {
    pub name: String,
    pub compute_capability: (u32, u32),
    pub multiprocessors: Option<u32>,
    /// The rated boost clock. NVML's maximum is a ceiling that GeForce cards never reach.
    pub megahertz: Option<u32>,
    pub memory_megahertz: Option<u32>,
    pub memory_bus_bits: Option<u32>,
    /// It shares the computer's memory, and has no link.
    pub is_integrated: bool,
}

/// As NVML gives them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Limits {
    pub watts: Option<u32>,
    pub default_watts: Option<u32>,
    pub link: Option<PcieLink>,
    pub is_on_battery: bool,
    /// A MIG instance or a virtual GPU, which gets only a share of the card.
    pub is_partition: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct PcieLink {
    pub generation: u32,
    pub lanes: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Sample {
    pub milliseconds: u32,
    pub phase: Phase,
    pub celsius: Option<u32>,
    pub megahertz: Option<u32>,
    pub watts: Option<u32>,
    pub busy_percent: Option<u32>,
    /// NVML's `nvmlClocksEventReason` bits.
    pub clock_reasons: u64,
    pub link: Option<PcieLink>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    #[default]
    Start,
    /// Before the test has touched the GPU.
    Watch,
    Prepare,
    Memory,
    Transfers,
    Matrices,
    Load,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum End {
    #[default]
    Unfinished,
    Finished,
    Cancelled,
    /// The test left the GPU to another program.
    Busy,
    LowMemory {
        free_bytes: u64,
    },
    Failed {
        phase: Phase,
        code: Option<i32>,
        detail: String,
    },
}

impl GpuTest {
    pub fn samples_of(&self, phase: Phase) -> impl Iterator<Item = &Sample> {
        self.samples
            .iter()
            .filter(move |sample| sample.phase == phase)
    }
}

impl fmt::Display for PcieLink {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "PCIe {}.0 x{}", self.generation, self.lanes)
    }
}
