//! Launches the kernels of resources/kernels/health.ptx, and counts the wrong values that they find.

use std::cell::Cell;
use std::ffi::CStr;
use std::ptr::null_mut;
use std::time::Duration;

use super::stopwatch::Stopwatch;
use crate::machine::probe::native::Outcome;
use crate::machine::probe::native::cuda::{Address, Cuda};
use crate::machine::probe::native::library::Handle;
use crate::machine::probe::protocol::Failure;

const SOURCE: &str = include_str!("../../../../../resources/kernels/health.ptx");
const THREADS: usize = 256;
const WORD: usize = size_of::<u32>();
const CHURN_STEPS: u64 = 4096;
const CHURN_BLOCKS_PER_MULTIPROCESSOR: usize = 64;
const CHURN_CHAINS: usize = 4;
const WARP: u8 = 32;

/// Which is fastest differs between GPUs, so the test tries them all.
const COPY_SHAPES: [CopyShape; 6] = [
    CopyShape {
        kernel: c"copy_once",
        bytes_per_thread: 16,
        threads: 128,
    },
    CopyShape {
        kernel: c"copy_once",
        bytes_per_thread: 16,
        threads: 256,
    },
    CopyShape {
        kernel: c"copy_once",
        bytes_per_thread: 16,
        threads: 512,
    },
    CopyShape {
        kernel: c"copy_twice",
        bytes_per_thread: 32,
        threads: 128,
    },
    CopyShape {
        kernel: c"copy_twice",
        bytes_per_thread: 32,
        threads: 256,
    },
    CopyShape {
        kernel: c"copy_twice",
        bytes_per_thread: 32,
        threads: 512,
    },
];

#[derive(Clone, Copy)]
pub(super) struct CopyShape {
    kernel: &'static CStr,
    bytes_per_thread: usize,
    threads: usize,
}

/// GPU memory whose size is a power of two, so that whole blocks cover it.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    pub address: Address,
    pub bytes: usize,
}

impl Buffer {
    pub fn allocate(cuda: Cuda, bytes: usize) -> Outcome<Self> {
        Ok(Self {
            address: cuda.allocate(bytes)?,
            bytes,
        })
    }

    /// One of its consecutive parts of this size.
    pub fn part(self, index: usize, bytes: usize) -> Self {
        assert!((index + 1) * bytes <= self.bytes);
        Self {
            address: self.address + (index * bytes) as u64,
            bytes,
        }
    }

    fn words(self) -> usize {
        self.bytes / WORD
    }
}

pub(super) struct Kernels {
    cuda: Cuda,
    module: Handle,
    counter: Address,
    churn_table: Address,
    checked: Cell<u64>,
    wrong: Cell<u64>,
}

impl Kernels {
    pub fn load(cuda: Cuda, ordinal: u32) -> Outcome<Self> {
        let (source, mut module) = (cuda.kernels_for(ordinal, SOURCE), null_mut());
        // SAFETY: the source ends in a zero, there are no options, and `module` outlives the call.
        unsafe {
            cuda.cuModuleLoadDataEx(
                &mut module,
                source.as_ptr().cast(),
                0,
                null_mut(),
                null_mut(),
            )?
        };
        let (counter, churn_table) = (cuda.upload(&[0_u32])?, cuda.upload(&churn_table())?);
        Ok(Self {
            cuda,
            module,
            counter,
            churn_table,
            checked: Cell::new(0),
            wrong: Cell::new(0),
        })
    }

    /// A GPU that ran nothing would otherwise count no errors, and pass.
    pub fn prove_that_errors_show(&self, buffer: Buffer) -> Outcome {
        let sample = buffer.part(0, THREADS * WORD);
        self.fill(sample, 1)?;
        self.verify(sample, 2)?;
        self.checked.set(0);
        match self.take_count()? {
            0 => Err(Failure::new(
                "the GPU did not notice values that were made wrong on purpose",
            )),
            _ => Ok(()),
        }
    }

    /// The values checked so far, and how many of them were wrong.
    pub fn tally(&self) -> Outcome<(u64, u64)> {
        self.wrong.set(self.wrong.get() + self.take_count()?);
        Ok((self.checked.get(), self.wrong.get()))
    }

