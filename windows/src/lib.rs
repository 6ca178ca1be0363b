//! What GPU Ready's Windows program decides and says. It reaches Windows only through
//! [`Computer`], so it is tested on Linux, and the Linux app shares its [`Request`].

mod cards;
mod computer;
mod config;
mod dialog;
mod install_wsl;
mod launch;
mod request;
mod restart;
mod wsl;

pub use cards::Device;
pub use computer::{Computer, Printed, Start};
pub use config::Key;
pub use dialog::{Choice, Dialog, Tone};
pub use launch::OLDEST_BUILD;
pub use request::{Action, Linux, Request, Stop};

/// The app's icon, as an ICO file.
pub const ICON: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/icon.ico"));

/// The whole program.
pub fn run(computer: &dyn Computer, arguments: &[String]) -> Result<(), Stop> {
    let request = Request::parse(arguments).map_err(Stop::Failed)?;
    // Distributions belong to one account, and an elevated WSL may be refused the card.
    if computer.is_elevated() {
        let dialog = Dialog::problem(
            "GPU Ready was started as administrator",
            "It must run as you. Close it and every Linux window, then open it with a plain \
             double-click, not with \"Run as administrator\".",
        );
        return Err(dialog.fail(computer));
    }
    match request {
        Request::Launch { is_after_restart } => launch::launch(computer, is_after_restart),
        Request::Reopen(linux) => restart::reopen(computer, &linux),
        Request::Act(action, linux) => restart::act(computer, action, &linux),
    }
}
