//! A result as every page shows it: one verdict, the chain, and one problem with its button.

use egui::Ui;
use gpu_ready_core::{
    AppListing, Card, CardStatus, Circumstances, Concern, Consent, Diagnosis, Overview,
    PythonListing, Severity, Source, Verdict,
};

use super::activity::Activity;
use super::finding::FindingCard;
use super::notice::Notice;
use super::offer::Offer;
use super::{Action, Machine, Page, heading_with};
use crate::window::theme::{CARD_PADDING, GAP};
use crate::window::widgets::{
    Button, Icon, Mark, button_row, card, chain, copyable, disclosure, divider, group, pill, row,
    text,
};

/// All that is known about one check, finished or not.
#[derive(Clone, Default)]
pub struct CheckView<'a> {
    pub activity: Option<Activity>,
    pub diagnosis: Option<&'a Diagnosis>,
    pub offers: &'a [Offer],
    pub notices: &'a [Notice],
    pub known: Circumstances<'a>,
    pub machine: Machine,
    /// From their files until a check has finished.
    pub apps: &'a [AppListing],
    pub pythons: &'a [PythonListing],
    /// The name of the user's own program, once it has been run.
    pub program: Option<&'a str>,
    pub asks_for_environment: bool,
    pub has_more_tests: bool,
    /// A fix is being made, which no test may interrupt.
    pub is_changing: bool,
}

impl<'a> CheckView<'a> {
    /// With no button that runs, opens or changes anything.
    pub fn read_only(diagnosis: &'a Diagnosis) -> Self {
        Self {
            diagnosis: Some(diagnosis),
            machine: Machine::Other,
            ..Self::default()
        }
    }

    /// Of everything, or of one app. `None` while there is no finished check.
    pub fn overview(&self, app: Option<&AppListing>) -> Option<Overview> {
        let diagnosis = self.diagnosis.filter(|_| self.activity.is_none())?;
        let mut overview = Overview::of(diagnosis, app, self.known);
        // It would speak of what a click does.
        if self.machine == Machine::Other {
            overview.lead.clear();
        }
        let work = &mut overview.chain[3];
        if self.asks_for_environment && app.is_none() && work.status == CardStatus::Working {
            (work.name, work.status) = ("Your work".to_owned(), CardStatus::NotChecked);
            "Say where it is".clone_into(&mut work.caption);
        }
        Some(overview)
    }

    /// Whether a problem or a notice has the page's filled button.
    pub fn has_main(&self, overview: Option<&Overview>) -> bool {
        overview.is_none_or(|overview| problems(overview).next().is_some())
            || self.notices.iter().any(|notice| notice.next.is_some())
    }

    /// The top of a page. `again` is the button that repeats its test, if there can be one.
    pub fn show(
        &self,
        ui: &mut Ui,
        overview: Option<&Overview>,
        app: Option<&AppListing>,
        again: Option<(&str, Action)>,
        actions: &mut Vec<Action>,
    ) {
        if let Some(activity) = &self.activity {
            activity.show_heading(ui, actions);
            self.show_notices(ui, false, actions);
            return activity.show_progress(ui, app);
        }
        let is_question = self.asks_for_environment && app.is_none();
        let (mark, headline, lead) = match overview {
            Some(it) if is_question && it.status == CardStatus::Working => {
                (Mark::QUESTION, &*it.headline, "")
            }
            Some(it) => (it.status.into(), &*it.headline, &*it.lead),
            None => (Mark::ATTENTION, "The check could not be made", ""),
        };
        let has_problem = overview.is_some_and(|it| problems(it).next().is_some());
        heading_with(ui, Some(mark), headline, lead, |ui| {
            if let Some((name, action)) = again {
                let button = Button::filled_if(overview.is_none(), name).icon(Icon::Repeat);
                button.enabled(!self.is_changing).asks(ui, actions, action);
            }
        });
        self.show_notices(ui, overview.is_some() && !has_problem, actions);
        overview
            .into_iter()
            .for_each(|it| self.show_chain(ui, it, actions));
    }

    fn show_notices(&self, ui: &mut Ui, may_be_main: bool, actions: &mut Vec<Action>) {
        let main = self.notices.iter().position(|notice| notice.next.is_some());
        for (index, notice) in self.notices.iter().enumerate() {
            ui.push_id(index, |ui| {
                notice.show(ui, may_be_main && main == Some(index), actions)
            });
        }
    }

