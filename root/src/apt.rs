//! Installs and removes packages from the sources that the machine already has.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;

use rustix::process::geteuid;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::Result;
use crate::command::Command;

const LISTS: &str = "/var/lib/apt/lists";
const OPTIONS: [&str; 6] = [
    "--yes",
    "--no-install-recommends",
    "-oAPT::Get::AutomaticRemove=false",
    "-oDPkg::Lock::Timeout=120",
    "-oDPkg::Use-Pty=false",
    "-oDPkg::Options::=--force-confold",
];

/// Each package's version, by its name.
type Versions = BTreeMap<String, String>;

/// What apt says that it would do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Transaction {
    /// What follows `apt-get`.
    order: Vec<String>,
    pub installs: Versions,
    pub updates: Versions,
    pub removals: Versions,
}

/// What takes a transaction back. Updates stay, since the older versions are rarely still served.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reversal {
    installed: Vec<String>,
    /// Those of them that had no settings left from an earlier time.
    new: Vec<String>,
    removed: Vec<String>,
    /// Those of them that had been installed only for another's sake.
    automatic: Vec<String>,
}

impl Transaction {
    pub fn installing(names: &[String]) -> Result<Self> {
        let (lists, _folder) = fresh_lists()?;
        let transaction = Self::simulate(lists, "install", names)?;
        refuse("remove", transaction.removals.keys())?;
        Ok(transaction)
    }

    pub fn removing(names: &[String], may_go: fn(&str) -> bool) -> Result<Self> {
        let transaction = Self::simulate(apt_get()?, "remove", names)?;
        refuse(
            "remove",
            transaction.removals.keys().filter(|name| !may_go(name)),
        )?;
        refuse(
            "install",
            transaction
                .installs
                .keys()
                .chain(transaction.updates.keys()),
        )?;
        Ok(transaction)
    }

    fn simulate(apt_get: Command, verb: &str, names: &[String]) -> Result<Self> {
        // Without this, apt reads a name that it does not know, such as `g++-9`, as a pattern.
        let exact = ["-oAPT::Cmd::Pattern-Only=true", verb].map(str::to_owned);
        let order = [&exact, names].concat();
        let answer = apt_get
            .with(["--simulate", "-oAPT::Get::Show-User-Simulation-Note=false"])
            .with(&order)
            .run();
        let answer = answer.map_err(|said| {
            format!(
                "the system's package tool can't {verb} {}. Check the internet connection\n{said}",
                names.join(", ")
            )
        })?;
        Ok(Self {
            order,
            ..Self::read(&answer)
        })
    }

    /// `Inst gcc (4:12.2.0-3 Debian:12/stable [amd64])`, `Inst libc6 [2.36-8] (2.36-9 ...)` and
    /// `Remv libcuda1 [535.261.03-1]`.
    fn read(answer: &str) -> Self {
        let mut transaction = Self::default();
        for line in answer.lines() {
            let (list, name, version) = match Vec::from_iter(line.split(' '))[..] {
                ["Inst", name, old, new, ..] if old.starts_with('[') => {
                    (&mut transaction.updates, name, new)
                }
                ["Inst", name, new, ..] => (&mut transaction.installs, name, new),
                ["Remv" | "Purg", name, old, ..] => (&mut transaction.removals, name, old),
                _ => continue,
            };
            list.insert(
                name.to_owned(),
                version.trim_matches(['(', '[', ']']).to_owned(),
            );
        }
        transaction
    }

    pub fn lines(&self) -> Vec<String> {
        let lists = [
            ("Remove", &self.removals),
            ("Install", &self.installs),
            ("Update, which Undo leaves", &self.updates),
        ];
        let lines = lists.into_iter().flat_map(|(verb, list)| {
            list.iter()
                .map(move |(name, version)| format!("{verb}: {name} {version}"))
        });
        lines.collect()
    }

    pub fn reversal(&self) -> Result<Reversal> {
        let (installed, removed) = (
            Vec::from_iter(self.installs.keys().cloned()),
            Vec::from_iter(self.removals.keys().cloned()),
        );
        let (states, marks) = (states()?, Command::new("apt-mark", &["showauto"])?.run()?);
        Ok(Reversal {
            new: installed
                .iter()
                .filter(|name| !states.contains_key(*name))
                .cloned()
                .collect(),
            automatic: removed
                .iter()
                .filter(|name| marks.lines().any(|line| line == *name))
                .cloned()
                .collect(),
            installed,
            removed,
        })
    }

    pub fn run(&self) -> Result<()> {
        let guard = self.removals.is_empty().then_some("--no-remove");
        apt_get()?.with(guard).with(&self.order).run().map(drop)
    }
}

impl Reversal {
    /// dpkg refuses to remove what a package that was installed since depends on.
    pub fn obstacle(&self) -> Result<()> {
        let present = self.present(&states()?);
        if present.is_empty() {
            return Ok(());
        }
        let trial = Command::new("dpkg", &["--dry-run", "--remove"])?
            .with(present)
            .run();
        trial.map(drop).map_err(|said| {
            format!("software that was installed since needs these packages\n{said}")
        })
    }

