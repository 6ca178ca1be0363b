//! The file that makes a folder a virtual environment.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::files::read_small_file;

const FILE: &str = "pyvenv.cfg";

/// By lower-case name.
pub(crate) type Settings = BTreeMap<String, String>;

pub(crate) fn is_at(folder: &Path) -> bool {
    folder.join(FILE).is_file()
}

/// Reads lines such as `version = 3.10.12`.
pub(crate) fn settings(folder: &Path) -> Option<Settings> {
    let text = read_small_file(&folder.join(FILE))?;
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    Some(
        pairs
            .map(|(key, value)| (key.trim().to_lowercase(), value.trim().to_owned()))
            .collect(),
    )
}
