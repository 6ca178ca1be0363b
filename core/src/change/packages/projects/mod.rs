//! Repairs an environment that a lock file owns, by changing the manifest through its own tool.
//!
//! The dry run makes the same edits to a stand-in of the project.

mod pixi;
mod poetry;
mod uv;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::managers::Managers;
use super::{programs, stand_in};
use crate::base::Error;
use crate::base::files::read_small_file;
use crate::base::quoting::{Dialect, quote};
use crate::change::ChangeError;
use crate::machine::process::{Environment, Finished};
use crate::machine::system::python::normalise;
use crate::model::packages::{Action, Operation, Outcome, Site, Tool, name_of};
use crate::model::snapshot::python::LockTool;

/// One of the tools that keep a manifest and a lock.
trait Keeper {
    fn name(&self) -> &'static str;

    /// The manifest, then the lock.
    fn files(&self, folder: &Path) -> [&'static str; 2];

    /// They change the manifest and the lock, and not the environment.
    fn edits(&self, project: &Project) -> Vec<Edit>;

    /// What [`Self::sync`] would do, once the project in `folder` has been edited.
    fn outcome(
        &self,
        project: &Project,
        folder: &Path,
        managers: &mut Managers,
    ) -> Result<Outcome, Error>;

    /// Brings the environment in line with the lock.
    fn sync(&self, project: &Project, managers: &mut Managers) -> Result<(), Error>;

    /// The same, as a person would do it.
    fn sync_command(&self) -> &'static str;

    /// Sets the variables that the tool needs, and removes those that would lead it astray.
    fn prepare(&self, project: &Project, environment: &mut Environment, managers: &Managers);
}

#[derive(Debug, PartialEq)]
enum Edit {
    Command(Vec<String>),
    /// For what the tool has no command: adds a value to a list of the manifest.
    Append {
        list: Vec<String>,
        value: String,
    },
}

pub(super) struct Project<'a> {
    keeper: &'static dyn Keeper,
    program: PathBuf,
    folder: PathBuf,
    site: &'a Site,
    operations: &'a [Operation],
    manifest: toml::Value,
    /// The names in the lock before the repair. pixi's are not read.
    locked: BTreeSet<String>,
}

impl<'a> Project<'a> {
    /// `None` where the lock has no say: over how a package is compiled, or over packages that
    /// were installed beside it.
    pub fn owning(
        site: &'a Site,
        operations: &'a [Operation],
        managers: &Managers,
    ) -> Result<Option<Self>, Error> {
        let Some((tool, folder)) = site
            .lock
            .as_ref()
            .and_then(|it| Some((it.tool, Path::new(it.project.as_ref()?))))
        else {
            return Ok(None);
        };
        let keeper: &dyn Keeper = match tool {
            LockTool::Uv => &uv::Uv,
            LockTool::Poetry => &poetry::Poetry,
            LockTool::Pixi => &pixi::Pixi,
            LockTool::Pdm | LockTool::Pipenv => return Ok(None),
        };
        let [manifest, lock] = keeper.files(folder).map(|name| folder.join(name));
        let locked = if tool == LockTool::Pixi {
            BTreeSet::new()
        } else {
            locked(&lock)?
        };
        let own = operations.iter().filter(|it| !it.is_preparation());
        let mut names = own
            .flat_map(|it| it.requirements.iter().chain(&it.pins))
            .map(|it| name_of(it));
        let is_locked = tool == LockTool::Pixi || names.any(|name| locked.contains(name));
        if !is_locked || operations.iter().any(|it| it.action == Action::Build) {
            return Ok(None);
        }
        // Another release of uv may write a lock that the user's cannot read.
        let program = programs::find_users(keeper.name(), &managers.environment)
            .or_else(|| managers.uv.clone().filter(|_| tool == LockTool::Uv))
            .ok_or(ChangeError::NoManager(keeper.name()))?;
        Ok(Some(Self {
            keeper,
            program,
            folder: folder.to_owned(),
            site,
            operations,
            manifest: read_toml(&manifest)?,
            locked,
        }))
    }

    pub fn files(&self) -> [PathBuf; 2] {
        self.keeper
            .files(&self.folder)
            .map(|name| self.folder.join(name))
    }

    pub fn note(&self) -> String {
        let [manifest, lock] = self.keeper.files(&self.folder);
        let change = match self.keeper.edits(self).is_empty() {
            true => format!("keeps to {lock}"),
            false => format!("changes {manifest} and {lock}"),
        };
        format!(
            "It {change} in {}, so that {} keeps the repair.",
            self.folder.display(),
            self.keeper.name()
        )
    }

    pub fn commands(&self) -> Vec<String> {
        let [manifest, _] = self.keeper.files(&self.folder);
        let command = |edit| match edit {
            Edit::Command(words) => {
                format!("{} {}", self.keeper.name(), Dialect::Posix.command(words))
            }
            Edit::Append { list, value } => {
                format!("# In {manifest}, add to {}: {value}", list.join("."))
            }
        };
        [format!("cd {}", quote(&self.folder.to_string_lossy()))]
            .into_iter()
            .chain(self.keeper.edits(self).into_iter().map(command))
            .chain([self.keeper.sync_command().to_owned()])
            .collect()
    }

    pub fn outcome(&self, managers: &mut Managers) -> Result<Outcome, Error> {
        let likeness = stand_in::project(
            &self.folder,
            &self.keeper.files(&self.folder),
            &managers.scratch,
        )
        .map_err(Error::file("prepare a dry run of", &self.folder))?;
        self.edit(&likeness, managers)?;
        self.keeper.outcome(self, &likeness, managers)
    }

