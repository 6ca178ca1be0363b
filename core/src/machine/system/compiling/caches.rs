//! The folders in which compiled code is kept.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Inspection;
use crate::base::files::text;
use crate::machine::process::{Environment, ScratchFolder};
use crate::model::snapshot::compiling::{CompileJob, Obstacle, ObstacleKind};
use crate::model::snapshot::{Edit, is_gpu_setting};

struct Cache {
    job: CompileJob,
    variable: &'static str,
    /// Where it is without that variable: below the first of these that is set.
    defaults: &'static [(&'static str, &'static str)],
    /// A folder of `~/.cache` that can stand in.
    spare: &'static str,
}

const CACHES: &[Cache] = &[
    Cache {
        job: CompileJob::Triton,
        variable: "TRITON_CACHE_DIR",
        defaults: &[("TRITON_HOME", ".triton/cache"), ("HOME", ".triton/cache")],
        spare: "triton",
    },
    Cache {
        job: CompileJob::Triton,
        variable: "TORCHINDUCTOR_CACHE_DIR",
        defaults: &[],
        spare: "torchinductor",
    },
    Cache {
        job: CompileJob::Extension,
        variable: "TORCH_EXTENSIONS_DIR",
        defaults: &[
            ("XDG_CACHE_HOME", "torch_extensions"),
            ("HOME", ".cache/torch_extensions"),
        ],
        spare: "torch-builds",
    },
    Cache {
        job: CompileJob::Cupy,
        variable: "CUPY_CACHE_DIR",
        defaults: &[("HOME", ".cupy/kernel_cache")],
        spare: "cupy",
    },
];

/// No cache notices a change of these.
const UNNOTICED_VARIABLES: &[&str] = &[
    "CC",
    "CPATH",
    "CXX",
    "NVCC_APPEND_FLAGS",
    "NVCC_CCBIN",
    "NVCC_PREPEND_FLAGS",
    "TMPDIR",
];

impl Cache {
    /// With the variable that decides it. `None` also for a relative one.
    fn place(&self, environment: &Environment) -> Option<(&'static str, PathBuf)> {
        let own = [(self.variable, "")];
        let mut places = own.iter().chain(self.defaults);
        let (name, below) = places.find(|(name, _)| environment.contains(name))?;
        let folder = environment.folder(name)?.join(below);
        Some((name, folder.components().collect()))
    }
}

impl Inspection<'_> {
    pub(super) fn check_caches(&mut self) {
        for cache in CACHES {
            let place = cache.place(&self.environment);
            let Some((name, folder)) = place.filter(|_| self.has(cache.job)) else {
                continue;
            };
            let Err(error) = try_writing(&folder) else {
                continue;
            };
            let home = self.environment.folder("HOME");
            let spare = home.map(|home| home.join(".cache").join(cache.spare));
            let spare = spare.filter(|spare| try_writing(spare).is_ok());
            let is_own = is_gpu_setting(name);
            self.add(Obstacle {
                kind: ObstacleKind::CacheUnwritable,
                jobs: vec![cache.job],
                path: text(&folder),
                answer: without_file_name(&error),
                variable: Some(if is_own { name } else { cache.variable }.to_owned()),
                alternatives: spare.iter().map(|spare| text(spare)).collect(),
                value: None,
            });
        }
    }
}

fn without_file_name(error: &io::Error) -> String {
    let message = error.to_string();
    let words = message.split(" (os error").next();
    words.unwrap_or_default().to_owned()
}

/// Permissions tell nothing of a full disk, or to root. The file has no name, so nothing is left.
fn try_writing(folder: &Path) -> io::Result<()> {
    let nearest = (folder.ancestors()).find(|it| it.symlink_metadata().is_ok());
    tempfile::tempfile_in(nearest.unwrap_or(folder))?.write_all(b"0")
}

/// Gives a trial of another compiler empty caches, which last as long as the folder does. In the
/// user's, what it compiled would let the control pass too, and hide the fault.
pub(crate) fn set_aside(
    environment: &mut Environment,
    edits: &[Edit],
) -> io::Result<Option<ScratchFolder>> {
    let mut edited = edits.iter().filter_map(Edit::variable);
    if !edited.any(|name| UNNOTICED_VARIABLES.contains(&name)) {
        return Ok(None);
    }
    let scratch = ScratchFolder::new()?;
    for cache in CACHES.iter().filter(|it| it.job != CompileJob::Cupy) {
        // One that cannot be written is a fault of its own, which must stay in sight.
        let place = cache.place(environment);
        if place.is_none_or(|(_, folder)| try_writing(&folder).is_ok()) {
            environment.set(cache.variable, scratch.path().join(cache.spare));
        }
    }
    Ok(Some(scratch))
}
