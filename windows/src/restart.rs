//! What the Linux app cannot do for itself, mostly because Linux stops on the way.

use std::time::Duration;

use crate::config::Config;
use crate::wsl::{self, LONG_WORK, QUESTION};
use crate::{Action, Computer, Dialog, Key, Linux, Request, Start, Stop};

/// Started from a service or from ssh, this program ends with WSL's virtual machine.
const COMEBACK: &str = "GPU Ready will close, and open again by itself. If it stays closed, open it from the Start menu.";
const STOPPING_SECONDS: u32 = 20;
/// Windows ignores a longer command in RunOnce.
const LONGEST_SIGN_IN_COMMAND: usize = 260;

pub(crate) fn act(computer: &dyn Computer, action: Action, linux: &Linux) -> Result<(), Stop> {
    let name = linux.distribution.as_str();
    let edit = |edit: fn(&mut Config, Key) -> Result<(), String>, key| {
        let edited = Config::of(computer).and_then(|mut config| edit(&mut config, key));
        edited.map_err(Stop::Failed)
    };
    let done = match action {
        Action::SetAside(key) => return edit(Config::set_aside, key),
        Action::Restore(key) => return edit(Config::restore, key),
        Action::ReopenAtSignIn => {
            return run_at_sign_in(computer, &Request::Reopen(linux.clone())).map_err(Stop::Failed);
        }
        Action::RestartDistribution => restart_distribution(computer, name),
        Action::RestartWsl => restart_wsl(computer, name),
        Action::UpdateWsl => update(computer, COMEBACK),
        Action::ConvertToWsl2 => convert(computer, name),
    };
    // A failure can come after the app has been closed, and then it must come back too.
    if done.is_ok() || !is_running(computer, name)? {
        reopen(computer, linux)?;
    }
    done
}

fn restart_distribution(computer: &dyn Computer, name: &str) -> Result<(), Stop> {
    let text = format!("{COMEBACK}\n\n{}", closing(&[name.to_owned()]));
    Dialog::caution(format!("Restart {name}?"), text)
        .with_choice(format!("Restart {name}"), "")
        .ask(computer)?;
    stop(computer, &["--terminate", name], name)
}

fn restart_wsl(computer: &dyn Computer, name: &str) -> Result<(), Stop> {
    let text = format!("WSL is the part of Windows that runs Linux. {COMEBACK}");
    ask_to_close_all(
        computer,
        Dialog::caution("Restart WSL?", text),
        "Restart WSL",
    )?;
    stop(computer, &["--shutdown"], name)
}

pub(crate) fn update(computer: &dyn Computer, reason: &str) -> Result<(), Stop> {
    let text = format!(
        "{reason} The update comes from Microsoft, and cannot be undone. Windows may ask for permission."
    );
    ask_to_close_all(computer, Dialog::caution("Update WSL?", text), "Update WSL")?;
    computer.announce("Updating WSL. This can take some minutes");
    let answer = wsl::run(computer, &["--update"], LONG_WORK)?;
    if !answer.succeeded() {
        let mut dialog = answer.problem("WSL was not updated");
        if answer.advice().is_none() {
            dialog.text = "The update takes an administrator's permission. On a work or school \
                           computer, show this window to whoever looks after it."
                .to_owned();
        }
        return Err(dialog.fail(computer));
    }
    // An older WSL, or one that was up to date, is still running.
    wsl::run(computer, &["--shutdown"], QUESTION).map(drop)
}

pub(crate) fn convert(computer: &dyn Computer, name: &str) -> Result<(), Stop> {
    let backup = (1..)
        .map(|number| {
            computer
                .profile()
                .join(format!("{name}-backup-{number}.tar"))
        })
        .find(|path| !path.exists())
        .unwrap_or_default();
    let backup = backup.to_string_lossy();
    let text = format!(
        "{name} runs on WSL 1, which cannot use a graphics card. Converting it keeps your files, \
         but can take a long time, and Microsoft advises a backup.\n\n{}",
        closing(&[name.to_owned()])
    );
    let choice = Dialog::caution(format!("Convert {name} to WSL 2?"), text)
        .with_choice(
            "Back it up, then convert it",
            format!("The backup is {backup}"),
        )
        .with_choice("Convert it without a backup", "")
        .ask(computer)?;
    // The WSL that comes with Windows has no kernel for WSL 2.
    if !computer.has_wslg() {
        update(computer, &format!("This WSL is too old to convert {name}."))?;
    }
    if choice == 0 {
        computer.announce(&format!("Backing up {name}. Leave the computer on"));
        let answer = wsl::run(computer, &["--export", name, &backup], LONG_WORK)?;
        if !answer.succeeded() || !std::fs::metadata(&*backup).is_ok_and(|file| file.len() > 0) {
            // Part of a backup would pass for a whole one.
            std::fs::remove_file(&*backup).ok();
            let heading = format!("The backup failed, so {name} was left as it is");
            return Err(answer.problem(heading).fail(computer));
        }
    }
    computer.announce(&format!("Converting {name}. Leave the computer on"));
    let answer = wsl::run(computer, &["--set-version", name, "2"], LONG_WORK)?;
    let all = wsl::distributions(computer)?;
    if all.iter().any(|found| found.name == name && found.is_wsl2) {
        return Ok(());
    }
    Err(answer
        .problem(format!("{name} was not converted"))
        .fail(computer))
}

