//! A message for a user who has no terminal, when GPU Ready has no window of its own.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use super::{Desktop, quoted, refusal};
use crate::base::Error;

/// Shows a message in a Windows box on WSL, and else in the desktop's own dialog or notification.
pub fn show_alert(title: &str, text: &str) -> Result<(), Error> {
    let desktop = Desktop::current();
    let shown = if desktop.is_wsl {
        in_windows(&desktop, title, text)
    } else {
        in_linux(&desktop, title, text)
    };
    shown.map_err(refusal("show a message", ""))
}

/// A second PowerShell holds the box, since it may stay open for longer than a job may last.
fn in_windows(desktop: &Desktop, title: &str, text: &str) -> Result<(), String> {
    let string = |text: &str| {
        format!(
            "[Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('{}'))",
            BASE64.encode(text)
        )
    };
    let popup = format!(
        "(New-Object -ComObject WScript.Shell).Popup({}, 0, {}, 48)",
        string(text),
        string(title)
    );
    let arguments = quoted(&format!("-NoProfile -Command {popup}"));
    desktop.start_in_windows(&format!(
        "powershell.exe -WindowStyle Hidden -ArgumentList {arguments}"
    ))
}

fn in_linux(desktop: &Desktop, title: &str, text: &str) -> Result<(), String> {
    let markup = text
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('\\', "\\\\");
    let tools: [(&str, &[&str]); 2] = [
        ("notify-send", &["--urgency=critical", "--", title, &markup]),
        ("zenity", &["--error", "--title", title, "--text", &markup]),
    ];
    let (program, words) = (tools.iter())
        .find_map(|(name, words)| Some((desktop.environment.which(name)?, words)))
        .ok_or("neither notify-send nor zenity is installed")?;
    desktop.start(
        &program,
        &words.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
    )
}
