//! A double-click: clears each obstacle, copies the Linux app into WSL and opens it.

use std::fs;
use std::time::Duration;

use crate::config::Config;
use crate::dialog::open_page;
use crate::wsl::{self, Answer, Distribution};
use crate::{Computer, Dialog, Key, Start, Stop, cards, install_wsl, restart};

/// Windows 10 21H2, the first to give WSL a graphics card and windows.
pub const OLDEST_BUILD: u32 = 19044;
const WINDOWS_UPDATE: &str = "ms-settings:windowsupdate";
const TARBALL: &str = "gpu-ready.tar.gz";
const INSTALLED: &str = "~/.local/opt/gpu-ready/bin/gpu-ready";
const NEWER_LINUX: &str = "Ubuntu-24.04";
const COPYING: Duration = Duration::from_secs(300);

const SCRIPT: &str = include_str!("../../packaging/windows/install.sh");
// Its exit statuses.
const WRONG_PROCESSOR: i32 = 20;
const NO_DISPLAY: i32 = 21;
const LINUX_TOO_OLD: i32 = 22;
const NO_SHORTCUT: i32 = 23;
const NEVER_OPENED: i32 = 24;
const FOLDER_TAKEN: i32 = 25;

pub(crate) fn launch(computer: &dyn Computer, is_after_restart: bool) -> Result<(), Stop> {
    if !computer.claim_launch() {
        let text = "It is still at work from an earlier double-click, and opens by itself.";
        return Err(Dialog::problem("GPU Ready is already starting", text).fail(computer));
    }
    require_recent_windows(computer)?;
    let tarball = read_tarball(computer)?;
    cards::require_driver(computer)?;
    let distribution = choose_distribution(computer, is_after_restart)?;
    if !distribution.is_wsl2 {
        restart::convert(computer, &distribution.name)?;
    }
    if !computer.has_wslg() {
        update_for_windows(computer)?;
    }
    let name = install(computer, distribution.name, &tarball)?;
    restart::open_window(computer, format!("-d {name} --cd ~ -- {INSTALLED}"))
}

fn require_recent_windows(computer: &dyn Computer) -> Result<(), Stop> {
    let Some(build) = computer.build().filter(|build| *build < OLDEST_BUILD) else {
        return Ok(());
    };
    let text = "Linux programs can use a graphics card on Windows 11, and on Windows 10 from \
                version 21H2.";
    Dialog::problem("This Windows is too old", text)
        .with_details(format!(
            "windows-too-old: this is build {build}, and {OLDEST_BUILD} is needed."
        ))
        .with_choice(
            "Open Windows Update",
            "Install the updates, then start GPU Ready again.",
        )
        .ask(computer)?;
    Err(open_page(computer, WINDOWS_UPDATE))
}

/// Explorer runs a program that is inside a zip file from a copy of that program alone.
fn read_tarball(computer: &dyn Computer) -> Result<Vec<u8>, Stop> {
    let path = computer.own_path().with_file_name("files").join(TARBALL);
    fs::read(&path).map_err(|error| {
        let steps = "Right-click the zip file and choose Extract All. Then double-click Start GPU \
                     Ready in the folder that opens.";
        Dialog::problem("Extract the zip file first", steps)
            .with_details(format!("{}: {error}", path.display()))
            .fail(computer)
    })
}

fn choose_distribution(
    computer: &dyn Computer,
    is_after_restart: bool,
) -> Result<Distribution, Stop> {
    computer.announce("Looking for Linux on this computer");
    let mut all = wsl::distributions(computer)?;
    let index = match all.len() {
        0 => return install_wsl::install_first(computer, is_after_restart),
        1 => 0,
        _ => {
            let text = "This computer has more than one. GPU Ready goes into the one that you \
                        choose, and tests the programs there.";
            let mut dialog = Dialog::question("Which Linux do you work in?", text);
            for distribution in &all {
                let note = if distribution.is_wsl2 {
                    ""
                } else {
                    "It must be converted to WSL 2 first."
                };
                dialog = dialog.with_choice(&distribution.name, note);
            }
            dialog.ask(computer)?
        }
    };
    Ok(all.swap_remove(index))
}

/// Gives the distribution that it ended up in. Each further round follows a choice by the user.
fn install(computer: &dyn Computer, mut name: String, tarball: &[u8]) -> Result<String, Stop> {
    let (mut account, mut has_updated) = ("as-user", false);
    loop {
        computer.announce(&format!("Copying GPU Ready into {name}"));
        // Through a pipe, because the distribution may not see this drive.
        let script = SCRIPT.replace('\r', "");
        let arguments = [
            "-d", &name, "--exec", "/bin/sh", "-c", &script, "sh", account,
        ];
        let answer = wsl::run_with_input(computer, &arguments, tarball, COPYING)?;
        match answer.status {
            Some(0) => return Ok(name),
            Some(NO_SHORTCUT) => {
                let text = "It will open now. Next time, double-click Start GPU Ready again.";
                let dialog = Dialog::problem("GPU Ready has no shortcut", text);
                computer.ask(&dialog.with_details(answer.said()));
                return Ok(name);
            }
            Some(NEVER_OPENED) => account = make_account(computer, &name)?,
            Some(NO_DISPLAY) if turn_windows_on(computer, &name)? => {}
            Some(NO_DISPLAY) if !has_updated => {
                update_for_windows(computer)?;
                has_updated = true;
            }
            Some(LINUX_TOO_OLD) if name != NEWER_LINUX => {
                let text = "GPU Ready needs Ubuntu 20.04, Debian 11, or a newer Linux.";
                Dialog::problem(format!("GPU Ready cannot run in {name}"), text)
                    .with_details(answer.said())
                    .with_choice("Install Ubuntu 24.04 beside it", install_wsl::NOTE)
                    .ask(computer)?;
                name = install_wsl::install(computer, NEWER_LINUX, false)?.name;
                account = "as-user";
            }
            _ => return Err(dead_end(&name, &answer).fail(computer)),
        }
    }
}

