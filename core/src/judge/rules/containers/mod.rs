//! Containers, and machines with several GPUs.

mod cdi_spec_stale;
mod container_cgroup_device_loss;
mod container_gpu_not_passed;
mod container_toolkit_missing;
mod fabric_manager;
mod pcie_p2p_broken;
mod shm_too_small;

use super::Rule;

pub(super) const RULES: &[Rule] = &[
    container_cgroup_device_loss::RULE,
    container_gpu_not_passed::RULE,
    cdi_spec_stale::RULE,
    container_toolkit_missing::RULE,
    shm_too_small::RULE,
    pcie_p2p_broken::RULE,
    fabric_manager::RULE,
];