    fn show_chain(&self, ui: &mut Ui, overview: &Overview, actions: &mut Vec<Action>) {
        let problems: Vec<&Concern> = problems(overview).collect();
        let tried: Vec<usize> = (problems.iter().filter_map(|it| self.offer(it)))
            .filter(|offer| offer.fix.consent() == Consent::Tried)
            .map(|offer| offer.finding)
            .collect();
        let mut shows_more = self.machine == Machine::Other;
        card(ui, |ui| {
            chain(ui, &overview.chain);
            divider(ui);
            let Some((first, others)) = problems.split_first() else {
                return self.show_coverage(ui, actions);
            };
            let first = self.card_of(first, tried.len() < 2);
            group(ui, &first.finding.id, &overview.headline, |ui| {
                first.contents(ui, actions)
            });
            if !others.is_empty() && !shows_more {
                divider(ui);
                button_row(ui, CARD_PADDING, |ui| {
                    if tried.len() > 1 {
                        let all = format!("Fix {} problems", tried.len());
                        Button::filled(&all).asks(ui, actions, Action::Fix(tried));
                    }
                    shows_more = match others.len() {
                        1 => disclosure(ui, "1 more problem", "problems"),
                        count => disclosure(ui, &format!("{count} more problems"), "problems"),
                    };
                });
            }
        });
        for concern in problems.iter().skip(1).filter(|_| shows_more) {
            self.card_of(concern, false).show(ui, actions);
        }
    }

    /// The foot of a page: what needs nothing done, and what the check covered.
    pub fn show_foot(&self, ui: &mut Ui, overview: Option<&Overview>, actions: &mut Vec<Action>) {
        let Some(overview) = overview else { return };
        let notes = overview
            .concerns
            .iter()
            .filter(|it| it.finding.severity == Severity::Note);
        for (index, note) in notes.enumerate() {
            if index == 0 {
                text::section(ui, "Good to know");
            }
            self.card_of(note, false).show(ui, actions);
        }
        if problems(overview).next().is_some() {
            self.show_coverage(ui, actions);
        }
    }

    /// Of the finding at this place in the diagnosis.
    pub fn card_at(&self, index: usize, is_main: bool) -> Option<FindingCard<'a>> {
        Some(FindingCard {
            finding: self.diagnosis?.findings.get(index)?,
            source: Source::Check(index),
            offer: self.offers.iter().find(|offer| offer.finding == index),
            machine: self.machine,
            is_main,
        })
    }

    fn card_of(&self, concern: &'a Concern, is_main: bool) -> FindingCard<'a> {
        FindingCard {
            finding: &concern.finding,
            source: concern.source,
            offer: self.offer(concern),
            machine: self.machine,
            is_main,
        }
    }

    fn offer(&self, concern: &Concern) -> Option<&'a Offer> {
        self.offers
            .iter()
            .find(|offer| concern.source == Source::Check(offer.finding))
    }

    fn show_coverage(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let Some(diagnosis) = self.diagnosis else {
            return;
        };
        let is_open = button_row(ui, CARD_PADDING, |ui| {
            let is_open = disclosure(ui, "Details of the check", "coverage");
            let more = Button::link("Test more").icon(Icon::Plus);
            let about = "Also tests compiling for the graphics card, which takes a minute or two.";
            if self.has_more_tests
                && diagnosis.verdict == Verdict::Ready
                && ui.add(more).on_hover_text(about).clicked()
            {
                actions.push(Action::TestMore);
            }
            if diagnosis.verdict == Verdict::Incomplete && self.machine != Machine::Other {
                Button::link("Ask someone for help")
                    .icon(Icon::Message)
                    .asks(ui, actions, Action::Go(Page::Help));
            }
            is_open
        });
        if is_open {
            text::secondary(ui, &diagnosis.coverage);
            for (index, card) in diagnosis.cards.iter().enumerate() {
                group(ui, &index.to_string(), &card.title, |ui| {
                    show_tested(ui, card)
                });
            }
        }
    }
}

/// Errors, then warnings.
fn problems(overview: &Overview) -> impl Iterator<Item = &Concern> {
    overview
        .concerns
        .iter()
        .filter(|it| it.finding.severity != Severity::Note)
}

fn show_tested(ui: &mut Ui, card: &Card) {
    let (mark, mut is_open) = (Mark::from(card.status), false);
    ui.add_space(GAP / 2.0);
    row(ui, mark, &card.title, &card.summary, |ui| {
        pill(ui, card.status.word(), mark.tone());
        is_open = !card.details.is_empty() && disclosure(ui, "Details", &card.details.concat());
    });
    if is_open {
        copyable(ui, &card.details.join("\n"));
    }
}
