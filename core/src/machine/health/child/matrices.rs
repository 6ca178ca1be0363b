//! Times large matrix products through cuBLAS.

use std::ptr::null_mut;
use std::time::Duration;

use super::kernels::{Buffer, Kernels};
use super::rate;
use super::stopwatch::Stopwatch;
use crate::judge::health::ceilings::Precision;
use crate::machine::probe::native::Outcome;
use crate::machine::probe::native::cublas::Cublas;
use crate::machine::probe::native::cuda::Cuda;
use crate::machine::probe::native::library::{Handle, Library};
use crate::machine::probe::protocol::Failure;
use crate::model::snapshot::health::Hardware;

const SMALLEST_SIDE: usize = 1024;
const LARGEST_SIDE: usize = 8192;
/// A longer product would make a desktop stutter.
const LONGEST_SECONDS: f64 = 0.05;
const TIME: Duration = Duration::from_millis(600);
const CHECKED_ON_CPU: usize = 4;

// From cublas_api.h and library_types.h.
const PLAIN: i32 = 0;
const TRANSPOSED: i32 = 1;
const REAL_32F: i32 = 0;
const REAL_16F: i32 = 2;
const COMPUTE_32F: i32 = 68;
const DEFAULT_ALGORITHM: i32 = -1;

pub(super) struct Matrices {
    cublas: Cublas,
    handle: Handle,
    precision: Precision,
    side: usize,
    /// Holds four matrices.
    room: Buffer,
}

#[derive(Clone, Copy)]
enum Matrix {
    Left,
    Right,
    Reference,
    Product,
}

impl Matrices {
    /// Also gives the operations each second.
    pub fn measure(
        path: &str,
        hardware: &Hardware,
        cuda: Cuda,
        kernels: &Kernels,
        stopwatch: &Stopwatch,
        room: Buffer,
    ) -> Outcome<(Self, u64)> {
        let (cublas, handle) = open(path, hardware)?;
        let precision = Precision::of(hardware);
        let mut matrices = Self {
            cublas,
            handle,
            precision,
            side: SMALLEST_SIDE,
            room,
        };
        // Random signs and sizes from 1/8 to 2. Zeros draw less power, and so run faster.
        match precision {
            Precision::Half => kernels.fill_masked(room, 0, 0x8FFF_8FFF, 0x3000_3000)?,
            Precision::Single => kernels.fill_masked(room, 0, 0x81FF_FFFF, 0x3E00_0000)?,
        }
        while matrices.can_double(stopwatch)? {
            matrices.side *= 2;
        }
        matrices.multiply(TRANSPOSED, Matrix::Reference)?;
        matrices.check_reference(cuda)?;
        let multiply = |layout| matrices.multiply(layout, Matrix::Product);
        let (_, seconds) = stopwatch.fastest(&[TRANSPOSED, PLAIN], TIME, multiply)?;
        let speed = rate(2 * matrices.side.pow(3), seconds);
        Ok((matrices, speed))
    }

    /// cuBLAS promises the same bits from the same call, so any difference is the GPU's fault.
    pub fn repeat(&self, kernels: &Kernels) -> Outcome {
        self.multiply(TRANSPOSED, Matrix::Product)?;
        kernels.compare(self.matrix(Matrix::Product), self.matrix(Matrix::Reference))
    }

    fn can_double(&self, stopwatch: &Stopwatch) -> Outcome<bool> {
        if self.side == LARGEST_SIDE || 16 * self.matrix(Matrix::Left).bytes > self.room.bytes {
            return Ok(false);
        }
        let multiply = || self.multiply(TRANSPOSED, Matrix::Product);
        // The first product of a size loads its kernel.
        multiply()?;
        let seconds = stopwatch
            .time(2, multiply)?
            .min(stopwatch.time(2, multiply)?);
        Ok(8.0 * seconds <= LONGEST_SECONDS)
    }

    fn matrix(&self, matrix: Matrix) -> Buffer {
        self.room.part(
            matrix as usize,
            self.side * self.side * self.element_bytes(),
        )
    }

    fn element_bytes(&self) -> usize {
        match self.precision {
            Precision::Half => 2,
            Precision::Single => 4,
        }
    }

    fn multiply(&self, left_layout: i32, into: Matrix) -> Outcome {
        let kind = if self.precision == Precision::Half {
            REAL_16F
        } else {
            REAL_32F
        };
        let [a, b, c] = [Matrix::Left, Matrix::Right, into].map(|name| self.matrix(name).address);
        let n = self.side as i32;
        #[rustfmt::skip]
        // SAFETY: the three matrices are on the GPU, each `side` by `side`.
        let outcome = unsafe {
            self.cublas.cublasGemmEx(
                self.handle, left_layout, PLAIN, n, n, n, &1.0, a, kind, n, b, kind, n,
                &0.0, c, kind, n, COMPUTE_32F, DEFAULT_ALGORITHM,
            )
        };
        outcome
    }

    /// With the left matrix transposed, each result is the dot product of two stored columns.
    fn check_reference(&self, cuda: Cuda) -> Outcome {
        let read = |matrix, count| self.read(cuda, matrix, count);
        let left = read(Matrix::Left, CHECKED_ON_CPU * self.side)?;
        let right = read(Matrix::Right, self.side)?;
        let results = read(Matrix::Reference, CHECKED_ON_CPU)?;
        let tolerance = 0.02 * (self.side as f32).sqrt();
        for (column, actual) in left.chunks(self.side).zip(results) {
            let expected: f32 = column.iter().zip(&right).map(|(a, b)| a * b).sum();
            if !(expected - tolerance..=expected + tolerance).contains(&actual) {
                return Err(Failure::new(format!(
                    "cuBLAS gave {actual} in place of {expected}"
                )));
            }
        }
        Ok(())
    }

    fn read(&self, cuda: Cuda, matrix: Matrix, count: usize) -> Outcome<Vec<f32>> {
        let address = self.matrix(matrix).address;
        if self.precision == Precision::Single {
            return cuda.read(address, count);
        }
        let pairs = cuda.read::<u32>(address, count / 2)?;
        Ok(pairs
            .iter()
            .flat_map(|pair| [pair & 0xFFFF, pair >> 16])
            .map(from_half)
            .collect())
    }
}

fn open(path: &str, hardware: &Hardware) -> Outcome<(Cublas, Handle)> {
    if path.ends_with(".so.11") && hardware.compute_capability.0 >= 10 {
        return Err(Failure::new("cuBLAS 11 is older than this GPU"));
    }
    // Loaded first, its own companion wins over any other on the loader's path.
    if let Some((folder, version)) = path.rsplit_once("libcublas.") {
        Library::open(&format!("{folder}libcublasLt.{version}")).ok();
    }
    let (cublas, mut handle) = (Cublas(Library::open(path)?), null_mut());
    // SAFETY: `handle` outlives the call.
    unsafe { cublas.cublasCreate_v2(&mut handle)? };
    Ok((cublas, handle))
}

/// Moves the fields into place, then corrects the exponent's bias from 15 to 127.
fn from_half(bits: u32) -> f32 {
    f32::from_bits((bits & 0x8000) << 16 | (bits & 0x7FFF) << 13) * 2.0_f32.powi(112)
}