    /// It also copes with a transaction that was cut off at any point.
    pub fn run(&self) -> Result<()> {
        let is_half_unpacked = |states: Versions| {
            self.installed
                .iter()
                .any(|name| states.get(name).is_some_and(|it| it == "half-installed"))
        };
        if is_half_unpacked(states()?) {
            // dpkg removes only the files of a package that it has unpacked whole.
            Command::new("dpkg", &["--configure", "--pending"])?.ask()?;
            apt_get()?
                .with(["--no-remove", "install"])
                .with(&self.installed)
                .ask()?;
        }
        let before = states()?;
        let dpkg = |order: &str, names: Vec<&String>| match names.is_empty() {
            true => Ok(()),
            false => Command::new("dpkg", &[order, "--force-remove-reinstreq"])?
                .with(names)
                .run()
                .map(drop),
        };
        dpkg("--remove", self.present(&before))?;
        dpkg(
            "--purge",
            self.new
                .iter()
                .filter(|name| before.contains_key(*name))
                .collect(),
        )?;
        let is_whole = |state: &String| ["installed", "config-files"].contains(&state.as_str());
        if !states()?.values().all(is_whole) {
            // What cannot be configured until the removed packages are back is finished below.
            Command::new("dpkg", &["--configure", "--pending"])?.ask()?;
        }
        let gone = self
            .removed
            .iter()
            .filter(|name| before.get(*name).is_none_or(|state| state != "installed"));
        let gone = Vec::from_iter(gone);
        if !gone.is_empty() {
            fresh_lists()?
                .0
                .with(["--no-remove", "--reinstall", "install"])
                .with(gone)
                .run()?;
        }
        if !self.automatic.is_empty() {
            Command::new("apt-mark", &["auto"])?
                .with(&self.automatic)
                .run()?;
        }
        Ok(())
    }

    fn present(&self, states: &Versions) -> Vec<&String> {
        let is_present = |name: &&String| {
            states
                .get(*name)
                .is_some_and(|state| state != "config-files")
        };
        self.installed.iter().filter(is_present).collect()
    }
}

fn apt_get() -> Result<Command> {
    Command::new("apt-get", &OPTIONS)
}

/// Gives apt-get, with lists that are up to date. A new WSL has none at all, and only root may
/// refresh the system's, so a preview keeps its own in the folder that this also gives.
fn fresh_lists() -> Result<(Command, Option<TempDir>)> {
    let (mut apt_get, mut private) = (apt_get()?, None);
    if !geteuid().is_root() {
        let folder = private_lists()
            .map_err(|error| format!("could not make a temporary folder: {error}"))?;
        apt_get = apt_get.with([format!(
            "--config-file={}/apt.conf",
            folder.path().display()
        )]);
        private = Some(folder);
    }
    // One dead source fails the update, and the others may still serve all that is needed.
    apt_get.clone().with(["update"]).ask()?;
    Ok((apt_get, private))
}

/// They start as links to the system's, since only root can fetch from a source with a password.
fn private_lists() -> std::io::Result<TempDir> {
    let folder = TempDir::new()?;
    let (path, lists) = (folder.path().display(), folder.path().join("lists"));
    fs::create_dir_all(lists.join("partial"))?;
    for list in fs::read_dir(LISTS).into_iter().flatten().flatten() {
        if list.path().is_file() && list.file_name() != "lock" {
            symlink(list.path(), lists.join(list.file_name()))?;
        }
    }
    let settings = format!(
        "Dir::State::Lists \"{path}/lists\";\nDir::Cache \"{path}\";\n\
         #clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n"
    );
    fs::write(folder.path().join("apt.conf"), settings)?;
    Ok(folder)
}

/// Such as `installed` or `config-files`, by the name that apt uses.
fn states() -> Result<BTreeMap<String, String>> {
    let native = Command::new("dpkg", &["--print-architecture"])?.run()?;
    let format = "--showformat=${Package} ${Architecture} ${db:Status-Status}\\n";
    let listed = Command::new("dpkg-query", &["--show", format])?.run()?;
    let state = |line: &str| match Vec::from_iter(line.split(' '))[..] {
        [_, _, "not-installed"] => None,
        [name, kind, state] if kind == "all" || kind == native.trim() => {
            Some((name.to_owned(), state.to_owned()))
        }
        [name, kind, state] => Some((format!("{name}:{kind}"), state.to_owned())),
        _ => None,
    };
    Ok(listed.lines().filter_map(state).collect())
}

fn refuse<'a>(verb: &str, names: impl Iterator<Item = &'a String>) -> Result<()> {
    match Vec::from_iter(names.map(String::as_str)).join(", ") {
        none if none.is_empty() => Ok(()),
        names => Err(format!(
            "it would also {verb} {names}, which GPU Ready may not do"
        )),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_simulation_tells_installs_from_updates_and_removals() {
        let answer = "Reading package lists...\nRemv libcuda1:i386 [535.261.03-1] [nvidia-smi:amd64 ]\n\
            Inst libc6 [2.36-8] (2.36-9 Debian:12/stable [amd64]) []\n\
            Inst gcc (4:12.2.0-3 Debian:12/stable [amd64])\nConf gcc (4:12.2.0-3 Debian:12/stable [amd64])\n";
        let lines = [
            "Remove: libcuda1:i386 535.261.03-1",
            "Install: gcc 4:12.2.0-3",
            "Update, which Undo leaves: libc6 2.36-9",
        ];
        assert_eq!(super::Transaction::read(answer).lines(), lines);
    }
}
