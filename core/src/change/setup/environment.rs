//! The making of a new environment, recorded first so that a failure or a kill leaves nothing.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::interpreter::Maker;
use super::kernel;
use crate::base::{Error, Folders};
use crate::change::packages::managers::Managers;
use crate::change::packages::tree::{self, OWN_FOLDER};
use crate::change::{Change, Context, Description, FixState, Journal, Record, Records};
use crate::model::packages::{Action, Operation};

/// Everything that venv, uv and wheels put at the top of an environment.
const PARTS: &[&str] = &[
    ".gitignore",
    ".lock",
    "CACHEDIR.TAG",
    "bin",
    "etc",
    "include",
    "lib",
    "lib64",
    "man",
    "pyvenv.cfg",
    "share",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SetupChange {
    folder: PathBuf,
    /// The folder of its notebook kernel.
    kernel: PathBuf,
    /// The folders that did not exist, the innermost first.
    created: Vec<PathBuf>,
    /// Not saved, so that nothing in the journal can be run.
    #[serde(skip)]
    recipe: Option<Box<Recipe>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Recipe {
    pub maker: Maker,
    /// Installs the framework.
    pub operation: Operation,
    pub kernel_title: String,
    /// The package of an app that opens notebooks.
    pub notebook_app: Option<String>,
}

impl SetupChange {
    pub fn new(folder: &Path, kernel: &Path, recipe: Recipe) -> Self {
        let all = folder.ancestors().chain(kernel.ancestors());
        let mut created: Vec<PathBuf> = all.filter(|it| !it.exists()).map(Into::into).collect();
        created.sort_by(|first, second| second.cmp(first));
        Self {
            folder: folder.to_owned(),
            kernel: kernel.to_owned(),
            created,
            recipe: Some(Box::new(recipe)),
        }
    }

    pub fn has_kernel(&self) -> bool {
        self.kernel.join(kernel::FILE).exists()
    }

    /// Hands the environment over to the user: only their word removes it after this.
    pub fn finish(&self) -> Result<(), Error> {
        tree::remove(&self.scratch()).map_err(Error::file("remove", self.scratch()))
    }

    /// Holds the downloads. While it exists, the environment is the one that GPU Ready began.
    fn scratch(&self) -> PathBuf {
        self.folder.join(format!("{OWN_FOLDER}setup"))
    }
}

impl Change for SetupChange {
    fn describe(&self, record: &Record, _: &Records, _: &Folders) -> Description {
        let folder = self.folder.display();
        let is_finished = record.state == FixState::Verified;
        let lapse = (is_finished && !self.folder.exists())
            .then(|| format!("{folder} has been moved or deleted"));
        let note = (self.can_be_removed(record))
            .then(|| format!("To remove it: gpu-ready setup --remove {}", record.id));
        Description {
            scope: format!("the new Python environment in {folder}"),
            steps: Vec::new(),
            reopen: Vec::new(),
            notes: note.into_iter().collect(),
            lapse,
            can_be_undone: false,
        }
    }

    fn apply(&self, _: &mut Journal, context: &Context) -> Result<Option<String>, Error> {
        let Some(recipe) = &self.recipe else {
            return Ok(None);
        };
        (context.announce)("Making the environment".to_owned());
        let scratch = self.scratch();
        fs::create_dir_all(&scratch).map_err(Error::file("create", &self.folder))?;
        let prefix = self.folder.to_string_lossy();
        let interpreter = format!("{prefix}/bin/python");
        // With the user's own packages on its path, an installer would take them for installed.
        let mut environment = context.environment.clone();
        environment.remove("PYTHONPATH");
        environment.remove("PYTHONHOME");
        let place = (interpreter.as_str(), prefix.as_ref());
        let mut managers = Managers::new(
            place,
            &environment,
            &scratch,
            context.cancel,
            context.announce,
        );
        managers.run("venv", &recipe.maker.command(&self.folder))?;

        let own_pip = managers.pip.clone();
        if let Some(python) = &recipe.maker.pip_from {
            let words = ["-m", "pip", "--python", &interpreter].map(Into::into);
            managers.pip = Some([python.into()].into_iter().chain(words).collect());
        }
        // These come first, so that a lost network fails the whole set-up, while an index that
        // merely lacks them does not.
        let mut add = |action, name: &str| {
            let operation = Operation::new(recipe.operation.tool, action, "", &[name.to_owned()]);
            managers
                .perform(&operation)
                .inspect_err(|_| tracing::warn!(name, "not installed"))
                .is_ok()
        };
        let has_kernel = add(Action::Install, "ipykernel");
        if let Some(package) = &recipe.notebook_app {
            add(Action::Install, package);
        }
        // Without its own pip, `pip install` in this environment would reach another one. An old
        // one can skip the extra that brings CUDA.
        if add(Action::UpdatePip, "pip") {
            managers.pip = own_pip;
        }
        managers.perform(&recipe.operation)?;
        if has_kernel {
            kernel::register(&self.kernel, &recipe.kernel_title, &interpreter)?;
        }
        Ok(None)
    }

    /// Leaves whatever the user has put there since.
    fn undo(&self, _: &str, _: &mut Journal) -> Result<Option<String>, Error> {
        if self.scratch().is_dir() {
            let parts = PARTS.iter().map(|part| self.folder.join(part));
            // The user may have given its name to another kernel since.
            let kernel = Some(self.kernel.join(kernel::FILE)).filter(|file| {
                kernel::interpreter(file).is_none_or(|it| it.starts_with(&self.folder))
            });
            for path in parts.chain(kernel).chain([self.scratch()]) {
                tree::remove(&path).map_err(Error::file("remove", &path))?;
            }
        }
        for folder in &self.created {
            fs::remove_dir(folder).ok();
        }
        Ok(None)
    }

    fn obstacle(&self) -> Option<String> {
        Some(format!(
            "no undo deletes a finished environment; `gpu-ready setup --remove` deletes {}",
            self.folder.display()
        ))
    }

    /// One that the user has made in the same place since has a later `pyvenv.cfg`.
    fn can_be_removed(&self, record: &Record) -> bool {
        let is_the_same = || {
            let made = fs::symlink_metadata(self.folder.join("pyvenv.cfg"))
                .ok()?
                .mtime();
            let second = |time: &str| Some(time.parse::<jiff::Timestamp>().ok()?.as_second());
            let (start, end) = (
                second(&record.applied_at)?,
                second(record.verified_at.as_ref()?)?,
            );
            Some((start - 1..=end).contains(&made))
        };
        record.state == FixState::Verified
            && !self.folder.is_symlink()
            && is_the_same() == Some(true)
    }

    fn release(&self) -> Result<(), Error> {
        fs::create_dir_all(self.scratch()).map_err(Error::file("remove", &self.folder))
    }
}
