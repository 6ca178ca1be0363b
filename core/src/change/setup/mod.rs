//! A new environment with a framework that suits this machine.

pub(crate) mod choice;
mod environment;
pub(crate) mod interpreter;
pub(crate) mod kernel;

use std::path::{Path, PathBuf};

pub(crate) use environment::{Recipe, SetupChange};

/// What can be set up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framework {
    PyTorch,
    Jax,
    TensorFlow,
}

impl Framework {
    pub const ALL: &[Self] = &[Self::PyTorch, Self::Jax, Self::TensorFlow];

    pub fn name(self) -> &'static str {
        match self {
            Self::PyTorch => "PyTorch",
            Self::Jax => "JAX",
            Self::TensorFlow => "TensorFlow",
        }
    }

    /// A name that is still free in `parent`, such as `jax-gpu` or `jax-gpu-2`.
    pub fn new_folder_in(self, parent: &Path) -> PathBuf {
        let name = format!("{}-gpu", self.name().to_lowercase());
        let mut path = parent.join(&name);
        for number in 2.. {
            if path.symlink_metadata().is_err() {
                break;
            }
            path = parent.join(format!("{name}-{number}"));
        }
        path
    }
}