/// Adds to the dialog what is running now, and a choice with this label.
pub(crate) fn ask_to_close_all(
    computer: &dyn Computer,
    mut dialog: Dialog,
    label: &str,
) -> Result<(), Stop> {
    let unknown = || vec!["every Linux on this computer".to_owned()];
    let running = wsl::running(computer)?.unwrap_or_else(unknown);
    if !running.is_empty() {
        dialog.text += &format!("\n\n{}", closing(&running));
    }
    dialog.with_choice(label, "").ask(computer).map(drop)
}

fn closing(distributions: &[String]) -> String {
    let mut text = "Save your work first. This closes:".to_owned();
    for name in distributions {
        let line = match wsl::container_tool(name) {
            Some(tool) => format!("\n•  {tool} and its containers"),
            None => format!("\n•  All programs in {name}, such as terminals and notebooks"),
        };
        if !text.contains(&line) {
            text += &line;
        }
    }
    text
}

/// `arguments` stop the distribution with this name, and perhaps others.
pub(crate) fn stop(computer: &dyn Computer, arguments: &[&str], name: &str) -> Result<(), Stop> {
    computer.announce(&format!("Restarting {name}"));
    let answer = wsl::run(computer, arguments, QUESTION)?;
    for _ in 0..STOPPING_SECONDS {
        if !is_running(computer, name)? {
            return Ok(());
        }
        computer.pause(Duration::from_secs(1));
    }
    // VS Code and Docker start it again at once. The app's next test shows whether it stopped.
    if answer.succeeded() {
        return Ok(());
    }
    Err(answer
        .problem(format!("{name} did not stop"))
        .fail(computer))
}

fn is_running(computer: &dyn Computer, name: &str) -> Result<bool, Stop> {
    let running = wsl::running(computer)?;
    Ok(running.is_none_or(|all| all.iter().any(|it| it.eq_ignore_ascii_case(name))))
}

/// If Linux no longer starts, the app cannot show its Undo, so that is offered here.
pub(crate) fn reopen(computer: &dyn Computer, linux: &Linux) -> Result<(), Stop> {
    let name = linux.distribution.as_str();
    loop {
        computer.announce(&format!("Starting {name}"));
        let answer = wsl::run(
            computer,
            &["-d", name, "--exec", "/bin/sh", "-c", ":"],
            QUESTION,
        )?;
        if answer.succeeded() {
            return open_window(computer, linux.resuming());
        }
        let dialog = answer.problem(format!("{name} did not start again"));
        let config = Config::of(computer).ok();
        let has_edits = |config: &Config| Key::ALL.iter().any(|key| config.has_set_aside(*key));
        let Some(mut config) = config.filter(has_edits) else {
            return Err(dialog.fail(computer));
        };
        let note = "This takes back GPU Ready's changes to .wslconfig, and restarts WSL.";
        dialog
            .with_choice("Put WSL's settings back", note)
            .ask(computer)?;
        if let Err(reason) = Key::ALL.into_iter().try_for_each(|key| config.restore(key)) {
            let advice = "Open .wslconfig in your user folder with Notepad. The old lines are in its comments.";
            let dialog = Dialog::problem("The settings were not put back", advice);
            return Err(dialog.with_details(reason).fail(computer));
        }
        stop(computer, &["--shutdown"], name)?;
    }
}

pub(crate) fn open_window(computer: &dyn Computer, command_line: String) -> Result<(), Stop> {
    computer
        .start(Start::LinuxWindow(command_line))
        .map_err(|error| {
            let advice = "Restart the computer, and open GPU Ready from the Start menu.";
            let dialog = Dialog::problem("GPU Ready's window did not open", advice);
            dialog.with_details(error).fail(computer)
        })
}

pub(crate) fn run_at_sign_in(computer: &dyn Computer, request: &Request) -> Result<(), String> {
    // No argument of a request holds a quote or a backslash.
    let mut command_line = format!("\"{}\"", computer.own_path().display());
    for argument in request.arguments() {
        command_line += &format!(" \"{argument}\"");
    }
    if command_line.encode_utf16().count() > LONGEST_SIGN_IN_COMMAND {
        return Err("GPU Ready's path is too long for Windows to start it at sign-in".to_owned());
    }
    (computer.run_once_at_sign_in(&command_line))
        .map_err(|error| format!("Windows would not start GPU Ready at sign-in: {error}"))
}
