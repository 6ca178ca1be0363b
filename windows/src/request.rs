//! The program's command line and exit status: all that passes between it and the Linux app.

use crate::Key;

const AFTER_RESTART: &str = "after-restart";
const REOPEN: &str = "reopen";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// A double-click, or its continuation after Windows has restarted.
    Launch {
        is_after_restart: bool,
    },
    /// Opens the Linux app where it left off.
    Reopen(Linux),
    Act(Action, Linux),
}

/// All that the Linux app can ask for. Those that stop Linux ask the user first, and open the app
/// again with `--resume`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Turns a setting of `.wslconfig` into a comment, so that WSL uses its default.
    SetAside(Key),
    Restore(Key),
    RestartDistribution,
    RestartWsl,
    UpdateWsl,
    ConvertToWsl2,
    /// Opens the app with `--resume` at the next sign-in to Windows, once.
    ReopenAtSignIn,
}

/// The copy of the Linux app that asks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Linux {
    pub(crate) distribution: String,
    user: String,
    program: String,
}

/// Why a request was not carried out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The user said no, or has a step to take first.
    Declined,
    /// The reason is printed, for the Linux app to show.
    Failed(String),
}

impl Stop {
    pub const DECLINED_STATUS: u8 = 3;
    pub const FAILED_STATUS: u8 = 10;
}

impl Request {
    pub fn arguments(&self) -> Vec<String> {
        let (word, linux) = match self {
            Self::Launch { is_after_restart } => {
                return Vec::from_iter(is_after_restart.then(|| AFTER_RESTART.to_owned()));
            }
            Self::Reopen(linux) => (REOPEN.to_owned(), linux),
            Self::Act(action, linux) => (action.word(), linux),
        };
        let linux = linux.clone();
        vec![word, linux.distribution, linux.user, linux.program]
    }

    pub(crate) fn parse(arguments: &[String]) -> Result<Self, String> {
        let unknown = || format!("the Windows program does not know the request {arguments:?}");
        match arguments {
            [] => Ok(Self::Launch {
                is_after_restart: false,
            }),
            [word] if word == AFTER_RESTART => Ok(Self::Launch {
                is_after_restart: true,
            }),
            [word, distribution, user, program] => {
                let linux = Linux::new(distribution, user, program)?;
                if word == REOPEN {
                    return Ok(Self::Reopen(linux));
                }
                let action = Action::from_word(word).ok_or_else(unknown)?;
                Ok(Self::Act(action, linux))
            }
            _ => Err(unknown()),
        }
    }
}

impl Action {
    pub fn word(self) -> String {
        match self {
            Self::SetAside(key) => format!("set-aside-{}", key.name()),
            Self::Restore(key) => format!("restore-{}", key.name()),
            Self::RestartDistribution => "restart-distribution".to_owned(),
            Self::RestartWsl => "restart-wsl".to_owned(),
            Self::UpdateWsl => "update-wsl".to_owned(),
            Self::ConvertToWsl2 => "convert-to-wsl2".to_owned(),
            Self::ReopenAtSignIn => "reopen-at-sign-in".to_owned(),
        }
    }

    pub fn from_word(word: &str) -> Option<Self> {
        let plain = [
            Self::RestartDistribution,
            Self::RestartWsl,
            Self::UpdateWsl,
            Self::ConvertToWsl2,
            Self::ReopenAtSignIn,
        ];
        (plain.into_iter())
            .chain(Key::ALL.map(Self::SetAside))
            .chain(Key::ALL.map(Self::Restore))
            .find(|action| action.word() == word)
    }
}

impl Linux {
    /// Refuses what could not travel on wslg.exe's command line as it is.
    pub fn new(distribution: &str, user: &str, program: &str) -> Result<Self, String> {
        // WSL splits its options at white space, and strips no quotes.
        let breaks_line = |c: char| c.is_control() || c == '"' || c == '\\';
        let is_word = !user.is_empty() && !user.contains(|c| breaks_line(c) || c.is_whitespace());
        if !is_distribution_name(distribution) {
            Err(format!("{distribution:?} is no name of a WSL distribution"))
        } else if !is_word {
            Err(format!("WSL cannot be given the user name {user:?}"))
        } else if !program.starts_with('/') || program.contains(breaks_line) {
            Err(format!("WSL cannot be given the path {program:?}"))
        } else {
            Ok(Self {
                distribution: distribution.to_owned(),
                user: user.to_owned(),
                program: program.to_owned(),
            })
        }
    }

    /// For wslg.exe, which hands all that follows `--` to a login shell.
    pub(crate) fn resuming(&self) -> String {
        let program = self.program.replace('\'', r"'\''");
        let (name, user) = (&self.distribution, &self.user);
        format!("-d {name} -u {user} --cd ~ -- '{program}' --resume")
    }
}

pub(crate) fn is_distribution_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    !name.is_empty() && name.chars().all(is_allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_reads_back_as_it_was_written() {
        let linux = Linux::new("Ubuntu-24.04", "zoë", "/home/Zoë O'Neil/gpu-ready").unwrap();
        let launches = [false, true].map(|is_after_restart| Request::Launch { is_after_restart });
        let actions = [Action::RestartWsl, Action::Restore(Key::SafeMode)];
        let acts = actions.map(|action| Request::Act(action, linux.clone()));
        for request in launches
            .into_iter()
            .chain(acts)
            .chain([Request::Reopen(linux)])
        {
            assert_eq!(Request::parse(&request.arguments()), Ok(request));
        }
    }

    #[test]
    fn what_would_change_a_command_line_is_refused() {
        for words in [
            &["restart-wsl"][..],
            &["unregister", "Ubuntu", "me", "/p"],
            &["set-aside-memory", "Ubuntu", "me", "/p"],
            &["restart-wsl", "Ubuntu -u root", "me", "/p"],
            &["restart-wsl", "", "me", "/p"],
            &["restart-wsl", "Ubuntu", "me -- id", "/p"],
            &["restart-wsl", "Ubuntu", "me", "p"],
            &["restart-wsl", "Ubuntu", "me", "/p\nid"],
            &["restart-wsl", "Ubuntu", "me", "/p\" x"],
        ] {
            let words: Vec<String> = words.iter().map(|word| word.to_string()).collect();
            assert!(Request::parse(&words).is_err(), "{words:?}");
        }
    }
}
