//! The loader picks a wrong file for a library, or finds none.

mod cuda_compat_misloaded;
mod cuda_major_mismatch;
mod cudnn_sublibrary_mix;
mod ld_path_shadows_wheel_libs;
mod libcuda_so_name_missing;
mod library_file_damaged;
pub(super) mod paths;
mod runtime_crashes;
mod stub_libcuda;
mod wheel_libs_not_on_loader_path;

pub(super) use library_file_damaged::stops_at_damaged_wheel;

use super::Rule;

pub(super) const RULES: &[Rule] = &[
    stub_libcuda::RULE,
    cuda_compat_misloaded::RULE,
    libcuda_so_name_missing::RULE,
    library_file_damaged::RULE,
    runtime_crashes::RULE,
    cudnn_sublibrary_mix::RULE,
    ld_path_shadows_wheel_libs::RULE,
    wheel_libs_not_on_loader_path::RULE,
    cuda_major_mismatch::RULE,
];
