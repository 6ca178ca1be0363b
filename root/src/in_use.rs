//! Keeps a reload or a restart from cutting off anyone's work.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Result;

/// One of these runs beside each container of Docker, Kubernetes and Podman.
const CONTAINER_MONITORS: [&str; 2] = ["containerd-shim", "conmon"];

/// What must hold while a change is made or undone. A reload also gives the device files new
/// numbers, which a running container never learns.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Need {
    NoContainer,
    /// Drawing the screen does not use the memory module.
    NoComputing,
    IdleCard,
}

impl Need {
    /// A preview sees the files of its own user's programs alone, and the helper everyone's.
    pub fn check(self) -> Result<()> {
        let devices = match self {
            Self::NoContainer => None,
            Self::NoComputing => Some("/dev/nvidia-uvm"),
            Self::IdleCard => Some("/dev/nvidia"),
        };
        let mut holders = BTreeSet::new();
        for process in fs::read_dir("/proc").into_iter().flatten().flatten() {
            let name = fs::read_to_string(process.path().join("comm")).unwrap_or_default();
            if CONTAINER_MONITORS.contains(&name.trim()) {
                return Err(
                    "a container is running, and would be cut off; stop it first".to_owned(),
                );
            } else if devices.is_some_and(|start| holds(&process.path(), start)) {
                holders.insert(name.trim().to_owned());
            }
        }
        if holders.is_empty() {
            return Ok(());
        }
        let names = Vec::from_iter(holders).join(", ");
        Err(format!(
            "the graphics card is in use by {names}; close that first, or restart the computer"
        ))
    }
}

fn holds(process: &Path, start: &str) -> bool {
    let mut files = fs::read_dir(process.join("fd"))
        .into_iter()
        .flatten()
        .flatten();
    files.any(|file| {
        fs::read_link(file.path()).is_ok_and(|path| path.to_string_lossy().starts_with(start))
    })
}
