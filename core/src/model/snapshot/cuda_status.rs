//! The numbers in [`super::Stage::code`] that something acts on, named as in cuda.h.

pub(crate) const OUT_OF_MEMORY: i32 = 2;
pub(crate) const NOT_INITIALIZED: i32 = 3;
pub(crate) const STUB_LIBRARY: i32 = 34;
pub(crate) const INSUFFICIENT_DRIVER: i32 = 35;
/// What a GPU that serves one process at a time answers when it is taken.
pub(crate) const DEVICE_UNAVAILABLE: i32 = 46;
pub(crate) const NO_DEVICE: i32 = 100;
pub(crate) const INVALID_DEVICE: i32 = 101;
pub(crate) const NO_BINARY_FOR_GPU: i32 = 209;
pub(crate) const ECC_UNCORRECTABLE: i32 = 214;
pub(crate) const JIT_COMPILER_NOT_FOUND: i32 = 221;
pub(crate) const UNSUPPORTED_PTX_VERSION: i32 = 222;
pub(crate) const JIT_COMPILATION_DISABLED: i32 = 223;
pub(crate) const NOT_FOUND: i32 = 500;
pub(crate) const SYSTEM_NOT_READY: i32 = 802;
pub(crate) const SYSTEM_DRIVER_MISMATCH: i32 = 803;
pub(crate) const COMPAT_NOT_SUPPORTED_ON_DEVICE: i32 = 804;
pub(crate) const UNKNOWN: i32 = 999;
