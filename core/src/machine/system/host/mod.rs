//! Reading what lies below the CUDA libraries.

mod containers;
mod devices;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod kernel;
mod reader;
#[cfg(test)]
mod tests;
pub(crate) mod windows;
mod wsl;
mod wsl_config;

use crate::machine::process::{Cancel, Environment};
use crate::model::snapshot::host::driver_version_of;
use crate::model::snapshot::{Fact, Host, Platform};
pub(super) use reader::Reader;

const LIBRARY_FOLDERS: [&str; 5] = [
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/x86_64-linux-gnu/nvidia/current",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
];

/// What is quick to read. It runs in every check.
pub(crate) fn collect(platform: &Platform, environment: &Environment, cancel: &Cancel) -> Host {
    collect_from(&Reader::new("/", environment, cancel), platform)
}

/// Adds what is slow to ask, once the driver's test or NVML has failed. It also looks at the device
/// files again, since the driver makes some of them on first use.
pub(crate) fn investigate(
    host: &mut Host,
    platform: &Platform,
    environment: &Environment,
    cancel: &Cancel,
) {
    investigate_from(&Reader::new("/", environment, cancel), host, platform);
}

fn collect_from(reader: &Reader, platform: &Platform) -> Host {
    let mut host = Host {
        nodes: Fact::Value(devices::nodes(reader)),
        driver_files: driver_files(reader),
        containers: containers::collect(reader),
        ..Host::default()
    };
    if platform.is_wsl() {
        host.wsl = Fact::Value(wsl::collect(reader, platform, &host.driver_files));
    } else {
        (host.cards, host.fabric) = devices::on_the_bus(reader);
        host.kernel = kernel::collect(reader);
    }
    host
}

fn investigate_from(reader: &Reader, host: &mut Host, platform: &Platform) {
    host.nodes = Fact::Value(devices::nodes(reader));
    if let Fact::Value(wsl) = &mut host.wsl {
        if !platform.in_container {
            host.cards = wsl::ask_windows(reader, wsl);
        }
    } else {
        kernel::investigate(reader, &mut host.kernel, &platform.kernel_release);
        if let Fact::Value(cards) = &mut host.cards {
            devices::name_models(reader, cards);
        }
        if let Fact::Value(fabric) = &mut host.fabric {
            *fabric = devices::fabric_manager(reader);
        }
    }
}

fn driver_files(reader: &Reader) -> Vec<String> {
    let is_driver = |path: &String| {
        (path.contains("/libcuda.so.") || path.contains("/libnvidia-ptxjitcompiler.so."))
            && driver_version_of(path).is_some()
    };
    // On Arch, lib64 is a link to lib.
    let folders = LIBRARY_FOLDERS
        .iter()
        .filter(|folder| !reader.path(folder).is_symlink());
    folders
        .flat_map(|folder| reader.paths_in(folder))
        .filter(is_driver)
        .collect()
}
