//! The Windows program and the .cmd file under Wine, and the shortcuts under PowerShell.

mod computer;
mod desktop;
mod launching;
mod restarting;
mod shortcuts;
mod wine;
#[path = "../../../fake/wsl.rs"]
mod wsl;
