//! Whether other work is running on a GPU, from its sensors alone.

use crate::model::snapshot::health::{GpuTest, Sample};

/// A program that computes is at work from this much use on; drawing a desktop can take more.
const COMPUTING_PERCENT: u32 = 15;
const DRAWING_PERCENT: u32 = 60;

/// `samples` were taken while the test itself did nothing.
pub(crate) fn is_busy(test: &GpuTest, samples: &[Sample]) -> bool {
    let threshold = if test.programs.is_empty() {
        DRAWING_PERCENT
    } else {
        COMPUTING_PERCENT
    };
    let is_at_work = |sample: &&Sample| {
        // At idle clocks, a desktop alone keeps a GPU busy for much of the time.
        let clocks = sample.megahertz.zip(test.hardware.megahertz);
        let is_awake = clocks.is_none_or(|(now, rated)| now * 3 >= rated);
        let power = sample.watts.zip(test.limits.watts);
        match sample.busy_percent {
            Some(percent) => percent >= threshold && (is_awake || percent >= 90),
            // MIG tells no use, and its power is that of its neighbours too.
            None if test.limits.is_partition => !test.programs.is_empty(),
            None => power.is_some_and(|(watts, limit)| watts * 2 > limit),
        }
    };
    samples.iter().filter(is_at_work).count() * 4 > samples.len()
}
