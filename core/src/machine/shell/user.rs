use std::iter;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::base;
use crate::base::{Error, Folders};
use crate::machine::process::{CHILD_ARGUMENT, Environment, is_executable, own_binary};
use crate::machine::system::account::Account;

/// Whose terminals are read and fixed.
#[derive(Clone)]
pub(crate) struct User {
    pub folders: Folders,
    pub shell: PathBuf,
    /// What a terminal has before it reads any start-up file.
    pub base: Environment,
    /// The command that serves [`super::run_child`].
    pub reporter: Vec<String>,
    /// How long the start-up files may take.
    pub patience: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shell {
    Bash,
    Zsh,
    Fish,
    /// Reads `.profile` and nothing else that is known.
    Posix,
    /// csh and tcsh.
    Csh,
    Other,
}

impl User {
    pub fn current() -> Result<Self, Error> {
        let base = base::current();
        let shell = (base.get("SHELL").map(PathBuf::from).into_iter())
            .chain(
                iter::once_with(Account::current)
                    .flatten()
                    .map(|account| account.shell.into()),
            )
            .find(|shell| shell.is_absolute() && is_executable(shell) && !refuses_logins(shell))
            .unwrap_or_else(|| base.which("bash").unwrap_or_else(|| "/bin/sh".into()));
        let binary = own_binary().into_os_string().into_string();
        let binary = binary.unwrap_or_else(|_| format!("/proc/{}/exe", std::process::id()));
        Ok(Self {
            folders: Folders::locate()?,
            shell,
            base,
            reporter: vec![binary, CHILD_ARGUMENT.to_owned(), "shell".to_owned()],
            patience: Duration::from_secs(20),
        })
    }

    pub fn home(&self) -> &Path {
        &self.folders.home
    }

    pub fn shell_kind(&self) -> Shell {
        Shell::at(&self.shell)
    }

    pub(super) fn is_on_wsl(&self) -> bool {
        self.base.contains("WSL_DISTRO_NAME")
    }

    /// `XDG_CONFIG_HOME`, as a shell that is just starting sees it.
    pub(super) fn config_home(&self) -> PathBuf {
        let named = self.base.get("XDG_CONFIG_HOME").map(PathBuf::from);
        named
            .filter(|folder| folder.is_absolute())
            .unwrap_or_else(|| self.home().join(".config"))
    }
}

impl Shell {
    pub(super) fn at(path: &Path) -> Self {
        Self::named(&path.file_name().unwrap_or_default().to_string_lossy())
    }

    pub(super) fn named(program: &str) -> Self {
        // Some systems add the version: zsh-5.9, ksh93.
        match program.trim_end_matches(|c: char| !c.is_ascii_alphabetic()) {
            "bash" => Self::Bash,
            "zsh" => Self::Zsh,
            "fish" => Self::Fish,
            "sh" | "dash" | "ash" | "ksh" | "mksh" => Self::Posix,
            "csh" | "tcsh" | "bsd-csh" => Self::Csh,
            _ => Self::Other,
        }
    }
}

fn refuses_logins(shell: &Path) -> bool {
    shell.ends_with("nologin") || shell.ends_with("false")
}
