//! "History": what was changed, when and why.

use egui::Ui;

use super::notice::failure;
use super::{Action, Page, page_heading};
use crate::window::theme::{BADGE_SIZE, CARD_PADDING, TINY_GAP, Tone};
use crate::window::widgets::{
    Button, Icon, Mark, beside, button_row, card, copyable, disclosure, group, text,
};

/// One fix, as the journal tells it.
pub struct Record {
    pub id: String,
    pub summary: String,
    pub reason: String,
    pub time: String,
    /// What it reaches, and its exact changes.
    pub details: String,
    pub notes: Vec<String>,
    pub is_in_place: bool,
    pub has_lapsed: bool,
    pub can_be_undone: bool,
}

pub fn show(
    ui: &mut Ui,
    records: Result<&[Record], &str>,
    is_idle: bool,
    actions: &mut Vec<Action>,
) {
    page_heading(
        ui,
        "History",
        "Every change that GPU Ready has made on this computer.",
    );
    let records = match records {
        Ok(records) => records,
        Err(reason) => return failure(ui, "The history could not be read", reason),
    };
    if records.is_empty() {
        card(ui, |ui| {
            beside(
                ui,
                Mark::Still(Icon::Clock, Tone::Neutral),
                BADGE_SIZE,
                |ui| {
                    text::title(ui, "Nothing has been changed");
                    text::secondary(
                        ui,
                        "When you accept a fix, it appears here with a way to undo it.",
                    );
                    if Button::outlined("See the check").pressed(ui) {
                        actions.push(Action::Go(Page::Check));
                    }
                },
            );
        });
    }
    for record in records {
        show_record(ui, record, is_idle, actions);
    }
}

pub fn show_record(ui: &mut Ui, record: &Record, is_idle: bool, actions: &mut Vec<Action>) {
    let (mark, state) = if record.has_lapsed {
        (Mark::ATTENTION, "No longer working")
    } else if record.is_in_place {
        (Mark::WORKING, "In place")
    } else {
        (Mark::Still(Icon::Undo, Tone::Neutral), "Undone")
    };
    let contents = |ui: &mut Ui| {
        text::strong(ui, &record.summary);
        ui.add_space(-TINY_GAP);
        text::secondary(ui, &format!("Why: {}", record.reason));
        ui.add_space(-TINY_GAP);
        text::small(ui, &format!("{state}  ·  Made on {}", record.time));
        for note in &record.notes {
            text::small(ui, note);
        }
        let shows_details = button_row(ui, CARD_PADDING, |ui| {
            if record.can_be_undone
                && Button::outlined("Undo")
                    .icon(Icon::Undo)
                    .enabled(is_idle)
                    .pressed(ui)
            {
                actions.push(Action::Undo(record.id.clone()));
            }
            disclosure(ui, "Details", &record.id)
        });
        if shows_details {
            copyable(ui, &record.details);
        }
    };
    group(ui, &record.id, &record.summary, |ui| {
        card(ui, |ui| beside(ui, mark, BADGE_SIZE, contents))
    });
}
