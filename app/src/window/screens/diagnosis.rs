//! The parts of a result that look the same for this machine and for an opened report.

use egui::Ui;
use gpu_ready_core::{Card, Diagnosis, Severity};

use super::finding::FindingCard;
use super::{Action, Offer};
use crate::window::theme::{GAP, TINY_GAP, VERDICT_BADGE_SIZE, WIDE_GAP};
use crate::window::widgets::{
    Mark, beside, copyable, details_width, disclosure, group, is_narrow, list, pill, row, text,
};

/// The large sentence at the top, with whatever belongs under it.
pub fn verdict(ui: &mut Ui, mark: Mark, headline: &str, below: impl FnOnce(&mut Ui)) {
    beside(ui, mark, VERDICT_BADGE_SIZE, |ui| {
        text::headline(ui, headline);
        ui.add_space(-TINY_GAP);
        below(ui);
    });
    ui.add_space(WIDE_GAP);
}

pub struct Findings<'a> {
    pub diagnosis: &'a Diagnosis,
    pub offers: &'a [Offer],
    /// The finding whose button is the filled one.
    pub main: Option<usize>,
    pub is_this_machine: bool,
    /// A repair shows its question without a first click.
    pub asks_at_once: bool,
}

impl<'a> Findings<'a> {
    /// With no button that runs, opens or changes anything.
    pub fn read_only(diagnosis: &'a Diagnosis) -> Self {
        Self {
            diagnosis,
            offers: &[],
            main: None,
            is_this_machine: false,
            asks_at_once: false,
        }
    }

    pub fn show_problems(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        self.show(ui, false, actions);
    }

    pub fn show_notes(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        if self
            .diagnosis
            .findings
            .iter()
            .any(|finding| finding.severity == Severity::Note)
        {
            text::section(ui, "Good to know");
            self.show(ui, true, actions);
        }
    }

    fn show(&self, ui: &mut Ui, wants_notes: bool, actions: &mut Vec<Action>) {
        for (index, finding) in self.diagnosis.findings.iter().enumerate() {
            if (finding.severity == Severity::Note) == wants_notes {
                let card = FindingCard {
                    finding,
                    offer: self.offers.iter().find(|offer| offer.finding == index),
                    is_main: self.main == Some(index),
                    is_this_machine: self.is_this_machine,
                    asks_at_once: self.asks_at_once,
                };
                group(ui, &index.to_string(), &finding.title, |ui| {
                    card.show(ui, actions)
                });
            }
        }
    }
}

/// One row for each layer, in the order in which they depend on each other.
pub fn status_cards(ui: &mut Ui, heading: &str, cards: &[Card]) {
    if !cards.is_empty() {
        text::section(ui, heading);
        list(ui, cards, |ui, card| {
            group(ui, &card.title, &card.title, |ui| status_row(ui, card))
        });
    }
}

fn status_row(ui: &mut Ui, card: &Card) {
    let mark = Mark::from(card.status);
    let mut shows_details = false;
    row(ui, mark, &card.title, &card.summary, |ui| {
        let is_from_the_right = !is_narrow(ui);
        if !is_from_the_right {
            pill(ui, card.status.word(), mark.tone());
        }
        if card.details.is_empty() {
            // Keeps the words of all rows in one column.
            ui.add_space(details_width(ui) + GAP);
        } else {
            shows_details = disclosure(ui, "Details", &card.title);
        }
        if is_from_the_right {
            pill(ui, card.status.word(), mark.tone());
        }
    });
    if shows_details {
        copyable(ui, &card.details.join("\n"));
    }
}
