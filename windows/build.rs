//! Gives the Windows program its icon, and the manifest without which it has no task dialogs.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

const ICON: &str = "../resources/icon/gpu-ready.png";
const ICON_SIDE: u8 = 128;
const COMPILER: &str = "x86_64-w64-mingw32-windres";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=manifest.xml\ncargo::rerun-if-changed={ICON}");
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(folder.join("icon.ico"), icon(&fs::read(ICON)?))?;
    if env::var_os("CARGO_CFG_WINDOWS").is_none() {
        return Ok(());
    }
    fs::copy("manifest.xml", folder.join("manifest.xml"))?;
    let script = "1 ICON \"icon.ico\"\n1 24 \"manifest.xml\"\n";
    fs::write(folder.join("resources.rc"), script)?;
    let status = Command::new(COMPILER)
        .args(["resources.rc", "resources.o"])
        .current_dir(&folder)
        .status()
        .map_err(|error| io::Error::other(format!("{COMPILER} is needed: {error}")))?;
    assert!(status.success(), "{COMPILER} failed");
    let object = folder.join("resources.o");
    println!("cargo::rustc-link-arg-examples={}", object.display());
    Ok(())
}

/// An ICO file may hold a PNG as it is, after a header and one directory entry.
fn icon(png: &[u8]) -> Vec<u8> {
    assert_eq!(png[16..24], [0, 0, 0, ICON_SIDE, 0, 0, 0, ICON_SIDE]);
    let header = [0, 0, 1, 0, 1, 0, ICON_SIDE, ICON_SIDE, 0, 0, 1, 0, 32, 0];
    let (length, offset) = (png.len() as u32, header.len() as u32 + 8);
    let entry = [length.to_le_bytes(), offset.to_le_bytes()];
    [&header, entry.as_flattened(), png].concat()
}
