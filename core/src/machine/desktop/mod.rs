//! Opening things for the user, on a Linux desktop or in Windows from WSL.
//!
//! Any of these can wait some seconds for Windows, so a window calls them on another thread.

mod alert;
mod display;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use alert::show_alert;
pub use display::{missing_display_scale, windows_fonts_folder};

use crate::base::Error;
use crate::machine::process::{Cancel, Environment, Job};
use crate::machine::system::host::windows::Windows;
use crate::model::diagnosis::Place;
use crate::model::snapshot::host::DRIVER_TOOLS;

const TOOL_TIMEOUT: Duration = Duration::from_secs(2);
const OPENERS: [&[&str]; 2] = [&["xdg-open"], &["gio", "open"]];
/// Those that stand for the user's own choice come first.
const TERMINALS: [&str; 12] = [
    "xdg-terminal-exec",
    "x-terminal-emulator",
    "ptyxis",
    "gnome-terminal",
    "kgx",
    "konsole",
    "xfce4-terminal",
    "mate-terminal",
    "alacritty",
    "kitty",
    "foot",
    "xterm",
];
/// Downloads is not among .NET's special folders, and OneDrive or the user may have moved it.
const FIND_DOWNLOADS: &str = "(Get-ItemProperty \
    'HKCU:\\Software\\Microsoft\\Windows\\CurrentVersion\\Explorer\\User Shell Folders')\
    .'{374DE290-123F-4565-9164-39C4925E467B}'";
const THEME_KEY: &str = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Themes\Personalize";

/// Whether there is a Windows desktop round this Linux.
pub fn is_wsl() -> bool {
    let platform = crate::machine::system::platform::collect();
    platform.is_wsl() && !platform.in_container
}

/// Opens a web address, on WSL in the Windows browser.
pub fn open_link(address: &str) -> Result<(), Error> {
    Desktop::current().open_link(address)
}

/// Opens the page that an app serves on this computer. WSL passes such ports on to Windows.
pub(crate) fn open_local_page(port: u16, path: &str) -> Result<(), Error> {
    Desktop::current().open_address(&format!("http://127.0.0.1:{port}/{path}"), "http://")
}

/// Opens a terminal: PowerShell for a step in Windows, and else this Linux's own shell.
pub fn open_terminal(place: Place) -> Result<(), Error> {
    Desktop::current().open_terminal(place)
}

/// Opens the distribution's own tool for drivers, which a step's `driver_tool` names.
pub fn open_driver_tool() -> Result<(), Error> {
    let desktop = Desktop::current();
    let found = DRIVER_TOOLS.iter().find_map(|(_, program, option)| {
        Some((desktop.environment.which(program)?, option.map(OsStr::new)))
    });
    let started = found.ok_or("none was found".to_owned());
    (started.and_then(|(program, option)| desktop.start(&program, option.as_slice()))).map_err(
        refusal(
            "open the tool for drivers",
            "Open it from the applications menu.",
        ),
    )
}

/// Shows a file in Explorer, or its folder in the file manager.
pub fn reveal_file(file: &Path) -> Result<(), Error> {
    Desktop::current().reveal_file(file)
}

/// The user's Downloads folder; on WSL, the one in Windows.
pub fn downloads_folder() -> Option<PathBuf> {
    Desktop::current().downloads_folder()
}

/// `None` where the desktop does not say.
pub fn prefers_dark() -> Option<bool> {
    Desktop::current().prefers_dark()
}

struct Desktop {
    is_wsl: bool,
    environment: Environment,
    cancel: Cancel,
}

impl Desktop {
    fn current() -> Self {
        Self {
            is_wsl: is_wsl(),
            environment: Environment::current(),
            cancel: Cancel::default(),
        }
    }

