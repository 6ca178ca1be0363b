//! WSL's own settings, and the libraries that it shares from Windows.

use std::collections::BTreeSet;
use std::path::Path;

use super::drop_in;
use crate::apt::Transaction;
use crate::command::Command;
use crate::plan::Step;
use crate::{Plan, Restart, Result, WslKey, caller, files};

const CONFIG: &str = "/etc/wsl.conf";
const LIBRARIES: &str = "/usr/lib/wsl/lib";
/// With a driver's version, which a toolkit's stubs lack.
const DRIVER_FILES: [&str; 3] = [
    "/usr/lib/*/libcuda.so.[0-9][0-9][0-9]*",
    "/usr/lib/*/libnvidia-ml.so.[0-9][0-9][0-9]*",
    "/usr/lib/*/libnvidia-ptxjitcompiler.so.[0-9][0-9][0-9]*",
];
/// How the names of a driver's packages start in Debian, in Ubuntu and at NVIDIA. `cuda` and
/// `cuda-12-4` are not among them: without those, the next clean-up would take the toolkit too.
const DRIVER_PACKAGES: [&str; 18] = [
    "cuda-drivers",
    "libcuda1",
    "libcudadebugger1",
    "libnvcuvid1",
    "libnvidia-",
    "libnvoptix1",
    "nvidia-compute-utils",
    "nvidia-dkms",
    "nvidia-driver",
    "nvidia-headless",
    "nvidia-kernel-",
    "nvidia-open",
    "nvidia-persistenced",
    "nvidia-powerd",
    "nvidia-settings",
    "nvidia-smi",
    "nvidia-utils",
    "xserver-xorg-video-nvidia",
];

/// Elsewhere these would remove the driver that draws the screen, or do nothing.
fn ensure_wsl() -> Result<()> {
    caller::is_wsl()
        .then_some(())
        .ok_or_else(|| "this Linux does not run on WSL".to_owned())
}

pub(super) fn turn_on(key: WslKey) -> Result<Plan> {
    ensure_wsl()?;
    let (section, name, words) = match key {
        WslKey::Gpu => (
            "[gpu]",
            "enabled",
            "WSL's graphics card support is switched on again for this Linux.",
        ),
        WslKey::Ldconfig => (
            "[automount]",
            "ldconfig",
            "WSL is again allowed to tell programs where the driver is.",
        ),
    };
    let before = files::read(Path::new(CONFIG))?.unwrap_or_default();
    let after = switched_on(&before, section, name)
        .ok_or_else(|| format!("{CONFIG} has no line that switches it off"))?;
    let step = Step::Write {
        path: CONFIG.into(),
        before,
        after,
    };
    Ok(Plan {
        restart: Some(Restart::Distribution),
        ..Plan::new(words, vec![step])
    })
}

/// Every byte stays but the value in the first line that sets the key, which is the one WSL obeys.
fn switched_on(text: &[u8], section: &str, name: &str) -> Option<Vec<u8>> {
    let (mut start, mut is_in_section, mut is_continued) = (0, false, false);
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        let content = line.split(|byte| *byte == b'#').next()?;
        let entry = String::from_utf8_lossy(content).to_ascii_lowercase();
        let bare = entry.trim_start_matches('\u{feff}').trim();
        match bare.split_once('=') {
            _ if is_continued => {}
            _ if bare.starts_with('[') => is_in_section = bare == section,
            Some((key, value)) if is_in_section && key.trim() == name && !value.is_empty() => {
                let value = Some(value.trim().trim_matches('"'))
                    .filter(|it| ["false", "0"].contains(it))?;
                let at = start + entry.rfind(value)?;
                return Some([&text[..at], b"true", &text[at + value.len()..]].concat());
            }
            _ => {}
        }
        let backslashes = bare.len() - bare.trim_end_matches('\\').len();
        (start, is_continued) = (start + line.len(), backslashes % 2 == 1 && content == line);
    }
    None
}

pub(super) fn register_libraries() -> Result<Plan> {
    ensure_wsl()?;
    let step = drop_in("/etc/ld.so.conf.d/00-gpu-ready-wsl.conf", LIBRARIES)?;
    let words = "One small file is added, which tells every program where Windows' driver is.";
    Ok(Plan {
        refresh: vec![Command::new("ldconfig", &["-X"])?],
        ..Plan::new(words, vec![step])
    })
}

pub(super) fn remove_linux_driver() -> Result<Plan> {
    ensure_wsl()?;
    // It prints `libcuda1:amd64: /usr/lib/...`, and fails if any one pattern has no match.
    let (_, found) = Command::new("dpkg-query", &["--search"])?
        .with(DRIVER_FILES)
        .ask()?;
    let owners = found
        .lines()
        .filter_map(|line| line.split_once(": /"))
        .map(|(owners, _)| owners);
    let names = BTreeSet::from_iter(
        owners
            .flat_map(|it| it.split(", "))
            .filter(|name| is_of_driver(name)),
    );
    if names.is_empty() {
        return Err("the Linux driver did not come from the system's package tool".to_owned());
    }
    let transaction = Transaction::removing(
        &Vec::from_iter(names.into_iter().map(str::to_owned)),
        is_of_driver,
    )?;
    let words = "The NVIDIA driver inside Linux is removed. The one in Windows, which does the work, stays. \
                 Undo downloads it again, for as long as your system's sources have it.";
    Ok(Plan::new(words, vec![Step::Packages(transaction)]))
}

fn is_of_driver(name: &str) -> bool {
    DRIVER_PACKAGES.iter().any(|start| name.starts_with(start))
        && !name.starts_with("libnvidia-container")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_value_that_wsl_obeys_is_changed() {
        for (before, after) in [
            (
                &b"[gpu]\nenabled=false"[..],
                Some(&b"[gpu]\nenabled=true"[..]),
            ),
            (
                b"\xef\xbb\xbf[GPU] # \xe9\r\n\r\n Enabled = \"FALSE\" # false\r\nenabled=0\r\n",
                Some(
                    b"\xef\xbb\xbf[GPU] # \xe9\r\n\r\n Enabled = \"true\" # false\r\nenabled=0\r\n",
                ),
            ),
            (
                b"[interop]\nenabled=false\n[gpu]\nenabled=0\n",
                Some(b"[interop]\nenabled=false\n[gpu]\nenabled=true\n"),
            ),
            (b"[boot]\ncommand=a \\\n[gpu]\nenabled=false\n", None),
            (
                b"[gpu]\n#enabled=false\nenabled=true\nenabled=false\n",
                None,
            ),
        ] {
            assert_eq!(switched_on(before, "[gpu]", "enabled").as_deref(), after);
        }
    }

    #[test]
    fn toolkits_kernels_and_container_tools_are_no_part_of_the_driver() {
        assert!(
            [
                "libcuda1:amd64",
                "libnvidia-compute-535",
                "nvidia-utils-550"
            ]
            .into_iter()
            .all(is_of_driver)
        );
        let others = [
            "cuda",
            "cuda-12-4",
            "nvidia-cuda-toolkit",
            "libcudart12",
            "libnvidia-container1",
            "linux-image-amd64",
        ];
        assert!(!others.into_iter().any(is_of_driver));
    }
}
