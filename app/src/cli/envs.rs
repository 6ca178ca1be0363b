//! `envs`, and the hidden command behind "Check my notebook".

use std::path::PathBuf;
use std::process::ExitCode;

use anstyle::Style;
use clap::Args;
use gpu_ready_core::{
    EnvironmentChoice, Error, PythonListing, add_environment, check_notebook, choose_environment,
    list_environments, notebook_cell,
};

use super::{terminal, text};

/// The version of `envs --json`.
const FORMAT: u32 = 1;

#[derive(Args)]
pub struct Arguments {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
    /// Keep an environment in the list that the search does not find
    #[arg(long, value_name = "PATH")]
    add: Option<PathBuf>,
    /// Remember the environment that you work in, which later checks then test
    #[arg(long, value_name = "PATH")]
    choose: Option<PathBuf>,
    /// Forget that choice
    #[arg(long, conflicts_with = "choose")]
    forget: bool,
    /// Print a cell that tests the notebook into which it is pasted
    #[arg(long, exclusive = true)]
    notebook_cell: bool,
}

#[derive(Args)]
pub struct NotebookArguments {
    interpreter: PathBuf,
    result: PathBuf,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    if arguments.notebook_cell {
        terminal::print(notebook_cell()?.trim_end());
        return Ok(ExitCode::SUCCESS);
    }
    arguments.add.as_deref().map(add_environment).transpose()?;
    if arguments.choose.is_some() || arguments.forget {
        choose_environment(arguments.choose.as_deref())?;
    }
    let listings =
        terminal::interruptible(|cancel, _| list_environments(EnvironmentChoice::Current, cancel));
    if arguments.json {
        terminal::print_json(&serde_json::json!({ "format": FORMAT, "environments": listings }))?;
    } else if listings.is_empty() {
        terminal::print("No Python environment was found.");
    } else {
        let is_notable = |it: &&PythonListing| {
            !it.frameworks.is_empty() || it.broken.is_some() || it.is_default || it.is_chosen
        };
        let (notable, others): (Vec<_>, Vec<_>) = listings.iter().partition(is_notable);
        notable.into_iter().for_each(print_listing);
        if !others.is_empty() {
            let line = |it: &PythonListing| {
                format!(
                    "  {} ({}): {}\n",
                    it.name,
                    it.kind.word(),
                    it.interpreter.display()
                )
            };
            let lines: String = others.into_iter().map(line).collect();
            terminal::print(&format!("With no tools that use a graphics card:\n{lines}"));
        }
        terminal::print("Test one with `gpu-ready check --python PATH`.");
        terminal::print(
            "Make it the one that is always tested with `gpu-ready envs --choose PATH`.",
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn print_listing(listing: &PythonListing) {
    let traits = [
        Some(listing.kind.word().to_owned()),
        listing
            .version
            .as_ref()
            .map(|version| format!("Python {version}")),
        listing.is_default.then(|| "the default".to_owned()),
        listing.is_chosen.then(|| "your choice".to_owned()),
    ];
    let traits: Vec<String> = traits.into_iter().flatten().collect();
    terminal::print_styled(
        Style::new().bold(),
        &listing.name,
        &format!(" ({})", traits.join(", ")),
    );
    text::field("Path", &listing.interpreter.to_string_lossy());
    let frameworks: Vec<String> = listing.frameworks.iter().map(ToString::to_string).collect();
    text::field("GPU tools", &frameworks.join(", "));
    text::field("In Jupyter", &listing.kernels.join(", "));
    text::field("State", &listing.summary());
    terminal::print("");
}

pub fn run_notebook(arguments: NotebookArguments) -> Result<ExitCode, Error> {
    let diagnosis = terminal::interruptible(|cancel, progress| {
        check_notebook(&arguments.interpreter, &arguments.result, cancel, progress)
    })?;
    terminal::print("");
    text::print_diagnosis(&diagnosis);
    if diagnosis
        .findings
        .iter()
        .any(|finding| finding.automatic_fix().is_some())
    {
        terminal::print("\nTo apply the fix, go back to the GPU Ready window.");
    }
    Ok(super::check::exit_code(&diagnosis))
}
