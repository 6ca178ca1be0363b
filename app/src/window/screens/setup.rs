//! The question before a set-up: what it downloads, and where to.

use egui::Ui;
use gpu_ready_core::{Framework, SetupPlan};

use super::add::{DOWNLOAD, button_name};
use super::notice::{failure, needs_check};
use super::{Action, Page, Purpose, page_heading};
use crate::window::theme::{BADGE_SIZE, CARD_PADDING, GAP, TINY_GAP};
use crate::window::widgets::{Button, Icon, beside, button_row, card, copyable, disclosure, text};

pub struct Proposal {
    pub summary: String,
    pub preview: String,
}

pub struct SetupView {
    pub framework: Framework,
    pub wants_notebooks: bool,
    pub proposal: Option<Result<Proposal, String>>,
    /// The check that a plan needs is under way, or the plan is being made.
    pub is_waiting: bool,
}

pub fn show(ui: &mut Ui, view: &SetupView, actions: &mut Vec<Action>) {
    page_heading(
        ui,
        &button_name(view.framework),
        "Nothing is downloaded until you say so.",
    );
    match &view.proposal {
        Some(Ok(proposal)) => {
            return card(ui, |ui| {
                beside(ui, DOWNLOAD, BADGE_SIZE, |ui| {
                    show_proposal(ui, view, proposal, actions)
                })
            });
        }
        Some(Err(reason)) => failure(ui, "It cannot be set up as things are", reason),
        None => needs_check(ui, view.is_waiting, actions),
    }
    button_row(ui, CARD_PADDING, |ui| {
        Button::outlined("Back").asks(ui, actions, Action::Go(Page::Add));
        if view.proposal.is_some() {
            Button::outlined("See the check").asks(ui, actions, Action::Go(Page::Home));
            other_folder(ui, actions);
        }
    });
}

fn show_proposal(ui: &mut Ui, view: &SetupView, proposal: &Proposal, actions: &mut Vec<Action>) {
    text::title(ui, "Ready to download");
    ui.add_space(-TINY_GAP);
    text::body(ui, &proposal.summary);
    let notebooks = SetupPlan::notebook_app_name();
    button_row(ui, GAP, |ui| {
        for (word, is_wanted) in [("With", true), ("Without", false)] {
            let name = format!("{word} {notebooks}");
            Button::choice(&name, is_wanted == view.wants_notebooks).asks(
                ui,
                actions,
                Action::WantNotebooks(is_wanted),
            );
        }
    });
    if view.wants_notebooks {
        text::secondary(ui, &format!("{notebooks} opens by itself at the end."));
    }
    text::secondary(
        ui,
        "If you cancel, or the connection drops, nothing is left behind.",
    );
    ui.add_space(TINY_GAP);
    button_row(ui, GAP, |ui| {
        Button::filled("Download and set up")
            .icon(Icon::Download)
            .asks(ui, actions, Action::SetUp);
        Button::outlined("Back").asks(ui, actions, Action::Go(Page::Add));
    });
    let shows_preview = button_row(ui, CARD_PADDING, |ui| {
        let is_open = disclosure(ui, "What will change", "setup");
        other_folder(ui, actions);
        is_open
    });
    if shows_preview {
        copyable(ui, &proposal.preview);
    }
}

fn other_folder(ui: &mut Ui, actions: &mut Vec<Action>) {
    let link = Button::link("Put it in another folder…").icon(Icon::Folder);
    link.asks(ui, actions, Action::Choose(Purpose::SetupFolder));
}
