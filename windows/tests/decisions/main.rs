//! What the Windows program does and says, on a Windows made of plain data.

// Clippy's exemption for tests does not reach their helpers.
#![allow(clippy::unwrap_used)]

mod cards;
mod computer;
mod config;
mod launching;
mod restarting;
#[path = "../../../tests/fake/wsl.rs"]
mod wsl;
