//! The Windows program and the .cmd file under Wine, and the shortcuts under PowerShell.

mod computer;
mod desktop;
mod launching;
mod restarting;
mod shortcuts;
mod wine;
#[expect(dead_code, reason = "the Windows crate's own tests use the rest")]
#[path = "../../../fake/wsl.rs"]
mod wsl;
