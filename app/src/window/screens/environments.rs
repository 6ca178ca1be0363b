//! "Environments": each Python on this computer, and the question of which one matters.

use egui::Ui;
use gpu_ready_core::PythonListing;

use super::activity::Activity;
use super::notice::Notice;
use super::{Action, Page, Purpose, page_heading, setup};
use crate::window::theme::{CARD_PADDING, GAP, TINY_GAP, Tone};
use crate::window::widgets::{
    Button, Icon, Mark, button_row, copyable, disclosure, group, list, notice, pill, row, text,
    under_row,
};

/// More than this would push the result out of the window.
const MOST_CHOICES: usize = 5;

#[derive(Default)]
pub struct EnvironmentsView<'a> {
    /// `None` while they are being looked for.
    pub listings: Option<&'a [PythonListing]>,
    /// "Test all", while it runs.
    pub testing: Option<Activity>,
    pub notices: &'a [Notice],
    /// A fix is being made, which no test may interrupt.
    pub is_changing: bool,
}

pub fn uses_gpu(python: &PythonListing) -> bool {
    !python.frameworks.is_empty()
}

impl EnvironmentsView<'_> {
    pub fn show(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let lead = "Each has its own packages, so one can work while another does not.";
        page_heading(ui, "Python environments", lead);
        let Some(listings) = self.listings else {
            return notice(ui, Mark::Busy, |ui| {
                text::title(ui, "Looking for environments…")
            });
        };
        let (main, others): (Vec<_>, Vec<_>) = (listings.iter())
            .partition(|python| uses_gpu(python) || python.broken.is_some() || python.is_chosen);
        button_row(ui, GAP, |ui| {
            if let Some(activity) = &self.testing {
                activity.show_cancel(ui, actions);
                return activity.show_step(ui);
            }
            let test_all = Button::filled("Test all")
                .icon(Icon::Play)
                .enabled(!self.is_changing);
            if listings.iter().any(uses_gpu) && test_all.pressed(ui) {
                actions.push(Action::TestAllPythons);
            }
            if Button::outlined("Add a folder…")
                .icon(Icon::Folder)
                .pressed(ui)
            {
                actions.push(Action::Choose(Purpose::Environment));
            }
        });
        ui.add_space(GAP);
        self.notices
            .iter()
            .for_each(|notice| notice.show(ui, actions));
        if !main.is_empty() {
            list(ui, main, |ui, python| self.show_one(ui, python, actions));
        }
        if !listings.iter().any(uses_gpu) {
            setup::show_invitation(ui, actions);
        }
        let more = format!("{} with no tools for a graphics card", others.len());
        if !others.is_empty() && disclosure(ui, &more, "environments") {
            list(ui, others, |ui, python| self.show_one(ui, python, actions));
        }
    }

    fn show_one(&self, ui: &mut Ui, python: &PythonListing, actions: &mut Vec<Action>) {
        let (key, can_test) = (
            python.interpreter.to_string_lossy(),
            python.broken.is_none(),
        );
        let is_free = !self.is_changing && self.testing.is_none();
        group(ui, &key, &python.name, |ui| {
            show_row(ui, python, |ui| {
                if can_test && Button::outlined("Test").enabled(is_free).pressed(ui) {
                    actions.push(Action::TestPython(Some(python.interpreter.clone())));
                }
            });
            under_row(ui, |ui| {
                let shows_details = button_row(ui, CARD_PADDING, |ui| {
                    let choose = Button::link("I work in this one").enabled(is_free);
                    if python.is_chosen {
                        pill(ui, "You work in this one", Tone::Accent);
                    } else if can_test && choose.pressed(ui) {
                        actions.push(Action::WorkIn(python.interpreter.clone()));
                    }
                    disclosure(ui, "Details", &key)
                });
                if shows_details {
                    copyable(ui, &details(python));
                }
            });
        });
    }
}

/// The answers to "Which Python environment do you work in?", one click each.
pub fn show_choice(ui: &mut Ui, listings: &[PythonListing], actions: &mut Vec<Action>) {
    let choices = listings.iter().filter(|python| uses_gpu(python));
    list(ui, choices.clone().take(MOST_CHOICES), |ui, python| {
        group(
            ui,
            &python.interpreter.to_string_lossy(),
            &python.name,
            |ui| {
                show_row(ui, python, |ui| {
                    let name = format!("I work in {}", python.name);
                    if ui
                        .add(Button::outlined("I work in this one"))
                        .accessible_name(name)
                        .clicked()
                    {
                        actions.push(Action::WorkIn(python.interpreter.clone()));
                    }
                });
            },
        );
    });
    ui.add_space(-GAP);
    button_row(ui, CARD_PADDING, |ui| {
        if Button::link("Not sure? Check my notebook")
            .icon(Icon::Book)
            .pressed(ui)
        {
            actions.push(Action::Go(Page::Notebook));
        }
        if Button::link("Test all").icon(Icon::Play).pressed(ui) {
            actions.push(Action::TestAllPythons);
        }
        let all = match choices.count().saturating_sub(MOST_CHOICES) {
            0 => "Another one".to_owned(),
            hidden => format!("{hidden} more"),
        };
        if Button::link(&all).icon(Icon::Layers).pressed(ui) {
            actions.push(Action::Go(Page::Environments));
        }
    });
    ui.add_space(TINY_GAP);
}

fn show_row(ui: &mut Ui, python: &PythonListing, trailing: impl FnOnce(&mut Ui)) {
    let version = python
        .version
        .iter()
        .map(|version| format!("Python {version}"));
    let contents: Vec<String> = (python.frameworks.iter().map(ToString::to_string))
        .chain(version)
        .chain([python.kind.word().to_owned()])
        .collect();
    let about = format!("{}\n{}", contents.join("  ·  "), python.summary());
    row(ui, python.status().into(), &python.name, &about, trailing);
}

fn details(python: &PythonListing) -> String {
    let mut lines = vec![format!("Python: {}", python.interpreter.display())];
    lines.extend(
        python
            .is_default
            .then(|| "A new terminal uses it.".to_owned()),
    );
    lines.extend(
        python
            .kernels
            .iter()
            .map(|kernel| format!("In Jupyter: {kernel}")),
    );
    lines.extend(
        python
            .last_result
            .iter()
            .map(|result| format!("Tested: {}", result.checked_at)),
    );
    lines.join("\n")
}
