//! Makes, registers and tests a new environment, or leaves nothing.

use super::{NewEnvironment, SetupPlan, ensure_usable};
use crate::base::Error;
use crate::base::quoting::quote;
use crate::change::packages::room;
use crate::change::setup::{Recipe, SetupChange, kernel};
use crate::change::{AnyChange, ChangeError, ChangeKind, Context, Failed, Journal, Plan};
use crate::flow::apps::in_new_environment;
use crate::flow::check::Check;
use crate::flow::meter::metered;
use crate::machine::environments::choose_environment;
use crate::machine::process::Cancel;
use crate::model::apps;
use crate::model::diagnosis::{Progress, Step};

impl SetupPlan {
    /// After an error, which a cancel is too, nothing of the environment is left. After a
    /// success, it is the one that later checks test.
    pub fn run(
        &self,
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<NewEnvironment, Error> {
        let mut journal = Journal::open(ChangeKind::Setup)?;
        let prefix = ensure_usable(&self.folder)?;
        room::ensure_room(&self.folder, self.download_bytes)?;
        let title = kernel::title(self.framework, &self.folder);
        let recipe = Recipe {
            maker: self.maker.clone(),
            operation: self.operation.clone(),
            kernel_title: title.clone(),
            notebook_app: apps::for_notebooks()
                .filter(|_| self.has_notebooks)
                .map(|(_, it)| it.package.clone()),
        };
        let kernel = kernel::folder(self.framework, &self.environment)?;
        let change = SetupChange::new(&self.folder, &kernel, recipe);
        let name = self.framework.name();
        let plan = Plan {
            cause: String::new(),
            summary: format!("Set up {name} in a new Python environment."),
            reason: format!("You asked for {name}"),
            preview: self.preview.clone(),
            change: AnyChange::Setup(change.clone()),
        };
        let applied = metered(Some(self.download_bytes), &[], progress, |announce| {
            journal.apply(
                &plan,
                &Context {
                    environment: &self.environment,
                    cancel,
                    announce,
                },
            )
        });
        let nothing_made = |error| Error::Refused(format!("nothing was set up: {error}"));
        let id = match applied {
            Ok(applied) => applied.id,
            Err(Failed {
                cause,
                rollback_error,
            }) => return Err(rollback_error.unwrap_or_else(|| nothing_made(cause))),
        };
        let tested = Check::run(&self.options, cancel, progress).and_then(|check| {
            if cancel.is_cancelled() {
                return Err(ChangeError::Cancelled.into());
            }
            journal.mark_verified(&id).map(|()| check)
        });
        let check = tested.or_else(|error| journal.roll_back(&id).and(Err(nothing_made(error))))?;
        change.finish()?;
        let interpreter = format!("{prefix}/bin/python");
        if let Err(error) = choose_environment(Some(interpreter.as_ref())) {
            tracing::warn!(%error, "the new environment was not remembered");
        }
        let app = in_new_environment(interpreter.as_ref(), &self.environment, cancel);
        let mut usage = self.usage(prefix, &interpreter, change.has_kernel().then_some(title));
        let notebook_app = Self::notebook_app_name();
        match &app {
            Some(id) => usage.insert(
                0,
                Step::linux(format!("Open {notebook_app} to start a notebook."))
                    .with_command(format!("gpu-ready apps --open {id}")),
            ),
            None if self.has_notebooks => usage.push(Step::linux(format!(
                "{notebook_app} could not be installed."
            ))),
            None => {}
        }
        Ok(NewEnvironment {
            usage,
            app,
            interpreter: interpreter.into(),
            check,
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
