//! A pasted error: what it means, which app printed it, and its fix.

use egui::Ui;
use gpu_ready_core::{Candidate, CandidateStatus, Explanation, ExplanationOutcome};

use super::check::CheckView;
use super::notice::failure;
use super::{Action, Page, Purpose, apps, page_heading};
use crate::window::theme::{CARD_PADDING, GAP, TINY_GAP, Tone, Type};
use crate::window::widgets::{
    Button, Field, Icon, Mark, button_row, card, code, disclosure, list, notice, text,
};

#[derive(Default)]
pub struct ExplainView {
    pub text: String,
    /// The file that was explained in place of the text.
    pub file_name: Option<String>,
    pub answer: Option<Result<Answer, String>>,
    pub is_reading: bool,
}

pub struct Answer {
    pub explanation: Explanation,
    pub origin: Option<Origin>,
    /// What the tests found where the error came from, by its place in the diagnosis.
    pub found: Vec<usize>,
    /// What they found is among the error's own causes.
    pub is_confirmed: bool,
}

/// The app or the Python that printed an error.
pub struct Origin {
    pub page: Page,
    pub name: String,
    pub needs_test: bool,
    /// The text does not name it, but it has this very fault.
    pub is_guess: bool,
}

/// `check` is the one that tested the error's origin.
pub fn show(ui: &mut Ui, view: &mut ExplainView, check: &CheckView, actions: &mut Vec<Action>) {
    page_heading(
        ui,
        "Your error",
        "GPU Ready checks it against this computer, and sends it nowhere.",
    );
    show_field(ui, view, actions);
    match &view.answer {
        Some(Ok(answer)) => answer.show(ui, view.file_name.as_deref(), check, actions),
        Some(Err(problem)) => failure(ui, "That could not be read", problem),
        None if view.is_reading => notice(ui, Mark::Busy, |ui| text::title(ui, "Reading…")),
        None => {}
    }
}

fn show_field(ui: &mut Ui, view: &mut ExplainView, actions: &mut Vec<Action>) {
    card(ui, |ui| {
        let field = Field::new("The error message", &mut view.text)
            .rows(3)
            .code();
        if field
            .hint("Paste it here, or choose a log, a notebook or a program")
            .show(ui)
            .changed()
        {
            actions.push(Action::Explain);
        }
        button_row(ui, GAP, |ui| {
            let is_main = !matches!(view.answer, Some(Ok(_)));
            Button::filled_if(is_main, "Paste")
                .icon(Icon::Copy)
                .asks(ui, actions, Action::Paste);
            Button::outlined("Choose a file…").icon(Icon::Folder).asks(
                ui,
                actions,
                Action::Choose(Purpose::ErrorLog),
            );
            if !view.text.is_empty() && Button::outlined("Clear").pressed(ui) {
                view.text.clear();
                actions.push(Action::Explain);
            }
        });
    });
}

impl Answer {
    fn show(
        &self,
        ui: &mut Ui,
        file_name: Option<&str>,
        check: &CheckView,
        actions: &mut Vec<Action>,
    ) {
        let explanation = &self.explanation;
        let untested = self
            .origin
            .as_ref()
            .filter(|it| it.needs_test && self.found.is_empty());
        let (mark, summary) = match explanation.outcome {
            _ if check.activity.is_some() => (Mark::Busy, "Testing this computer for it…"),
            ExplanationOutcome::Harmless => (Mark::WORKING, &*explanation.summary),
            ExplanationOutcome::NotSetup => (Mark::INFORMATION, &*explanation.summary),
            _ if self.is_confirmed => (
                Mark::FAILED,
                "Confirmed on this computer. Here is its cause.",
            ),
            _ if !self.found.is_empty() => (
                Mark::ATTENTION,
                "The tests found this problem, which may be behind it.",
            ),
            _ if untested.is_some() => (
                Mark::QUESTION,
                "A test there can confirm the cause, and find its fix.",
            ),
            _ if self.origin.is_some() => (
                Mark::INFORMATION,
                "It passed its test just now, so the error may come from an add-on or from one particular job.",
            ),
            ExplanationOutcome::Causes => (
                Mark::QUESTION,
                "The check found nothing wrong, but it may not have tested what printed this.",
            ),
            ExplanationOutcome::Unknown => (
                Mark::UNKNOWN,
                "Include the whole error, above all its last lines.",
            ),
        };
        notice(ui, mark, |ui| {
            match &self.origin {
                Some(origin) if origin.is_guess => {
                    text::title(ui, &format!("This probably came from {}", origin.name))
                }
                Some(origin) => text::title(ui, &format!("This came from {}", origin.name)),
                None => text::title(ui, &explanation.headline),
            }
            ui.add_space(-TINY_GAP);
            text::announced(ui, summary);
            let place = file_name
                .zip(explanation.line_number)
                .map(|(file, number)| format!(" (line {number} of {file})"));
            let link = format!("The line that matters{}", place.unwrap_or_default());
            let shows_line = button_row(ui, CARD_PADDING, |ui| {
                if let Some(origin) = untested.filter(|_| check.activity.is_none()) {
                    let test = Action::Blame(origin.page.clone());
                    Button::filled(&format!("Test {}", origin.name))
                        .icon(Icon::Play)
                        .asks(ui, actions, test);
                }
                if self.is_about_memory() {
                    Button::outlined("See what holds the memory").asks(
                        ui,
                        actions,
                        Action::Go(Page::OutOfMemory),
                    );
                }
                explanation.line.is_some() && disclosure(ui, &link, "error")
            });
            explanation
                .line
                .iter()
                .filter(|_| shows_line)
                .for_each(|line| code(ui, line));
        });
        for (place, &index) in self.found.iter().enumerate() {
            check
                .card_at(index, place == 0)
                .iter()
                .for_each(|card| card.show(ui, actions));
        }
        if self.is_confirmed {
            return;
        }
        if self.origin.is_none() && explanation.outcome != ExplanationOutcome::Harmless {
            apps::show_suspects(
                ui,
                check,
                "Which of these printed it?",
                Action::Blame,
                actions,
            );
        }
        if !explanation.candidates.is_empty() {
            text::section(ui, "Likely causes");
            list(ui, &explanation.candidates, show_candidate);
        }
        Button::outlined("Ask someone for help")
            .icon(Icon::Message)
            .asks(ui, actions, Action::Go(Page::Help));
    }

    fn is_about_memory(&self) -> bool {
        let line = self.explanation.line.as_deref().unwrap_or_default();
        self.explanation
            .candidates
            .iter()
            .any(|cause| cause.id == "gpu-memory-full")
            || line
                .to_lowercase()
                .replace(['_', ' '], "")
                .contains("outofmemory")
    }
}

fn show_candidate(ui: &mut Ui, candidate: &Candidate) {
    text::strong(ui, &candidate.title);
    ui.add_space(-TINY_GAP);
    if let Some(status @ CandidateStatus::NotReproduced) = candidate.status {
        text::toned(ui, status.words(), Type::SmallStrong, Tone::Neutral);
    }
    text::secondary(ui, &candidate.meaning);
    text::body(ui, &candidate.advice);
}
