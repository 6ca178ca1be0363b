//! Has NVIDIA's container toolkit write its set-up again.

use std::fs;
use std::path::PathBuf;

use crate::command::Command;
use crate::in_use::Need;
use crate::plan::Step;
use crate::{Plan, Result, files};

/// NVIDIA's guide names `nvidia.yaml`. A file with another name may be someone's own work.
const SPECIFICATIONS: [&str; 4] = [
    "/etc/cdi/nvidia.yaml",
    "/etc/cdi/nvidia.json",
    "/run/cdi/nvidia.yaml",
    "/run/cdi/nvidia.json",
];

pub(super) fn refresh_cdi() -> Result<Plan> {
    let tool = Command::new("nvidia-ctk", &["cdi", "generate", "--output="])?;
    let present = SPECIFICATIONS
        .into_iter()
        .filter(|path| fs::symlink_metadata(path).is_ok());
    let steps = present
        .map(|path| generate(path, &tool))
        .collect::<Result<Vec<_>>>()?;
    if steps.is_empty() {
        return Err("the list is not in a file that NVIDIA's tool made".to_owned());
    }
    let words = "NVIDIA's tool writes the list again, for the driver that is installed now. Running containers go on.";
    Ok(Plan::new(words, steps))
}

pub(super) fn configure_docker() -> Result<Plan> {
    let tool = Command::new(
        "nvidia-ctk",
        &["runtime", "configure", "--runtime=docker", "--config="],
    )?;
    let words = "NVIDIA's tool adds itself to Docker's settings, and Docker is restarted.";
    Ok(Plan {
        refresh: vec![Command::new("systemctl", &["try-restart", "docker"])?],
        need: Some(Need::NoContainer),
        ..Plan::new(words, vec![generate("/etc/docker/daemon.json", &tool)?])
    })
}

fn generate(path: &str, tool: &Command) -> Result<Step> {
    let path = PathBuf::from(path);
    files::inspect(&path)?;
    Ok(Step::Generate {
        path,
        tool: tool.clone(),
    })
}
