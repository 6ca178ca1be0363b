//! Sizes from a `pylock.toml`, the standard lock format (PEP 751), which uv can write.

use std::collections::BTreeMap;
use std::env::consts::ARCH;

use serde::Deserialize;

use crate::model::packages::Download;

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    #[serde(default)]
    version: String,
    #[serde(default)]
    wheels: Vec<Wheel>,
}

#[derive(Deserialize)]
struct Wheel {
    #[serde(default)]
    url: String,
    size: Option<u64>,
}

/// A release's wheels for different Pythons are much the same size.
pub(super) fn downloads(text: &str) -> Option<BTreeMap<String, Download>> {
    let is_for_here = |wheel: &&Wheel| {
        wheel.url.contains("-any.whl") || wheel.url.contains("linux") && wheel.url.contains(ARCH)
    };
    let download = |Package {
                        name,
                        version,
                        wheels,
                    }| {
        let bytes = wheels
            .iter()
            .filter(is_for_here)
            .find_map(|wheel| wheel.size);
        (name, Download { version, bytes })
    };
    let file: File = toml::from_str(text).ok()?;
    Some(file.packages.into_iter().map(download).collect())
}
