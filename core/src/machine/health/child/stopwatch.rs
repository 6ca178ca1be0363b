//! Times work by the GPU's own clock.

use std::ptr::null_mut;
use std::time::{Duration, Instant};

use crate::machine::probe::native::Outcome;
use crate::machine::probe::native::cuda::Cuda;
use crate::machine::probe::native::library::Handle;
use crate::machine::probe::protocol::Failure;

/// Long enough to hide the cost of a launch, and short enough to keep a desktop smooth.
const BATCH_SECONDS: f64 = 0.02;
const LARGEST_BATCH: f64 = 64.0;

pub(super) struct Stopwatch {
    cuda: Cuda,
    start: Handle,
    end: Handle,
}

impl Stopwatch {
    pub fn new(cuda: Cuda) -> Outcome<Self> {
        let (mut start, mut end) = (null_mut(), null_mut());
        // SAFETY: both handles outlive the calls.
        unsafe {
            cuda.cuEventCreate(&mut start, 0)?;
            cuda.cuEventCreate(&mut end, 0)?;
        }
        Ok(Self { cuda, start, end })
    }

    /// The seconds that `work` takes on average, over `repeats` in a row.
    pub fn time(&self, repeats: u32, work: impl Fn() -> Outcome) -> Outcome<f64> {
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive, and `milliseconds` outlives the call.
        unsafe {
            self.cuda.cuEventRecord(self.start, null_mut())?;
            (0..repeats).try_for_each(|_| work())?;
            self.cuda.cuEventRecord(self.end, null_mut())?;
            self.cuda.cuEventSynchronize(self.end)?;
            self.cuda
                .cuEventElapsedTime(&mut milliseconds, self.start, self.end)?;
        }
        if milliseconds > 0.0 {
            return Ok(f64::from(milliseconds) / 1000.0 / f64::from(repeats));
        }
        Err(Failure::new("the GPU's clock did not advance"))
    }

    /// Times batches of each variant in turn, and gives the best with its seconds. Whatever
    /// disturbs a batch only ever slows it.
    pub fn fastest<V: Copy>(
        &self,
        variants: &[V],
        duration: Duration,
        work: impl Fn(V) -> Outcome,
    ) -> Outcome<(V, f64)> {
        let start = Instant::now();
        let mut latest = self.time(1, || work(variants[0]))?;
        let mut best = (variants[0], f64::INFINITY);
        for variant in variants.iter().copied().cycle() {
            let repeats = (BATCH_SECONDS / latest).clamp(1.0, LARGEST_BATCH) as u32;
            latest = self.time(repeats, || work(variant))?;
            if latest < best.1 {
                best = (variant, latest);
            }
            if start.elapsed() >= duration {
                break;
            }
        }
        Ok(best)
    }
}
