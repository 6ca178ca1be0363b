//! Which start-up files a fix must be loaded from.

use std::fs;
use std::path::{Path, PathBuf};

use super::capture::{Manner, Terminal};
use super::{Shell, User};
use crate::base::quoting::Dialect;
use crate::machine::process::{Cancel, Job};

pub(crate) struct StartupFile {
    pub path: PathBuf,
    pub dialect: Dialect,
    /// A fix cannot do without it, so it is created if missing.
    pub is_needed: bool,
}

/// Those of the user's own shell, then those that the user has for other shells, which an editor
/// or the first shell may start. `None` for a shell whose language GPU Ready does not write.
pub(crate) fn startup_files(user: &User, for_desktop: bool) -> Option<Vec<StartupFile>> {
    let shell = user.shell_kind();
    let home = user.home();
    let zsh = zsh_folder(user);
    let fish = user.config_home().join("fish");
    let posix = |path, is_needed| StartupFile {
        path,
        dialect: Dialect::Posix,
        is_needed,
    };
    let fishy = |path, is_needed| StartupFile {
        path,
        dialect: Dialect::Fish,
        is_needed,
    };
    let mut files = match shell {
        Shell::Bash => {
            // With a profile that cannot be changed, a login shell still gets most fixes.
            let profile = home.join(bash_profile(home));
            let is_needed = for_desktop || !profile_reads_bashrc(home);
            vec![posix(home.join(".bashrc"), true), posix(profile, is_needed)]
        }
        Shell::Zsh => vec![
            posix(zsh.join(".zshrc"), true),
            posix(zsh.join(".zlogin"), false),
        ],
        Shell::Fish => vec![fishy(fish.join("conf.d/zz-gpu-ready.fish"), true)],
        Shell::Posix => vec![posix(home.join(".profile"), true)],
        Shell::Csh | Shell::Other => return None,
    };
    if for_desktop {
        // A display manager reads `.profile` itself, or starts the session from a login shell.
        files.push(posix(home.join(".profile"), true));
        files.extend((shell == Shell::Zsh).then(|| posix(zsh.join(".zprofile"), true)));
    }
    files.push(posix(home.join(".bashrc"), false));
    files.push(posix(zsh.join(".zshrc"), false));
    // It runs after conf.d, and would otherwise have the last word.
    files.push(fishy(fish.join("config.fish"), false));
    files.retain(|file| file.is_needed || file.path.exists());
    Some(files)
}

/// bash reads only the first that exists, so creating an earlier one would hide the others.
pub(super) fn bash_profile(home: &Path) -> &'static str {
    let earlier = [".bash_profile", ".bash_login"];
    earlier
        .into_iter()
        .find(|name| home.join(name).exists())
        .unwrap_or(".profile")
}

/// A wrong "no" only has `.bashrc` read twice.
pub(super) fn profile_reads_bashrc(home: &Path) -> bool {
    let mentions = |file: &str, other: &str| {
        let text = fs::read(home.join(file)).unwrap_or_default();
        String::from_utf8_lossy(&text).lines().any(|line| {
            line.split('#')
                .next()
                .is_some_and(|code| code.contains(other))
        })
    };
    let profile = bash_profile(home);
    mentions(profile, "/.bashrc")
        || mentions(profile, "/.profile") && mentions(".profile", "/.bashrc")
}

/// `.zshenv` may set `ZDOTDIR` without exporting it, so only zsh knows.
fn zsh_folder(user: &User) -> PathBuf {
    let asked = || {
        let is_own = user.shell_kind() == Shell::Zsh;
        let is_used = user.base.contains("ZDOTDIR") || user.home().join(".zshenv").exists();
        let zsh = if is_own {
            user.shell.clone()
        } else {
            user.base.which("zsh").filter(|_| is_used)?
        };
        let Terminal {
            token, environment, ..
        } = Terminal::new(user, Manner::Plain);
        let finished = Job::new(zsh, &environment, user.patience)
            .arguments([
                "-c",
                &format!(r#"print -rn -- "{token}<${{ZDOTDIR-}}>{token}""#),
            ])
            .until(format!(">{token}").as_bytes())
            .sparing_descendants()
            .run(&Cancel::default());
        let output = finished.stdout_text();
        let (folder, _) = output
            .split_once(&format!("{token}<"))?
            .1
            .split_once(&format!(">{token}"))?;
        Some(PathBuf::from(folder)).filter(|folder| folder.is_absolute())
    };
    asked().unwrap_or_else(|| user.home().to_owned())
}
