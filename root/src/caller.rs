//! Who is asking, and on what kind of machine.

use std::env;
use std::path::Path;

use rustix::process::getuid;

use crate::Result;
use crate::command::Command;

pub(crate) fn kernel_release() -> String {
    rustix::system::uname()
        .release()
        .to_string_lossy()
        .into_owned()
}

/// A custom kernel can have any name, but WSL's init always makes this folder.
pub(crate) fn is_wsl() -> bool {
    kernel_release().contains("microsoft") || Path::new("/run/WSL").is_dir()
}

/// pkexec and sudo name their caller. `claimed` counts only on WSL, where any user may be root.
pub(crate) fn user_id(claimed: Option<u32>) -> Result<u32> {
    let named = ["PKEXEC_UID", "SUDO_UID"]
        .iter()
        .find_map(|name| env::var(name).ok());
    match (named.filter(|_| getuid().is_root()), claimed) {
        (Some(id), None) => id.parse().map_err(|_| format!("{id:?} is no user's id")),
        (None, None) => Ok(getuid().as_raw()),
        (None, Some(id)) if is_wsl() => user_name(id).map(|_| id),
        _ => Err("a request may name its user only when it comes through wsl.exe".to_owned()),
    }
}

/// `getent` prints `ada:x:1000:1000::/home/ada:/bin/bash`.
pub(crate) fn user_name(id: u32) -> Result<String> {
    let entry = Command::new("getent", &["passwd"])?
        .with([id])
        .run()
        .unwrap_or_default();
    let name = entry
        .split(':')
        .next()
        .filter(|name| !name.is_empty() && !name.starts_with('-'));
    name.map(str::to_owned)
        .ok_or_else(|| format!("there is no user with the id {id}"))
}

/// `getent` prints `video:x:44:ada,grace`.
pub(crate) fn is_member(user: &str, group: &str) -> Result<bool> {
    let entry = Command::new("getent", &["group", group])?.run();
    let entry = entry.map_err(|_| format!("this computer has no group {group}"))?;
    let members = entry.trim().rsplit(':').next().unwrap_or_default();
    Ok(members.split(',').any(|member| member == user))
}
