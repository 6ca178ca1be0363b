//! Gathers what each page shows.

use std::path::Path;

use egui::Ui;
use gpu_ready_core::{Circumstances, PythonListing};

use super::App;
use crate::window::screens::check::CheckView;
use crate::window::screens::{
    Action, Page, add, app, apps, card, changes, explain, guide, help, home, notebook, opened,
    program, settings, setup, speed, symptoms,
};
use crate::window::session::Subject;

impl App {
    pub(super) fn show_page(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let subject = self.subject_of(&self.page);
        let (is_idle, is_changing) = (!self.session.is_busy(), self.session.is_changing());
        let view = self.view(&subject);
        match &self.page {
            Page::Home => home::show(ui, &view, actions),
            Page::Error => self.show_error(ui, &subject, actions),
            Page::Slow => match &self.gauge.observation {
                Some(seen) => symptoms::show_observation(ui, seen, &view, actions),
                None => symptoms::show_watch(ui, self.gauge.view(), &view, actions),
            },
            Page::OutOfMemory => {
                symptoms::show_out_of_memory(ui, self.gauge.view(), &view, actions)
            }
            Page::Crashes => symptoms::show_crashes(ui, &view, actions),
            Page::Apps => apps::show(ui, &view, actions),
            Page::App(id) => match view.apps.iter().find(|app| app.id == *id) {
                Some(app) => app::show(ui, &view, app, self.opener.has_opened(id), actions),
                None => actions.push(Action::Go(Page::Apps)),
            },
            Page::Python(path) => app::show_python(
                ui,
                &view,
                &self.python(path),
                subject != Subject::Computer,
                actions,
            ),
            Page::Program if subject == Subject::Computer => {
                program::show(ui, &mut self.program, is_changing, actions)
            }
            Page::Program => program::show_result(ui, &view, self.session.server(), actions),
            Page::Notebook => notebook::show(ui, &self.notebook.view, actions),
            Page::Add => add::show(ui, actions),
            Page::Setup => {
                self.planner
                    .update(&self.context, self.session.check(&subject), !is_idle);
                setup::show(ui, &self.planner.view, actions);
            }
            Page::Card => card::show(ui, self.gauge.view(), &self.speed.view, is_idle, actions),
            Page::Speed => speed::show(ui, &self.speed.view, self.machine, is_idle, actions),
            Page::Changes => changes::show(
                ui,
                self.history.as_deref().map_err(String::as_str),
                view.apps,
                !is_changing,
                actions,
            ),
            Page::Help => self.show_help(ui, actions),
            Page::Opened => opened::show(ui, &self.opened, actions),
            Page::Settings => settings::show(
                ui,
                !self.has_shortcut && self.adding_shortcut.is_none(),
                actions,
            ),
            Page::Guide => guide::show(ui, guide::GUIDE),
        }
    }

    fn show_error(&mut self, ui: &mut Ui, subject: &Subject, actions: &mut Vec<Action>) {
        let mut shown = std::mem::take(&mut self.explainer.view);
        let view = self.view(subject);
        if let Some(answer) =
            self.explainer
                .answer(self.error_origin(), &view, *subject != Subject::Computer)
        {
            shown.answer = Some(Ok(answer));
        }
        explain::show(ui, &mut shown, &view, actions);
        self.explainer.view = shown;
    }

    fn show_help(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let check = self
            .session
            .check(&self.reported)
            .or(self.session.check(&Subject::Computer));
        self.reporter
            .update(&self.context, check, self.explainer.error_text());
        self.reporter.view.is_waiting = self.session.is_busy() || check.is_some();
        let form = self.reporter.view.form.clone();
        help::show(ui, &mut self.reporter.view, actions);
        if form != self.reporter.view.form {
            self.context.request_repaint();
        }
    }

    pub(super) fn error_origin(&self) -> Option<Page> {
        self.explainer
            .origin(&self.inventory.apps, &self.inventory.pythons)
    }

    /// The check that a page shows, and that its buttons act on.
    pub(super) fn subject_of(&self, page: &Page) -> Subject {
        let own = match page {
            Page::Python(path) => Some(Subject::Python(path.clone())),
            Page::Program => self.session.program().cloned(),
            Page::Error => self.error_origin().map(|origin| self.subject_of(&origin)),
            _ => None,
        };
        own.filter(|own| self.session.slot(own).is_some())
            .unwrap_or(Subject::Computer)
    }

    /// An error can name one that no search has found.
    pub(super) fn python(&self, interpreter: &Path) -> PythonListing {
        let listed = self
            .inventory
            .pythons
            .iter()
            .find(|it| it.interpreter == interpreter);
        listed.cloned().unwrap_or_else(|| {
            let mut python = PythonListing::default();
            (python.name, python.interpreter) = ("That Python".to_owned(), interpreter.to_owned());
            python
        })
    }

    fn view(&self, subject: &Subject) -> CheckView<'_> {
        let session = &self.session;
        let (slot, check) = (session.slot(subject), session.check(subject));
        let is_computer = *subject == Subject::Computer;
        let mut known = Circumstances::default();
        known.cards = &self.gauge.cards;
        known.speed_test = self.speed.recent.as_ref();
        known.watched = self.gauge.observation.as_ref();
        known.app_on_processor = self.opener.app_on_processor();
        if is_computer {
            known.program = session
                .program()
                .and_then(|it| session.check(it))
                .map(|it| it.diagnosis());
            known.notebook = self
                .notebook
                .view
                .result
                .as_ref()
                .map(|(_, diagnosis)| diagnosis);
        }
        let has_notices = !is_computer || self.page == Page::Home || self.page == self.asking_page;
        CheckView {
            activity: session.activity(subject),
            diagnosis: check.map(|check| check.diagnosis()),
            offers: slot
                .and_then(|slot| slot.checked.as_ref())
                .map_or(&[], |it| &it.offers),
            notices: slot
                .filter(|_| has_notices)
                .map_or(&[], |slot| &slot.notices),
            known,
            machine: self.machine,
            apps: &self.inventory.apps,
            pythons: &self.inventory.pythons,
            program: session.program().and_then(Subject::program_name),
            asks_for_environment: is_computer
                && check.is_some_and(|check| check.asks_for_environment()),
            has_more_tests: (!is_computer || self.page == Page::Home)
                && check.is_some_and(|it| it.has_more_tests()),
            is_changing: session.is_changing(),
        }
    }
}
