//! Puts resources/watcher/watcher.c into a program and its children.
//!
//! `LD_DEBUG` would tell the same, but the loader writes that to a fixed descriptor, which a
//! program may have reused for a file of its own.

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{MemfdFlags, memfd_create};

use super::trace::{MARKER, Trace};
use crate::base::files::text;
use crate::machine::process::{Environment, ScratchFolder};
use crate::model::snapshot::Change;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/watcher.so"));
const LOG_PLACEHOLDER: &[u8] = b"@GPU_READY_LOG@";
const LOG_NAME: &str = "loader";
/// `cuInit` tries to load the profiler that this names, and goes on without it. Naming one that
/// does not exist makes the call show in the trace.
const PROFILER_VARIABLE: &str = "CUDA_INJECTION64_PATH";
/// A watched loader sets thread storage aside before it has seen the program's libraries, and
/// some, such as jemalloc, need more than the usual spare.
const SPARE_THREAD_STORAGE: &str = "glibc.rtld.optional_static_tls=16384";

pub(super) struct Watcher {
    /// The one under test, with the watcher in it.
    pub environment: Environment,
    folder: ScratchFolder,
    /// In memory, since a temporary folder may forbid running code.
    _library: File,
}

impl Watcher {
    pub fn new(environment: &Environment) -> io::Result<Self> {
        let folder = ScratchFolder::new()?;
        let log = folder.path().join(LOG_NAME);
        File::create(&log)?;
        let mut library = File::from(memfd_create("gpu-ready-watcher", MemfdFlags::CLOEXEC)?);
        library.write_all(&writing_to(&log)?)?;
        let own_files = Path::new("/proc")
            .join(fs::read_link("/proc/self")?)
            .join("fd");
        let path = text(&own_files.join(library.as_raw_fd().to_string()));

        let mut environment = environment.clone();
        environment.apply(&Change::put_first("LD_AUDIT", path));
        environment.apply(&Change::put_first("GLIBC_TUNABLES", SPARE_THREAD_STORAGE));
        if !environment.contains(PROFILER_VARIABLE) {
            environment.set(PROFILER_VARIABLE, MARKER);
        }
        Ok(Self {
            environment,
            folder,
            _library: library,
        })
    }

    pub fn trace(self) -> Trace {
        let log = File::open(self.folder.path().join(LOG_NAME));
        log.map(|log| Trace::read(BufReader::new(log)))
            .unwrap_or_default()
    }
}

/// The placeholder has room for the longest path that Linux allows.
fn writing_to(log: &Path) -> io::Result<Vec<u8>> {
    let path = [log.as_os_str().as_bytes(), b"\0"].concat();
    let start = LIBRARY
        .windows(LOG_PLACEHOLDER.len())
        .position(|bytes| bytes == LOG_PLACEHOLDER);
    let start = start.ok_or_else(|| io::Error::other("the watcher was built wrongly"))?;
    Ok([&LIBRARY[..start], &path, &LIBRARY[start + path.len()..]].concat())
}
