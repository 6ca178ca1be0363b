//! `check`, and the options that other commands share with it.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, ValueEnum};
use gpu_ready_core::{Check, Diagnosis, EnvironmentChoice, Error, Options, Program, Verdict};

use super::{terminal, text};

#[derive(Args, Default)]
pub struct Arguments {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: CheckOptions,
}

#[derive(Args, Default)]
pub(super) struct CheckOptions {
    /// Stop after the driver
    #[arg(long)]
    quick: bool,
    /// Also run the slow tests that compile kernels (Triton, torch.compile)
    #[arg(long, conflicts_with = "quick")]
    more: bool,
    /// Test this interpreter or environment instead of the default Python
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// Also test your own command, split into words with no shell. It is repeated if it fails
    #[arg(long, value_name = "COMMAND")]
    run: Option<String>,
    /// Test one app alone, by its name or its folder
    #[arg(long, value_name = "NAME", conflicts_with_all = ["quick", "python", "run", "all"])]
    app: Option<String>,
    /// Test every app and Python environment, also those that are otherwise only read
    #[arg(long, conflicts_with_all = ["quick", "python", "run"])]
    all: bool,
    /// Whose settings to test [default: current; for `fix`, terminal]
    #[arg(long)]
    env: Option<Settings>,
    /// The deadline for each test
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Settings {
    /// Those of this process
    Current,
    /// Those that a new terminal would have
    Terminal,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text
        .trim()
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| "give a number of seconds above zero".to_owned())
}

impl CheckOptions {
    /// Runs the check, with its progress on standard error.
    pub(super) fn check(&self, default: EnvironmentChoice) -> Result<Check, Error> {
        let mut options = Options::default();
        options.quick = self.quick;
        options.compile_tests = self.more;
        options.python.clone_from(&self.python);
        options.program = self.run.as_deref().map(Program::parse).transpose()?;
        options.timeout = self.timeout;
        options.app.clone_from(&self.app);
        options.all = self.all;
        options.environment = self.env.map_or(default, |settings| match settings {
            Settings::Current => EnvironmentChoice::Current,
            Settings::Terminal => EnvironmentChoice::Terminal,
        });
        if options.program.is_some() {
            let most = Program::MOST_RUNS;
            terminal::note(&format!(
                "Your program will be run now, and repeated while a fix is looked for: at most {most} runs per check."
            ));
        }
        terminal::interruptible(|cancel, progress| Check::run(&options, cancel, progress))
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let check = arguments.options.check(EnvironmentChoice::Current)?;
    let diagnosis = check.diagnosis();
    if arguments.json {
        terminal::print_json(diagnosis)?;
    } else {
        text::print_diagnosis(diagnosis);
        let untested = diagnosis.apps.iter().filter(|app| {
            app.can_test && !app.is_tested && !app.is_ignored && app.findings.is_empty()
        });
        for app in untested {
            terminal::print(&format!(
                "\nTo test {}: gpu-ready check --app {}",
                app.name, app.id
            ));
        }
        if !diagnosis.fixable().is_empty() {
            terminal::print(
                "\nTo apply the fix, run the same command with `fix` in place of `check`.",
            );
        }
    }
    Ok(exit_code(diagnosis))
}

pub(super) fn exit_code(diagnosis: &Diagnosis) -> ExitCode {
    ExitCode::from(u8::from(diagnosis.verdict != Verdict::Ready))
}
