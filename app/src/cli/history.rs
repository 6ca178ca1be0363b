//! `history` and `undo`.

use std::process::ExitCode;

use anstyle::Style;
use clap::Args;
use gpu_ready_core::{Error, HistoryEntry, history};

use super::{terminal, text};

/// The version of `history --json`.
const FORMAT: u32 = 1;

#[derive(Args)]
pub struct Arguments {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct UndoArguments {
    /// The fix to take back, as `history` names it [default: the newest]
    #[arg(conflicts_with = "all")]
    id: Option<String>,
    /// Take back every fix
    #[arg(long)]
    all: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let entries = history()?;
    if arguments.json {
        terminal::print_json(&serde_json::json!({ "format": FORMAT, "fixes": entries }))?;
    } else if entries.is_empty() {
        terminal::print("GPU Ready has changed nothing.");
    } else {
        entries.iter().for_each(print_entry);
    }
    Ok(ExitCode::SUCCESS)
}

fn print_entry(entry: &HistoryEntry) {
    let state = if entry.undone_at.is_some() {
        "undone"
    } else if entry.has_lapsed {
        "no longer acting"
    } else {
        "in effect"
    };
    terminal::print_styled(
        Style::new().bold(),
        &format!("{} {}", entry.kind.word(), entry.id),
        &format!(", {}, {state}", entry.local_time),
    );
    text::field("Why", &entry.reason);
    text::field("What", &entry.summary);
    text::verbatim(&entry.changes.join("\n"));
    text::field("Reaches", &entry.scope);
    entry
        .notes
        .iter()
        .for_each(|note| text::field("Note", note));
    terminal::print("");
}

pub fn undo(arguments: UndoArguments) -> Result<ExitCode, Error> {
    let mut entries = history()?;
    // One that can no longer be undone stays in the list, lest an older fix be taken for it.
    entries.retain(|entry| {
        entry.undone_at.is_none()
            && arguments.id.as_ref().map_or(entry.kind.is_fix(), |id| {
                entry.id.eq_ignore_ascii_case(id.trim())
            })
    });
    if !arguments.all {
        entries.truncate(1);
    }
    if entries.is_empty() {
        if let Some(id) = arguments.id {
            return Err(Error::Input(format!(
                "no fix {id} is in effect; `gpu-ready history` lists the fixes"
            )));
        }
        terminal::print("There is no fix to undo.");
    }
    for listed in entries {
        // Undoing a later repair can make an earlier one possible to undo again.
        let entry = read_again(listed)?;
        print_entry(&entry);
        if arguments.all && !entry.active {
            terminal::print(&format!("Fix {} stays.\n", entry.id));
        } else if !entry.active {
            return Err(Error::Refused(format!(
                "fix {} cannot be undone; to undo another, name it as `gpu-ready history` does",
                entry.id
            )));
        } else if arguments.yes || terminal::confirm("Take it back?")? {
            gpu_ready_core::undo(&entry.id)?;
            terminal::print(&format!("Fix {} is undone.", entry.id));
            let HistoryEntry { notes, reopen, .. } = read_again(entry)?;
            notes
                .iter()
                .chain(&reopen)
                .for_each(|line| terminal::print(&format!("  {line}")));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn read_again(entry: HistoryEntry) -> Result<HistoryEntry, Error> {
    Ok(history()?
        .into_iter()
        .find(|fresh| fresh.id == entry.id)
        .unwrap_or(entry))
}
