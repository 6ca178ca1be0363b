//! Who and where this is, as far as the machine can tell.

use std::fs;
use std::path::Path;

use crate::machine::process::Environment;
use crate::machine::system::account::Account;
use crate::model::snapshot::{Snapshot, is_recorded};

/// Holds secrets, so it has no `Debug`.
#[derive(Clone, Default)]
pub(crate) struct Identity {
    /// The current user first.
    pub users: Vec<String>,
    pub hosts: Vec<String>,
    pub windows_users: Vec<String>,
    /// As it is spelt first, then with links followed.
    pub homes: Vec<String>,
    /// The variables outside the allow-list.
    pub variables: Vec<(String, String)>,
}

impl Identity {
    /// `tested` may be a terminal's environment, which has secrets that this process lacks.
    pub fn of_this_machine(snapshot: &Snapshot, tested: &Environment) -> Self {
        let mut identity = Self::default();
        for environment in [tested, &Environment::current()] {
            identity.add_environment(environment);
        }
        Account::current()
            .iter()
            .for_each(|account| identity.add_account(account));
        identity.add_host(&rustix::system::uname().nodename().to_string_lossy());
        if let Some(profile) = snapshot
            .host
            .wsl
            .value()
            .and_then(|wsl| wsl.windows_profile.value())
        {
            add(
                &mut identity.windows_users,
                profile.rsplit('/').next().unwrap_or_default(),
            );
        }
        identity
    }

    fn add_environment(&mut self, environment: &Environment) {
        let values = |names: &'static [&str]| names.iter().filter_map(|name| environment.get(name));
        for user in values(&["USER", "LOGNAME", "SUDO_USER", "GIT_AUTHOR_NAME"]) {
            add(&mut self.users, user);
        }
        values(&["USERNAME"]).for_each(|user| add(&mut self.windows_users, user));
        values(&["HOME"]).for_each(|home| self.add_home(home));
        for host in values(&[
            "HOSTNAME",
            "COMPUTERNAME",
            "SLURMD_NODENAME",
            "SLURM_SUBMIT_HOST",
        ]) {
            self.add_host(host);
        }
        let variables = environment.variables.iter().map(|(name, value)| {
            (
                name.to_string_lossy().into_owned(),
                value.to_string_lossy().into_owned(),
            )
        });
        self.variables
            .extend(variables.filter(|(name, _)| !is_recorded(name)));
    }

    fn add_account(&mut self, account: &Account) {
        add(&mut self.users, &account.login);
        add(&mut self.users, &account.full_name);
        self.add_home(&account.home);
    }

    fn add_home(&mut self, home: &str) {
        let real = fs::canonicalize(home).map(|path| path.to_string_lossy().into_owned());
        for home in [Some(home), real.as_deref().ok()].into_iter().flatten() {
            let home = home.trim_end_matches('/');
            // Containers and services have homes such as `/` and `/tmp`.
            let is_personal = home == "/root" || home.matches('/').count() > 1;
            if is_personal && !home.starts_with("/usr/") {
                add(&mut self.homes, home);
                let name = Path::new(home).file_name().unwrap_or_default();
                add(&mut self.users, &name.to_string_lossy());
            }
        }
    }

    fn add_host(&mut self, host: &str) {
        let (short, domain) = host.split_once('.').unwrap_or((host, ""));
        add(&mut self.hosts, short);
        add(&mut self.hosts, host);
        if domain.contains('.') {
            add(&mut self.hosts, domain);
        }
    }
}

fn add(names: &mut Vec<String>, name: &str) {
    let name = name.trim();
    if !name.is_empty() && !names.iter().any(|known| known == name) {
        names.push(name.to_owned());
    }
}

#[cfg(test)]
mod tests {
    use super::{Account, Identity};

    #[test]
    fn the_account_gives_a_login_a_full_name_and_a_home() {
        let mut identity = Identity::default();
        let [login, full_name, home, shell] = ["qz", "Test Person", "/nfs/u17", ""].map(Into::into);
        identity.add_account(&Account {
            login,
            full_name,
            home,
            shell,
        });
        assert_eq!(identity.users, ["qz", "Test Person", "u17"]);
        assert_eq!(identity.homes, ["/nfs/u17"]);
    }

    #[test]
    fn a_shared_folder_is_no_home() {
        let mut identity = Identity::default();
        ["/", "/tmp", ""]
            .into_iter()
            .for_each(|home| identity.add_home(home));
        assert!(identity.homes.is_empty() && identity.users.is_empty());
    }

    #[test]
    fn a_host_is_known_by_its_short_name_and_its_domain() {
        let mut identity = Identity::default();
        identity.add_host("rig7.lab.example");
        assert_eq!(identity.hosts, ["rig7", "rig7.lab.example", "lab.example"]);
    }
}
