//! The cards on the PCI bus, and their device files.

use std::os::unix::fs::MetadataExt;

use rustix::fs::{Access, access};
use rustix::io::Errno;
use rustix::process::{Gid, getgid, getgroups};

use super::Reader;
use crate::model::snapshot::Fact;
use crate::model::snapshot::host::{
    CONTROL_NODE, DeviceNode, Fabric, GraphicsCard, MEMORY_NODE, NVIDIA_VENDOR, NodeAccess,
    WSL_NODE, branch_of,
};

const BUS: &str = "/sys/bus/pci/devices";
const GROUP_READ_WRITE: u32 = 0o060;

pub(super) fn on_the_bus(reader: &Reader) -> (Fact<Vec<GraphicsCard>>, Fact<Fabric>) {
    let folders = reader.paths_in(BUS);
    let unknown = |reason: &str| {
        (
            Fact::Unreadable(reason.into()),
            Fact::Unreadable(reason.into()),
        )
    };
    if folders.is_empty() {
        return unknown("this system shows no list of PCI devices");
    } else if reader.exists("/etc/nv_tegra_release") {
        return unknown("a Jetson's GPU is not on the PCI bus");
    }
    let (mut cards, mut fabric) = (Vec::new(), Fact::Absent);
    for folder in folders {
        let field = |name: &str| reader.content(&format!("{folder}/{name}"));
        let number = |name| u16::from_str_radix(field(name).trim_start_matches("0x"), 16).ok();
        let class = field("class");
        if class.is_empty() {
            return unknown("the list of PCI devices cannot be read");
        } else if class.starts_with("0x03") {
            cards.push(GraphicsCard {
                vendor: number("vendor").unwrap_or_default(),
                device: number("device").unwrap_or_default(),
                model: None,
                driver: reader.link_name(&format!("{folder}/driver")),
            });
        } else if class.starts_with("0x0680") && number("vendor") == Some(NVIDIA_VENDOR) {
            fabric = Fact::Value(Fabric::default());
        }
    }
    (Fact::Value(cards), fabric)
}

/// pci.ids has `10de  NVIDIA Corporation`, and below it `\t1c03  GP106 [GeForce GTX 1060 6GB]`.
pub(super) fn name_models(reader: &Reader, cards: &mut [GraphicsCard]) {
    let lists = ["/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids"];
    let Some(list) = lists
        .iter()
        .find(|list| !cards.is_empty() && reader.exists(list))
    else {
        return;
    };
    let list = reader.content(list);
    for card in cards {
        let (vendor, device) = (
            format!("{:04x}  ", card.vendor),
            format!("\t{:04x}  ", card.device),
        );
        let model = (list
            .lines()
            .skip_while(|line| !line.starts_with(&vendor))
            .skip(1))
        .take_while(|line| line.starts_with(['\t', '#']))
        .find_map(|line| line.strip_prefix(&device));
        let sold_as = model.and_then(|model| model.split_once('[')?.1.strip_suffix(']'));
        card.model = sold_as.or(model).map(str::to_owned);
    }
}

/// Asks the kernel for permission and opens nothing, since opening can wake or wait for the GPU.
pub(super) fn nodes(reader: &Reader) -> Vec<DeviceNode> {
    let node = |path: &str| {
        let metadata = reader.path(path).metadata().ok()?;
        let access = match access(reader.path(path), Access::READ_OK | Access::WRITE_OK) {
            Err(Errno::ACCESS) => NodeAccess::Denied,
            Err(Errno::PERM) => NodeAccess::Withheld,
            _ => NodeAccess::Allowed,
        };
        let group = Gid::from_raw(metadata.gid());
        let group_would_help = access == NodeAccess::Denied
            && metadata.mode() & GROUP_READ_WRITE == GROUP_READ_WRITE
            && group != getgid()
            && !getgroups().is_ok_and(|groups| groups.contains(&group));
        Some(DeviceNode {
            path: path.to_owned(),
            access,
            missing_group: group_would_help
                .then(|| group_name(reader, metadata.gid()))
                .flatten(),
            mode: metadata.mode() & 0o777,
        })
    };
    [CONTROL_NODE, "/dev/nvidia0", MEMORY_NODE, WSL_NODE]
        .into_iter()
        .filter_map(node)
        .collect()
}

/// `getent` prints `video:x:44:`.
fn group_name(reader: &Reader, id: u32) -> Option<String> {
    Some(
        reader
            .run("getent", &["group", &id.to_string()])?
            .split(':')
            .next()?
            .to_owned(),
    )
}

/// The manager prints `Fabric Manager version is : 580.95.05`.
pub(super) fn fabric_manager(reader: &Reader) -> Fabric {
    let answer = reader
        .run("nv-fabricmanager", &["--version"])
        .unwrap_or_default();
    let version = answer
        .split_whitespace()
        .find(|word| branch_of(word).is_some());
    let state = reader.run("systemctl", &["is-active", "nvidia-fabricmanager"]);
    Fabric {
        manager_is_running: state.is_some(),
        manager_version: version.map(str::to_owned),
    }
}