    fn windows(&self) -> Result<Windows<'_>, String> {
        Windows::find(&self.environment, &self.cancel)
    }

    fn open_link(&self, address: &str) -> Result<(), Error> {
        self.open_address(address, "https://")
    }

    fn open_address(&self, address: &str, scheme: &str) -> Result<(), Error> {
        // A saved report can hold any text as a link, and Windows would start a program by it.
        let is_plain = address
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && byte != b'"');
        if !address.starts_with(scheme) || !is_plain {
            return Err(Error::Refused(format!("{address:?} is not a web address")));
        }
        let opened = if self.is_wsl {
            self.start_in_windows(&quoted(address))
        } else {
            self.open(address.as_ref())
        };
        opened.map_err(refusal("open the link", "Copy it into your browser."))
    }

    fn open_terminal(&self, place: Place) -> Result<(), Error> {
        let (opened, otherwise) = match (self.is_wsl, place) {
            (true, Place::Windows) => (
                self.start_in_windows("powershell.exe"),
                "Open PowerShell from the Start menu.",
            ),
            (true, Place::Linux) => {
                let name = self.environment.get("WSL_DISTRO_NAME");
                let choice = name.map(|name| format!(" -d {name}")).unwrap_or_default();
                let command = format!("wsl.exe -ArgumentList {}", quoted(&format!("~{choice}")));
                (
                    self.start_in_windows(&command),
                    "Open your Linux from the Start menu.",
                )
            }
            (false, _) => {
                let terminal = TERMINALS
                    .iter()
                    .find_map(|name| self.environment.which(name));
                let started = terminal.ok_or("none was found".to_owned());
                (
                    started.and_then(|path| self.start(&path, &[])),
                    "Open one from the applications menu.",
                )
            }
        };
        opened.map_err(refusal("open a terminal", otherwise))
    }

    fn reveal_file(&self, file: &Path) -> Result<(), Error> {
        let file = file.canonicalize().map_err(Error::file("find", file))?;
        let shown = if self.is_wsl {
            self.windows().and_then(|windows| {
                let path = file.to_str().and_then(|file| windows.windows_path(file));
                windows.explorer(&["/select,", &path.ok_or("Windows has no name for it")?])
            })
        } else {
            self.open(file.parent().unwrap_or(&file).as_os_str())
        };
        shown.map_err(refusal(
            "show the file",
            &format!("It is at {}.", file.display()),
        ))
    }

    fn downloads_folder(&self) -> Option<PathBuf> {
        if self.is_wsl {
            let windows = self.windows().ok()?;
            windows
                .linux_path(&windows.powershell(FIND_DOWNLOADS).ok()?)
                .map(PathBuf::from)
        } else {
            let folders = directories::UserDirs::new()?;
            let named = folders.download_dir().map(Path::to_owned);
            let usual = folders.home_dir().join("Downloads");
            named.into_iter().chain([usual]).find(|it| it.is_dir())
        }
    }

    fn prefers_dark(&self) -> Option<bool> {
        if self.is_wsl {
            let query = ["query", THEME_KEY, "/v", "AppsUseLightTheme"];
            return Some(
                self.windows()
                    .ok()?
                    .run("System32/reg.exe", &query)
                    .ok()?
                    .ends_with("0x0"),
            );
        }
        // Without a session's runtime folder, dconf makes a cache in the user's home.
        self.environment.get("XDG_RUNTIME_DIR")?;
        let job = Job::new(
            self.environment.which("gsettings")?,
            &self.environment,
            TOOL_TIMEOUT,
        );
        let finished = job
            .arguments(["get", "org.gnome.desktop.interface", "color-scheme"])
            .run(&self.cancel);
        finished
            .succeeded()
            .then(|| finished.stdout_text().contains("prefer-dark"))
    }

    fn start_in_windows(&self, command: &str) -> Result<(), String> {
        self.windows()?
            .powershell(&format!("Start-Process {command}"))
            .map(drop)
    }

    fn open(&self, subject: &OsStr) -> Result<(), String> {
        let (program, words) = (OPENERS.iter())
            .find_map(|words| Some((self.environment.which(words[0])?, &words[1..])))
            .ok_or("xdg-open is not installed")?;
        let arguments: Vec<&OsStr> = words.iter().map(OsStr::new).chain([subject]).collect();
        self.start(&program, &arguments)
    }

    fn start(&self, program: &Path, arguments: &[&OsStr]) -> Result<(), String> {
        let home = Path::new(self.environment.get("HOME").unwrap_or("/"));
        let job = Job::new(program, &self.environment, TOOL_TIMEOUT).arguments(arguments);
        let started = job.folder(home).detach();
        started.map_err(|error| format!("{} could not be started: {error}", program.display()))
    }
}

fn refusal(action: &str, otherwise: &str) -> impl FnOnce(String) -> Error {
    move |reason| Error::Refused(format!("could not {action}, because {reason}. {otherwise}"))
}

/// As a PowerShell string.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

#[cfg(test)]
mod tests;
