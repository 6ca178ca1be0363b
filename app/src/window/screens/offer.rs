//! A fix that GPU Ready can make by itself, and the question that some ask first.

use egui::Ui;
use gpu_ready_core::{Consent, Fix};

use super::{Action, Page};
use crate::window::theme::{CARD_PADDING, ICON_SIZE, TINY_GAP, Tone, Type};
use crate::window::widgets::{Button, Icon, Mark, button_row, copyable, disclosure, inset, text};
use crate::window::wording::Plain;

/// The rest of a long list is under "What will change".
const MOST_LISTED: usize = 4;

#[derive(Clone)]
pub struct Offer {
    /// The place of its finding in the diagnosis.
    pub finding: usize,
    pub fix: Fix,
    /// The files and the exact lines, or the commands.
    pub preview: String,
    /// The name of the app that it is for.
    pub app: Option<String>,
    /// Such as "about 2.4 GB", as far as that is known without the network.
    pub size: Option<String>,
    pub question: Option<Question>,
}

#[derive(Clone)]
pub enum Question {
    /// Whether to change an app's option, which the user may have meant.
    Option,
    /// Whether to download these packages, of which the installer has not been asked yet.
    Estimate(Vec<String>),
    Solving,
    Solved(Download),
    Unsolved(String),
}

/// What the installer's own dry run says.
#[derive(Clone)]
pub struct Download {
    pub summary: String,
    pub installs: Vec<String>,
    pub removals: Vec<String>,
    pub notes: Vec<String>,
}

impl Offer {
    pub fn describe(&self, ui: &mut Ui, is_main: bool, actions: &mut Vec<Action>) {
        text::body(ui, &self.fix.summary);
        if let Some(question) = &self.question {
            return inset(ui, |ui| self.ask(ui, question, is_main, actions));
        }
        let (promise, tone) = match (self.fix.consent(), &self.size) {
            (Consent::Download, Some(size)) if !is_main => (format!("Downloads {size}"), Tone::Neutral),
            (Consent::Download, None) if !is_main => ("Needs the internet".into(), Tone::Neutral),
            (Consent::Download, Some(size)) => (format!("The repair downloads {size}. Your own files stay as they are, and you can undo it."), Tone::Neutral),
            (Consent::Download, None) => ("The repair needs the internet. Your own files stay as they are, and you can undo it.".into(), Tone::Neutral),
            (Consent::Tried, _) if is_main => ("GPU Ready has tried this, and the test passed. You can undo it.".into(), Tone::Working),
            (Consent::Tried, _) => ("Tried and tested".into(), Tone::Working),
            _ => ("You can undo it.".into(), Tone::Neutral),
        };
        ui.add_space(-TINY_GAP - 2.0);
        text::toned(ui, &promise, Type::Small, tone);
    }

    /// An open question has buttons of its own.
    pub fn show_button(&self, ui: &mut Ui, is_main: bool, actions: &mut Vec<Action>) {
        let (name, action) = match (self.fix.consent(), &self.app) {
            _ if self.question.is_some() => return,
            (Consent::Download, Some(app)) => (format!("Repair {app}"), Action::Ask(self.finding)),
            (Consent::Download, None) => ("Repair…".to_owned(), Action::Ask(self.finding)),
            (Consent::Deliberate, _) => {
                ("Change the option…".to_owned(), Action::Ask(self.finding))
            }
            _ => ("Fix this".to_owned(), Action::Fix(vec![self.finding])),
        };
        Button::filled_if(is_main, &name).asks(ui, actions, action);
    }

    fn ask(&self, ui: &mut Ui, question: &Question, is_main: bool, actions: &mut Vec<Action>) {
        const DOWNLOAD: &str = "Download and repair";
        let fix = Action::Fix(vec![self.finding]);
        let yes = match question {
            Question::Option => {
                text::strong(ui, "Did you set this option on purpose?");
                text::body(
                    ui,
                    "If not, GPU Ready changes that one value, and keeps the old one for Undo.",
                );
                Some(("Change it", fix))
            }
            Question::Estimate(packages) => {
                let size = self.size.as_deref().unwrap_or("the size is not known");
                text::strong(ui, &format!("Download what is needed ({size})?"));
                show_packages(ui, "Installs", packages);
                text::body(
                    ui,
                    "If anything would be removed, GPU Ready asks again first.",
                );
                Some((DOWNLOAD, Action::AgreeToEstimate(self.finding)))
            }
            Question::Solving => {
                ui.horizontal_top(|ui| {
                    Mark::Busy.show(ui, ICON_SIZE);
                    text::body(ui, "Working out what has to change…");
                });
                None
            }
            Question::Solved(download) => {
                text::strong(ui, &download.summary);
                show_packages(ui, "Installs", &download.installs);
                show_packages(ui, "Removes", &download.removals);
                for note in &download.notes {
                    text::toned(ui, &Plain::of(note).text, Type::Body, Tone::Attention);
                }
                text::body(
                    ui,
                    "GPU Ready tests again, and puts everything back if that did not help.",
                );
                Some((DOWNLOAD, fix))
            }
            Question::Unsolved(reason) => {
                let reason = Plain::of(reason);
                text::strong(ui, "The repair cannot start, and nothing was changed");
                text::body(ui, &reason.text);
                if !reason.details.is_empty() && disclosure(ui, "What the installer said", "") {
                    copyable(ui, &reason.details);
                }
                Some(("Try again", Action::Ask(self.finding)))
            }
        };
        button_row(ui, CARD_PADDING, |ui| {
            if let Some((name, action)) = yes {
                Button::filled_if(is_main, name).asks(ui, actions, action);
            }
            Button::outlined("Not now").asks(ui, actions, Action::Withdraw);
            if matches!(question, Question::Unsolved(_)) {
                Button::link("Ask someone for help")
                    .icon(Icon::Message)
                    .asks(ui, actions, Action::Go(Page::Help));
            }
        });
    }
}

fn show_packages(ui: &mut Ui, verb: &str, packages: &[String]) {
    let (listed, rest) = packages.split_at(packages.len().min(MOST_LISTED));
    let more = if rest.is_empty() {
        String::new()
    } else {
        format!("; and {} more", rest.len())
    };
    if !listed.is_empty() {
        ui.add_space(-TINY_GAP);
        text::small(ui, &format!("{verb}: {}{more}", listed.join("; ")));
    }
}
