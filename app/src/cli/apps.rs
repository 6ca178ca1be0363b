//! `apps`: list, add, ignore and open the user's apps.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use gpu_ready_core::{
    AppActivity, AppListing, Cancel, EnvironmentChoice, Error, add_app, close_app, forget_app,
    ignore_app, list_apps, open_app,
};

use super::{terminal, text};

/// The version of `apps --json`.
const FORMAT: u32 = 1;

#[derive(Args)]
pub struct Arguments {
    /// Print the list as JSON
    #[arg(long, conflicts_with_all = ["open", "close"])]
    json: bool,
    /// Add an app's folder, a Python environment or a program, and let checks test it
    #[arg(long, value_name = "PATH")]
    add: Option<PathBuf>,
    /// Take an app that you added off the list. Its files stay
    #[arg(long, value_name = "NAME")]
    forget: Option<String>,
    /// Mark an app as not used, so that it no longer counts in a check
    #[arg(long, value_name = "NAME")]
    ignore: Option<String>,
    /// Mark an app as used again
    #[arg(long, value_name = "NAME")]
    unignore: Option<String>,
    /// Start an app as you would, and say whether it is on the graphics card
    #[arg(long, value_name = "NAME", conflicts_with = "close")]
    open: Option<String>,
    /// Stop an app that --open started
    #[arg(long, value_name = "NAME")]
    close: Option<String>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    arguments.add.as_deref().map(add_app).transpose()?;
    arguments.forget.as_deref().map(forget_app).transpose()?;
    for (name, is_ignored) in [(&arguments.ignore, true), (&arguments.unignore, false)] {
        name.as_ref()
            .map(|name| ignore_app(name, is_ignored))
            .transpose()?;
    }
    if let Some(name) = &arguments.open {
        return open(name);
    } else if let Some(name) = &arguments.close {
        close_app(name)?;
        terminal::print("It has been asked to stop.");
        return Ok(ExitCode::SUCCESS);
    }
    let apps = list_apps(EnvironmentChoice::Current, &Cancel::default());
    if arguments.json {
        terminal::print_json(&serde_json::json!({ "format": FORMAT, "apps": apps }))?;
    } else if apps.is_empty() {
        terminal::print("No app was found. To add one: gpu-ready apps --add PATH");
    } else {
        apps.iter().for_each(print_app);
        terminal::print("To test one: gpu-ready check --app NAME");
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn open(name: &str) -> Result<ExitCode, Error> {
    let opened = terminal::interruptible(|cancel, progress| open_app(name, cancel, progress))?;
    terminal::print(&opened.summary);
    text::field("Page", &opened.address.unwrap_or_default());
    text::field("Output", &opened.log.unwrap_or_default().to_string_lossy());
    Ok(ExitCode::from(u8::from(
        opened.activity == AppActivity::OnProcessor,
    )))
}

fn print_app(app: &AppListing) {
    text::print_status(app.status, &app.name, &app.summary);
    let running = if app.is_running { ", running" } else { "" };
    text::field("  Name", &format!("{}{running}", app.id));
    text::field("  Place", &app.location);
    text::field("  Launcher", app.launcher.as_deref().unwrap_or_default());
    text::field("  Software", &app.software.join(", "));
    text::field("  Worked", &app.last_worked_text().unwrap_or_default());
    terminal::print("");
}
