//! Work that is under way.

use std::time::Duration;

use egui::Ui;
use gpu_ready_core::{Card, Framework};

use super::Action;
use super::diagnosis::{status_cards, verdict};
use crate::window::theme::TINY_GAP;
use crate::window::widgets::{Button, Mark, text};

const REASSURE_AFTER: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Checking,
    TestingAll,
    Fixing,
    Repairing,
    SettingUp(Framework),
    Undoing,
}

impl Work {
    /// Such work is stopped only by Cancel, never by a wish for something else.
    pub fn changes_files(self) -> bool {
        !matches!(self, Self::Checking | Self::TestingAll)
    }

    fn headline(self) -> String {
        match self {
            Self::Checking => "Checking your graphics card…".into(),
            Self::TestingAll => "Testing every Python environment…".into(),
            Self::Fixing => "Fixing it, and testing again…".into(),
            Self::Repairing => "Repairing the packages…".into(),
            Self::SettingUp(framework) => format!("Setting up {}…", framework.name()),
            Self::Undoing => "Taking the fix back…".into(),
        }
    }

    fn reassurance(self) -> &'static str {
        match self {
            Self::Repairing | Self::SettingUp(_) => {
                "Still working. Large downloads take a while. Cancel leaves everything as it was."
            }
            _ => "Still working. Real tests can take a minute or two.",
        }
    }
}

#[derive(Clone)]
pub struct Activity {
    pub work: Work,
    pub step: String,
    pub cards: Vec<Card>,
    pub elapsed: Duration,
    pub is_stopping: bool,
}

impl Activity {
    pub fn starting(work: Work) -> Self {
        let (step, cards) = ("Getting started".to_owned(), Vec::new());
        Self {
            work,
            step,
            cards,
            elapsed: Duration::ZERO,
            is_stopping: false,
        }
    }

    pub fn show(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        verdict(ui, Mark::Busy, &self.work.headline(), |ui| {
            self.show_step(ui);
            ui.add_space(TINY_GAP);
            ui.horizontal(|ui| {
                self.show_cancel(ui, actions);
                if self.elapsed >= REASSURE_AFTER {
                    ui.add_space(TINY_GAP);
                    text::small(ui, self.work.reassurance());
                }
            });
        });
        status_cards(ui, "What is being checked", &self.cards);
    }

    pub fn show_step(&self, ui: &mut Ui) {
        text::secondary(
            ui,
            if self.is_stopping {
                "Stopping safely"
            } else {
                &self.step
            },
        );
    }

    pub fn show_cancel(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let can_cancel = !self.is_stopping && self.work != Work::Undoing;
        if Button::outlined("Cancel").enabled(can_cancel).pressed(ui) {
            actions.push(Action::Cancel);
        }
    }
}
