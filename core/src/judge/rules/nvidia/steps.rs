//! Steps for a person, for this machine's distribution and its GPU's generation.

use super::generation::Generation;
use crate::model::diagnosis::Step;
use crate::model::snapshot::Snapshot;

const DRIVER_DOWNLOADS: &str = "https://www.nvidia.com/drivers";
const INSTALLATION_GUIDE: &str =
    "https://docs.nvidia.com/datacenter/tesla/driver-installation-guide/";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::judge::rules) enum Distribution {
    Ubuntu,
    Debian,
    Fedora,
    Arch,
    Other,
}

impl Distribution {
    /// Some relatives package the driver in their own way, and get the general text.
    pub fn of(snapshot: &Snapshot) -> Self {
        let known = |id: &String| match id.as_str() {
            "ubuntu" => Some(Self::Ubuntu),
            "debian" => Some(Self::Debian),
            "fedora" => Some(Self::Fedora),
            "arch" => Some(Self::Arch),
            "pop" | "manjaro" | "rhel" | "amzn" | "bazzite" | "nobara" => Some(Self::Other),
            _ => None,
        };
        snapshot
            .platform
            .distribution_ids
            .iter()
            .find_map(known)
            .unwrap_or(Self::Other)
    }

    /// A step with the command of this distribution: Ubuntu and Debian, Fedora, Arch.
    pub fn step(self, text: &str, [apt, dnf, pacman]: [&str; 3]) -> Step {
        let step = Step::linux(text);
        match self {
            Self::Ubuntu | Self::Debian => step.with_command(apt),
            Self::Fedora => step.with_command(dnf),
            Self::Arch => step.with_command(pacman),
            Self::Other => step,
        }
    }
}

pub(in crate::judge::rules) fn restart(snapshot: &Snapshot) -> Step {
    let mut step = if snapshot.platform.is_wsl() {
        Step::windows("Save your work, restart the computer, and check again.")
    } else if snapshot.platform.in_container {
        Step::linux("Restart the computer that runs this container, and check again.")
    } else {
        Step::linux("Save your work, restart the computer, and check again.")
    };
    step.is_restart = !snapshot.platform.in_container;
    step
}

pub(in crate::judge::rules) fn restart_wsl() -> Step {
    Step::windows(
        "Save all your work in Linux, then run this in PowerShell. It closes every Linux program, \
         GPU Ready too. Wait ten seconds, then open GPU Ready again.",
    )
    .with_command("wsl --shutdown")
}

/// Where a step is for the machine and not for a container on it.
pub(in crate::judge::rules) fn on_the_host(snapshot: &Snapshot) -> &'static str {
    if snapshot.platform.in_container {
        " Do this on the host, outside the container."
    } else {
        ""
    }
}

/// Installs the newest driver that suits the GPU, whether or not there is one already.
pub(in crate::judge) fn update_driver(snapshot: &Snapshot) -> Vec<Step> {
    let generation = Generation::newest(snapshot);
    let card = snapshot.gpus().iter().find_map(|gpu| gpu.name.as_deref());
    let mut steps = if snapshot.platform.is_wsl() {
        let text = format!(
            "Download the newest driver for your {} from NVIDIA and install it \
                    in Windows. Never install an NVIDIA driver inside Linux.",
            card.unwrap_or("graphics card")
        );
        vec![Step::windows(text).with_link(DRIVER_DOWNLOADS)]
    } else if snapshot.platform.in_container {
        vec![general(generation, on_the_host(snapshot))]
    } else {
        linux_driver(Distribution::of(snapshot), generation)
    };
    if let Some(tool) = &snapshot.host.driver_tool
        && Distribution::of(snapshot) == Distribution::Ubuntu
        && steps[0].command.is_some()
    {
        steps[0].text = format!(
            "Open {tool}, and choose {}. Press Apply Changes, and wait until it has finished.",
            entry_in_tool(generation)
        );
        steps[0].driver_tool = Some(tool.clone());
    }
    if let Some(card) = card.filter(|_| !snapshot.platform.is_wsl()) {
        steps[0].text += &format!(" Your card is the {card}.");
    }
    steps.push(restart(snapshot));
    steps
}

/// The entries are named after their packages, such as `nvidia-driver-580-open`.
fn entry_in_tool(generation: Option<Generation>) -> String {
    match generation.and_then(Generation::last_branch) {
        Some(branch) => format!(
            "the NVIDIA entry with the highest number up to {branch} that says neither \"open\" nor \"server\""
        ),
        None if generation == Some(Generation::Blackwell) => {
            "the NVIDIA entry with the highest number that says \"open\" and not \"server\""
                .to_owned()
        }
        None => "the NVIDIA entry with the highest number that does not say \"server\"".to_owned(),
    }
}

