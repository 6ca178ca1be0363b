//! What came of the last thing that the user asked for.

use egui::Ui;
use gpu_ready_core::{Place, Step};

use super::{Action, steps};
use crate::window::theme::{CARD_PADDING, TINY_GAP};
use crate::window::widgets::{
    Button, Icon, Mark, button_row, copy_button, copyable, disclosure, notice, text,
};
use crate::window::wording::Plain;

#[derive(Clone)]
pub struct Notice {
    pub mark: Mark,
    pub title: String,
    pub paragraphs: Vec<String>,
    /// What must be reopened.
    pub reopen: Vec<String>,
    /// The ways to use a new environment.
    pub usage: Vec<Step>,
    /// Technical text, for "Details".
    pub details: String,
    pub line_to_copy: Option<String>,
    /// The id of a fix that has just been made.
    pub fix: Option<String>,
    /// The name of a button for what to do next.
    pub next: Option<(String, Action)>,
}

impl Notice {
    pub fn new(mark: Mark, title: &str, paragraphs: Vec<String>) -> Self {
        let (reopen, usage, details, line_to_copy, fix, next) = Default::default();
        Self {
            mark,
            title: title.to_owned(),
            paragraphs,
            reopen,
            usage,
            details,
            line_to_copy,
            fix,
            next,
        }
    }

    pub fn failure(title: &str, reason: &str) -> Self {
        let Plain { text, details } = Plain::of(reason);
        Self {
            details,
            ..Self::new(Mark::ATTENTION, title, vec![text])
        }
    }

    pub fn show(&self, ui: &mut Ui, is_main: bool, actions: &mut Vec<Action>) {
        notice(ui, self.mark, |ui| {
            text::title(ui, &self.title);
            ui.add_space(-TINY_GAP);
            self.paragraphs
                .iter()
                .for_each(|paragraph| text::body(ui, paragraph));
            if !self.reopen.is_empty() || !self.usage.is_empty() {
                ui.add_space(TINY_GAP);
                text::strong(ui, "To use it in your own work");
                ui.add_space(-TINY_GAP);
            }
            if !self.reopen.is_empty() {
                ui.scope(|ui| {
                    ui.spacing_mut().item_spacing.y = 2.0;
                    self.reopen.iter().for_each(|step| text::bullet(ui, step));
                });
                ui.add_space(TINY_GAP);
            }
            self.usage.iter().for_each(|way| show_way(ui, way));
            if let Some(line) = &self.line_to_copy {
                steps::show_command(ui, line, Some(Place::Linux), actions);
            }
            if self.fix.is_some() || self.next.is_some() || !self.details.is_empty() {
                self.show_buttons(ui, is_main, actions);
            }
        });
    }

    fn show_buttons(&self, ui: &mut Ui, is_main: bool, actions: &mut Vec<Action>) {
        let shows_details = button_row(ui, CARD_PADDING, |ui| {
            if let Some((name, action)) = &self.next {
                Button::filled_if(is_main, name).asks(ui, actions, action.clone());
            }
            if let Some(id) = &self.fix
                && Button::outlined("Undo").icon(Icon::Undo).pressed(ui)
            {
                actions.push(Action::Undo(id.clone()));
            }
            !self.details.is_empty() && disclosure(ui, "Details", &self.details)
        });
        if shows_details {
            copyable(ui, &self.details);
        }
    }
}

/// Its line has a path, which the notice's details show.
fn show_way(ui: &mut Ui, way: &Step) {
    ui.horizontal_top(|ui| {
        text::body(ui, "•");
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            text::body(ui, &way.text.replace('`', ""));
            if let Some(line) = &way.command {
                copy_button(ui, Button::link("Copy the line"), || line.clone());
            }
        });
    });
}

pub fn failure(ui: &mut Ui, title: &str, reason: &str) {
    Notice::failure(title, reason).show(ui, false, &mut Vec::new());
}

/// For a page that has nothing to show until a check has finished.
pub fn needs_check(ui: &mut Ui, is_checking: bool, actions: &mut Vec<Action>) {
    if is_checking {
        return notice(ui, Mark::Busy, |ui| {
            text::title(ui, "Getting ready…");
            text::body(
                ui,
                "This goes on by itself when the check of this computer has finished.",
            );
        });
    }
    notice(ui, Mark::ATTENTION, |ui| {
        text::title(ui, "This needs a finished check");
        if Button::outlined("See the check").pressed(ui) {
            actions.push(Action::Go(super::Page::Home));
        }
    });
}
