//! Asks the real loader which file it picks for a name.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{elf, real_path, text};
use crate::probe;
use crate::process::{Cancel, Environment, Finished, Job, own_binary};
use crate::snapshot::{Library, List};

const TIMEOUT: Duration = Duration::from_secs(10);

/// What frameworks and the testable libraries load in turn.
const OTHER_NAMES: &[&str] = &[
    "libcuda.so.1",
    "libnvidia-ml.so.1",
    "libnvidia-ptxjitcompiler.so.1",
    "libcublasLt.so.11",
    "libcublasLt.so.12",
    "libcublasLt.so.13",
    "libcudnn_cnn.so.9",
    "libcudnn_graph.so.9",
    "libcudnn_ops.so.9",
    "libcufft.so.10",
    "libcufft.so.11",
    "libcufft.so.12",
    "libcupti.so.12",
    "libcupti.so.13",
    "libcurand.so.10",
    "libcusolver.so.11",
    "libcusolver.so.12",
    "libcusparse.so.11",
    "libcusparse.so.12",
    "libnccl.so.2",
    "libnvJitLink.so.12",
    "libnvJitLink.so.13",
    "libnvrtc.so.11.2",
    "libnvrtc.so.12",
    "libnvrtc.so.13",
];

/// Every CUDA library that resolves in this environment. No code of theirs runs.
pub(crate) fn resolve_all(environment: &Environment, cancel: &Cancel) -> Vec<Library> {
    let names: Vec<&str> = OTHER_NAMES.iter().chain(probe::LIBRARIES).copied().collect();
    // One damaged file can end the loader, and a second name for one file is not listed.
    let mut found = resolve(&names, environment, cancel).unwrap_or_else(|| {
        names.iter().filter_map(|name| resolve(&[name], environment, cancel)).flatten().collect()
    });
    found.extend(resolve(&["libcuda.so"], environment, cancel).unwrap_or_default());
    for name in names.iter().chain(&["libcuda.so"]) {
        if let Some(path) = damaged_on_path(name, environment)
            .filter(|_| found.iter().all(|(found, _)| found != name))
        {
            found.push(((*name).to_owned(), path));
        }
    }
    let library = |(name, path): (String, PathBuf)| Library {
        name,
        real_path: real_path(&path),
        damage: elf::damage(&path),
        path: text(&path),
    };
    found.into_iter().map(library).collect()
}

fn resolve(
    names: &[&str],
    environment: &Environment,
    cancel: &Cancel,
) -> Option<Vec<(String, PathBuf)>> {
    let mut environment = environment.clone();
    environment.set("LD_PRELOAD", names.join(":"));
    let finished = trace(&own_binary(), Path::new("/"), environment, cancel);
    let listing = finished.succeeded().then(|| finished.stdout_text())?;
    let asked = listed(&listing).filter(|(name, _)| names.contains(name));
    Some(asked.filter_map(|(name, path)| Some((name.to_owned(), path?.into()))).collect())
}

/// The names that a dynamically linked program needs and the loader does not find.
pub(crate) fn unresolved(
    program: &Path,
    folder: &Path,
    environment: &Environment,
    cancel: &Cancel,
) -> Vec<String> {
    let listing = trace(program, folder, environment.clone(), cancel).stdout_text();
    listed(&listing).filter(|(_, path)| path.is_none()).map(|(name, _)| name.to_owned()).collect()
}

/// What `ldd` does: the loader lists what it would load, and exits.
fn trace(program: &Path, folder: &Path, mut environment: Environment, cancel: &Cancel) -> Finished {
    environment.set("LD_TRACE_LOADED_OBJECTS", "1");
    Job::new(program, &environment, TIMEOUT).folder(folder).run(cancel)
}

/// `\tlibcuda.so.1 => /usr/lib/wsl/lib/libcuda.so.1 (0x00007f1c2e000000)`, or `=> not found`.
fn listed(listing: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let pairs = listing.lines().filter_map(|line| line.trim_start().split_once(" => "));
    pairs.map(|(name, rest)| (name, rest.rsplit_once(" (0x").map(|(path, _)| path)))
}

/// The loader stops at such a file and does not say which it was.
fn damaged_on_path(name: &str, environment: &Environment) -> Option<PathBuf> {
    let folders = List::Paths.split(environment.get("LD_LIBRARY_PATH")?);
    let first = folders
        .into_iter()
        .map(|folder| Path::new(folder).join(name))
        .find(|path| path.exists())?;
    elf::damage(&first).map(|_| first)
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_with_spaces_and_missing_names_are_read() {
        let listing = "\tlinux-vdso.so.1 (0x1)\n\tliba.so => /my libs/liba.so (0x00007f)\n\tlibb.so.9 => not found\n";
        assert_eq!(
            super::listed(listing).collect::<Vec<_>>(),
            [("liba.so", Some("/my libs/liba.so")), ("libb.so.9", None)]
        );
    }
}
