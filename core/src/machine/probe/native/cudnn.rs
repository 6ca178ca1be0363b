//! cuDNN's test: one checked convolution, through the calls that versions 8 and 9 share.

use std::ptr::null_mut;

use super::cuda::{Address, Cuda};
use super::library::{Handle, Library, functions, named_failure};
use super::{Outcome, compare, small_numbers, stage};
use crate::machine::probe::protocol::Failure;

const IMAGE_SIDE: usize = 16;
const FILTER_SIDE: usize = 3;
const RESULT_SIDE: usize = IMAGE_SIDE - FILTER_SIDE + 1;

const NCHW: i32 = 0;
const FLOAT: i32 = 0;
const CROSS_CORRELATION: i32 = 1;
const IMPLICIT_GEMM: i32 = 0;

functions! {
    Cudnn, failure;
    fn cudnnCreate(handle: *mut Handle);
    fn cudnnCreateTensorDescriptor(tensor: *mut Handle);
    fn cudnnSetTensor4dDescriptor(
        tensor: Handle, layout: i32, number: i32, n: i32, c: i32, h: i32, w: i32,
    );
    fn cudnnCreateFilterDescriptor(filter: *mut Handle);
    fn cudnnSetFilter4dDescriptor(
        filter: Handle, number: i32, layout: i32, k: i32, c: i32, h: i32, w: i32,
    );
    fn cudnnCreateConvolutionDescriptor(convolution: *mut Handle);
    fn cudnnSetConvolution2dDescriptor(
        convolution: Handle, pad_h: i32, pad_w: i32, stride_h: i32, stride_w: i32,
        dilation_h: i32, dilation_w: i32, mode: i32, number: i32,
    );
    fn cudnnGetConvolutionForwardWorkspaceSize(
        handle: Handle, image: Handle, filter: Handle, convolution: Handle, result: Handle,
        algorithm: i32, bytes: *mut usize,
    );
    fn cudnnConvolutionForward(
        handle: Handle, alpha: *const f32, image: Handle, image_data: Address,
        filter: Handle, filter_data: Address, convolution: Handle, algorithm: i32,
        workspace: Address, workspace_bytes: usize,
        beta: *const f32, result: Handle, result_data: Address,
    );
}

/// Version 9 renumbered the statuses; the two sets do not overlap.
fn failure(function: &str, status: i32) -> Failure {
    let name = match status {
        1 | 1001 => Some("CUDNN_STATUS_NOT_INITIALIZED"),
        1002 => Some("CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH"),
        1008 => Some("CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED"),
        2 => Some("CUDNN_STATUS_ALLOC_FAILED"),
        3 | 2000..3000 => Some("CUDNN_STATUS_BAD_PARAM"),
        6 | 3007 => Some("CUDNN_STATUS_ARCH_MISMATCH"),
        9 | 3000..4000 => Some("CUDNN_STATUS_NOT_SUPPORTED"),
        4 | 4000..5000 => Some("CUDNN_STATUS_INTERNAL_ERROR"),
        8 | 5000..6000 => Some("CUDNN_STATUS_EXECUTION_FAILED"),
        _ => None,
    };
    named_failure(function, status, name)
}

pub(super) fn test(soname: &str) -> Option<()> {
    let cudnn = Cudnn(stage("load", None, || Library::open(soname))?);
    let (cuda, handles) = stage("init", None, || {
        Cuda::start_library(|| {
            let mut handle = null_mut();
            // SAFETY: `handle` outlives the call.
            unsafe { cudnn.cudnnCreate(&mut handle)? };
            Ok(handle)
        })
    })?;
    (0..).zip(handles).try_for_each(|(ordinal, handle)| {
        stage("convolution", Some(ordinal), || {
            cuda.select(ordinal)?;
            convolve(cuda, cudnn, handle)
        })
    })
}

fn convolve(cuda: Cuda, cudnn: Cudnn, handle: Handle) -> Outcome {
    let pixels = small_numbers(IMAGE_SIDE * IMAGE_SIDE, 5);
    let weights = small_numbers(FILTER_SIDE * FILTER_SIDE, 4);
    let expected = expected_result(&pixels, &weights);
    let (image_data, filter_data) = (cuda.upload(&pixels)?, cuda.upload(&weights)?);
    let result_data = cuda.upload(&[0.0_f32; RESULT_SIDE * RESULT_SIDE])?;
    let (image, result) = (
        square_tensor(cudnn, IMAGE_SIDE)?,
        square_tensor(cudnn, RESULT_SIDE)?,
    );
    let (mut filter, mut convolution, mut bytes) = (null_mut(), null_mut(), 0);
    let side = FILTER_SIDE as i32;
    // SAFETY: each descriptor is made before it is used, and describes the data passed with it.
    #[rustfmt::skip]
    unsafe {
        cudnn.cudnnCreateFilterDescriptor(&mut filter)?;
        cudnn.cudnnSetFilter4dDescriptor(filter, FLOAT, NCHW, 1, 1, side, side)?;
        cudnn.cudnnCreateConvolutionDescriptor(&mut convolution)?;
        cudnn.cudnnSetConvolution2dDescriptor(
            convolution, 0, 0, 1, 1, 1, 1, CROSS_CORRELATION, FLOAT,
        )?;
        cudnn.cudnnGetConvolutionForwardWorkspaceSize(
            handle, image, filter, convolution, result, IMPLICIT_GEMM, &mut bytes,
        )?;
        let workspace = cuda.allocate(bytes.max(1))?;
        cudnn.cudnnConvolutionForward(
            handle, &1.0, image, image_data, filter, filter_data, convolution, IMPLICIT_GEMM,
            workspace, bytes, &0.0, result, result_data,
        )?;
    };
    compare(&cuda.read(result_data, expected.len())?, &expected)
}

fn square_tensor(cudnn: Cudnn, side: usize) -> Outcome<Handle> {
    let (mut tensor, side) = (null_mut(), side as i32);
    // SAFETY: the first call fills in `tensor` for the second.
    unsafe {
        cudnn.cudnnCreateTensorDescriptor(&mut tensor)?;
        cudnn.cudnnSetTensor4dDescriptor(tensor, NCHW, FLOAT, 1, 1, side, side)?;
    }
    Ok(tensor)
}

fn expected_result(pixels: &[f32], weights: &[f32]) -> Vec<f32> {
    let offset = |index: usize, side: usize| index / side * IMAGE_SIDE + index % side;
    let element = |index: usize| -> f32 {
        let window = &pixels[offset(index, RESULT_SIDE)..];
        weights
            .iter()
            .enumerate()
            .map(|(at, weight)| weight * window[offset(at, FILTER_SIDE)])
            .sum()
    };
    (0..RESULT_SIDE * RESULT_SIDE).map(element).collect()
}
