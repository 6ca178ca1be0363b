//! Whether there is a GPU at all, and whether WSL passes it on.

mod description;
mod no_nvidia_gpu;
mod windows_too_old;
mod wsl1_no_gpu;
mod wsl_gpu_blocked;
mod wsl_gpu_disabled;
mod wsl_libraries_not_on_loader_path;
mod wsl_linux_driver_installed;
mod wsl_pinned_memory_limit;
mod wsl_windows_driver_missing;

pub(crate) use description::{coverage, details};

use super::Rule;
use crate::model::diagnosis::Evidence;
use crate::model::snapshot::host::{WSL_LIBRARIES, WslSetting};
use crate::model::snapshot::{Edit, LOADER_PATH};

pub(super) const RULES: &[Rule] = &[
    no_nvidia_gpu::RULE,
    windows_too_old::RULE,
    wsl1_no_gpu::RULE,
    wsl_gpu_blocked::RULE,
    wsl_gpu_disabled::RULE,
    wsl_windows_driver_missing::RULE,
    wsl_libraries_not_on_loader_path::RULE,
    wsl_linux_driver_installed::RULE,
    wsl_pinned_memory_limit::RULE,
];

fn first_on_loader_path(folder: &str) -> Edit {
    Edit::put_first(LOADER_PATH, folder)
}

fn wsl_driver_first() -> Edit {
    first_on_loader_path(WSL_LIBRARIES)
}

fn where_set(setting: &WslSetting) -> Evidence {
    Evidence {
        text: format!("{} is {}", setting.name, setting.value),
        file: Some(setting.file.clone()),
        line: Some(setting.line),
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::nvidia::machines::*;

    #[test]
    fn healthy_machines_raise_nothing_above_a_note() {
        let laptop = desktop()
            .with_cards(vec![
                card(0x8086, 0x46a6, "i915"),
                card(NVIDIA_VENDOR, RTX_4090, "nvidia"),
            ])
            .changed(|it| {
                it.host.kernel.enforces_signatures = true;
                it.host.kernel.times_slept = Fact::Value(14);
                it.host.kernel.uses_hmm = Fact::Value(true);
                it.host.containers.docker = Some(Docker::Engine);
            });
        let server = desktop()
            .with_cards(vec![card(NVIDIA_VENDOR, 0x2330, "nvidia"); 8])
            .with_gpus(8)
            .with_log("NVRM: Xid (PCI:0000:1b:00): 43, pid=7, Ch 08")
            .changed(|it| it.host.fabric = Fact::Value(Fabric::default()));
        let job = (server.clone().with_variable("CUDA_VISIBLE_DEVICES", "3"))
            .changed(|it| it.settings.scheduler = Some("Slurm".to_owned()));
        let sandbox = container()
            .with_nodes(&[])
            .changed(|it| it.host.cards = Fact::Unreadable("no list".into()));
        for machine in [
            wsl(),
            laptop,
            server,
            container().with_gpus(8),
            job,
            sandbox,
        ] {
            let machine = machine.with_run(passing(framework("torch")));
            assert_eq!(machine.alarms(), [""; 0], "{:?}", machine.host);
        }
    }
}
