//! The variables that a notebook's kernel, and whatever started it, began with.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use procfs::process::Process;

use crate::machine::process::Environment;

/// The variables that an ancestor was started with: 1 is the kernel, and 2 is Jupyter or an editor.
pub(crate) fn started_with(generation: usize) -> Option<Environment> {
    let parent = |process: &Process| Process::new(process.stat().ok()?.ppid).ok();
    let ancestor = std::iter::successors(Process::myself().ok(), parent).nth(generation)?;
    let variables = ancestor.environ().ok()?.into_iter().collect();
    Some(Environment {
        variables,
        ..Environment::default()
    })
}

/// The loader and Python read these once, so what a cell assigns to them does nothing for the
/// kernel, though its children would see it.
pub(super) fn restore_kernel_start(environment: &mut Environment) {
    let Some(Environment {
        variables: mut at_start,
        ..
    }) = started_with(1)
    else {
        return;
    };
    let is_read_once = |name: &OsStr| {
        ["LD_", "GLIBC_", "PYTHON"]
            .iter()
            .any(|start| name.as_bytes().starts_with(start.as_bytes()))
    };
    at_start.retain(|name, _| is_read_once(name));
    environment.variables.retain(|name, _| !is_read_once(name));
    environment.variables.extend(at_start);
}
