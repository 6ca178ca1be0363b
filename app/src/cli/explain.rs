//! `explain`: what an error text means, and whether this machine has that fault.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstyle::Style;
use clap::Args;
use gpu_ready_core::{Candidate, EnvironmentChoice, Error, Explanation, ExplanationOutcome};

use super::check::CheckOptions;
use super::terminal::{note, print, print_json, print_styled};
use super::text::{field, print_diagnosis, wrapped};

#[derive(Args)]
#[command(mut_group("CheckOptions", |options| options.requires("check")))]
pub struct Arguments {
    /// A log, a traceback or a notebook; `-` is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Test this computer, to confirm or rule out each cause
    #[arg(long)]
    check: bool,
    #[command(flatten, next_help_heading = "With --check")]
    options: CheckOptions,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let mut explanation = read(&arguments.file)?;
    let check = arguments
        .check
        .then(|| arguments.options.check(EnvironmentChoice::Current));
    let check = check.transpose()?;
    if let Some(check) = &check {
        explanation.compare_with(check.diagnosis());
    }
    if arguments.json {
        print_json(&explanation)?;
        return Ok(ExitCode::SUCCESS);
    }
    print_explanation(&explanation);
    if let Some(check) = &check {
        print("\nThe tests on this computer:\n");
        print_diagnosis(check.diagnosis());
    }
    if explanation.outcome == ExplanationOutcome::Causes {
        let has_python = check
            .as_ref()
            .is_some_and(|check| check.options().python.is_some());
        offer_test(
            explanation.interpreter_here().filter(|_| !has_python),
            check.is_some(),
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn read(file: &Path) -> Result<Explanation, Error> {
    if file != Path::new("-") {
        return Explanation::of_file(file);
    }
    if io::stdin().is_terminal() {
        note("Paste the error, then press Enter and Ctrl+D.");
    }
    Explanation::of_reader(io::stdin().lock())
}

fn print_explanation(explanation: &Explanation) {
    print_styled(Style::new().bold(), &explanation.headline, "");
    print(&wrapped(&explanation.summary, 0));
    if let Some((number, line)) = explanation.line_number.zip(explanation.line.as_ref()) {
        print("");
        field(&format!("Line {number} "), line);
    }
    explanation
        .candidates
        .iter()
        .zip(1..)
        .for_each(print_candidate);
}

fn print_candidate((candidate, rank): (&Candidate, u32)) {
    print("");
    let title = format!("{rank}. {}", candidate.title);
    print_styled(Style::new().bold(), &title, &format!(" [{}]", candidate.id));
    field(
        "Result",
        candidate.status.map_or("", |status| status.words()),
    );
    field("Meaning", &candidate.meaning);
    field("What to do", &candidate.advice);
}

/// The text chose the interpreter, so it is offered and never run unasked.
fn offer_test(interpreter: Option<PathBuf>, was_checked: bool) {
    let quoted = interpreter
        .as_deref()
        .and_then(|path| shlex::try_quote(path.to_str()?).ok());
    match quoted {
        Some(path) => print(&format!(
            "\nTo test the Python environment that the error names, add: --check --python {path}"
        )),
        None if !was_checked => print("\nTo test this computer for these causes, add: --check"),
        None => {}
    }
}
