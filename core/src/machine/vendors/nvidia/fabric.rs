//! The NVSwitches of a large server, and the service that they need.

use crate::base::version;
use crate::machine::system::host::{Reader, devices};
use crate::model::snapshot::Fact;
use crate::model::snapshot::host::{Fabric, NVIDIA_VENDOR};

const BRIDGE_CLASS: &str = "0x0680";

pub(super) fn find(reader: &Reader) -> Fact<Fabric> {
    match devices::on_the_bus(reader, BRIDGE_CLASS) {
        Fact::Value(bridges) if bridges.iter().all(|bridge| bridge.vendor != NVIDIA_VENDOR) => {
            Fact::Absent
        }
        bridges => bridges.map(|_| Fabric::default()),
    }
}

/// The manager prints `Fabric Manager version is : 580.95.05`.
pub(super) fn manager(reader: &Reader) -> Fabric {
    let answer = reader
        .run("nv-fabricmanager", &["--version"])
        .unwrap_or_default();
    let version = answer
        .split_whitespace()
        .find(|word| version::major(word).is_some());
    let state = reader.run("systemctl", &["is-active", "nvidia-fabricmanager"]);
    Fabric {
        manager_is_running: state.is_some(),
        manager_version: version.map(str::to_owned),
    }
}
