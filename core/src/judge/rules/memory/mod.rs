//! GPU memory that is taken, or that one allocation route cannot get.

mod gpu_memory_full;
mod preallocation_starves_libs;
mod vmm_allocation_broken;

use super::Rule;

pub(super) use vmm_allocation_broken::blames_virtual_memory;

pub(super) const RULES: &[Rule] = &[
    vmm_allocation_broken::RULE,
    preallocation_starves_libs::RULE,
    gpu_memory_full::RULE,
];
