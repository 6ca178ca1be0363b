//! The numbers in [`super::Nvml::error_code`] that something acts on, named as in nvml.h.

pub(crate) const DRIVER_NOT_LOADED: u32 = 9;
pub(crate) const GPU_IS_LOST: u32 = 15;
pub(crate) const OPERATING_SYSTEM: u32 = 17;
pub(crate) const LIB_RM_VERSION_MISMATCH: u32 = 18;
