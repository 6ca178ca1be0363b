//! GPU memory that is taken, or that one allocation route cannot get.

mod async_allocator_unsupported;
mod gpu_memory_full;
mod preallocation_starves_libs;
mod vmm_allocation_broken;

pub(super) use vmm_allocation_broken::blames_virtual_memory;

use super::Rule;

pub(super) const RULES: &[Rule] = &[
    vmm_allocation_broken::RULE,
    preallocation_starves_libs::RULE,
    gpu_memory_full::RULE,
    async_allocator_unsupported::RULE,
];
