//! What the tools that compile GPU code answered, without compiling anything.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Origin;

pub(crate) const TORCH_ARCHITECTURES: &str = "TORCH_CUDA_ARCH_LIST";
pub(crate) const CMAKE_ARCHITECTURES: &str = "CUDAARCHS";

/// Empty where nothing is installed that compiles, and after a quick check.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Compiling {
    /// Those whose software is installed.
    pub jobs: Vec<CompileJob>,
    pub obstacles: Vec<Obstacle>,
    /// The one that builds take.
    pub nvcc: Option<CudaTool>,
    pub other_nvccs: Vec<CudaTool>,
    pub triton: Option<Triton>,
    /// By variable.
    pub architecture_lists: BTreeMap<String, String>,
    /// Where the suspected variables are set.
    pub origins: Vec<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CompileJob {
    /// Triton's kernels, and so `torch.compile`.
    Triton,
    /// PyTorch's CUDA extensions.
    Extension,
    Cupy,
    /// Any program that is built with the toolkit.
    Build,
}

/// Something that a job needs, and that is gone or refuses to work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Obstacle {
    pub kind: ObstacleKind,
    pub jobs: Vec<CompileJob>,
    /// The program, file or folder.
    pub path: String,
    /// The tool's or the system's own words.
    pub answer: String,
    /// The variable that is at fault if it has a value, and otherwise one that leads elsewhere.
    pub variable: Option<String>,
    pub value: Option<String>,
    /// Values for that variable which met no such obstacle.
    pub alternatives: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ObstacleKind {
    #[default]
    NoSuchProgram,
    NoSuchFile,
    NoSuchToolkit,
    NoCCompiler,
    CCompilerRefuses,
    NvccRefuses,
    CacheUnwritable,
}

/// An nvcc or a ptxas that runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CudaTool {
    pub path: String,
    /// The variable that chose it, and its value.
    pub chosen_by: Option<(String, String)>,
    /// Of CUDA, such as "12.8".
    pub version: String,
    /// The compute capabilities that it has, such as "90" and "90a".
    pub architectures: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Triton {
    pub ptxas: Option<CudaTool>,
    pub blackwell_ptxas: Option<CudaTool>,
    /// The capability, such as 100, from which this release takes the second one.
    pub blackwell_from: Option<u32>,
    /// It stops at a ptxas of CUDA 13 or later.
    pub ends_at_cuda_12: bool,
}

impl Compiling {
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// A tool that fails for no known variable may share its cause with a failing test, as with a
    /// low limit or a broken library.
    pub fn may_clear_with_a_cure(&self) -> bool {
        self.obstacles.iter().any(|it| it.variable.is_none())
    }

    /// `later` is with a cure in place, whose own finding then tells the cause.
    pub fn forget_cleared(&mut self, later: &Self) {
        let remains = |kind| later.obstacles.iter().any(|it| it.kind == kind);
        self.obstacles
            .retain(|it| it.variable.is_some() || remains(it.kind));
    }
}

impl CudaTool {
    /// The toolkit's folder, which holds `bin`.
    pub fn folder(&self) -> &str {
        let folder = self.path.rsplit_once("/bin/");
        folder.map_or(&self.path, |(folder, _)| folder)
    }
}
