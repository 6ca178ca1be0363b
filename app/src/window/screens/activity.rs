//! Work that is under way.

use std::time::Duration;

use egui::Ui;
use gpu_ready_core::{AppListing, Card, ChainLink, Framework, Transfer};

use super::{Action, heading_with};
use crate::window::widgets::{Button, Mark, card, chain, divider, progress_bar, text};

const REASSURE_AFTER: Duration = Duration::from_secs(5);

#[derive(Clone, PartialEq, Eq)]
pub enum Work {
    Checking,
    /// With the name of an app, a Python or a program.
    Testing(String),
    Fixing,
    Repairing(String),
    SettingUp(Framework),
    Undoing,
    Removing,
}

impl Work {
    /// Such work is stopped only by Cancel, never by a wish for something else.
    pub fn changes_files(&self) -> bool {
        !matches!(self, Self::Checking | Self::Testing(_))
    }

    fn headline(&self) -> String {
        match self {
            Self::Checking => "Checking your graphics card…".into(),
            Self::Testing(name) => format!("Testing {name}…"),
            Self::Fixing => "Fixing it, and testing again…".into(),
            Self::Repairing(name) => format!("Repairing {name}…"),
            Self::SettingUp(framework) => format!("Setting up {}…", framework.name()),
            Self::Undoing => "Taking the fix back…".into(),
            Self::Removing => "Deleting what was set up…".into(),
        }
    }
}

#[derive(Clone)]
pub struct Activity {
    pub work: Work,
    pub step: String,
    pub cards: Vec<Card>,
    pub transfer: Option<Transfer>,
    pub elapsed: Duration,
    pub is_stopping: bool,
}

impl Activity {
    pub fn starting(work: Work) -> Self {
        Self {
            work,
            step: "Getting started".to_owned(),
            cards: Vec::new(),
            transfer: None,
            elapsed: Duration::ZERO,
            is_stopping: false,
        }
    }

    pub fn show_heading(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let step = if self.is_stopping {
            "Stopping safely"
        } else {
            &self.step
        };
        let can_cancel = !self.is_stopping && !matches!(self.work, Work::Undoing | Work::Removing);
        heading_with(ui, Some(Mark::Busy), &self.work.headline(), step, |ui| {
            Button::outlined("Cancel")
                .enabled(can_cancel)
                .asks(ui, actions, Action::Cancel);
        });
    }

    /// The links fill in as their tests finish. Of `app`, only the files have been read.
    pub fn show_progress(&self, ui: &mut Ui, app: Option<&AppListing>) {
        card(ui, |ui| {
            if !self.work.changes_files() {
                chain(ui, &ChainLink::so_far(&self.cards, app));
                divider(ui);
            }
            if let Some(transfer) = self.transfer {
                text::with_figure(ui, &transfer.to_string(), |ui| {
                    drop(text::strong(ui, "Downloaded"))
                });
                transfer
                    .fraction()
                    .into_iter()
                    .for_each(|share| progress_bar(ui, "Download", share));
            }
            text::secondary(ui, self.reassurance());
        });
    }

    fn reassurance(&self) -> &'static str {
        match self.work {
            Work::Repairing(_) | Work::SettingUp(_) => {
                "Large downloads take a while. Cancel leaves everything as it was."
            }
            _ if self.elapsed >= REASSURE_AFTER => {
                "Still working. Real tests can take a minute or two."
            }
            Work::Fixing => "If the test fails, everything is put back.",
            Work::Undoing | Work::Removing => "A new check follows.",
            _ => "The card gets real sums to do. None of your files is changed.",
        }
    }
}
