//! `bench`: is the GPU as fast as it should be?

use std::process::ExitCode;

use anstyle::Style;
use clap::Args;
use gpu_ready_core::{EnvironmentChoice, Error, GpuHealth, Health};

use super::{terminal, text};

const QUESTION: &str = "This works each graphics card hard for about ten seconds, and leaves a \
                        busy one alone. Start?";

#[derive(Args)]
pub struct Arguments {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Start without asking
    #[arg(long, short)]
    yes: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    if !arguments.yes && !terminal::confirm(QUESTION)? {
        terminal::note("Nothing was tested.");
        return Ok(ExitCode::SUCCESS);
    }
    let announcer = terminal::Announcer::default();
    let health = terminal::interruptible(|cancel, _| {
        Health::run(EnvironmentChoice::Current, cancel, &|progress| {
            announcer.announce(progress.step);
        })
    });
    if arguments.json {
        terminal::print_json(&health)?;
    } else {
        print_health(&health);
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn print_health(health: &Health) {
    terminal::print_styled(Style::new().bold(), &health.headline, "");
    health.gpus.iter().for_each(print_gpu);
}

fn print_gpu(gpu: &GpuHealth) {
    terminal::print("");
    terminal::print_styled(Style::new().bold(), &gpu.name, "");
    terminal::print(&format!("{}\n", text::wrapped(&gpu.summary, 0)));
    for measurement in &gpu.measurements {
        text::print_status(measurement.status, &measurement.title, &measurement.summary);
    }
    terminal::print("");
    for (index, line) in gpu.details.iter().enumerate() {
        text::field(if index == 0 { "Details" } else { "" }, line);
    }
    gpu.findings.iter().for_each(text::print_finding);
}
