//! Hides the apps that are installed for the whole computer, which every check would list.

use std::ffi::CString;
use std::path::Path;
use std::process::Command;
use std::ptr::null;
use std::sync::LazyLock;

use serde_json::Value;

use super::machine::SYSTEM_PATH;

static PLACES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let home = tempfile::tempdir().unwrap();
    let mut list = Command::new(env!("CARGO_BIN_EXE_gpu-ready"));
    list.args(["apps", "--json"]).env_clear();
    let output = list
        .env("HOME", home.path())
        .env("PATH", SYSTEM_PATH)
        .output();
    let list: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let places = list["apps"].as_array().unwrap().iter();
    (places.map(|app| app["location"].as_str().unwrap().to_owned()))
        // A package of the system's Python cannot be hidden without that Python.
        .filter(|place| place.starts_with('/') && place != "/usr" && place != "/usr/local")
        .collect()
});

/// For this thread and all that it starts, in a mount namespace of its own, which takes root.
pub fn hide() {
    // SAFETY: plain system calls, with strings that outlive them. Nothing is mounted unless the
    // namespace is private.
    unsafe {
        let private = libc::MS_REC | libc::MS_PRIVATE;
        if PLACES.is_empty()
            || libc::unshare(libc::CLONE_NEWNS) != 0
            || libc::mount(null(), c"/".as_ptr(), null(), private, null()) != 0
        {
            return;
        }
        for place in PLACES.iter() {
            let flags = if Path::new(place).is_dir() {
                0
            } else {
                libc::MS_BIND
            };
            let (cover, place) = (c"/dev/null", CString::new(place.as_str()).unwrap());
            libc::mount(
                cover.as_ptr(),
                place.as_ptr(),
                c"tmpfs".as_ptr(),
                flags,
                null(),
            );
        }
    }
}
