//! `install-shortcut`: puts GPU Ready in the menus, or takes it out.

use std::process::ExitCode;

use clap::Args;
use gpu_ready_core::{Error, install_shortcut, remove_shortcut};

use super::terminal;

#[derive(Args)]
pub struct Arguments {
    /// Take the menu entry and the shortcuts away
    #[arg(long)]
    remove: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let done = if arguments.remove {
        remove_shortcut()
    } else {
        install_shortcut()
    }?;
    terminal::print(&done.join("\n"));
    Ok(ExitCode::SUCCESS)
}