    pub fn fill(&self, buffer: Buffer, seed: u32) -> Outcome {
        self.fill_masked(buffer, seed, u32::MAX, 0)
    }

    pub fn fill_masked(&self, buffer: Buffer, seed: u32, kept: u32, forced: u32) -> Outcome {
        let arguments = [buffer.address, seed.into(), kept.into(), forced.into()];
        self.launch(c"fill", buffer.words(), THREADS, arguments)
    }

    pub fn verify(&self, buffer: Buffer, seed: u32) -> Outcome {
        self.count_checked(buffer.words());
        self.launch(
            c"verify",
            buffer.words(),
            THREADS,
            [buffer.address, seed.into(), self.counter],
        )
    }

    pub fn compare(&self, left: Buffer, right: Buffer) -> Outcome {
        assert_eq!(left.bytes, right.bytes);
        self.count_checked(left.words());
        self.launch(
            c"compare",
            left.words(),
            THREADS,
            [left.address, right.address, self.counter],
        )
    }

    pub fn copy(&self, shape: CopyShape, to: Buffer, from: Buffer) -> Outcome {
        assert_eq!(to.bytes, from.bytes);
        let threads = from.bytes / shape.bytes_per_thread;
        self.launch(
            shape.kernel,
            threads,
            shape.threads,
            [to.address, from.address],
        )
    }

    pub fn fastest_copy(
        &self,
        stopwatch: &Stopwatch,
        to: Buffer,
        from: Buffer,
        duration: Duration,
    ) -> Outcome<(CopyShape, f64)> {
        // Some GPUs compress zeros, and would seem faster than they are.
        self.fill(from, 0)?;
        let fastest =
            stopwatch.fastest(&COPY_SHAPES, duration, |shape| self.copy(shape, to, from))?;
        self.verify(to, 0)?;
        Ok(fastest)
    }

    pub fn churn(&self, multiprocessors: u32) -> Outcome {
        let threads = multiprocessors as usize * CHURN_BLOCKS_PER_MULTIPROCESSOR * THREADS;
        self.count_checked(threads * CHURN_CHAINS);
        self.launch(
            c"churn",
            threads,
            THREADS,
            [self.churn_table, CHURN_STEPS, self.counter],
        )
    }

    fn count_checked(&self, values: usize) {
        self.checked.set(self.checked.get() + values as u64);
    }

    fn take_count(&self) -> Outcome<u64> {
        let count = self.cuda.read::<u32>(self.counter, 1)?[0];
        self.cuda.write(self.counter, &[0_u32])?;
        Ok(count.into())
    }

    /// CUDA's hosts are little-endian, so a 32-bit parameter is read from the start of its number.
    fn launch<const COUNT: usize>(
        &self,
        name: &CStr,
        threads: usize,
        block: usize,
        mut arguments: [u64; COUNT],
    ) -> Outcome {
        let mut pointers = arguments
            .each_mut()
            .map(|value| std::ptr::from_mut(value).cast());
        let (grid, block, none) = ((threads / block) as u32, block as u32, null_mut());
        let mut kernel = null_mut();
        // SAFETY: each caller passes its kernel's parameters, and a grid that its buffers cover.
        unsafe {
            self.cuda
                .cuModuleGetFunction(&mut kernel, self.module, name.as_ptr())?;
            let pointers = pointers.as_mut_ptr();
            self.cuda.cuLaunchKernel(
                kernel,
                grid,
                1,
                1,
                block,
                1,
                1,
                0,
                none,
                pointers,
                null_mut(),
            )
        }
    }
}

/// A fused multiply-add is exactly defined, so the CPU's results must match bit for bit.
fn churn_table() -> Vec<f32> {
    let row = |lane: u8| {
        let starts = [0.1, 0.4, 0.7, 1.0].map(|start| start + f32::from(lane) / 128.0);
        let result = |start| (0..CHURN_STEPS).fold(start, |x: f32, _| x.mul_add(x, -1.9));
        starts.into_iter().chain(starts.map(result))
    };
    (0..WARP).flat_map(row).collect()
}
