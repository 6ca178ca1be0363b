//! `setup`: a new environment with a framework that suits this GPU.

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use gpu_ready_core::{Check, Error, Framework, Options, SetupPlan, history, remove_environment};

use super::check::exit_code;
use super::{terminal, text};

#[derive(Args)]
pub struct Arguments {
    /// What to set up
    #[arg(ignore_case = true, required_unless_present = "remove")]
    framework: Option<Name>,
    /// Also install an app that opens notebooks in your browser
    #[arg(long)]
    notebooks: bool,
    /// Delete an environment that a set-up made, as `history` names it
    #[arg(long, value_name = "ID", conflicts_with_all = ["framework", "path", "notebooks"])]
    remove: Option<String>,
    /// A new or empty folder for the environment [default: a new one in ~/.venvs]
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// Download and install without asking
    #[arg(long, short)]
    yes: bool,
    /// Show what would be installed, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    #[value(alias = "torch")]
    Pytorch,
    Jax,
    #[value(alias = "tf")]
    Tensorflow,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let framework = match arguments.framework {
        Some(Name::Pytorch) => Framework::PyTorch,
        Some(Name::Jax) => Framework::Jax,
        Some(Name::Tensorflow) => Framework::TensorFlow,
        None => return remove(&arguments),
    };
    let plan = terminal::interruptible(|cancel, progress| {
        let mut options = Options::default();
        options.quick = true;
        let check = Check::run(&options, cancel, progress)?;
        SetupPlan::new(&check, framework, arguments.path.as_deref(), cancel)
    })?;
    let (app, asks) = (
        SetupPlan::notebook_app_name(),
        !arguments.yes && !arguments.dry_run && stdin().is_terminal(),
    );
    let has_notebooks = arguments.notebooks
        || asks && terminal::confirm(&format!("Add {app}, to write notebooks in your browser?"))?;
    let plan = if has_notebooks {
        plan.with_notebooks()
    } else {
        plan
    };
    terminal::print(&format!(
        "{}\n\n{}\n",
        plan.summary,
        textwrap::indent(&plan.preview, "  ")
    ));
    if arguments.dry_run {
        terminal::print("Nothing was changed, as this is a dry run.");
        return Ok(ExitCode::SUCCESS);
    } else if !arguments.yes && !terminal::confirm("Set it up?")? {
        return Ok(ExitCode::FAILURE);
    }
    let made = terminal::interruptible(|cancel, progress| plan.run(cancel, progress))?;
    text::print_diagnosis(made.check.diagnosis());
    terminal::print(&format!(
        "\n{} is installed in {}.",
        framework.name(),
        plan.folder.display()
    ));
    for step in &made.usage {
        terminal::print(&format!("  {}", step.text));
        step.command
            .iter()
            .for_each(|command| terminal::print(&format!("    {command}")));
    }
    if let Some(id) = made.app.as_ref().filter(|_| asks)
        && terminal::confirm(&format!("Open {app} now?"))?
    {
        super::apps::open(id)?;
    }
    Ok(exit_code(made.check.diagnosis()))
}

fn remove(arguments: &Arguments) -> Result<ExitCode, Error> {
    let id = arguments.remove.as_deref().unwrap_or_default().trim();
    let entry = history()?
        .into_iter()
        .find(|it| it.id.eq_ignore_ascii_case(id) && it.can_be_removed);
    let entry = entry.ok_or_else(|| {
        Error::Input(format!(
            "{id} is no set-up whose environment is still in place; `gpu-ready history` lists them"
        ))
    })?;
    terminal::print(&format!(
        "This deletes {}, with every package in it and its notebook kernel. It cannot be undone.",
        entry.scope
    ));
    if arguments.dry_run {
        terminal::print("Nothing was changed, as this is a dry run.");
    } else if arguments.yes || terminal::confirm("Delete it?")? {
        remove_environment(&entry.id)?;
        terminal::print("It has been removed.");
    } else {
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::SUCCESS)
}
