//! The entry in the applications menu and, on WSL, the shortcuts in Windows.

mod entry;
mod windows;

use std::path::{Path, PathBuf};

use entry::Entry;
use windows::{DESKTOP, START_MENU};

use crate::base::{Error, Folders, ensure_owned, load_preference, save_preference};
use crate::machine::process::Environment;

const ICON: &[u8] = include_bytes!("../../../../resources/icon/gpu-ready.png");
const PACKAGED_PROGRAM: &str = "/usr/bin/gpu-ready";
const PACKAGED_ENTRY: &str = "/usr/share/applications/gpu-ready.desktop";
/// Holds the program that the Windows shortcuts start, since asking Windows takes seconds.
const WINDOWS_PREFERENCE: &str = "windows-shortcut";

/// Makes this copy of GPU Ready one click away, and says in plain sentences what was added.
///
/// On WSL it waits some seconds for Windows.
pub fn install_shortcut() -> Result<Vec<String>, Error> {
    let (program, environment) = (program()?, Environment::current());
    // uvx runs a program from uv's cache, which may be emptied at any time.
    if program.contains("/archive-v0/") {
        return Err(Error::Refused(
            "this copy of GPU Ready is temporary, so a shortcut to it would stop working; \
             install it with `uv tool install` first"
                .to_owned(),
        ));
    }
    let mut done = Vec::new();
    if is_packaged(&program) {
        done.push("GPU Ready is in the applications menu already.".to_owned());
    } else {
        entry()?.install(&program)?;
        done.push("Added GPU Ready to the applications menu.".to_owned());
    }
    if let Some(distribution) = distribution(&environment) {
        // WSLg itself puts a package's entry in the Start menu.
        let places = if is_packaged(&program) {
            &[DESKTOP][..]
        } else {
            &[START_MENU, DESKTOP]
        };
        let added = windows::add(&environment, distribution, places, &program)?;
        save_preference(WINDOWS_PREFERENCE, &program)?;
        done = added
            .iter()
            .map(|place| format!("Added GPU Ready to the Windows {place}."))
            .collect();
    }
    Ok(done)
}

/// Takes away what [`install_shortcut`] added, and says so in plain sentences.
pub fn remove_shortcut() -> Result<Vec<String>, Error> {
    let environment = Environment::current();
    let mut done = Vec::new();
    if entry()?.remove()? {
        done.push("Removed GPU Ready from the applications menu.".to_owned());
    }
    if let Some(distribution) = distribution(&environment) {
        let removed = windows::remove(&environment, distribution)?;
        save_preference(WINDOWS_PREFERENCE, "")?;
        done.extend(
            removed
                .iter()
                .map(|place| format!("Removed GPU Ready from the Windows {place}.")),
        );
    }
    if done.is_empty() {
        done.push("There was no shortcut to remove.".to_owned());
    }
    Ok(done)
}

/// Whether [`install_shortcut`] has nothing left to add for this copy. It starts no program.
pub fn has_shortcut() -> bool {
    let Ok(program) = program() else { return false };
    if distribution(&Environment::current()).is_some() {
        load_preference(WINDOWS_PREFERENCE) == Some(program)
    } else {
        is_packaged(&program) || entry().is_ok_and(|entry| entry.starts(&program))
    }
}

/// Adds or removes the entry that opens the window with `--resume` when the user signs in.
pub(crate) fn start_at_sign_in(is_wanted: bool) -> Result<(), Error> {
    let folders = Folders::locate()?;
    let file = folders
        .config
        .with_file_name("autostart/gpu-ready-resume.desktop");
    let environment = Environment::current();
    if !is_wanted {
        entry::delete(&file).map(drop)
    } else if ["DISPLAY", "WAYLAND_DISPLAY"]
        .iter()
        .any(|name| environment.contains(name))
    {
        ensure_owned(&folders.home)?;
        entry::write_resuming(&file, &program()?)
    } else {
        Err(Error::Refused(
            "there is no desktop to open it on".to_owned(),
        ))
    }
}

fn program() -> Result<String, Error> {
    let path = std::env::current_exe().map_err(Error::file("find", "GPU Ready"))?;
    let text = path
        .to_str()
        .filter(|text| !text.contains(char::is_control));
    text.map(str::to_owned).ok_or_else(|| {
        Error::Refused(format!(
            "a shortcut cannot hold the name {path:?}; move GPU Ready elsewhere"
        ))
    })
}

fn is_packaged(program: &str) -> bool {
    program == PACKAGED_PROGRAM && Path::new(PACKAGED_ENTRY).exists()
}

fn distribution(environment: &Environment) -> Option<&str> {
    environment
        .get("WSL_DISTRO_NAME")
        .filter(|name| !name.is_empty())
}

fn entry() -> Result<Entry, Error> {
    let folders = Folders::locate()?;
    ensure_owned(&folders.home)?;
    Ok(Entry::under(
        &folders
            .data
            .parent()
            .map_or_else(PathBuf::new, Path::to_owned),
    ))
}
