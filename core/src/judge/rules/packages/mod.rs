//! Faults in a Python environment's packages.

mod bnb_binary_missing;
mod builds;
mod by_hand;
mod companion_version_skew;
mod cpu_only_build;
mod cuda_wheels_missing;
mod installation;
mod installer;
mod no_kernels_for_gpu;
mod numpy_skew;
mod python_environment_broken;
mod requirements;
#[cfg(test)]
mod testing;
mod torch_extension_abi;
mod wheels_overwrite_each_other;

pub(super) use installer::{Installer, package_fix};

use super::{Failure, Rule};

/// Whether wheels that the framework requires, and lacks, explain its failure.
pub(super) fn lacks_required_wheels(failure: &Failure) -> bool {
    (cuda_wheels_missing::RULE.uncured)(failure).is_some()
}

pub(super) const RULES: &[Rule] = &[
    python_environment_broken::RULE,
    wheels_overwrite_each_other::RULE,
    cpu_only_build::RULE,
    no_kernels_for_gpu::RULE,
    torch_extension_abi::RULE,
    cuda_wheels_missing::RULE,
    companion_version_skew::RULE,
    bnb_binary_missing::RULE,
];
