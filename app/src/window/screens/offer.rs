//! A fix that GPU Ready can make by itself, and the question that a download asks first.

use egui::Ui;
use gpu_ready_core::{Consent, Fix};

use super::Action;
use crate::window::theme::{GAP, TINY_GAP, Tone, Type};
use crate::window::widgets::{Button, Icon, button_row, inset, text};

#[derive(Clone)]
pub struct Offer {
    /// The place of its finding in the diagnosis.
    pub finding: usize,
    pub fix: Fix,
    /// The files and the exact lines, or the commands.
    pub preview: String,
    /// For a repair of packages.
    pub download: Option<Download>,
}

#[derive(Clone)]
pub struct Download {
    pub packages: Vec<String>,
    /// Such as "about 2.4 GB".
    pub size: Option<String>,
}

impl Offer {
    pub fn show(&self, ui: &mut Ui, is_main: bool, asks_at_once: bool, actions: &mut Vec<Action>) {
        let (proof, tone) = match self.fix.consent() {
            Consent::Download => (
                "This needs a download, so GPU Ready has not tried it yet.",
                Tone::Neutral,
            ),
            Consent::Tried => (
                "GPU Ready has tried this, and the test passed. You can undo it.",
                Tone::Working,
            ),
            _ => ("GPU Ready tests again after this change.", Tone::Neutral),
        };
        ui.add_space(-TINY_GAP - 2.0);
        text::toned(ui, proof, Type::Small, tone);
        ui.add_space(TINY_GAP);
        let is_accepted = match &self.download {
            Some(download) => download.is_confirmed(ui, is_main, asks_at_once),
            None => Button::filled_if(is_main, "Fix this").pressed(ui),
        };
        if is_accepted {
            actions.push(Action::Fix(vec![self.finding]));
        }
    }
}

impl Download {
    fn is_confirmed(&self, ui: &mut Ui, is_main: bool, asks_at_once: bool) -> bool {
        let id = ui.make_persistent_id("asks to download");
        let was_asking = ui.data(|data| data.get_temp(id)).unwrap_or(asks_at_once);
        let (mut is_asking, mut is_confirmed) = (was_asking, false);
        if was_asking {
            inset(ui, |ui| {
                self.describe(ui);
                button_row(ui, GAP, |ui| {
                    let confirm = Button::filled_if(is_main, "Download and repair");
                    is_confirmed = confirm.icon(Icon::Download).pressed(ui);
                    is_asking = !Button::outlined("Not now").pressed(ui);
                });
            });
        } else {
            is_asking = Button::filled_if(is_main, "Repair…").pressed(ui);
        }
        if is_asking != was_asking {
            ui.data_mut(|data| data.insert_temp(id, is_asking));
            ui.ctx().request_repaint();
        }
        is_confirmed
    }

    fn describe(&self, ui: &mut Ui) {
        let what = match self.packages.len() {
            1 => "1 package".to_owned(),
            count => format!("{count} packages"),
        };
        let size = self.size.as_deref().unwrap_or("size unknown");
        text::strong(ui, &format!("Download and install {what} ({size})?"));
        ui.add_space(-TINY_GAP);
        text::small(ui, &self.packages.join(", "));
        text::body(
            ui,
            "GPU Ready tests again, and puts everything back if that did not help.",
        );
    }
}
