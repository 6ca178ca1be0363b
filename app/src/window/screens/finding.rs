//! One problem: what happened, what it affects and what to do.

use egui::Ui;
use gpu_ready_core::{Finding, Fix, Severity};

use super::{Action, Offer, steps};
use crate::window::theme::{BADGE_SIZE, CARD_PADDING, TINY_GAP};
use crate::window::widgets::{
    Button, Icon, beside, button_row, card, code, copy_button, disclosures, text,
};

const STEPS: &str = "Steps";
const PREVIEW: &str = "What will change";
const OTHERS: &str = "What else helps";
const DETAILS: &str = "Details";

pub struct FindingCard<'a> {
    pub finding: &'a Finding,
    pub offer: Option<&'a Offer>,
    /// Its button is the filled one of the screen.
    pub is_main: bool,
    /// False in an opened report, whose steps are for another machine.
    pub is_this_machine: bool,
    /// A repair shows its question without a first click.
    pub asks_at_once: bool,
}

impl FindingCard<'_> {
    pub fn show(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        card(ui, |ui| {
            beside(ui, self.finding.severity.into(), BADGE_SIZE, |ui| {
                self.contents(ui, actions)
            });
        });
    }

    fn contents(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let finding = self.finding;
        text::title(ui, &finding.title);
        ui.add_space(-TINY_GAP);
        text::secondary(ui, &finding.effect);
        let offered = self.offer.map(|offer| &offer.fix);
        let mut others = finding.fixes.iter().filter(|fix| Some(*fix) != offered);
        let first = offered.or_else(|| others.next());
        let others: Vec<&Fix> = others.collect();
        let by_hand = first.filter(|fix| offered.is_none() && !fix.steps.is_empty());
        // A note needs nothing, so its steps wait behind a link.
        let folded = by_hand.filter(|_| finding.severity == Severity::Note);
        if let Some(fix) = first {
            ui.add_space(TINY_GAP);
            text::strong(ui, &fix.summary);
        }
        if let Some(offer) = self.offer {
            offer.show(ui, self.is_main, self.asks_at_once, actions);
        } else if let Some(fix) = by_hand.filter(|_| folded.is_none()) {
            self.show_steps(ui, fix, self.is_main, actions);
        }

        let links = [
            folded.map(|_| STEPS),
            self.offer.map(|_| PREVIEW),
            others.first().map(|_| OTHERS),
            Some(DETAILS),
        ];
        let links: Vec<&str> = links.into_iter().flatten().collect();
        let key = format!("{} {} {}", self.is_this_machine, finding.id, finding.cause);
        match button_row(ui, CARD_PADDING, |ui| disclosures(ui, &links, &key)) {
            Some(STEPS) => folded
                .iter()
                .for_each(|fix| self.show_steps(ui, fix, false, actions)),
            Some(PREVIEW) => self.offer.iter().for_each(|offer| code(ui, &offer.preview)),
            Some(OTHERS) => others
                .iter()
                .for_each(|fix| self.show_other(ui, fix, actions)),
            Some(_) => {
                let unshown = first.filter(|fix| offered.is_none() && fix.steps.is_empty());
                let details = details(finding, unshown);
                code(ui, &details);
                copy_button(ui, Button::link("Copy"), || {
                    format!("{}\n\n{details}", finding.title)
                });
            }
            None => {}
        }
    }

    fn show_other(&self, ui: &mut Ui, fix: &Fix, actions: &mut Vec<Action>) {
        text::strong(ui, &fix.summary);
        if !fix.steps.is_empty() {
            self.show_steps(ui, fix, false, actions);
        } else if !fix.preview.is_empty() {
            code(ui, &fix.preview);
        }
    }

    fn show_steps(&self, ui: &mut Ui, fix: &Fix, is_main: bool, actions: &mut Vec<Action>) {
        steps::show(ui, &fix.steps, self.is_this_machine, actions);
        if self.is_this_machine {
            ui.add_space(TINY_GAP);
            if Button::filled_if(is_main, "Done, check again")
                .icon(Icon::Repeat)
                .pressed(ui)
            {
                actions.push(Action::CheckAgain);
            }
        }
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