    pub fn repair(&self, managers: &mut Managers) -> Result<(), Error> {
        (managers.announce)("Changing the project's list of packages".to_owned());
        self.edit(&self.folder, managers)?;
        self.keeper.sync(self, managers)
    }

    fn edit(&self, folder: &Path, managers: &Managers) -> Result<(), Error> {
        let [manifest, _] = self.keeper.files(&self.folder);
        self.keeper
            .edits(self)
            .iter()
            .try_for_each(|edit| match edit {
                Edit::Command(words) => self.run(words, folder, managers).map(drop),
                Edit::Append { list, value } => uv::append(&folder.join(manifest), list, value),
            })
    }

    fn run(
        &self,
        words: &[impl AsRef<str>],
        folder: &Path,
        managers: &Managers,
    ) -> Result<Finished, Error> {
        let mut environment = managers.environment.clone();
        self.keeper.prepare(self, &mut environment, managers);
        let words = words.iter().map(|word| OsString::from(word.as_ref()));
        let words: Vec<OsString> = [self.program.clone().into()]
            .into_iter()
            .chain(words)
            .collect();
        managers.run_in(self.keeper.name(), &words, &environment, folder)
    }

    fn with_action(&self, action: Action) -> impl Iterator<Item = &'a Operation> {
        self.operations.iter().filter(move |it| it.action == action)
    }

    fn names(&self, action: Action) -> Vec<&'a str> {
        self.with_action(action)
            .flat_map(Operation::names)
            .collect()
    }

    /// The value under a path such as `tool.uv.sources`.
    fn setting(&self, path: &str) -> Option<&toml::Value> {
        path.split('.')
            .try_fold(&self.manifest, |table, key| table.get(key))
    }

    /// A sync replaces only what has another version, and leaves what the lock has lost. So these
    /// go first: what the plan names, and what the lock in `folder` no longer has.
    fn set_aside(&self, folder: &Path) -> Result<Vec<String>, Error> {
        let now = locked(&folder.join(self.keeper.files(&self.folder)[1]))?;
        let named = [self.names(Action::Remove), self.names(Action::Reinstall)].concat();
        let installed = super::installed(self.site, Tool::Pip).into_keys();
        let is_lost = |name: &String| self.locked.contains(name) && !now.contains(name);
        Ok(installed
            .filter(|name| is_lost(name) || named.contains(&name.as_str()))
            .collect())
    }

    /// Aims `managers` at a stand-in of the environment without the packages that are set aside.
    fn start_dry_run(&self, folder: &Path, managers: &mut Managers) -> Result<Outcome, Error> {
        let removal = Operation::new(Tool::Uv, Action::Remove, "", &self.set_aside(folder)?);
        super::dry_run::outcome(managers, self.site, &[removal])
    }

    fn start_sync(&self, managers: &mut Managers) -> Result<(), Error> {
        let names = self.set_aside(&self.folder)?;
        let tool = if managers.uv.is_some() {
            Tool::Uv
        } else {
            Tool::Pip
        };
        if names.is_empty() {
            return Ok(());
        }
        managers.perform(&Operation::new(tool, Action::Remove, "", &names))
    }
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}

/// Whether a list of requirements, or a table of them by name, has the package.
fn declares(dependencies: Option<&toml::Value>, name: &str) -> bool {
    let listed = dependencies
        .and_then(toml::Value::as_array)
        .into_iter()
        .flatten();
    let keys = dependencies
        .and_then(toml::Value::as_table)
        .into_iter()
        .flat_map(|it| it.keys());
    let mut all = listed
        .filter_map(toml::Value::as_str)
        .chain(keys.map(String::as_str));
    all.any(|requirement| normalise(name_of(requirement.trim())) == name)
}

/// The extra or the group among `tables` that has the package.
fn table_with<'a>(tables: Option<&'a toml::Value>, name: &str) -> Option<&'a str> {
    let has_it =
        |list: &toml::Value| declares(Some(list), name) || declares(list.get("dependencies"), name);
    let (key, _) = tables?.as_table()?.iter().find(|(_, list)| has_it(list))?;
    Some(key)
}

fn read_toml(path: &Path) -> Result<toml::Value, Error> {
    fs::metadata(path).map_err(Error::file("read", path))?;
    toml::from_str(&read_small_file(path).unwrap_or_default()).map_err(|error| {
        Error::Refused(format!("{} has a mistake in it.\n{error}", path.display()))
    })
}

/// uv's and Poetry's locks both have a `[[package]]` with a `name` for each.
fn locked(lock: &Path) -> Result<BTreeSet<String>, Error> {
    let lock = read_toml(lock)?;
    let packages = lock
        .get("package")
        .and_then(toml::Value::as_array)
        .into_iter()
        .flatten();
    Ok(packages
        .filter_map(|it| it.get("name")?.as_str())
        .map(normalise)
        .collect())
}

#[cfg(test)]
mod testing {
    use super::*;

    /// The commands between `cd` and the sync.
    pub(super) fn edits(
        keeper: &'static dyn Keeper,
        manifest: &str,
        locked: &[&str],
        operations: &[Operation],
    ) -> Vec<String> {
        let project = Project {
            keeper,
            program: PathBuf::new(),
            folder: PathBuf::new(),
            site: &Site::default(),
            operations,
            manifest: toml::from_str(manifest).unwrap(),
            locked: words(locked).into_iter().collect(),
        };
        let commands = project.commands();
        commands[1..commands.len() - 1].to_vec()
    }

    pub(super) fn operation(action: Action, requirements: &[&str]) -> Operation {
        Operation::new(Tool::Uv, action, "", &words(requirements))
    }
}
