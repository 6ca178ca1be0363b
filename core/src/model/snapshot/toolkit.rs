//! What compiling for the GPU depends on.

use serde::{Deserialize, Serialize};

/// The CUDA toolkits on the machine. Having none is normal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Toolkit {
    /// Each folder that has `bin/nvcc`, the preferred one first.
    pub folders: Vec<String>,
    pub compiler_on_path: bool,
    /// The first one's compiler ran in a child with its folder put on `PATH`.
    pub compiler_runs_from_folder: bool,
    /// The variables such as `CUDA_HOME` that name no folder.
    pub dangling_variables: Vec<String>,
}
