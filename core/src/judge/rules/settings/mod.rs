//! Variables that hide the GPU, or that a framework rejects.

mod allocator_setting_invalid;
mod cuda_home_invalid;
mod forced_to_cpu;
mod jax_platforms_invalid;
mod toolkit_not_on_path;
mod visible_devices_mask;
mod xla_flags_invalid;
mod xla_matmul_rejected;

use super::Rule;

pub(super) const RULES: &[Rule] = &[
    visible_devices_mask::RULE,
    forced_to_cpu::RULE,
    jax_platforms_invalid::RULE,
    xla_flags_invalid::RULE,
    allocator_setting_invalid::RULE,
    cuda_home_invalid::RULE,
    toolkit_not_on_path::RULE,
];

/// Workarounds, which are tried after a cleaner loader path.
pub(super) const WORKAROUNDS: &[Rule] = &[xla_matmul_rejected::RULE];
