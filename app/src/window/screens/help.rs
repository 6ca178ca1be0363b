//! "Get help": a report to save or copy, what was hidden from it, and where to post it.

use std::path::{Path, PathBuf};

use egui::Ui;
use gpu_ready_core::ReportFormat;

use super::notice::{failure, needs_check};
use super::{Action, Page, Purpose, page_heading};
use crate::window::theme::{CARD_PADDING, GAP, TINY_GAP};
use crate::window::widgets::{
    Button, Field, Icon, Mark, button_row, card, copyable, disclosure, long_text, notice, pair,
    text,
};

const PREVIEW_HEIGHT: f32 = 300.0;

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
    /// The names and addresses of the forums that suit the result, the likeliest first.
    pub forums: Vec<(&'static str, &'static str)>,
}

pub fn show(ui: &mut Ui, view: &mut ReportView, actions: &mut Vec<Action>) {
    let lead =
        "A report shows someone else what you see. Your name and other private details are hidden.";
    page_heading(ui, "Get help", lead);
    if let Some(delivery) = &view.delivery {
        notice(ui, Mark::WORKING, |ui| {
            show_delivery(ui, delivery, view.is_wsl, actions)
        });
    }
    let is_ready = matches!(view.preview, Some(Ok(_)));
    ui.scope_builder(
        egui::UiBuilder::new().scope_id(egui::Id::unique("report form")),
        |ui| {
            pair(ui, |ui, is_first| {
                if is_first {
                    show_form(ui, &mut view.form, is_ready, actions)
                } else {
                    show_forums(ui, &view.forums, actions)
                }
            });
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
    words.hint("Names, with commas between").show(ui);
    ui.add_space(TINY_GAP);
    button_row(ui, GAP, |ui| {
        Button::filled("Save report")
            .enabled(is_ready)
            .asks(ui, actions, Action::SaveReport);
        Button::outlined("Copy for a forum")
            .icon(Icon::Copy)
            .enabled(is_ready)
            .asks(ui, actions, Action::CopyReport);
    });
    if disclosure(ui, "Another kind of file, or another place", "report") {
        for &format in ReportFormat::ALL {
            let name = format!("{} (.{})", format.label(), format.extension());
            if Button::choice(&name, format == form.format)
                .least_width(ui.available_width())
                .pressed(ui)
            {
                form.format = format;
            }
        }
        Button::outlined("Save as…")
            .icon(Icon::Folder)
            .enabled(is_ready)
            .asks(ui, actions, Action::Choose(Purpose::SaveReport));
    }
}

fn show_forums(ui: &mut Ui, forums: &[(&str, &str)], actions: &mut Vec<Action>) {
    text::title(ui, "Where to post it");
    text::secondary(
        ui,
        "Send the file to whoever looks after your computer, or paste the copied text here:",
    );
    for (name, address) in forums {
        ui.add_space(-TINY_GAP);
        Button::link(name).icon(Icon::Link).asks(
            ui,
            actions,
            Action::OpenLink((*address).to_owned()),
        );
    }
    ui.add_space(TINY_GAP);
    text::title(ui, "Helping someone else?");
    Button::outlined("Open a report").icon(Icon::Document).asks(
        ui,
        actions,
        Action::Go(Page::Opened),
    );
}

fn show_delivery(ui: &mut Ui, delivery: &Delivery, is_wsl: bool, actions: &mut Vec<Action>) {
    match delivery {
        Delivery::Copied => {
            text::title(ui, "The report is copied");
            text::body(ui, "Paste it into your post or message with Ctrl+V.");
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
