//! The CUDA runtime's test.

use std::ffi::c_void;
use std::ptr::null_mut;

use super::cuda::at_least_one_device;
use super::library::{Handle, Library, cuda_failure, functions};
use super::{Outcome, compare, stage};
use crate::machine::probe::protocol::send_fact;

const BYTES: usize = 4096;
const FILL: u8 = 0x5A;
const DEVICE_TO_HOST: i32 = 2;

functions! {
    Runtime, cuda_failure;
    fn cudaRuntimeGetVersion(version: *mut i32);
    fn cudaGetDeviceCount(count: *mut i32);
    fn cudaSetDevice(ordinal: i32);
    fn cudaMalloc(address: *mut Handle, bytes: usize);
    fn cudaMemset(address: Handle, value: i32, bytes: usize);
    fn cudaMemcpy(to: *mut c_void, from: Handle, bytes: usize, direction: i32);
}

pub(super) fn test(soname: &str) -> Option<()> {
    let runtime = Runtime(stage("load", None, || Library::open(soname))?);
    let count = stage("init", None, || start(runtime))?;
    (0..count).try_for_each(|ordinal| {
        let address = stage("allocate", Some(ordinal), || allocate(runtime, ordinal))?;
        stage("copy", Some(ordinal), || fill_and_read(runtime, address))
    })
}

fn start(runtime: Runtime) -> Outcome<u32> {
    let (mut version, mut count) = (0, 0);
    // SAFETY: both numbers outlive the calls.
    unsafe {
        if runtime.cudaRuntimeGetVersion(&mut version).is_ok() {
            send_fact("version", version);
        }
        runtime.cudaGetDeviceCount(&mut count)?;
    }
    at_least_one_device(count)
}

fn allocate(runtime: Runtime, ordinal: u32) -> Outcome<Handle> {
    let mut address = null_mut();
    // SAFETY: `address` outlives the call.
    unsafe {
        runtime.cudaSetDevice(ordinal.cast_signed())?;
        runtime.cudaMalloc(&mut address, BYTES)?;
    }
    Ok(address)
}

fn fill_and_read(runtime: Runtime, address: Handle) -> Outcome {
    let mut bytes = [0; BYTES];
    // SAFETY: both sides hold `BYTES` bytes.
    unsafe {
        runtime.cudaMemset(address, FILL.into(), BYTES)?;
        runtime.cudaMemcpy(bytes.as_mut_ptr().cast(), address, BYTES, DEVICE_TO_HOST)?;
    }
    compare(&bytes, &[FILL; BYTES])
}
