//! Docker, NVIDIA's toolkit for it, and the shared memory of a container.

use super::Reader;
use crate::model::snapshot::host::{Containers, Docker, StaleSpecification};

const TOOLKIT_PROGRAMS: [&str; 3] = [
    "nvidia-ctk",
    "nvidia-container-runtime-hook",
    "nvidia-container-cli",
];

pub(super) fn collect(reader: &Reader) -> Containers {
    let specifications = ["/etc/cdi", "/var/run/cdi"].map(|folder| reader.paths_in(folder));
    let shared_memory = rustix::fs::statvfs(reader.path("/dev/shm")).ok();
    Containers {
        docker: docker(reader),
        has_toolkit: TOOLKIT_PROGRAMS
            .iter()
            .any(|name| reader.system_tool(name).is_some()),
        stale_specifications: (specifications.into_iter().flatten())
            .filter(|file| file.ends_with(".yaml") || file.ends_with(".json"))
            .filter_map(|file| stale_specification(reader, file))
            .collect(),
        shared_memory_bytes: shared_memory
            .map(|space| space.f_blocks.saturating_mul(space.f_frsize)),
    }
}

/// A client with no engine on this machine needs no toolkit here.
fn docker(reader: &Reader) -> Option<Docker> {
    if reader.exists("/mnt/wsl/docker-desktop") || reader.exists("/opt/docker-desktop") {
        Some(Docker::Desktop)
    } else if reader.exists("/snap/docker") {
        Some(Docker::Snap)
    } else {
        reader.system_tool("dockerd").map(|_| Docker::Engine)
    }
}

/// YAML has `hostPath: /usr/lib/libcuda.so.580.95.05`, and JSON the same with quotes. Device files
/// are left out, since they are made on first use.
fn stale_specification(reader: &Reader, file: String) -> Option<StaleSpecification> {
    let text = reader.content(&file);
    if !text.contains("nvidia.com/") {
        return None;
    }
    let is_gone = |path: &&str| {
        path.starts_with('/')
            && !path.starts_with("/dev/")
            && reader.path(path).try_exists().is_ok_and(|exists| !exists)
    };
    text.lines()
        .zip(1..)
        .filter(|(text, _)| !text.trim().starts_with('#'))
        .find_map(|(text, line)| {
            let values = text.split("hostPath").skip(1);
            let mut paths = values.filter_map(|value| {
                value
                    .trim_start_matches(['"', '\'', ':', ' '])
                    .split(['"', '\''])
                    .next()
                    .map(str::trim)
            });
            let missing = paths.find(is_gone)?.to_owned();
            Some(StaleSpecification {
                file: file.clone(),
                line,
                missing,
            })
        })
}
