//! Variables that only the window's own start may see.
//!
//! The graphics libraries take their settings from the environment, and that is also what is
//! under test. So they are set while the window is made, and put back before any check begins.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::{env, fs};

/// Compiled shaders speed up the next start. They belong in our folder, not in the user's cache.
const SHADER_FOLDER: [&str; 3] = [
    "MESA_SHADER_CACHE_DIR",
    "MESA_GLSL_CACHE_DIR",
    "__GL_SHADER_DISK_CACHE_PATH",
];
const NO_SHADER_CACHE: [(&str, &str); 2] = [
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("__GL_SHADER_DISK_CACHE", "0"),
];

/// libxkbcommon does not start without a data folder, though the layout comes from the server.
const KEYBOARD_DATA: &str = "XKB_CONFIG_ROOT";

/// Puts the variables back when dropped.
pub struct Overrides(Vec<(&'static str, Option<OsString>)>);

impl Overrides {
    pub(super) fn apply(keyboard_data: Option<PathBuf>) -> Self {
        let shaders = gpu_ready_core::log_file().map(|log| log.with_file_name("shaders"));
        let changes = match shaders.filter(|folder| fs::create_dir_all(folder).is_ok()) {
            Some(folder) => Vec::from(SHADER_FOLDER.map(|name| (name, OsString::from(&folder)))),
            None => Vec::from(NO_SHADER_CACHE.map(|(name, value)| (name, OsString::from(value)))),
        };
        let changes = changes
            .into_iter()
            .chain(keyboard_data.map(|folder| (KEYBOARD_DATA, folder.into())));
        let replace = |(name, value): (&'static str, OsString)| {
            let original = env::var_os(name);
            set(name, Some(&value));
            (name, original)
        };
        Self(changes.map(replace).collect())
    }
}

impl Drop for Overrides {
    fn drop(&mut self) {
        for (name, original) in &self.0 {
            set(name, original.as_deref());
        }
    }
}

pub(super) fn forget(name: &str) {
    set(name, None);
}

fn set(name: &str, value: Option<&OsStr>) {
    // SAFETY: variables are added only while the process has one thread. Putting them back
    // replaces or removes entries, for which glibc frees nothing that a reader could hold.
    unsafe {
        match value {
            Some(value) => env::set_var(name, value),
            None => env::remove_var(name),
        }
    }
}
