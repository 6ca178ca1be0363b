//! "Paste an error".

use std::path::PathBuf;

use egui::Ui;
use gpu_ready_core::{Candidate, CandidateStatus, Explanation, ExplanationOutcome};

use super::notice::failure;
use super::{Action, Page, Purpose, page_heading};
use crate::window::theme::{BADGE_SIZE, CARD_PADDING, GAP, TINY_GAP, Tone, Type};
use crate::window::widgets::{
    Button, Field, Icon, Mark, beside, button_row, card, code, disclosure, notice, text,
};

#[derive(Default)]
pub struct ExplainView {
    pub text: String,
    /// The file that was explained in place of the text.
    pub file_name: Option<String>,
    pub answer: Option<Result<Explanation, String>>,
    /// The Python that the error names, where this machine has it.
    pub interpreter: Option<PathBuf>,
    pub is_reading: bool,
    pub is_checking: bool,
}

pub fn show(ui: &mut Ui, view: &mut ExplainView, actions: &mut Vec<Action>) {
    let lead = "GPU Ready says what it means, and checks that against this computer.";
    page_heading(ui, "Paste an error", lead);
    card(ui, |ui| {
        let field = Field::new("The error message", &mut view.text)
            .rows(6)
            .code();
        if field
            .hint("Paste it here, or drop a log or a notebook")
            .show(ui)
            .changed()
        {
            actions.push(Action::Explain);
        }
        button_row(ui, GAP, |ui| {
            if Button::filled_if(view.answer.is_none(), "Paste")
                .icon(Icon::Copy)
                .pressed(ui)
            {
                actions.push(Action::Paste);
            }
            if Button::outlined("Choose a file…")
                .icon(Icon::Folder)
                .pressed(ui)
            {
                actions.push(Action::Choose(Purpose::ErrorLog));
            }
            if !view.text.is_empty() && Button::outlined("Clear").pressed(ui) {
                view.text.clear();
                actions.push(Action::Explain);
            }
            text::small(ui, "Nothing leaves this computer.");
        });
    });
    match &view.answer {
        Some(Ok(explanation)) => show_explanation(ui, view, explanation, actions),
        Some(Err(problem)) => failure(ui, "That could not be read", problem),
        None if view.is_reading => notice(ui, Mark::Busy, |ui| text::title(ui, "Reading…")),
        None => {}
    }
}

fn show_explanation(
    ui: &mut Ui,
    view: &ExplainView,
    explanation: &Explanation,
    actions: &mut Vec<Action>,
) {
    let mark = match explanation.outcome {
        ExplanationOutcome::Causes => Mark::ATTENTION,
        ExplanationOutcome::Harmless => Mark::WORKING,
        ExplanationOutcome::NotSetup => Mark::INFORMATION,
        ExplanationOutcome::Unknown => Mark::UNKNOWN,
    };
    notice(ui, mark, |ui| {
        text::title(ui, &explanation.headline);
        ui.add_space(-TINY_GAP);
        text::body(ui, &explanation.summary);
        if let Some(line) = &explanation.line {
            let place = match (&view.file_name, explanation.line_number) {
                (Some(file), Some(number)) => format!(" (line {number} of {file})"),
                _ => String::new(),
            };
            text::small(ui, &format!("The line that matters{place}"));
            ui.add_space(-TINY_GAP);
            code(ui, line);
        }
        if let Some(interpreter) = &view.interpreter {
            text::body(ui, "The error names a Python that is on this computer.");
            let shows_path = button_row(ui, CARD_PADDING, |ui| {
                if Button::outlined("Test that Python")
                    .icon(Icon::Play)
                    .pressed(ui)
                {
                    actions.push(Action::TestPython(Some(interpreter.clone())));
                }
                disclosure(ui, "Details", "the error's Python")
            });
            if shows_path {
                code(ui, &interpreter.to_string_lossy());
            }
        }
    });
    for (index, candidate) in explanation.candidates.iter().enumerate() {
        if index == 0 {
            text::section(ui, "Likely causes");
        }
        ui.push_id(index, |ui| {
            show_candidate(ui, candidate, index == 0, view.is_checking, actions)
        });
    }
}

fn show_candidate(
    ui: &mut Ui,
    candidate: &Candidate,
    is_first: bool,
    is_checking: bool,
    actions: &mut Vec<Action>,
) {
    let (mark, status) = match candidate.status {
        Some(status @ CandidateStatus::Confirmed) => (Mark::FAILED, status.words()),
        Some(status) => (Mark::UNKNOWN, status.words()),
        None if is_checking => (Mark::Busy, "Checking this computer"),
        None => (Mark::UNKNOWN, CandidateStatus::NotChecked.words()),
    };
    card(ui, |ui| {
        beside(ui, mark, BADGE_SIZE, |ui| {
            text::title(ui, &candidate.title);
            ui.add_space(-TINY_GAP);
            text::toned(ui, status, Type::SmallStrong, mark.tone());
            text::secondary(ui, &candidate.meaning);
            if mark.tone() != Tone::Failed {
                text::body(ui, &candidate.advice);
            } else if Button::filled_if(is_first, "Show me what to do").pressed(ui) {
                actions.push(Action::Go(Page::Check));
            }
        });
    });
}
