//! How much a change downloads, and whether the disk has room for it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Action, Operation, Tool};
use crate::Error;

const MEGABYTE: u64 = 1_000_000;

#[derive(Deserialize)]
struct Megabytes {
    wheels: BTreeMap<String, u64>,
    with_dependencies: BTreeMap<String, u64>,
}

static SIZES: LazyLock<Megabytes> = LazyLock::new(|| {
    toml::from_str(include_str!(
        "../../../resources/tables/download-sizes.toml"
    ))
    .expect("the embedded table is valid")
});

/// `None` unless the table has every package.
pub(super) fn download(operation: &Operation) -> Option<u64> {
    let size = |requirement: &String| {
        let key = requirement.split(['=', '<', '>', '!', '~']).next()?;
        let whole = SIZES
            .with_dependencies
            .get(key)
            .filter(|_| operation.action == Action::Install);
        Some(whole.or(SIZES.wheels.get(key))? * MEGABYTE)
    };
    (operation.tool != Tool::Conda).then(|| operation.requirements.iter().map(size).sum())?
}

pub(super) fn about(bytes: u64) -> String {
    match bytes.div_ceil(MEGABYTE) {
        megabytes @ ..100 => format!("about {megabytes} MB"),
        megabytes @ ..950 => format!("about {} MB", (megabytes + 5) / 10 * 10),
        megabytes => format!("about {:.1} GB", megabytes as f64 / 1000.0),
    }
}

/// The wheels lie beside their contents while they are unpacked, and those are half as large again.
pub(super) fn room_for(download: u64) -> u64 {
    download / 2 * 5
}

/// Of the disk that has this path, or will have it.
pub(super) fn free_bytes(path: &Path) -> Option<u64> {
    let disk = path
        .ancestors()
        .find_map(|folder| rustix::fs::statvfs(folder).ok())?;
    // Some network file systems report no size at all.
    (disk.f_blocks > 0).then(|| disk.f_bavail.saturating_mul(disk.f_frsize))
}

pub(super) fn ensure_room(path: &Path, download: u64) -> Result<(), Error> {
    match free_bytes(path) {
        Some(free) if free < room_for(download) => Err(Error::Refused(format!(
            "the disk that holds {} has {} free, and this needs {}; make room and try again",
            path.display(),
            about(free),
            about(room_for(download))
        ))),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::testing::strings;

    #[test]
    fn a_size_is_given_only_when_every_package_is_known() {
        let size = |action, words: &[&str]| {
            download(&Operation::new(Tool::Pip, action, "", &strings(words))).map(about)
        };
        let wheels = ["nvidia-cudnn-cu12>=9.1,<10.0", "nvidia-cublas-cu12"];
        assert_eq!(size(Action::Install, &wheels).unwrap(), "about 1.3 GB");
        assert_eq!(
            size(Action::Install, &["torch==2.11.0"]).unwrap(),
            "about 2.8 GB"
        );
        assert_eq!(
            size(Action::Reinstall, &["torch==2.11.0"]).unwrap(),
            "about 530 MB"
        );
        assert_eq!(
            size(Action::Install, &["nvidia-cublas", "unheard-of"]),
            None
        );
    }

    #[test]
    fn a_download_that_the_disk_cannot_hold_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("not/made/yet");
        let error = ensure_room(&path, free_bytes(&path).unwrap()).unwrap_err();
        assert!(error.to_string().contains("make room"));
        assert!(ensure_room(&path, 1000).is_ok());
    }
}
