//! "This computer": the verdict, the problems and their fixes.

use egui::Ui;
use gpu_ready_core::{Consent, Diagnosis, PythonListing, Severity, Verdict};

use super::activity::Activity;
use super::diagnosis::{Findings, status_cards, verdict};
use super::history::{self, Record};
use super::notice::Notice;
use super::program::IncludedProgram;
use super::{Action, Offer, Page, environments, setup};
use crate::window::theme::{GAP, TINY_GAP};
use crate::window::widgets::{Button, Icon, Mark, button_row, text};

#[derive(Default)]
pub struct CheckView<'a> {
    pub activity: Option<Activity>,
    pub diagnosis: Option<&'a Diagnosis>,
    pub offers: &'a [Offer],
    pub notices: &'a [Notice],
    pub history: &'a [Record],
    pub program: Option<IncludedProgram>,
    pub environments: &'a [PythonListing],
    pub asks_for_environment: bool,
    pub has_more_tests: bool,
    /// The check is of another Python than the usual one.
    pub is_of_other_python: bool,
    /// The user has just named their environment, so a repair asks its question at once.
    pub follows_choice: bool,
}

impl CheckView<'_> {
    pub fn show(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        match (&self.activity, self.diagnosis) {
            (Some(activity), _) => activity.show(ui, actions),
            (None, Some(diagnosis)) => self.show_result(ui, diagnosis, actions),
            (None, None) => {
                verdict(ui, Mark::ATTENTION, "The check could not be made", |ui| {
                    ui.add_space(TINY_GAP);
                    button_row(ui, GAP, |ui| {
                        check_again(ui, true, actions);
                        self.show_way_back(ui, actions);
                    });
                });
                self.show_notices(ui, false, actions);
                self.show_fixes_in_place(ui, actions);
            }
        }
    }

    fn show_result(&self, ui: &mut Ui, diagnosis: &Diagnosis, actions: &mut Vec<Action>) {
        let is_problem = |index: &usize| diagnosis.findings[*index].severity != Severity::Note;
        let offers = || {
            self.offers
                .iter()
                .filter(|offer| is_problem(&offer.finding))
        };

        let settings: Vec<usize> = offers()
            .filter(|offer| offer.fix.consent() == Consent::Tried)
            .map(|offer| offer.finding)
            .collect();
        let has_steps = |index: &usize| {
            diagnosis.findings[*index]
                .fixes
                .first()
                .is_some_and(|fix| !fix.steps.is_empty())
        };
        let first_with_steps = (0..diagnosis.findings.len())
            .filter(is_problem)
            .find(has_steps);
        let main = offers()
            .map(|offer| offer.finding)
            .next()
            .or(first_with_steps);
        let is_ready = diagnosis.verdict == Verdict::Ready;
        let has_server = self
            .program
            .as_ref()
            .is_some_and(IncludedProgram::can_be_started);
        let is_question = is_ready && self.asks_for_environment;
        let mark = if is_question {
            Mark::QUESTION
        } else if is_ready && diagnosis.has_warning() {
            Mark::ATTENTION
        } else {
            diagnosis.verdict.into()
        };
        verdict(ui, mark, &diagnosis.headline, |ui| {
            text::secondary(ui, &diagnosis.coverage);
            ui.add_space(TINY_GAP);
            button_row(ui, GAP, |ui| {
                let all = format!("Fix {} problems", settings.len());
                if settings.len() > 1 && Button::filled(&all).pressed(ui) {
                    actions.push(Action::Fix(settings.clone()));
                }
                check_again(ui, !is_ready && main.is_none() && !has_server, actions);
                if is_ready && self.has_more_tests {
                    test_more(ui, actions);
                }
                if Button::outlined("Save report…")
                    .icon(Icon::Document)
                    .pressed(ui)
                {
                    actions.push(Action::Go(Page::Report));
                }
                self.show_way_back(ui, actions);
            });
        });
        self.show_notices(ui, main.is_none(), actions);
        let findings = Findings {
            offers: self.offers,
            main: main.filter(|_| settings.len() < 2),
            is_this_machine: true,
            asks_at_once: self.follows_choice,
            ..Findings::read_only(diagnosis)
        };
        if is_question {
            environments::show_choice(ui, self.environments, actions);
        }
        findings.show_problems(ui, actions);
        if self.asks_for_environment && !is_question {
            text::section(ui, "Do you work in another Python environment?");
            environments::show_choice(ui, self.environments, actions);
        }
        status_cards(ui, "What was checked", &diagnosis.cards);
        findings.show_notes(ui, actions);
        self.show_fixes_in_place(ui, actions);
        if is_ready
            && self
                .environments
                .iter()
                .all(|python| python.frameworks.is_empty())
        {
            setup::show_invitation(ui, actions);
        }
    }

    fn show_way_back(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        if self.is_of_other_python && Button::outlined("Test the usual Python").pressed(ui) {
            actions.push(Action::TestPython(None));
        }
    }

    fn show_notices(&self, ui: &mut Ui, is_program_main: bool, actions: &mut Vec<Action>) {
        self.notices
            .iter()
            .for_each(|notice| notice.show(ui, actions));
        self.program
            .iter()
            .for_each(|program| program.show(ui, is_program_main, actions));
    }

    fn show_fixes_in_place(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let is_announced = |id: &str| {
            self.notices
                .iter()
                .any(|notice| notice.fix.as_deref() == Some(id))
        };
        let earlier = |record: &&Record| {
            record.can_be_undone && !record.has_lapsed && !is_announced(&record.id)
        };
        for (index, record) in self.history.iter().filter(earlier).enumerate() {
            if index == 0 {
                text::section(ui, "Fixes in place");
            }
            history::show_record(ui, record, true, actions);
        }
    }
}

fn check_again(ui: &mut Ui, is_main: bool, actions: &mut Vec<Action>) {
    if Button::filled_if(is_main, "Check again")
        .icon(Icon::Repeat)
        .pressed(ui)
    {
        actions.push(Action::CheckAgain);
    }
}

fn test_more(ui: &mut Ui, actions: &mut Vec<Action>) {
    let about = "Also tests compiling for the graphics card, which takes a minute or two.";
    if ui
        .add(Button::outlined("Test more").icon(Icon::Plus))
        .on_hover_text(about)
        .clicked()
    {
        actions.push(Action::TestMore);
    }
}
