//! cuBLAS's test: one checked matrix product.

use std::ptr::null_mut;

use super::cuda::{Address, Cuda};
use super::library::{Handle, Library, functions, named_failure};
use super::{Outcome, compare, small_numbers, stage};
use crate::machine::probe::protocol::Failure;

const SIDE: usize = 64;
const NOT_TRANSPOSED: i32 = 0;

functions! {
    Cublas, failure;
    fn cublasCreate_v2(handle: *mut Handle);
    fn cublasSgemm_v2(
        handle: Handle, left_operation: i32, right_operation: i32, m: i32, n: i32, k: i32,
        alpha: *const f32, left: Address, left_stride: i32, right: Address, right_stride: i32,
        beta: *const f32, product: Address, product_stride: i32,
    );
    fn cublasGemmEx(
        handle: Handle, left_operation: i32, right_operation: i32, m: i32, n: i32, k: i32,
        alpha: *const f32, left: Address, left_type: i32, left_stride: i32,
        right: Address, right_type: i32, right_stride: i32,
        beta: *const f32, product: Address, product_type: i32, product_stride: i32,
        compute_type: i32, algorithm: i32,
    );
}

fn failure(function: &str, status: i32) -> Failure {
    let name = match status {
        1 => Some("CUBLAS_STATUS_NOT_INITIALIZED"),
        3 => Some("CUBLAS_STATUS_ALLOC_FAILED"),
        7 => Some("CUBLAS_STATUS_INVALID_VALUE"),
        8 => Some("CUBLAS_STATUS_ARCH_MISMATCH"),
        13 => Some("CUBLAS_STATUS_EXECUTION_FAILED"),
        14 => Some("CUBLAS_STATUS_INTERNAL_ERROR"),
        15 => Some("CUBLAS_STATUS_NOT_SUPPORTED"),
        _ => None,
    };
    named_failure(function, status, name)
}

pub(super) fn test(soname: &str) -> Option<()> {
    let cublas = Cublas(stage("load", None, || Library::open(soname))?);
    let (cuda, handles) = stage("init", None, || {
        Cuda::start_library(|| {
            let mut handle = null_mut();
            // SAFETY: `handle` outlives the call.
            unsafe { cublas.cublasCreate_v2(&mut handle)? };
            Ok(handle)
        })
    })?;
    (0..).zip(handles).try_for_each(|(ordinal, handle)| {
        stage("matmul", Some(ordinal), || {
            cuda.select(ordinal)?;
            multiply(cuda, cublas, handle)
        })
    })
}

fn multiply(cuda: Cuda, cublas: Cublas, handle: Handle) -> Outcome {
    let (left, right) = (small_numbers(SIDE * SIDE, 3), small_numbers(SIDE * SIDE, 5));
    // cuBLAS stores matrices column by column.
    let element = |index: usize| -> f32 {
        let (row, column) = (index % SIDE, index / SIDE);
        (0..SIDE)
            .map(|inner| left[inner * SIDE + row] * right[column * SIDE + inner])
            .sum()
    };
    let expected: Vec<f32> = (0..SIDE * SIDE).map(element).collect();
    let (a, b) = (cuda.upload(&left)?, cuda.upload(&right)?);
    let product = cuda.upload(&[0.0_f32; SIDE * SIDE])?;
    let (plain, n) = (NOT_TRANSPOSED, SIDE as i32);
    // SAFETY: the three matrices are on the GPU, each `SIDE` by `SIDE`.
    unsafe {
        cublas.cublasSgemm_v2(
            handle, plain, plain, n, n, n, &1.0, a, n, b, n, &0.0, product, n,
        )?
    };
    compare(&cuda.read(product, expected.len())?, &expected)
}
