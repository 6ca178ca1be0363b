//! `setup`: a new environment with a framework that suits this GPU.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use gpu_ready_core::{Check, Error, Framework, Options, SetupPlan};

use super::check::exit_code;
use super::{terminal, text};

#[derive(Args)]
pub struct Arguments {
    /// What to set up
    #[arg(ignore_case = true)]
    framework: Name,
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
        Name::Pytorch => Framework::PyTorch,
        Name::Jax => Framework::Jax,
        Name::Tensorflow => Framework::TensorFlow,
    };
    let plan = terminal::interruptible(|cancel, progress| {
        let mut options = Options::default();
        options.quick = true;
        let check = Check::run(&options, cancel, progress)?;
        SetupPlan::new(&check, framework, arguments.path.as_deref(), cancel)
    })?;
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
    Ok(exit_code(made.check.diagnosis()))
}