fn dead_end(name: &str, answer: &Answer) -> Dialog {
    match answer.status {
        Some(WRONG_PROCESSOR) => Dialog::problem(
            "This download is for another kind of computer",
            "It needs an Intel or AMD processor. The guide to installing says how to build GPU \
             Ready for this one.",
        ),
        Some(FOLDER_TAKEN) => Dialog::problem(
            "Other files are in GPU Ready's place",
            format!("Rename the folder named below, and try again. In File Explorer it is under Linux, in {name}."),
        )
        .with_details(answer.said()),
        Some(NO_DISPLAY) => Dialog::problem(
            "WSL still cannot show Linux windows",
            format!(
                "Restart the computer, and try again. If that does not help, take any line \
                 guiApplications=false out of /etc/wsl.conf in {name}."
            ),
        ),
        None | Some(wsl::OWN_FAILURE) => answer.problem(format!("{name} did not start")),
        _ => {
            let usual =
                format!("Open {name} from the Start menu to see that it works, and try again.");
            let advice = answer.advice().map_or(usual, str::to_owned);
            Dialog::problem(format!("GPU Ready could not be copied into {name}"), advice)
                .with_details(answer.said())
        }
    }
}

/// Until a distribution has been opened with no command, its user is root. Gives the script's word
/// for whose home to install in.
fn make_account(computer: &dyn Computer, name: &str) -> Result<&'static str, Stop> {
    let text = format!("{name} asks you to choose a user name and a password when it first opens.");
    let choice = Dialog::question(format!("{name} has no account for you yet"), text)
        .with_choice(
            format!("Open {name}"),
            "A black window will ask the questions.",
        )
        .with_choice(
            "I work as root there",
            "Choose this only if you set it up that way.",
        )
        .ask(computer)?;
    if choice == 1 {
        return Ok("as-root");
    }
    if let Err(error) = computer.start(Start::LinuxConsole(format!("-d {name}"))) {
        let advice = "Open it from the Start menu, and then start GPU Ready again.";
        let dialog = Dialog::problem(format!("{name} did not open"), advice);
        return Err(dialog.with_details(error).fail(computer));
    }
    let text = "Click in that window. Type a short name in small letters, and press Enter. Then \
                do the same with a password, twice. Nothing shows while you type it.";
    Dialog::question("Answer the questions in the black window", text)
        .with_choice("I have made my account", "The last line there ends in $.")
        .ask(computer)?;
    Ok("as-user")
}

/// Whether a line of `.wslconfig` was at fault.
fn turn_windows_on(computer: &dyn Computer, name: &str) -> Result<bool, Stop> {
    let Ok(mut config) = Config::of(computer) else {
        return Ok(false);
    };
    let mut switches = vec![(Key::GuiApplications, false), (Key::SafeMode, true)];
    switches.retain(|(key, state)| config.says(*key, *state));
    if switches.is_empty() {
        return Ok(false);
    }
    let lines = switches
        .iter()
        .map(|(key, state)| format!("{}={state}", key.name()));
    let text = format!(
        "The file .wslconfig in your user folder says {}. GPU Ready can switch that off without \
         deleting it, and restart WSL.",
        Vec::from_iter(lines).join(" and ")
    );
    let dialog = Dialog::caution("A setting keeps Linux from showing windows", text);
    let label = "Change the setting, and restart WSL";
    restart::ask_to_close_all(computer, dialog, label)?;
    for (key, _) in switches {
        config.set_aside(key).map_err(|reason| {
            let advice = "Open it in Notepad, delete that line, and restart the computer.";
            let dialog = Dialog::problem(".wslconfig could not be changed", advice);
            dialog.with_details(reason).fail(computer)
        })?;
    }
    restart::stop(computer, &["--shutdown"], name).map(|()| true)
}

fn update_for_windows(computer: &dyn Computer) -> Result<(), Stop> {
    restart::update(
        computer,
        "This WSL cannot show Linux windows, and GPU Ready needs one.",
    )?;
    if computer.has_wslg() {
        return Ok(());
    }
    let advice = "Restart the computer, and start GPU Ready again.";
    Err(Dialog::problem("WSL's update is not finished", advice).fail(computer))
}