fn linux_driver(distribution: Distribution, generation: Option<Generation>) -> Vec<Step> {
    let branch = generation.and_then(Generation::last_branch);
    let is_blackwell = generation == Some(Generation::Blackwell);
    let install = |command: String| {
        Step::linux(format!(
            "Install {}. This takes a few minutes.",
            wanted(generation)
        ))
        .with_command(command)
    };
    match (distribution, branch) {
        _ if generation == Some(Generation::Fermi) => vec![Step::linux(
            "This card is too old for current drivers and CUDA software. GPU work needs a newer one.",
        )],
        (Distribution::Ubuntu, Some(branch)) => {
            vec![install(format!("sudo apt update && sudo apt install nvidia-driver-{branch}"))]
        }
        (Distribution::Ubuntu, None) if is_blackwell => vec![install(
            "sudo apt update && sudo apt install \"$(apt-cache pkgnames nvidia-driver- \
             | grep -E '^nvidia-driver-[0-9]+-open$' | sort -V | tail -n 1)\""
                .to_owned(),
        )],
        (Distribution::Ubuntu, None) => vec![install(
            "sudo apt update && sudo apt install ubuntu-drivers-common && sudo ubuntu-drivers install"
                .to_owned(),
        )],
        (Distribution::Debian, _) if is_blackwell => vec![
            Step::linux("Debian's own driver may be too old for this card. Add NVIDIA's package source for Debian, as its guide shows.")
                .with_link(INSTALLATION_GUIDE),
            install("sudo apt update && sudo apt install \"linux-headers-$(uname -r)\" nvidia-open".to_owned()),
        ],
        (Distribution::Debian, _) => {
            let packages = match branch {
                Some(470) => "nvidia-tesla-470-driver libnvidia-tesla-470-cuda1",
                _ => "nvidia-driver libcuda1",
            };
            vec![
                Step::linux("Turn on Debian's contrib, non-free and non-free-firmware package sources, as its guide shows.")
                    .with_link("https://wiki.debian.org/NvidiaGraphicsDrivers"),
                install(format!("sudo apt update && sudo apt install \"linux-headers-$(dpkg --print-architecture)\" {packages}")),
            ]
        }
        (Distribution::Fedora, _) => {
            let suffix = branch.map(|branch| format!("-{branch}xx")).unwrap_or_default();
            vec![
                Step::linux("Turn on the RPM Fusion package sources, free and nonfree, as their guide shows.")
                    .with_link("https://rpmfusion.org/Configuration"),
                install(format!("sudo dnf install akmod-nvidia{suffix} xorg-x11-drv-nvidia{suffix}-cuda && sudo akmods")),
            ]
        }
        (Distribution::Arch, None) => {
            vec![install("sudo pacman -Syu linux-headers nvidia-open-dkms nvidia-utils".to_owned())]
        }
        (Distribution::Arch, Some(branch)) => vec![
            Step::linux(format!("Install nvidia-{branch}xx-dkms, as Arch's guide shows. It is the last driver for this card."))
                .with_link("https://wiki.archlinux.org/title/NVIDIA"),
        ],
        (Distribution::Other, _) => vec![general(generation, "")],
    }
}

fn general(generation: Option<Generation>, place: &str) -> Step {
    let text = format!(
        "Install {} with the distribution's own package tool.{place}",
        wanted(generation)
    );
    Step::linux(text).with_link(INSTALLATION_GUIDE)
}

fn wanted(generation: Option<Generation>) -> String {
    match generation.and_then(Generation::last_branch) {
        Some(branch) => format!("NVIDIA's proprietary driver, version {branch} at most"),
        None if generation == Some(Generation::Blackwell) => {
            "the open edition of NVIDIA's driver".to_owned()
        }
        None => "NVIDIA's current driver".to_owned(),
    }
}

pub(super) fn rebuild_boot_image(snapshot: &Snapshot) -> Step {
    Distribution::of(snapshot).step(
        "Rebuild the start-up image (initramfs), so that the change applies from the start.",
        [
            "sudo update-initramfs -u",
            "sudo dracut --force",
            "sudo mkinitcpio -P",
        ],
    )
}

#[cfg(test)]
mod tests {
    use super::update_driver;
    use crate::judge::rules::nvidia::machines::*;
    use crate::model::diagnosis::Place;

    fn commands(ids: &[&str], device: u16) -> String {
        let mut machine = desktop().with_card(device);
        machine.platform.distribution_ids = ids.iter().map(|id| (*id).to_owned()).collect();
        machine.nvml = Fact::Absent;
        update_driver(&machine)
            .into_iter()
            .filter_map(|step| step.command)
            .collect()
    }

    #[test]
    fn the_command_suits_the_distribution_and_the_card() {
        for (ids, device, expected) in [
            (
                &["linuxmint", "ubuntu", "debian"][..],
                RTX_4090,
                "ubuntu-drivers install",
            ),
            (&["ubuntu"], GTX_1060, "install nvidia-driver-580"),
            (&["ubuntu"], 0x1180, "install nvidia-driver-470"),
            (&["ubuntu"], RTX_5090, "-open"),
            (&["debian"], RTX_4090, "nvidia-driver libcuda1"),
            (&["debian"], RTX_5090, "nvidia-open"),
            (&["fedora"], GTX_1060, "akmod-nvidia-580xx"),
            (
                &["fedora"],
                RTX_4090,
                "akmod-nvidia xorg-x11-drv-nvidia-cuda",
            ),
            (&["arch"], RTX_5090, "nvidia-open-dkms"),
        ] {
            assert!(
                commands(ids, device).contains(expected),
                "{ids:?}: {}",
                commands(ids, device)
            );
        }
        assert_eq!(commands(&["rocky", "rhel", "fedora"], RTX_4090), "");
    }

    #[test]
    fn on_wsl_the_driver_is_updated_only_in_windows() {
        let steps = update_driver(&wsl());
        assert!(
            steps
                .iter()
                .all(|step| step.place == Place::Windows && step.command.is_none())
        );
    }
}
