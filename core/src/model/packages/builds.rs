//! Which build of a framework suits a GPU and a driver. A current driver reports CUDA 13 even on
//! a card that CUDA 13 cannot target, so both count.

use std::sync::LazyLock;

use pep440_rs::{Version, VersionSpecifiers};
use serde::Deserialize;

use crate::base::version;
use crate::model::snapshot::{Snapshot, Target};

pub(crate) type Capability = (u32, u32);

/// CUDA 13, and cuDNN from 9.11 on, have no code for older GPUs.
pub(crate) const TURING: Capability = (7, 5);
/// TensorFlow's wheels start here from 2.17 on, and earlier ones do not find their libraries.
pub(crate) const PASCAL: Capability = (6, 0);
const BLACKWELL: Capability = (10, 0);
const CUDNN_BEFORE_TURING: &str = "nvidia-cudnn-cu12==9.10.2.21";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Hardware {
    /// The newest major version of CUDA that the driver runs.
    pub driver: u32,
    pub gpu: Capability,
}

#[derive(Deserialize)]
pub(crate) struct TorchBuild {
    pub tag: String,
    pub cuda_major: u32,
    pub releases: VersionSpecifiers,
    pub on_pypi: Option<VersionSpecifiers>,
    oldest_gpu: Capability,
    newest_gpu: Option<Capability>,
    pub glibc: (u32, u32),
    pub newest_python: u32,
}

#[derive(Deserialize)]
struct TorchBuilds {
    build: Vec<TorchBuild>,
}

static TORCH_BUILDS: LazyLock<TorchBuilds> = LazyLock::new(|| {
    toml::from_str(include_str!(
        "../../../../resources/tables/torch-builds.toml"
    ))
    .expect("the embedded table is valid")
});

/// That of the GPU which programs get by default.
pub(crate) fn capability(snapshot: &Snapshot) -> Option<Capability> {
    let driver = snapshot.last_run(&Target::Driver);
    (driver.and_then(|run| version::major_minor(run.fact("device.0.compute_capability")?)))
        .or_else(|| snapshot.gpus().first()?.compute_capability)
}

pub(crate) fn torch_requirement(releases: &VersionSpecifiers) -> String {
    format!("torch{releases}").replace(' ', "")
}

impl TorchBuild {
    /// `cu128` of "12.8".
    pub fn tag_of(cuda: &str) -> String {
        format!("cu{}", version::shortened(cuda, 2).replace('.', ""))
    }

    pub fn tagged(tag: &str) -> Option<&'static Self> {
        TORCH_BUILDS.build.iter().find(|build| build.tag == tag)
    }

    /// No release of it runs on this GPU. Before CUDA 13, some still had code for older ones.
    pub fn misses(&self, gpu: Capability) -> bool {
        self.newest_gpu.is_some_and(|newest| gpu.0 > newest.0)
            || self.cuda_major >= 13 && gpu < self.oldest_gpu
    }
}

impl Hardware {
    /// A driver that is yet to be installed will be a current one.
    pub fn assumed(snapshot: &Snapshot) -> Self {
        let driver = snapshot.driver_cuda().map_or(13, |version| version.major());
        Self {
            driver,
            gpu: capability(snapshot).unwrap_or(TURING),
        }
    }

    /// The CUDA for JAX, TensorFlow and the others, none of which has a build below 12.
    pub fn cuda_major(self) -> Option<u32> {
        match self.driver {
            13.. if self.gpu >= TURING => Some(13),
            12.. if self.gpu >= (5, 2) => Some(12),
            _ => None,
        }
    }

    pub fn runs_tensorflow(self) -> bool {
        self.cuda_major().is_some() && self.gpu >= PASCAL
    }

    /// The newest cuDNN that still runs on an older GPU, where this is one.
    pub fn cudnn_limit(self) -> Option<String> {
        (self.gpu < TURING).then(|| CUDNN_BEFORE_TURING.to_owned())
    }

    /// Kernels for Blackwell came with 0.6.0, plugins with 0.4.30, and CUDA 13 with 0.7.2.
    pub fn oldest_jax(self, cuda_major: u32) -> Version {
        Version::new(match cuda_major {
            13.. => [0, 7, 2],
            _ if self.gpu >= BLACKWELL => [0, 6, 0],
            _ => [0, 4, 30],
        })
    }

    /// The preferred one first.
    pub fn torch_builds(self) -> impl Iterator<Item = &'static TorchBuild> + Clone {
        TORCH_BUILDS.build.iter().filter(move |build| {
            let is_covered = build.newest_gpu.is_none_or(|newest| self.gpu <= newest);
            is_covered && build.oldest_gpu <= self.gpu && build.cuda_major <= self.driver
        })
    }
}

/// Without build isolation, nothing else brings these.
pub(crate) const BUILD_TOOLS: [&str; 5] = ["ninja", "packaging", "psutil", "setuptools", "wheel"];

/// Before CUDA 13, no wheel has nvcc.
pub(crate) fn compiler_wheels(major: u32, minor: u32) -> [String; 4] {
    ["cuda-cccl", "cuda-crt", "cuda-nvcc", "nvvm"]
        .map(|name| format!("nvidia-{name}=={major}.{minor}.*"))
}
