//! What a GPU's own clocks, bus and link allow in theory.

use crate::model::snapshot::health::{GpuTest, Hardware, PcieLink, Phase};

/// Bytes each second in one lane and direction, by PCIe generation, less the line coding.
const LANE_SPEEDS: [f64; 6] = [0.25e9, 0.5e9, 0.985e9, 1.969e9, 3.938e9, 7.563e9];
/// Cards often run above their rated clocks.
const BOOST: f64 = 1.35;

/// Of the matrices. Sums are always made in single precision, as PyTorch makes them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    Half,
    Single,
}

impl Precision {
    /// Half where there are tensor cores, which the Turing cards without "RTX" lack but for the T4.
    pub fn of(hardware: &Hardware) -> Self {
        let is_named = |word| hardware.name.contains(word);
        match hardware.compute_capability {
            (..7, _) => Self::Single,
            (7, 5) if !is_named("RTX") && !hardware.name.ends_with("T4") => Self::Single,
            _ => Self::Half,
        }
    }
}

/// Bytes each second. CUDA gives the clock such that every kind of memory moves data twice a cycle.
pub(crate) fn memory(test: &GpuTest) -> Option<f64> {
    let hardware = &test.hardware;
    let bits = f64::from(hardware.memory_bus_bits?) * f64::from(hardware.memory_megahertz?) * 2e6;
    let ceiling = Some(bits / 8.0).filter(|_| is_whole_card(test));
    unless_exceeded(ceiling?, test.memory_speed, 1.1)
}

/// Bytes each second in one direction. Some systems have a faster path than the link that shows.
pub(crate) fn transfers(test: &GpuTest) -> Option<f64> {
    let link = working_link(test).filter(|_| is_whole_card(test))?;
    let lane = LANE_SPEEDS.get((link.generation as usize).checked_sub(1)?)?;
    unless_exceeded(
        lane * f64::from(link.lanes),
        test.upload_speed.max(test.download_speed),
        1.02,
    )
}

/// The best state of the link while data crossed it. An idle link slows down to save power.
pub(crate) fn working_link(test: &GpuTest) -> Option<PcieLink> {
    test.samples_of(Phase::Transfers)
        .filter_map(|sample| sample.link)
        .max()
}

/// Operations each second at the rated clock.
pub(crate) fn matrices(test: &GpuTest) -> Option<f64> {
    let hardware = &test.hardware;
    let cycles = f64::from(hardware.multiprocessors?) * f64::from(hardware.megahertz?) * 1e6;
    let operations = operations_each_cycle(hardware).filter(|_| !test.limits.is_partition)?;
    unless_exceeded(cycles * f64::from(operations), test.matrix_speed, BOOST)
}

/// Of one multiprocessor, from the dense figures in NVIDIA's architecture papers.
fn operations_each_cycle(hardware: &Hardware) -> Option<u32> {
    let name = &hardware.name;
    // These sum half-precision products at half the rate of the same chip in other cards.
    let is_halved = name.contains("GeForce") || name.ends_with("L40");
    match (Precision::of(hardware), hardware.compute_capability) {
        _ if name.ends_with("H20") || name.contains("H20-") || name.contains("CMP") => None,
        (Precision::Single, (6, 0) | (7, 5)) => Some(128),
        (Precision::Single, (5 | 6, _)) => Some(256),
        (Precision::Half, (7, 0 | 5) | (8, 6 | 9) | (12, 0)) => {
            Some(if is_halved { 512 } else { 1024 })
        }
        (Precision::Half, (8, 0)) => Some(2048),
        (Precision::Half, (9, 0)) => Some(4096),
        (Precision::Half, (10, 0 | 3)) => Some(8192),
        _ => None,
    }
}

fn is_whole_card(test: &GpuTest) -> bool {
    !test.hardware.is_integrated && !test.limits.is_partition
}

/// A ceiling that the GPU beat came from figures that do not describe it.
fn unless_exceeded(ceiling: f64, measured: Option<u64>, margin: f64) -> Option<f64> {
    let holds = measured.is_none_or(|measured| measured as f64 <= ceiling * margin);
    (ceiling > 0.0 && holds).then_some(ceiling)
}
