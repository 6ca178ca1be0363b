//! A library opened through the real loader, whose functions are looked up when called.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;

use super::Outcome;
use crate::machine::probe::protocol::Failure;
use crate::machine::probe::status;

pub(crate) type Handle = *mut c_void;

#[derive(Clone, Copy)]
pub(crate) struct Library(&'static libloading::Library);

impl Library {
    pub fn open(name: &str) -> Outcome<Self> {
        // SAFETY: a library's start-up code can do anything, which is why this is a child.
        let library = unsafe { libloading::Library::new(name) };
        let library = library.map_err(|error| Failure::new(error.to_string()))?;
        Ok(Self(Box::leak(Box::new(library))))
    }

    /// # Safety
    /// `F` must be the function's real type.
    pub unsafe fn function<F: Copy>(self, name: &str) -> Outcome<F> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        let symbol = unsafe { self.0.get::<F>(name.as_bytes()) };
        symbol
            .map(|symbol| *symbol)
            .map_err(|error| Failure::new(error.to_string()))
    }

    /// The file that holds a function, with every link followed.
    pub fn file_of(self, function: &str) -> Option<String> {
        let mut info = MaybeUninit::<libc::Dl_info>::uninit();
        // SAFETY: the address is never called, and a successful `dladdr` fills in `info`.
        let name = unsafe {
            let address = self.function::<Handle>(function).ok()?;
            if libc::dladdr(address, info.as_mut_ptr()) == 0 {
                return None;
            }
            CStr::from_ptr(info.assume_init().dli_fname)
        };
        let path = std::fs::canonicalize(&*name.to_string_lossy()).ok()?;
        Some(path.to_string_lossy().into_owned())
    }
}

/// Declares a library's C functions, each of which returns a status where 0 is success.
macro_rules! functions {
    ($api:ident, $failure:path; $(fn $name:ident($($argument:ident: $type:ty),* $(,)?);)*) => {
        #[derive(Clone, Copy)]
        pub(crate) struct $api(pub Library);

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl $api {$(
            pub unsafe fn $name(self, $($argument: $type),*) -> Outcome {
                type Function = unsafe extern "C" fn($($type),*) -> i32;
                // SAFETY: the declaration follows the header; the caller vouches for the values.
                match unsafe { self.0.function::<Function>(stringify!($name))?($($argument),*) } {
                    0 => Ok(()),
                    status => Err($failure(stringify!($name), status)),
                }
            }
        )*}
    };
}
pub(crate) use functions;

pub(crate) fn cuda_failure(function: &str, code: i32) -> Failure {
    Failure {
        code: Some(code),
        ..named_failure(function, code, status::name(code).as_deref())
    }
}

pub(super) fn named_failure(function: &str, code: i32, name: Option<&str>) -> Failure {
    Failure::new(match name {
        Some(name) => format!("{function} returned {name} ({code})"),
        None => format!("{function} returned error {code}"),
    })
}

/// The text that a C function wrote into a buffer.
pub(crate) fn text(buffer: &[u8]) -> String {
    let end = buffer
        .iter()
        .position(|byte| *byte == 0)
        .unwrap_or(buffer.len());
    String::from_utf8_lossy(&buffer[..end]).trim().to_owned()
}
