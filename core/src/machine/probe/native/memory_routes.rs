//! The other ways of getting GPU memory. One can be broken while plain allocation works.

use std::ptr::null_mut;

use super::cuda::{Access, Address, AllocationProperties, Attribute, Cuda, Location};
use super::{Outcome, compare, optional_stage};

/// The smallest block of virtual memory on current GPUs.
pub(super) const BYTES: usize = 2 << 20;

const PINNED_ALLOCATION: i32 = 1;
const ON_DEVICE: i32 = 1;
const READ_AND_WRITE: i32 = 3;
const MINIMUM_GRANULARITY: i32 = 0;

pub(super) fn test(cuda: Cuda, ordinal: u32) {
    let supports = |attribute| cuda.attribute(ordinal, attribute) == Some(1);
    let route = |name, allocate: &dyn Fn() -> Outcome<Address>| {
        optional_stage(name, Some(ordinal), || {
            cuda.select(ordinal)?;
            round_trip(cuda, allocate()?)
        });
    };
    if supports(Attribute::MemoryPools) {
        route("allocate-pool", &|| from_pool(cuda));
    }
    if supports(Attribute::VirtualMemory) {
        route("allocate-virtual", &|| virtual_memory(cuda, ordinal, false));
        if supports(Attribute::RdmaWithVirtualMemory) {
            route("allocate-virtual-rdma", &|| {
                virtual_memory(cuda, ordinal, true)
            });
        }
    }
}

/// Writes a pattern to the first 64 KiB and reads it back.
pub(super) fn round_trip(cuda: Cuda, address: Address) -> Outcome {
    let pattern: Vec<u32> = (1..=1 << 14)
        .map(|n: u32| n.wrapping_mul(0x9E37_79B9))
        .collect();
    cuda.write(address, &pattern)?;
    compare(&cuda.read(address, pattern.len())?, &pattern)
}

fn from_pool(cuda: Cuda) -> Outcome<Address> {
    let mut address = 0;
    // SAFETY: `address` outlives the call, and the null stream is the default one.
    unsafe { cuda.cuMemAllocAsync(&mut address, BYTES, null_mut())? };
    cuda.synchronise()?;
    Ok(address)
}

fn virtual_memory(cuda: Cuda, ordinal: u32, is_rdma_capable: bool) -> Outcome<Address> {
    let location = Location {
        kind: ON_DEVICE,
        id: ordinal.cast_signed(),
    };
    let properties = AllocationProperties {
        kind: PINNED_ALLOCATION,
        location,
        rdma_capable: is_rdma_capable.into(),
        ..AllocationProperties::default()
    };
    let (mut granularity, mut memory, mut address) = (0, 0, 0);
    // SAFETY: every pointer is to a local that outlives its call.
    unsafe {
        cuda.cuMemGetAllocationGranularity(&mut granularity, &properties, MINIMUM_GRANULARITY)?;
        let bytes = BYTES.next_multiple_of(granularity.max(1));
        cuda.cuMemCreate(&mut memory, bytes, &properties, 0)?;
        cuda.cuMemAddressReserve(&mut address, bytes, 0, 0, 0)?;
        cuda.cuMemMap(address, bytes, 0, memory, 0)?;
        cuda.cuMemSetAccess(
            address,
            bytes,
            &Access {
                location,
                flags: READ_AND_WRITE,
            },
            1,
        )?;
    }
    Ok(address)
}
