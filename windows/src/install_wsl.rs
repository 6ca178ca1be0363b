//! Installs WSL and a distribution, across the restart of Windows that this may take.

use crate::restart::run_at_sign_in;
use crate::wsl::{self, Answer, Distribution, LONG_WORK};
use crate::{Computer, Dialog, Request, Start, Stop, cards};

pub(crate) const NOTE: &str =
    "It is free, and a download of several hundred megabytes. Windows may ask for permission.";
const USUAL: &str = "Ubuntu";

pub(crate) fn install_first(
    computer: &dyn Computer,
    is_after_restart: bool,
) -> Result<Distribution, Stop> {
    let dialog = if is_after_restart {
        let text = "Windows has restarted, so Ubuntu can be installed now.";
        Dialog::question("Finish setting up Linux?", text).with_choice("Install Ubuntu", NOTE)
    } else {
        cards::require_card(computer)?;
        let text = "GPU Ready tests the graphics card for Linux programs. Those run in WSL, a part \
                    of Windows. Your Windows files and programs stay as they are.";
        Dialog::question("This computer has no Linux yet", text)
            .with_choice("Install WSL and Ubuntu", NOTE)
    };
    dialog.ask(computer)?;
    install(computer, USUAL, is_after_restart)
}

pub(crate) fn install(
    computer: &dyn Computer,
    name: &str,
    is_after_restart: bool,
) -> Result<Distribution, Stop> {
    computer.announce(&format!("Installing {name}. This can take many minutes"));
    let answer = wsl::run(
        computer,
        &["--install", "-d", name, "--no-launch"],
        LONG_WORK,
    )?;
    // The status is 0 even when a restart is due and nothing was installed.
    let mut all = wsl::distributions(computer)?.into_iter();
    if let Some(installed) = all.find(|found| found.name == name) {
        return Ok(installed);
    }
    let heading = format!("{name} was not installed");
    if !answer.succeeded() {
        turn_on_as_administrator(computer, &answer, heading)?;
    } else if is_after_restart {
        let text = format!(
            "If the Start menu lists {name}, open it once, and then start GPU Ready again. \
             Otherwise install the waiting updates in Windows Update first."
        );
        let dialog = Dialog::problem(heading, text).with_details(answer.said());
        return Err(dialog.fail(computer));
    }
    Err(offer_restart(computer))
}

/// The wsl.exe of an older Windows does not ask for an administrator by itself. No distribution
/// is installed this way, since it would go to the administrator's account.
fn turn_on_as_administrator(
    computer: &dyn Computer,
    answer: &Answer,
    heading: String,
) -> Result<(), Stop> {
    let mut dialog = answer.problem(heading);
    if answer.advice().is_some() || computer.has_wslg() {
        return Err(dialog.fail(computer));
    }
    dialog.text = "Turning WSL on takes an administrator's permission. On a work or school \
                   computer, show this window to whoever looks after it."
        .to_owned();
    let note = "Only Windows' own installer gets it.";
    dialog
        .with_choice("Ask for permission, and try again", note)
        .ask(computer)?;
    computer.announce("Turning WSL on. This can take many minutes");
    let started = computer.start(Start::ElevatedWsl("--install --no-distribution"));
    started.map_err(|error| {
        let advice = "Install the waiting updates in Windows Update, and try again.";
        let dialog = Dialog::problem("WSL was not turned on", advice);
        dialog.with_details(error).fail(computer)
    })
}

fn offer_restart(computer: &dyn Computer) -> Stop {
    let sequel = Request::Launch {
        is_after_restart: true,
    };
    let next = match run_at_sign_in(computer, &sequel) {
        Ok(()) => "GPU Ready goes on by itself once you sign in again. Keep its folder until then.",
        Err(_) => "Afterwards, double-click Start GPU Ready again.",
    };
    let text = format!("WSL is ready after a restart, now or later. {next}");
    let asked = Dialog::caution("Windows needs to restart", text)
        .with_choice(
            "Restart now",
            "Save your work first. All your programs will close.",
        )
        .ask(computer);
    match asked.map(|_| computer.start(Start::RestartOfWindows)) {
        Ok(Err(error)) => {
            Dialog::problem("Windows did not restart", "Restart it from the Start menu.")
                .with_details(error)
                .fail(computer)
        }
        _ => Stop::Declined,
    }
}
