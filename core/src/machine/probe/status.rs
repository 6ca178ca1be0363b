//! CUDA's status codes. The driver and the runtime share their numbers.

use std::sync::LazyLock;

use regex::Regex;

/// The number, the driver's name after `CUDA_ERROR_`, and the runtime's sentence.
const STATUSES: &[(i32, &str, &str)] = &[
    (1, "INVALID_VALUE", "CUDA error: invalid argument"),
    (2, "OUT_OF_MEMORY", "out of memory"),
    (3, "NOT_INITIALIZED", "initialization error"),
    (34, "STUB_LIBRARY", "CUDA driver is a stub library"),
    (
        35,
        "INSUFFICIENT_DRIVER",
        "CUDA driver version is insufficient",
    ),
    (
        36,
        "CALL_REQUIRES_NEWER_DRIVER",
        "not supported in the installed CUDA driver",
    ),
    (46, "DEVICE_UNAVAILABLE", "busy or unavailable"),
    (100, "NO_DEVICE", "no CUDA-capable device is detected"),
    (101, "INVALID_DEVICE", "invalid device ordinal"),
    (200, "INVALID_IMAGE", "device kernel image is invalid"),
    (201, "INVALID_CONTEXT", "invalid device context"),
    (209, "NO_BINARY_FOR_GPU", "no kernel image is available"),
    (214, "ECC_UNCORRECTABLE", "uncorrectable ECC error"),
    (218, "INVALID_PTX", "a PTX JIT compilation failed"),
    (
        221,
        "JIT_COMPILER_NOT_FOUND",
        "PTX JIT compiler library not found",
    ),
    (
        222,
        "UNSUPPORTED_PTX_VERSION",
        "compiled with an unsupported toolchain",
    ),
    (
        223,
        "JIT_COMPILATION_DISABLED",
        "PTX JIT compilation was disabled",
    ),
    (304, "OPERATING_SYSTEM", "OS call failed"),
    (500, "NOT_FOUND", "named symbol not found"),
    (700, "ILLEGAL_ADDRESS", "an illegal memory access"),
    (719, "LAUNCH_FAILED", "unspecified launch failure"),
    (801, "NOT_SUPPORTED", "CUDA error: operation not supported"),
    (802, "SYSTEM_NOT_READY", "system not yet initialized"),
    (
        803,
        "SYSTEM_DRIVER_MISMATCH",
        "unsupported display driver / cuda driver combination",
    ),
    (
        804,
        "COMPAT_NOT_SUPPORTED_ON_DEVICE",
        "forward compatibility was attempted",
    ),
    (999, "UNKNOWN", "CUDA error: unknown error"),
];

static DRIVER_NAME: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new("CUDA_ERROR_([A-Z_]+)").ok());

/// Not asked of the library, since a stub or a broken driver cannot say.
pub(crate) fn name(code: i32) -> Option<String> {
    let (_, name, _) = STATUSES.iter().find(|(number, ..)| *number == code)?;
    // Only the runtime has this status, and people search for the name that it gives.
    let is_runtimes = *name == "INSUFFICIENT_DRIVER";
    Some(if is_runtimes {
        "cudaErrorInsufficientDriver".into()
    } else {
        format!("CUDA_ERROR_{name}")
    })
}

/// The status that a framework's message quotes.
pub(super) fn code_in(text: &str) -> Option<i32> {
    let quoted = DRIVER_NAME.as_ref()?.captures(text);
    let matches = |(_, name, sentence): &&(i32, &str, &str)| match &quoted {
        Some(quoted) => quoted[1] == **name,
        None => text.contains(sentence),
    };
    STATUSES.iter().find(matches).map(|(code, ..)| *code)
}

#[cfg(test)]
mod tests {
    use super::code_in;

    #[test]
    fn a_status_is_read_from_its_whole_name_or_its_sentence() {
        assert_eq!(
            code_in("cuInit(0) failed: CUDA_ERROR_INVALID_DEVICE: no"),
            Some(101)
        );
        assert_eq!(
            code_in("CUDA error: no kernel image is available for execution"),
            Some(209)
        );
        assert_eq!(code_in("CUDA_ERROR_INVALID_DEVICE_THING"), None);
        assert_eq!(code_in("CUBLAS_STATUS_INVALID_VALUE"), None);
    }
}
