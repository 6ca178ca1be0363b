//! Each screen draws plain data on a `Ui`, and answers with the actions that the user asked for.

pub mod activity;
pub mod check;
mod diagnosis;
pub mod environments;
pub mod explain;
mod finding;
pub mod health;
pub mod history;
pub mod navigation;
pub mod notebook;
pub mod notice;
mod offer;
pub mod opened;
mod page;
pub mod picker;
pub mod program;
pub mod report;
pub mod setup;
mod steps;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use egui::Ui;
use gpu_ready_core::{Framework, Place, Program};
pub use offer::{Download, Offer};
pub use page::Page;

use super::appearance;
use super::theme::{GAP, TINY_GAP};
use super::widgets::text;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Go(Page),
    CheckAgain,
    TestMore,
    Cancel,
    /// Findings, by their place in the diagnosis.
    Fix(Vec<usize>),
    Undo(String),
    TestProgram(Program),
    LeaveProgramOut,
    StartProgram,
    StopProgram,
    /// `None` goes back to the usual one.
    TestPython(Option<PathBuf>),
    TestAllPythons,
    /// Makes this Python the usual one.
    WorkIn(PathBuf),
    TestHealth,
    StopHealth,
    CopyCell,
    /// `None` goes back to the choice of a framework.
    PlanSetup(Option<Framework>),
    SetUp,
    Paste,
    Explain,
    CopyReport,
    Choose(Purpose),
    OpenLink(String),
    OpenTerminal(Place),
    Reveal(PathBuf),
    AddShortcut,
    Appearance(appearance::Change),
    DismissAlert,
}

/// What a path is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Program,
    WorkingFolder,
    Environment,
    SetupFolder,
    ErrorLog,
    SaveReport,
    OpenReport,
}

fn page_heading(ui: &mut Ui, title: &str, lead: &str) {
    ui.add_space(GAP);
    text::headline(ui, title);
    ui.add_space(-TINY_GAP);
    text::secondary(ui, lead);
    ui.add_space(GAP);
}
