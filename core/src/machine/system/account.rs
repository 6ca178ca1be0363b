//! The user's account, which on a cluster or at work is in a directory and not in /etc/passwd.

use rustix::process::geteuid;

use super::host::Reader;
use crate::machine::process::{Cancel, Environment};

#[derive(Debug, PartialEq)]
pub(crate) struct Account {
    pub login: String,
    pub full_name: String,
    pub home: String,
    pub shell: String,
}

impl Account {
    pub fn current() -> Option<Self> {
        let (environment, cancel) = (Environment::default(), Cancel::default());
        Self::read(&Reader::new("/", &environment, &cancel), geteuid().as_raw())
    }

    /// The directory is asked in a child, since one that is down can hang its caller.
    fn read(reader: &Reader, id: u32) -> Option<Self> {
        let find = |lines: String| lines.lines().find_map(|line| Self::parse(line, id));
        find(reader.content("/etc/passwd"))
            .or_else(|| find(reader.run("getent", &["passwd", &id.to_string()])?))
    }

    /// A line is `name:x:1000:1000:Full Name,,,:/home/name:/bin/bash`.
    fn parse(line: &str, wanted: u32) -> Option<Self> {
        let [login, _, id, _, details, home, shell] = line.split(':').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        (id.parse() == Ok(wanted)).then(|| Self {
            login: login.to_owned(),
            full_name: details.split(',').next().unwrap_or_default().to_owned(),
            home: home.to_owned(),
            shell: shell.to_owned(),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_local_account_is_read_and_the_directory_is_asked_for_any_other() {
        let (root, cancel) = (tempfile::tempdir().unwrap(), Cancel::default());
        for folder in ["etc", "usr/bin"] {
            fs::create_dir_all(root.path().join(folder)).unwrap();
        }
        let accounts = "root:x:0:0::/root:/bin/sh\nqz:x:1000:1000:Test Person,,,:/u17:/bin/zsh";
        fs::write(root.path().join("etc/passwd"), accounts).unwrap();
        let environment = Environment::default();
        let reader = Reader::new(root.path(), &environment, &cancel);
        let local = Account::read(&reader, 1000).unwrap();
        assert_eq!((&*local.login, &*local.full_name), ("qz", "Test Person"));
        assert_eq!((&*local.home, &*local.shell), ("/u17", "/bin/zsh"));

        fs::write(root.path().join("etc/passwd"), "").unwrap();
        assert_eq!(Account::read(&reader, 0), None);
        symlink("/usr/bin/getent", root.path().join("usr/bin/getent")).unwrap();
        assert_eq!(Account::read(&reader, 0).unwrap().login, "root");
    }
}
