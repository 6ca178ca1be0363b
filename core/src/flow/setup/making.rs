//! Makes, registers and tests a new environment, or leaves nothing.

use crate::change::packages::room;
use std::fs;
use std::path::Path;

use super::{NewEnvironment, SetupPlan, ensure_usable};
use crate::base::Error;
use crate::base::quoting::quote;
use crate::change::packages::managers::Managers;
use crate::change::packages::record::Journal;
use crate::change::packages::tree;
use crate::change::setup::{Unfinished, kernel};
use crate::flow::check::Check;
use crate::machine::environments::choose_environment;
use crate::machine::process::Cancel;
use crate::model::diagnosis::{Progress, Step};
use crate::model::packages::{Action, Operation};

impl SetupPlan {
    /// After an error, which a cancel is too, nothing of the environment is left. After a
    /// success, it is the one that later checks test.
    pub fn run(
        &self,
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<NewEnvironment, Error> {
        let mut journal = Journal::open()?;
        ensure_usable(&self.folder)?;
        room::ensure_room(&self.folder, self.download_bytes)?;
        let kernel = kernel::folder(self.framework, &self.environment)?;
        let unfinished = Unfinished::new(&self.folder, &kernel);
        journal.commit(|ledger| ledger.setup = Some(unfinished.clone()))?;
        match self.make(&unfinished.scratch(), &kernel, cancel, progress) {
            Ok(made) => {
                journal.commit(|ledger| ledger.setup = None)?;
                if let Err(error) = choose_environment(Some(&made.interpreter)) {
                    tracing::warn!(%error, "the new environment was not remembered");
                }
                Ok(made)
            }
            Err(error) => {
                journal.abandon_setup()?;
                Err(Error::Refused(format!("nothing was set up: {error}")))
            }
        }
    }

    fn make(
        &self,
        scratch: &Path,
        kernel: &Path,
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<NewEnvironment, Error> {
        let announce = |step| {
            progress(Progress {
                step,
                cards: Vec::new(),
            })
        };
        announce("Making the environment".to_owned());
        fs::create_dir_all(scratch).map_err(Error::file("create", &self.folder))?;
        let prefix = self.folder.to_string_lossy();
        let interpreter = format!("{prefix}/bin/python");
        // With the user's own packages on its path, an installer would take them for installed.
        let mut environment = self.environment.clone();
        ["PYTHONPATH", "PYTHONHOME"]
            .into_iter()
            .for_each(|name| environment.remove(name));
        let place = (interpreter.as_str(), prefix.as_ref());
        let mut managers = Managers::new(place, &environment, scratch, cancel, &announce);
        managers.run("venv", &self.maker.command(&self.folder))?;
        let own_pip = managers.pip.clone();
        if let Some(python) = &self.maker.pip_from {
            let words = ["-m", "pip", "--python", &interpreter].map(Into::into);
            managers.pip = Some([python.into()].into_iter().chain(words).collect());
        }

        // These come first, so that a lost network fails the whole set-up, while an index that
        // merely lacks them does not.
        let mut add = |action, name: &str| {
            let operation = Operation::new(self.operation.tool, action, "", &[name.to_owned()]);
            managers
                .perform(&operation)
                .inspect_err(|_| tracing::warn!(name, "not installed"))
                .is_ok()
        };
        let has_kernel = add(Action::Install, "ipykernel");
        // Without its own pip, `pip install` in this environment would reach another one. An old
        // one can skip the extra that brings CUDA.
        if add(Action::UpdatePip, "pip") {
            managers.pip = own_pip;
        }
        managers.perform(&self.operation)?;
        let title = has_kernel.then(|| kernel::title(self.framework, &self.folder));
        title
            .iter()
            .try_for_each(|title| kernel::register(kernel, title, &interpreter))?;

        let check = Check::run(&self.options, cancel, progress)?;
        if cancel.is_cancelled() {
            return Err(Error::Refused("it was cancelled".to_owned()));
        }
        tree::remove(scratch).map_err(Error::file("remove", scratch))?;
        let usage = self.usage(&prefix, &interpreter, title);
        Ok(NewEnvironment {
            interpreter: interpreter.into(),
            check,
            usage,
        })
    }

    fn usage(&self, prefix: &str, interpreter: &str, kernel: Option<String>) -> Vec<Step> {
        let is_fish = self
            .environment
            .get("SHELL")
            .is_some_and(|shell| shell.ends_with("/fish"));
        let activate = format!(
            "{prefix}/bin/activate{}",
            if is_fish { ".fish" } else { "" }
        );
        let notebook = match kernel {
            Some(title) => Step::linux(format!(
                "In a notebook, in Jupyter or VS Code, choose the kernel \"{title}\"."
            )),
            None => Step::linux(
                "Notebooks can't use it yet, as the package ipykernel could not be installed.",
            ),
        };
        vec![
            notebook,
            Step::linux(
                "For a script in VS Code, choose \"Python: Select Interpreter\" and enter:",
            )
            .with_command(interpreter),
            Step::linux("In a terminal, switch to it first. `python` and `pip` are then its own.")
                .with_command(format!("source {}", quote(&activate))),
        ]
    }
}
