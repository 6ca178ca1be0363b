//! What CUDA says about a GPU.

use crate::machine::probe::native::Outcome;
use crate::machine::probe::native::cuda::{Attribute, Cuda};
use crate::model::snapshot::health::Hardware;

pub(super) fn describe(cuda: Cuda, ordinal: u32) -> Outcome<Hardware> {
    let number = |attribute| {
        u32::try_from(cuda.attribute(ordinal, attribute)?)
            .ok()
            .filter(|value| *value > 0)
    };
    let megahertz = |attribute| number(attribute).map(|kilohertz| kilohertz / 1000);
    Ok(Hardware {
        name: cuda.device_name(ordinal)?,
        compute_capability: (
            number(Attribute::CapabilityMajor).unwrap_or(0),
            number(Attribute::CapabilityMinor).unwrap_or(0),
        ),
        multiprocessors: number(Attribute::Multiprocessors),
        megahertz: megahertz(Attribute::ClockKilohertz),
        memory_megahertz: megahertz(Attribute::MemoryClockKilohertz),
        memory_bus_bits: number(Attribute::MemoryBusBits),
        is_integrated: number(Attribute::Integrated).is_some(),
    })
}

/// As NVML spells it. The two number their GPUs differently.
pub(super) fn uuid(cuda: Cuda, ordinal: u32) -> Option<String> {
    let mut bytes = [0; 16];
    // SAFETY: `bytes` outlives the call, and has the size of a `CUuuid`.
    unsafe { cuda.cuDeviceGetUuid(&mut bytes, cuda.device(ordinal).ok()?) }.ok()?;
    Some(spelt("GPU", bytes))
}

/// The name that it has if it is a MIG instance, for which the first call gives the whole GPU.
pub(super) fn partition_uuid(cuda: Cuda, ordinal: u32) -> Option<String> {
    let mut bytes = [0; 16];
    // SAFETY: as above.
    unsafe { cuda.cuDeviceGetUuid_v2(&mut bytes, cuda.device(ordinal).ok()?) }.ok()?;
    Some(spelt("MIG", bytes))
}

fn spelt(kind: &str, uuid: [u8; 16]) -> String {
    let digits = format!("{:032x}", u128::from_be_bytes(uuid));
    let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|range| &digits[range]);
    format!("{kind}-{}", groups.join("-"))
}
