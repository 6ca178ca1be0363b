//! The shortcuts in Windows. WSLg does not look for entries in a home folder, so we make our own.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use gpu_ready_windows::ICON;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::Error;
use crate::machine::process::{Cancel, Environment};
use crate::machine::system::host::windows::Windows;

pub(super) const START_MENU: &str = "Start menu";
pub(super) const DESKTOP: &str = "Desktop";

const FUNCTIONS: &str = include_str!("../../../../resources/windows/shortcut.ps1");

#[derive(Deserialize)]
struct Answer {
    changed: Vec<String>,
    failure: Option<String>,
}

/// Gives the places that now have a shortcut.
pub(super) fn add(
    environment: &Environment,
    distribution: &str,
    places: &[&str],
    program: &str,
) -> Result<Vec<String>, Error> {
    let request = json!({
        "adding": true,
        "distribution": distribution,
        "places": places,
        "user": environment.get("USER").filter(|user| !user.contains(char::is_whitespace)),
        "command": format!("'{}'", program.replace('\'', r"'\''")),
        "icon": BASE64.encode(ICON),
    });
    ask(environment, &request).map_err(refusal("added"))
}

/// Gives the places that had a shortcut.
pub(super) fn remove(environment: &Environment, distribution: &str) -> Result<Vec<String>, Error> {
    let request =
        json!({"adding": false, "distribution": distribution, "places": [START_MENU, DESKTOP]});
    ask(environment, &request).map_err(refusal("removed"))
}

/// The request travels in Base64, since PowerShell takes even a curly apostrophe for a quote.
fn ask(environment: &Environment, request: &Value) -> Result<Vec<String>, String> {
    let script = format!(
        "{FUNCTIONS}Edit-Shortcuts '{}'",
        BASE64.encode(request.to_string())
    );
    let printed = Windows::find(environment, &Cancel::default())?.powershell(&script)?;
    let answer: Answer = serde_json::from_str(printed.lines().last().unwrap_or_default())
        .map_err(|_| "PowerShell gave no answer")?;
    answer.failure.map_or(Ok(answer.changed), Err)
}

fn refusal(action: &str) -> impl FnOnce(String) -> Error {
    move |reason| {
        Error::Refused(format!(
            "the Windows shortcuts could not be {action}, because {reason}"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_and_the_icon_fit_a_windows_command_line() {
        assert!(FUNCTIONS.is_ascii() && !FUNCTIONS.contains('"'));
        let twice_encoded = ICON.len() * 16 / 9;
        assert!(
            FUNCTIONS.len() + twice_encoded < 28_000,
            "Windows allows 32,767 characters"
        );
    }
}
