//! "Add an app": one that is on this computer already, or a new one to set up.

use egui::Ui;
use gpu_ready_core::Framework;

use super::{Action, Page, Purpose, page_heading};
use crate::window::theme::{BADGE_SIZE, GAP, Tone};
use crate::window::widgets::{Button, Icon, Mark, beside, button_row, card, list, row, text};

pub const DOWNLOAD: Mark = Mark::Still(Icon::Download, Tone::Accent);
/// What no search finds: its icon, its name, what happens, its button and its page.
pub const OWN_WORK: [(Icon, &str, &str, &str, Page); 2] = [
    (
        Icon::Play,
        "A program or script",
        "GPU Ready runs it, and sees whether it reaches the card",
        "Test my program",
        Page::Program,
    ),
    (
        Icon::Book,
        "A notebook",
        "One cell tests the Python that Jupyter or VS Code really uses",
        "Check my notebook",
        Page::Notebook,
    ),
];
const BUTTON_WIDTH: f32 = 176.0;

pub fn show(ui: &mut Ui, actions: &mut Vec<Action>) {
    page_heading(
        ui,
        "Add an app",
        "GPU Ready finds most apps by itself. Here you can show it others.",
    );
    text::section(ui, "Already on this computer");
    let folder = (
        Icon::Folder,
        "An app or a Python environment",
        "Such as one on another disk",
        "Choose its folder…",
        Action::Choose(Purpose::App),
    );
    let own = OWN_WORK
        .map(|(icon, name, about, button, page)| (icon, name, about, button, Action::Go(page)));
    list(
        ui,
        [folder].into_iter().chain(own),
        |ui, (icon, name, about, button, action)| {
            row(ui, Mark::Still(icon, Tone::Accent), name, about, |ui| {
                Button::outlined(button)
                    .least_width(BUTTON_WIDTH)
                    .asks(ui, actions, action);
            });
        },
    );
    text::section(ui, "Something new, in the build that suits your card");
    list(ui, Framework::ALL, |ui, &framework| {
        let about = match framework {
            Framework::PyTorch => "What most AI projects and courses use. Take this one if unsure",
            Framework::Jax => "For research code, Flax and AlphaFold",
            Framework::TensorFlow => "For Keras models and older projects",
            _ => "",
        };
        row(ui, DOWNLOAD, framework.name(), about, |ui| {
            let name = button_name(framework);
            let button = Button::filled_if(framework == Framework::PyTorch, &name);
            button
                .least_width(BUTTON_WIDTH)
                .asks(ui, actions, Action::PlanSetup(framework));
        });
    });
}

/// For a computer on which nothing uses a graphics card yet.
pub fn show_invitation(ui: &mut Ui, actions: &mut Vec<Action>) {
    text::section(ui, "Starting from nothing?");
    card(ui, |ui| {
        beside(ui, DOWNLOAD, BADGE_SIZE, |ui| {
            text::body(
                ui,
                "GPU Ready can install the build that suits your card, test it, and open a notebook.",
            );
            button_row(ui, GAP, |ui| {
                for &framework in Framework::ALL {
                    Button::outlined(&button_name(framework)).asks(
                        ui,
                        actions,
                        Action::PlanSetup(framework),
                    );
                }
            });
        });
    });
}

pub fn button_name(framework: Framework) -> String {
    format!("Set up {}", framework.name())
}
