//! Times copies between the GPU and the computer's own memory.
//!
//! Other work on the computer slows these for seconds at a time, on a shared host to a fifth. So
//! they are sampled all through the test, and the best counts.

use std::ptr::null_mut;
use std::time::Duration;

use super::kernels::{Buffer, Kernels};
use super::stopwatch::Stopwatch;
use super::{MEBIBYTE, rate};
use crate::machine::probe::native::Outcome;
use crate::machine::probe::native::cuda::Cuda;
use crate::machine::probe::native::library::Handle;

/// Only pinned memory reaches the link's speed, and WSL allows little of it.
const PINNED_SIZES: [usize; 2] = [128 * MEBIBYTE, 16 * MEBIBYTE];
const TIME_EACH_WAY: Duration = Duration::from_millis(500);
/// The chip rests during a copy, and the load is meant to heat it.
const SHARE_OF_LOAD: f64 = 0.05;
const SEED: u32 = 0x5EED;

/// What comes down from `source` goes back up to `destination`, where it is checked.
pub(super) struct Transfers<'a> {
    cuda: Cuda,
    kernels: &'a Kernels,
    stopwatch: &'a Stopwatch,
    host: Handle,
    source: Buffer,
    destination: Buffer,
    best_upload_seconds: f64,
    best_download_seconds: f64,
    sampled_seconds: f64,
}

impl<'a> Transfers<'a> {
    /// `None` where no memory can be pinned.
    pub fn measure(
        cuda: Cuda,
        kernels: &'a Kernels,
        stopwatch: &'a Stopwatch,
        first: Buffer,
        second: Buffer,
    ) -> Outcome<Option<Self>> {
        let mut host = null_mut();
        let mut sizes = PINNED_SIZES.into_iter().map(|bytes| bytes.min(first.bytes));
        // SAFETY: `host` outlives the call.
        let pinned =
            sizes.find(|bytes| unsafe { cuda.cuMemAllocHost_v2(&mut host, *bytes) }.is_ok());
        let Some(bytes) = pinned else { return Ok(None) };
        let mut transfers = Self {
            cuda,
            kernels,
            stopwatch,
            host,
            source: first.part(0, bytes),
            destination: second.part(0, bytes),
            best_upload_seconds: f64::INFINITY,
            best_download_seconds: f64::INFINITY,
            sampled_seconds: 0.0,
        };
        transfers.round_trip(|copy| Ok(stopwatch.fastest(&[()], TIME_EACH_WAY, |()| copy())?.1))?;
        Ok(Some(transfers))
    }

    /// Times one more copy each way, if the load so far has earned it. Overwrites both buffers.
    pub fn sample(&mut self, load_so_far: Duration) -> Outcome {
        let expected = self.best_upload_seconds + self.best_download_seconds;
        if self.sampled_seconds + expected <= SHARE_OF_LOAD * load_so_far.as_secs_f64() {
            let stopwatch = self.stopwatch;
            self.sampled_seconds += self.round_trip(|copy| stopwatch.time(1, copy))?;
        }
        Ok(())
    }

    /// Bytes each second to the GPU, and from it.
    pub fn speeds(&self) -> (u64, u64) {
        let bytes = self.source.bytes;
        (
            rate(bytes, self.best_upload_seconds),
            rate(bytes, self.best_download_seconds),
        )
    }

    /// Gives the seconds of one copy down and one up.
    fn round_trip(&mut self, time: impl Fn(&dyn Fn() -> Outcome) -> Outcome<f64>) -> Outcome<f64> {
        let Self {
            cuda,
            host,
            source,
            destination,
            ..
        } = *self;
        self.kernels.fill(source, SEED)?;
        // SAFETY: both sides of each copy hold that many bytes, and are never freed.
        let (download, upload) = unsafe {
            (
                time(&|| {
                    cuda.cuMemcpyDtoHAsync_v2(host, source.address, source.bytes, null_mut())
                })?,
                time(&|| {
                    cuda.cuMemcpyHtoDAsync_v2(destination.address, host, source.bytes, null_mut())
                })?,
            )
        };
        self.kernels.verify(destination, SEED)?;
        self.best_download_seconds = self.best_download_seconds.min(download);
        self.best_upload_seconds = self.best_upload_seconds.min(upload);
        Ok(download + upload)
    }
}
