//! `compare`: groups reports by cause, and shows what sets the failing machines apart.

use std::path::PathBuf;
use std::process::ExitCode;

use anstyle::Style;
use clap::Args;
use gpu_ready_core::{ComparedValue, Comparison, Error, MachineGroup, Verdict};

use super::terminal::{self, print};
use super::text::field;

const SHOWN_FILES: usize = 10;
const SHOWN_DIFFERENCES: usize = 8;
const SHOWN_VALUES: usize = 3;

#[derive(Args)]
pub struct Arguments {
    /// Two or more .zip or .json reports
    #[arg(required = true, num_args = 2.., value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print every file, difference and value as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let comparison = Comparison::of(&arguments.files);
    if arguments.json {
        terminal::print_json(&comparison)?;
    } else if comparison.reports > 0 {
        print_comparison(&comparison);
    }
    comparison
        .unreadable
        .iter()
        .for_each(|report| terminal::note(&report.reason));
    match comparison.unreadable.len() {
        0 => Ok(ExitCode::SUCCESS),
        count => Err(Error::Input(format!(
            "{count} of {} files could not be compared",
            arguments.files.len()
        ))),
    }
}

fn print_comparison(comparison: &Comparison) {
    print(&format!("Compared {}.", machines(comparison.reports)));
    let has_working = comparison
        .groups
        .iter()
        .any(|group| group.verdict == Verdict::Ready);
    for group in &comparison.groups {
        print_group(group);
        if group.verdict == Verdict::Problem && group.differences.is_empty() {
            field(
                "Differs",
                if has_working {
                    "in nothing that a report records"
                } else {
                    "unknown, with no working machine to compare with"
                },
            );
        }
    }
}

fn print_group(group: &MachineGroup) {
    let heading = match (group.verdict, &group.title, &group.cause) {
        (Verdict::Ready, ..) => "Ready".to_owned(),
        (_, Some(title), Some(cause)) => format!("{title} ({cause})"),
        _ => "The check did not finish".to_owned(),
    };
    print("");
    terminal::print_styled(
        Style::new().bold(),
        &format!("{heading}: {}", machines(group.files.len())),
        "",
    );
    field("Files", &first_of(&group.files, SHOWN_FILES, String::clone));
    for (index, difference) in group.differences.iter().take(SHOWN_DIFFERENCES).enumerate() {
        field(if index == 0 { "Differs in" } else { "" }, &difference.name);
        field(
            "",
            &format!(
                "  failing: {}",
                first_of(&difference.failing, SHOWN_VALUES, value)
            ),
        );
        field(
            "",
            &format!(
                "  working: {}",
                first_of(&difference.working, SHOWN_VALUES, value)
            ),
        );
    }
    if group.differences.len() > SHOWN_DIFFERENCES {
        field(
            "",
            &format!(
                "and {} more, which --json lists",
                group.differences.len() - SHOWN_DIFFERENCES
            ),
        );
    }
}

fn value(compared: &ComparedValue) -> String {
    let value = match compared.value.as_deref() {
        None => "none",
        Some("") => "empty",
        Some(value) => value,
    };
    format!("{value} (on {})", compared.machines)
}

fn first_of<T>(items: &[T], most: usize, show: fn(&T) -> String) -> String {
    let shown = items
        .iter()
        .take(most)
        .map(show)
        .collect::<Vec<_>>()
        .join(", ");
    if items.len() > most {
        format!("{shown} and {} more", items.len() - most)
    } else {
        shown
    }
}

fn machines(count: usize) -> String {
    format!(
        "{count} {}",
        if count == 1 { "machine" } else { "machines" }
    )
}
