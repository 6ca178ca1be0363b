//! "Changes": what was changed, when and why, and when each app last worked.

use egui::Ui;
use gpu_ready_core::AppListing;

use super::notice::failure;
use super::{Action, Page, page_heading};
use crate::window::theme::{BADGE_SIZE, CARD_PADDING, TINY_GAP, Tone};
use crate::window::widgets::{
    Button, Icon, Mark, beside, button_row, card, copyable, disclosure, group, inset, list, text,
};

/// One change, as the journal tells it.
pub struct Record {
    pub id: String,
    /// In the past tense.
    pub deed: String,
    /// The title of what it fixed. A set-up has none.
    pub problem: Option<String>,
    pub time: String,
    /// What it reaches, and its exact changes.
    pub details: String,
    pub notes: Vec<String>,
    pub is_in_place: bool,
    pub has_lapsed: bool,
    pub can_be_undone: bool,
    /// A set-up, which is deleted and not undone.
    pub can_be_removed: bool,
}

pub fn show(
    ui: &mut Ui,
    records: Result<&[Record], &str>,
    apps: &[AppListing],
    is_idle: bool,
    actions: &mut Vec<Action>,
) {
    page_heading(
        ui,
        "Changes",
        "Every change that GPU Ready has made on this computer.",
    );
    match records {
        Ok([]) => card(ui, |ui| {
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
                    Button::outlined("See the check").asks(ui, actions, Action::Go(Page::Home));
                },
            );
        }),
        Ok(records) => records
            .iter()
            .for_each(|record| record.show(ui, is_idle, actions)),
        Err(reason) => failure(ui, "The list of changes could not be read", reason),
    }
    let used: Vec<&AppListing> = apps
        .iter()
        .filter(|app| !app.is_ignored && app.can_test)
        .collect();
    if !used.is_empty() {
        text::section(ui, "When each app last passed its test");
        list(ui, used, |ui, app| {
            let day = app.last_worked_text().unwrap_or("Not yet".to_owned());
            text::with_figure(ui, &day, |ui| text::body(ui, &app.name));
        });
    }
}

impl Record {
    fn show(&self, ui: &mut Ui, is_idle: bool, actions: &mut Vec<Action>) {
        let (mark, state) = if self.has_lapsed {
            (Mark::ATTENTION, "No longer working")
        } else if self.is_in_place {
            (Mark::WORKING, "In place")
        } else {
            (Mark::Still(Icon::Undo, Tone::Neutral), "Undone")
        };
        let contents = |ui: &mut Ui| {
            text::strong(ui, &self.deed);
            ui.add_space(-TINY_GAP);
            if let Some(problem) = &self.problem {
                text::secondary(ui, &format!("The check had found: “{problem}”"));
                ui.add_space(-TINY_GAP);
            }
            text::small(ui, &format!("{state}  ·  Made on {}", self.time));
            self.notes.iter().for_each(|note| text::small(ui, note));
            self.show_buttons(ui, is_idle, actions);
        };
        group(ui, &self.id, &self.deed, |ui| {
            card(ui, |ui| beside(ui, mark, BADGE_SIZE, contents))
        });
    }

    fn show_buttons(&self, ui: &mut Ui, is_idle: bool, actions: &mut Vec<Action>) {
        let (asks, shows_details) = button_row(ui, CARD_PADDING, |ui| {
            if self.can_be_undone {
                Button::outlined("Undo")
                    .icon(Icon::Undo)
                    .enabled(is_idle)
                    .asks(ui, actions, Action::Undo(self.id.clone()));
            }
            (
                self.can_be_removed && disclosure(ui, "Delete it…", &self.id),
                disclosure(ui, "Details", &self.id),
            )
        });
        if asks {
            inset(ui, |ui| {
                text::body(
                    ui,
                    "This deletes the environment, with every package that you have installed in it since. That cannot be undone. Your own files in its folder stay.",
                );
                Button::outlined("Delete for good").enabled(is_idle).asks(
                    ui,
                    actions,
                    Action::RemoveEnvironment(self.id.clone()),
                );
            });
        }
        if shows_details {
            copyable(ui, &self.details);
        }
    }
}
