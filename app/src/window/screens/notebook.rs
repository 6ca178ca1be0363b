//! "Check my notebook": one cell that tests the Python which a notebook really uses.

use std::path::{Path, PathBuf};

use egui::Ui;
use gpu_ready_core::{Diagnosis, Verdict};

use super::check::CheckView;
use super::notice::failure;
use super::{Action, page_heading, steps};
use crate::window::theme::{GAP, TINY_GAP};
use crate::window::widgets::{Button, Icon, Mark, button_row, card, details, notice, text};

#[derive(Default)]
pub struct NotebookView {
    /// The cell, once it has been copied.
    pub cell: Option<Result<String, String>>,
    /// The notebook's Python, and what its test found.
    pub result: Option<(PathBuf, Diagnosis)>,
}

pub fn show(ui: &mut Ui, view: &NotebookView, actions: &mut Vec<Action>) {
    if let Some((interpreter, diagnosis)) = &view.result {
        return show_result(ui, interpreter, diagnosis, actions);
    }
    let lead = "A notebook can use another Python than a terminal does. This tests the real one.";
    page_heading(ui, "Check my notebook", lead);
    let cell = view.cell.as_ref().and_then(|cell| cell.as_deref().ok());
    card(ui, |ui| {
        steps::numbered(ui, 1, |ui| {
            text::body(ui, "Copy the test cell.");
            let name = if cell.is_some() {
                "Copy it again"
            } else {
                "Copy the cell"
            };
            if Button::filled_if(cell.is_none(), name)
                .icon(Icon::Copy)
                .pressed(ui)
            {
                actions.push(Action::CopyCell);
            }
        });
        ui.add_space(GAP);
        steps::numbered(ui, 2, |ui| {
            text::body(
                ui,
                "In Jupyter or VS Code, click in an empty cell and press Ctrl+V.",
            );
        });
        ui.add_space(GAP);
        steps::numbered(ui, 3, |ui| {
            text::body(
                ui,
                "Press Shift+Enter. The result appears in the notebook, and here.",
            );
        });
    });
    match &view.cell {
        Some(Ok(cell)) => notice(ui, Mark::Busy, |ui| {
            text::title(ui, "The cell is copied. Waiting for your notebook…");
            details(ui, cell);
        }),
        Some(Err(reason)) => failure(ui, "The cell could not be made", reason),
        None => {}
    }
}

fn show_result(ui: &mut Ui, python: &Path, diagnosis: &Diagnosis, actions: &mut Vec<Action>) {
    let view = CheckView::read_only(diagnosis);
    let mut overview = view.overview(None);
    overview
        .iter_mut()
        .for_each(|it| "Your notebook".clone_into(&mut it.chain[3].name));
    view.show(ui, overview.as_ref(), None, None, actions);
    button_row(ui, GAP, |ui| {
        let is_ready = diagnosis.verdict == Verdict::Ready;
        let name = if is_ready {
            "I work in this environment"
        } else {
            "Find the fix"
        };
        Button::filled_if(!is_ready, name).asks(ui, actions, Action::WorkIn(python.to_owned()));
        Button::outlined("Copy the cell again")
            .icon(Icon::Copy)
            .asks(ui, actions, Action::CopyCell);
    });
    ui.add_space(TINY_GAP);
    view.show_foot(ui, overview.as_ref(), actions);
}
