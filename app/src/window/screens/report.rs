//! "Make a report": what will be saved, and what was hidden from it.

use std::path::{Path, PathBuf};

use egui::Ui;
use gpu_ready_core::ReportFormat;

use super::notice::{failure, needs_check};
use super::{Action, Purpose, page_heading};
use crate::window::theme::{CARD_PADDING, GAP, TINY_GAP};
use crate::window::widgets::{
    Button, Field, Icon, Mark, button_row, card, copyable, disclosure, long_text, notice, text,
};

const PREVIEW_HEIGHT: f32 = 300.0;
const TWO_COLUMNS_NEED: f32 = 540.0;

#[derive(Clone, PartialEq)]
pub struct ReportForm {
    pub description: String,
    /// Separated by commas.
    pub hidden_words: String,
    pub format: ReportFormat,
}

pub struct Preview {
    pub lines: Vec<String>,
    /// One sentence that counts what was hidden.
    pub hidden: String,
}

pub enum Delivery {
    Saved(PathBuf),
    Copied,
}

pub struct ReportView {
    pub form: ReportForm,
    pub preview: Option<Result<Preview, String>>,
    pub delivery: Option<Delivery>,
    /// The check that the report needs is under way, or the report is being put together.
    pub is_waiting: bool,
    pub is_wsl: bool,
}

pub fn show(ui: &mut Ui, view: &mut ReportView, actions: &mut Vec<Action>) {
    let lead = "One file for whoever helps you. Your name and other private details are hidden.";
    page_heading(ui, "Make a report", lead);
    if let Some(delivery) = &view.delivery {
        notice(ui, Mark::WORKING, |ui| {
            show_delivery(ui, delivery, view.is_wsl, actions)
        });
    }
    let is_ready = matches!(view.preview, Some(Ok(_)));
    ui.scope_builder(
        egui::UiBuilder::new().scope_id(egui::Id::unique("report form")),
        |ui| {
            card(ui, |ui| show_form(ui, &mut view.form, is_ready, actions));
        },
    );
    match &view.preview {
        Some(Ok(preview)) => {
            text::section(ui, "Exactly what will be saved");
            card(ui, |ui| {
                text::body(ui, &preview.hidden);
                long_text(ui, "The report", &preview.lines, PREVIEW_HEIGHT);
            });
        }
        Some(Err(problem)) => failure(ui, "The report could not be made", problem),
        None => needs_check(ui, view.is_waiting, actions),
    }
}

fn show_form(ui: &mut Ui, form: &mut ReportForm, is_ready: bool, actions: &mut Vec<Action>) {
    let description = Field::new("What went wrong? (optional)", &mut form.description).rows(2);
    description
        .hint("What you were doing, and what you saw")
        .show(ui);
    ui.add_space(TINY_GAP);
    let words = Field::new("Other words to hide (optional)", &mut form.hidden_words);
    words
        .hint("Names of people or projects, with commas between")
        .show(ui);
    ui.add_space(TINY_GAP);
    text::strong(ui, "Kind of file");
    ui.add_space(-TINY_GAP);
    let columns = if ui.available_width() < TWO_COLUMNS_NEED {
        1.0
    } else {
        2.0
    };
    let width = ((ui.available_width() + GAP) / columns - GAP).floor();
    button_row(ui, GAP, |ui| {
        for &format in ReportFormat::ALL {
            let name = format!("{} (.{})", format.label(), format.extension());
            if Button::choice(&name, format == form.format)
                .least_width(width)
                .pressed(ui)
            {
                form.format = format;
            }
        }
    });
    ui.add_space(GAP);
    button_row(ui, GAP, |ui| {
        if Button::filled("Save report").enabled(is_ready).pressed(ui) {
            actions.push(Action::Choose(Purpose::SaveReport));
        }
        if Button::outlined("Copy for a bug report")
            .icon(Icon::Copy)
            .enabled(is_ready)
            .pressed(ui)
        {
            actions.push(Action::CopyReport);
        }
    });
}

fn show_delivery(ui: &mut Ui, delivery: &Delivery, is_wsl: bool, actions: &mut Vec<Action>) {
    match delivery {
        Delivery::Copied => {
            text::title(ui, "The report is copied");
            text::body(ui, "Paste it into your bug report with Ctrl+V.");
        }
        Delivery::Saved(path) => {
            text::title(ui, "The report is saved");
            let name = |path: &Path| path.file_name().map(|name| name.display().to_string());
            let folder = path
                .parent()
                .and_then(name)
                .map(|name| format!(", in the folder {name}"));
            let (file, folder) = (name(path).unwrap_or_default(), folder.unwrap_or_default());
            text::body(ui, &format!("Send the file {file}{folder}."));
            let shows_path = button_row(ui, CARD_PADDING, |ui| {
                let reveal = if is_wsl {
                    "Show in Explorer"
                } else {
                    "Show in its folder"
                };
                if Button::outlined(reveal).icon(Icon::Folder).pressed(ui) {
                    actions.push(Action::Reveal(path.clone()));
                }
                disclosure(ui, "Details", "saved report")
            });
            if shows_path {
                copyable(ui, &path.to_string_lossy());
            }
        }
    }
}
