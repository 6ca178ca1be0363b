//! Questions to wsl.exe. Its words are in the language of Windows, so only its layout and its
//! error codes are read.

use std::io::ErrorKind;
use std::time::Duration;

use crate::request::is_distribution_name;
use crate::{Computer, Dialog, Stop};

/// Enough for a cold start, and for a wsl.exe with no WSL behind it, which waits a minute for a key.
pub(crate) const QUESTION: Duration = Duration::from_secs(90);
/// Ending a download or a conversion half-way would do more harm than waiting.
pub(crate) const LONG_WORK: Duration = Duration::from_secs(48 * 3600);
/// The status when wsl.exe fails, and not a Linux command.
pub(crate) const OWN_FAILURE: i32 = -1;
/// The start of a distribution's name, and the program that keeps it for itself.
const CONTAINER_TOOLS: [(&str, &str); 3] = [
    ("docker-desktop", "Docker Desktop"),
    ("rancher-desktop", "Rancher Desktop"),
    ("podman-", "Podman"),
];
/// Error codes, and what to do about them in place of a restart.
const ADVICE: [(&[&str], &str); 4] = [
    (
        &[
            "HCS_E_HYPERV_NOT_INSTALLED",
            "HCS_E_SERVICE_NOT_AVAILABLE",
            "0x80370102",
            "0x80370114",
        ],
        "WSL needs virtualisation. Tick \"Virtual Machine Platform\" under \"Turn Windows features on or off\" in the Start menu, and restart. If it is ticked already, turn on virtualisation (VT-x or SVM) in the computer's firmware settings.",
    ),
    (
        &["DISABLED_BY_POLICY"],
        "Whoever looks after this computer has turned WSL off. Show them this window.",
    ),
    (
        &["WININET_E_", "0x80072e"],
        "It could not download what it needs. Check the internet connection, and try again.",
    ),
    (
        &["DISK_FULL", "0x80070070", "No space left on device"],
        "The disk is full. Make some room, and try again.",
    ),
];

pub(crate) struct Answer {
    /// `None` if wsl.exe could not be started.
    pub status: Option<i32>,
    pub output: String,
    errors: String,
}

pub(crate) struct Distribution {
    pub name: String,
    pub is_wsl2: bool,
}

impl Answer {
    pub fn succeeded(&self) -> bool {
        self.status == Some(0)
    }

    /// wsl.exe's own errors are on its output, and a Linux program's are not.
    pub fn said(&self) -> String {
        format!("{}\n{}", self.output, self.errors)
            .trim()
            .to_owned()
    }

    pub fn advice(&self) -> Option<&'static str> {
        let said = self.said();
        let mut rows = ADVICE.iter();
        let row = rows.find(|(codes, _)| codes.iter().any(|code| said.contains(code)));
        row.map(|(_, advice)| *advice)
    }

    pub fn problem(&self, heading: impl Into<String>) -> Dialog {
        let advice = self
            .advice()
            .unwrap_or("Restart the computer, and try again.");
        Dialog::problem(heading, advice).with_details(self.said())
    }
}

pub(crate) fn run(
    computer: &dyn Computer,
    arguments: &[&str],
    patience: Duration,
) -> Result<Answer, Stop> {
    run_with_input(computer, arguments, &[], patience)
}

pub(crate) fn run_with_input(
    computer: &dyn Computer,
    arguments: &[&str],
    input: &[u8],
    patience: Duration,
) -> Result<Answer, Stop> {
    match computer.wsl(arguments, input, patience) {
        Ok(printed) => Ok(Answer {
            status: Some(printed.status),
            output: decode(&printed.output),
            errors: decode(&printed.errors),
        }),
        Err(error) if error.kind() == ErrorKind::TimedOut => {
            let advice = "Restart the computer, and try again.";
            Err(Dialog::problem("WSL is not answering", advice).fail(computer))
        }
        Err(error) => Ok(Answer {
            status: None,
            output: String::new(),
            errors: format!("wsl.exe could not be started: {error}"),
        }),
    }
}

/// Those that people work in, the default one first. With no WSL there are none.
pub(crate) fn distributions(computer: &dyn Computer) -> Result<Vec<Distribution>, Stop> {
    // With no WSL behind it, wsl.exe may wait a minute before it says so.
    if !computer.has_wslg() && !computer.has_distributions() {
        return Ok(Vec::new());
    }
    let answer = run(computer, &["--list", "--verbose"], QUESTION)?;
    if answer.succeeded() {
        return Ok(parse_listing(&answer.output));
    }
    // "No distributions" and "not installed" have no code, or one of these.
    let said = answer.said();
    let is_absent = ["DISTRO_NOT_FOUND", "COMPONENT_REQUIRED"];
    if said.contains("Wsl/") && !is_absent.iter().any(|code| said.contains(code)) {
        return Err(answer.problem("WSL could not start").fail(computer));
    }
    Ok(Vec::new())
}

/// ```text
///   NAME      STATE      VERSION
/// * Ubuntu    Stopped    2
/// ```
fn parse_listing(listing: &str) -> Vec<Distribution> {
    let mut lines: Vec<&str> = listing.lines().map(str::trim).collect();
    lines.sort_by_key(|line| !line.starts_with('*'));
    let distribution = |line: &str| {
        let words: Vec<&str> = line.trim_start_matches('*').split_whitespace().collect();
        let [name, _, .., version @ ("1" | "2")] = words[..] else {
            return None;
        };
        (is_distribution_name(name) && container_tool(name).is_none()).then(|| Distribution {
            name: name.to_owned(),
            is_wsl2: version == "2",
        })
    };
    lines.into_iter().filter_map(distribution).collect()
}

/// `None` if WSL would not say. An older one fails when there are none, but then has no code.
pub(crate) fn running(computer: &dyn Computer) -> Result<Option<Vec<String>>, Stop> {
    let answer = run(computer, &["--list", "--running", "--quiet"], QUESTION)?;
    if !answer.succeeded() {
        return Ok((!answer.said().contains("Wsl/")).then(Vec::new));
    }
    let lines = answer.output.lines().map(str::trim);
    let names = lines.filter(|name| is_distribution_name(name));
    Ok(Some(names.map(str::to_owned).collect()))
}

pub(crate) fn container_tool(distribution: &str) -> Option<&'static str> {
    let mut tools = CONTAINER_TOOLS.iter();
    let row = tools.find(|(start, _)| distribution.starts_with(start));
    row.map(|(_, tool)| *tool)
}

/// wsl.exe writes its own words in UTF-16, unless it is new enough to obey `WSL_UTF8`.
fn decode(bytes: &[u8]) -> String {
    let text = if bytes.contains(&0) {
        let units = bytes.as_chunks().0.iter();
        String::from_utf16_lossy(&Vec::from_iter(units.map(|unit| u16::from_le_bytes(*unit))))
    } else {
        String::from_utf8_lossy(bytes).into_owned()
    };
    text.replace(['\r', '\u{feff}'], "").trim().to_owned()
}
