//! One page that looks like the window and loads nothing. The template escapes every value.

use askama::Template;

use super::contents::{Contents, Document, command_and_output};
use super::details;
use super::details::Section;
use crate::base::text::{readable_time, visible};
use crate::model::diagnosis::{Area, CardStatus, Finding, Severity, Verdict};

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    document: &'a Document,
    command: String,
    output: String,
    untested: Vec<String>,
    sections: Vec<Section>,
    checked_at: String,
}

pub(super) fn page(contents: &Contents) -> String {
    let document @ Document {
        diagnosis,
        snapshot,
        ..
    } = &contents.document;
    let (command, output) = command_and_output(snapshot);
    let page = Page {
        document,
        command,
        output,
        untested: details::untested(diagnosis),
        sections: details::sections(diagnosis, snapshot),
        checked_at: readable_time(&snapshot.taken_at),
    };
    visible(&page.to_string())
}

impl Page<'_> {
    fn findings_of(&self, area: &Area) -> Vec<&Finding> {
        let diagnosis = &self.document.diagnosis;
        let is_last = diagnosis
            .cards
            .last()
            .is_some_and(|card| card.area == *area);
        let has_card =
            |finding: &Finding| diagnosis.cards.iter().any(|card| card.area == finding.area);
        let belongs = |finding: &&Finding| finding.area == *area || is_last && !has_card(finding);
        diagnosis.findings.iter().filter(belongs).collect()
    }

    fn verdict_look(&self) -> &'static str {
        match self.document.diagnosis.verdict {
            Verdict::Ready => "working",
            Verdict::Problem => "failed",
            Verdict::Incomplete => "unchecked",
        }
    }
}

/// The class that gives a status its colour, and the id of its shape.
fn card_look(status: CardStatus) -> &'static str {
    match status {
        CardStatus::Working => "working",
        CardStatus::NeedsAttention => "attention",
        CardStatus::NotWorking => "failed",
        CardStatus::Checking | CardStatus::NotChecked => "unchecked",
    }
}

fn finding_look(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "failed",
        Severity::Warning => "attention",
        Severity::Note => "unchecked",
    }
}
