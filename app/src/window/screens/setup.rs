//! "Set up": a new environment with a framework that suits this graphics card.

use egui::Ui;
use gpu_ready_core::Framework;

use super::notice::{failure, needs_check};
use super::{Action, Purpose, page_heading};
use crate::window::theme::{BADGE_SIZE, CARD_PADDING, GAP, TINY_GAP, Tone};
use crate::window::widgets::{
    Button, Icon, Mark, beside, button_row, card, copyable, disclosure, list, row, text,
};

const DOWNLOAD: Mark = Mark::Still(Icon::Download, Tone::Accent);

pub struct Proposal {
    pub summary: String,

    pub preview: String,
}

#[derive(Default)]
pub struct SetupView {
    pub framework: Option<Framework>,
    pub proposal: Option<Result<Proposal, String>>,
    /// The check that a plan needs is under way, or the plan is being made.
    pub is_waiting: bool,
}

pub fn show(ui: &mut Ui, view: &SetupView, actions: &mut Vec<Action>) {
    let Some(framework) = view.framework else {
        return show_frameworks(ui, actions);
    };
    page_heading(
        ui,
        &button_name(framework),
        "Nothing is downloaded until you say so.",
    );
    match &view.proposal {
        Some(Ok(proposal)) => return card(ui, |ui| show_proposal(ui, proposal, actions)),
        Some(Err(reason)) => failure(ui, "It cannot be set up as things are", reason),
        None => needs_check(ui, view.is_waiting, actions),
    }
    button_row(ui, GAP, |ui| {
        back(ui, actions);
        if view.proposal.is_some() {
            other_folder(ui, actions);
        }
    });
}

/// For a computer on which no Python has a framework.
pub fn show_invitation(ui: &mut Ui, actions: &mut Vec<Action>) {
    text::section(ui, "Starting from nothing?");
    card(ui, |ui| {
        beside(ui, DOWNLOAD, BADGE_SIZE, |ui| {
            text::body(
                ui,
                "GPU Ready can install the build that suits your card, and test it.",
            );
            button_row(ui, GAP, |ui| {
                for &framework in Framework::ALL {
                    if Button::outlined(&button_name(framework)).pressed(ui) {
                        actions.push(Action::PlanSetup(Some(framework)));
                    }
                }
            });
        });
    });
}

fn show_frameworks(ui: &mut Ui, actions: &mut Vec<Action>) {
    let lead = "GPU Ready makes a new environment with the build that suits your graphics card, \
                and tests it. What you already have stays as it is.";
    page_heading(ui, "Set up a Python environment", lead);
    let widest = Button::outlined(&button_name(Framework::TensorFlow)).width(ui);
    list(ui, Framework::ALL, |ui, &framework| {
        let about = match framework {
            Framework::PyTorch => "What most AI projects and courses use. Take this one if unsure.",
            Framework::Jax => "For research code, Flax and AlphaFold.",
            Framework::TensorFlow => "For Keras models and older projects.",
            _ => "",
        };
        row(ui, DOWNLOAD, framework.name(), about, |ui| {
            let name = button_name(framework);
            let button = Button::filled_if(framework == Framework::PyTorch, &name);
            if button.least_width(widest).pressed(ui) {
                actions.push(Action::PlanSetup(Some(framework)));
            }
        });
    });
}

fn show_proposal(ui: &mut Ui, proposal: &Proposal, actions: &mut Vec<Action>) {
    beside(ui, DOWNLOAD, BADGE_SIZE, |ui| {
        text::title(ui, "Ready to download");
        ui.add_space(-TINY_GAP);
        text::body(ui, &proposal.summary);
        text::secondary(
            ui,
            "If you cancel, or the connection drops, nothing is left behind.",
        );
        ui.add_space(TINY_GAP);
        button_row(ui, GAP, |ui| {
            if Button::filled("Download and set up")
                .icon(Icon::Download)
                .pressed(ui)
            {
                actions.push(Action::SetUp);
            }
            back(ui, actions);
        });
        let shows_preview = button_row(ui, CARD_PADDING, |ui| {
            let is_open = disclosure(ui, "What will change", "setup");
            other_folder(ui, actions);
            is_open
        });
        if shows_preview {
            copyable(ui, &proposal.preview);
        }
    });
}

fn back(ui: &mut Ui, actions: &mut Vec<Action>) {
    if Button::outlined("Back").pressed(ui) {
        actions.push(Action::PlanSetup(None));
    }
}

fn other_folder(ui: &mut Ui, actions: &mut Vec<Action>) {
    if Button::link("Put it in another folder…")
        .icon(Icon::Folder)
        .pressed(ui)
    {
        actions.push(Action::Choose(Purpose::SetupFolder));
    }
}

fn button_name(framework: Framework) -> String {
    format!("Set up {}", framework.name())
}
