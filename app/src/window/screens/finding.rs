//! One problem: what happened, what it affects and what to do.

use egui::Ui;
use gpu_ready_core::{Finding, Fix, Severity, Source};

use super::offer::Offer;
use super::{Action, Machine, Page, steps};
use crate::window::theme::{BADGE_SIZE, CARD_PADDING, TINY_GAP};
use crate::window::widgets::{
    Button, beside, button_row, card, code, copy_button, disclosures, group, text,
};

const STEPS: &str = "Steps";
const PREVIEW: &str = "What will change";
const OTHERS: &str = "What else helps";
const DETAILS: &str = "Details";

pub struct FindingCard<'a> {
    pub finding: &'a Finding,
    pub source: Source,
    pub offer: Option<&'a Offer>,
    pub machine: Machine,
    /// Its button is the filled one of the screen.
    pub is_main: bool,
}

impl FindingCard<'_> {
    pub fn show(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let finding = self.finding;
        group(ui, &self.key(), &finding.title, |ui| {
            card(ui, |ui| {
                beside(ui, finding.severity.into(), BADGE_SIZE, |ui| {
                    self.contents(ui, actions)
                })
            });
        });
    }

    fn key(&self) -> String {
        let Finding { id, app, cause, .. } = self.finding;
        format!("{:?} {id} {app:?} {cause}", self.machine)
    }

    pub fn contents(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let finding = self.finding;
        if !finding.title.is_empty() {
            text::title(ui, &finding.title);
            ui.add_space(-TINY_GAP);
        }
        text::secondary(ui, &finding.effect);
        if let Some(page) = self.own_page() {
            return Button::filled_if(self.is_main, "Show problem").asks(
                ui,
                actions,
                Action::Go(page),
            );
        }
        let offered = self.offer.map(|offer| &offer.fix);
        let mut others = finding.fixes.iter().filter(|fix| Some(*fix) != offered);
        let first = offered.or_else(|| others.next());
        let others: Vec<&Fix> = others.collect();
        let by_hand = first.filter(|fix| offered.is_none() && !fix.steps.is_empty());
        // A note needs nothing, so its steps wait behind a link.
        let is_note = finding.severity == Severity::Note;
        let folded = by_hand.filter(|_| is_note);
        if let Some(offer) = self.offer {
            offer.describe(ui, self.is_main, actions);
        } else if let Some(fix) = first {
            text::strong(ui, &fix.summary);
            by_hand
                .filter(|_| !is_note)
                .into_iter()
                .for_each(|fix| self.show_steps(ui, fix, self.is_main, actions));
        }

        let links = [
            folded.map(|_| STEPS),
            self.offer.map(|_| PREVIEW),
            others.first().map(|_| OTHERS),
            Some(DETAILS),
        ];
        let links: Vec<&str> = links.into_iter().flatten().collect();
        let open = button_row(ui, CARD_PADDING, |ui| {
            if let Some(offer) = self.offer {
                offer.show_button(ui, self.is_main, actions);
            } else if by_hand.is_none() && !is_note && self.machine != Machine::Other {
                Button::filled_if(self.is_main, "Ask someone for help").asks(
                    ui,
                    actions,
                    Action::Go(Page::Help),
                );
            }
            disclosures(ui, &links, &self.key())
        });
        match open {
            Some(STEPS) => folded
                .iter()
                .for_each(|fix| self.show_steps(ui, fix, false, actions)),
            Some(PREVIEW) => self.offer.iter().for_each(|offer| code(ui, &offer.preview)),
            Some(OTHERS) => others
                .iter()
                .for_each(|fix| self.show_other(ui, fix, actions)),
            Some(_) => {
                let details = details(
                    finding,
                    first.filter(|fix| offered.is_none() && fix.steps.is_empty()),
                );
                code(ui, &details);
                copy_button(ui, Button::link("Copy"), || {
                    format!("{}\n\n{details}", finding.title)
                        .trim_start()
                        .to_owned()
                });
            }
            None => {}
        }
    }

    /// Where its fix is, if another check than this page's found it.
    fn own_page(&self) -> Option<Page> {
        match self.source {
            Source::Program => Some(Page::Program),
            Source::Notebook => Some(Page::Notebook),
            _ => None,
        }
    }

    fn show_other(&self, ui: &mut Ui, fix: &Fix, actions: &mut Vec<Action>) {
        ui.add_space(TINY_GAP);
        text::strong(ui, &fix.summary);
        if !fix.steps.is_empty() {
            self.show_steps(ui, fix, false, actions);
        } else if !fix.preview.is_empty() {
            code(ui, &fix.preview);
        }
    }

    fn show_steps(&self, ui: &mut Ui, fix: &Fix, is_main: bool, actions: &mut Vec<Action>) {
        if self.machine == Machine::Other {
            return steps::show_all(ui, &fix.steps);
        }
        let key = format!("{} {}", self.finding.id, fix.summary);
        let Some(is_last) = steps::show_one(ui, &key, &fix.steps, self.machine, is_main, actions)
        else {
            return;
        };
        actions.extend(match self.source {
            Source::Check(finding) => Some(Action::StepDone { finding, is_last }),
            _ if !is_last => None,
            Source::Memory => Some(Action::ReadCards),
            Source::SpeedTest => Some(Action::TestSpeed),
            Source::Watch => Some(Action::Watch),
            _ => Some(Action::CheckAgain),
        });
    }
}

/// `unshown` is a fix whose exact change has no other place on the card.
fn details(finding: &Finding, unshown: Option<&Fix>) -> String {
    let evidence = finding
        .evidence
        .iter()
        .map(|evidence| match (&evidence.file, evidence.line) {
            (Some(file), Some(line)) => format!("• {} ({file}, line {line})", evidence.text),
            (Some(file), None) => format!("• {} ({file})", evidence.text),
            (None, _) => format!("• {}", evidence.text),
        });
    let parts = [
        finding.cause.clone(),
        evidence.collect::<Vec<_>>().join("\n"),
        unshown.map(|fix| fix.preview.clone()).unwrap_or_default(),
        format!("Cause: {}", finding.id),
    ];
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}
