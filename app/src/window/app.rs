//! Joins the screens to the work that they ask for.

use std::path::PathBuf;

use egui::{Context, Key, Modifiers, Ui, ViewportCommand};
use gpu_ready_core::{Error, OpenedReport};

use super::chooser::{Answer, Chooser, Request};
use super::explainer::Explainer;
use super::health_tester::HealthTester;
use super::notebook::Notebook;
use super::planner::Planner;
use super::reporter::Reporter;
use super::screens::navigation::{Alert, Navigation};
use super::screens::opened::OpenedView;
use super::screens::picker::Goal;
use super::screens::program::ProgramForm;
use super::screens::{self, Action, Page, Purpose};
use super::session::Session;
use super::task::{Task, finished};
use super::widgets::Mark;
use super::wording::Plain;
use super::{Start, appearance};

/// With Ctrl, each opens the page in its place in the sidebar. Ctrl+0 zooms, so Health has none.
const PAGE_KEYS: [Key; 9] = {
    use Key::{Num1, Num2, Num3, Num4, Num5, Num6, Num7, Num8, Num9};
    [Num1, Num2, Num3, Num4, Num5, Num6, Num7, Num8, Num9]
};

pub struct App {
    context: Context,
    page: Page,
    session: Session,
    program: ProgramForm,
    explainer: Explainer,
    health: HealthTester,
    notebook: Notebook,
    planner: Planner,
    reporter: Reporter,
    opened: OpenedView,
    opening: Option<Task<OpenedReport>>,
    chooser: Option<(Purpose, Chooser)>,
    /// A browser, terminal or file manager that is being started.
    errand: Option<Task<()>>,
    has_shortcut: bool,
    adding_shortcut: Option<Task<Vec<String>>>,
    alert: Option<Alert>,
}

impl App {
    pub fn new(context: &Context, start: Start) -> Self {
        appearance::restore(context);
        let mut app = Self {
            context: context.clone(),
            page: Page::Check,
            session: Session::new(context),
            program: ProgramForm::default(),
            explainer: Explainer::default(),
            health: HealthTester::default(),
            notebook: Notebook::default(),
            planner: Planner::default(),
            reporter: Reporter::new(),
            opened: OpenedView::Empty,
            opening: None,
            chooser: None,
            errand: None,
            has_shortcut: gpu_ready_core::has_shortcut(),
            adding_shortcut: None,
            alert: None,
        };
        match start {
            Start::Check => app.go(Page::Check),
            Start::Report(path) => app.use_path(Purpose::OpenReport, path),
        }
        app
    }

    pub fn show(&mut self, ui: &mut Ui) {
        self.collect_results();
        let mut actions = Vec::new();
        self.read_window_input(&mut actions);
        let has_picker = self.has_picker();
        // Something new on a page is shown from the top.
        let key = match self.page {
            _ if has_picker => "picker".to_owned(),
            Page::Check => format!("check {}", self.session.turn()),
            Page::Report => format!("report {}", self.reporter.view.delivery.is_some()),
            page => page.name().to_owned(),
        };
        let navigation = Navigation {
            page: self.page,
            key,
            alert: self.alert.clone(),
            offers_shortcut: !self.has_shortcut && self.adding_shortcut.is_none(),
        };
        navigation.show(ui, &mut actions, |ui, actions| match &mut self.chooser {
            Some((_, chooser)) if has_picker => chooser.show(ui),
            _ => self.show_page(ui, actions),
        });
        for action in actions {
            self.act(action);
            self.context.request_repaint();
        }
    }

    fn has_picker(&self) -> bool {
        self.chooser
            .as_ref()
            .is_some_and(|(_, chooser)| chooser.has_picker())
    }

    fn show_page(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let session = &self.session;
        let check = session.finished_check();
        match self.page {
            Page::Check => session.view().show(ui, actions),
            Page::Program => {
                screens::program::show(ui, &mut self.program, session.is_changing(), actions);
            }
            Page::Explain => {
                self.explainer.take_paste(&self.context);
                self.explainer
                    .update(check.map(|check| check.diagnosis()), session.is_busy());
                screens::explain::show(ui, &mut self.explainer.view, actions);
            }
            Page::Health => {
                screens::health::show(ui, &self.health.view, !session.is_busy(), actions)
            }
            Page::History => {
                screens::history::show(ui, session.history(), !session.is_changing(), actions);
            }
            Page::Environments => session.environments_view().show(ui, actions),
            Page::Notebook => screens::notebook::show(ui, &self.notebook.view, actions),
            Page::Setup => {
                self.planner.update(&self.context, check, session.is_busy());
                screens::setup::show(ui, &self.planner.view, actions);
            }
            Page::Report => {
                self.reporter
                    .update(&self.context, check, self.explainer.error_text());
                self.reporter.view.is_waiting = session.is_busy() || check.is_some();
                let form = self.reporter.view.form.clone();
                screens::report::show(ui, &mut self.reporter.view, actions);
                if form != self.reporter.view.form {
                    self.context.request_repaint();
                }
            }
            Page::Opened => screens::opened::show(ui, &self.opened, actions),
        }
    }

    fn collect_results(&mut self) {
        self.session.update();
        // Side by side, each would spoil the other's result.
        if self.session.is_busy() {
            self.health.stop();
        }
        if self.health.update() {
            self.reporter.forget();
        }
        if self.notebook.update(&self.context) && self.page != Page::Notebook {
            self.tell(
                Mark::INFORMATION,
                "a new result is waiting under Check my notebook",
            );
        }
        if let Some(result) = finished(&mut self.opening) {
            self.opened = result.map_or_else(OpenedView::Refused, OpenedView::from);
        }
        if let Some(failure) = self
            .reporter
            .failure()
            .or_else(|| finished(&mut self.errand)?.err())
        {
            self.tell(Mark::ATTENTION, &failure);
        }
        if let Some(result) = finished(&mut self.adding_shortcut) {
            self.has_shortcut = gpu_ready_core::has_shortcut();
            match result {
                Ok(sentences) => self.tell(Mark::WORKING, &sentences.join(" ")),
                Err(reason) => self.tell(Mark::ATTENTION, &reason),
            }
        }
        if let Some((purpose, chooser)) = &mut self.chooser
            && let Some(answer) = chooser.poll()
        {
            let purpose = *purpose;
            self.chooser = None;
            if let Answer::Chosen(path) = answer {
                self.use_path(purpose, path);
            }
        }
    }

    fn read_window_input(&mut self, actions: &mut Vec<Action>) {
        let context = self.context.clone();
        let is_pressed = |key| context.input_mut(|it| it.consume_key(Modifiers::COMMAND, key));
        actions.extend(appearance::shortcut(&context).map(Action::Appearance));
        let numbered = Page::all().filter(|page| *page != Page::Health);
        let page = numbered.zip(PAGE_KEYS).find(|(_, key)| is_pressed(*key));
        actions.extend(page.map(|(page, _)| Action::Go(page)));
        if is_pressed(Key::Q) {
            context.send_viewport_cmd(ViewportCommand::Close);
        }
        let dropped = context.input(|it| Some(it.raw.dropped_files.first()?.path().to_owned()));
        if let Some(path) = dropped {
            self.use_path(self.page.purpose_of(&path), path);
        }
    }

    fn act(&mut self, action: Action) {
        let session = &mut self.session;
        let page = self.page;
        let next_page = match action {
            Action::Go(page) => Some(page),
            // The error's page shows by itself what the test says about each cause.
            Action::TestPython(_) if page == Page::Explain => None,
            Action::Undo(_) | Action::TestProgram(_) | Action::TestPython(_) => Some(Page::Check),
            Action::WorkIn(_) | Action::SetUp => Some(Page::Check),
            Action::PlanSetup(_) => Some(Page::Setup),
            _ => None,
        };
        match action {
            Action::Go(_) => {}
            Action::CheckAgain => session.check_again(),
            Action::TestMore => session.test_more(),
            Action::Cancel => session.cancel(),
            Action::Fix(findings) => session.fix(findings),
            Action::Undo(id) => session.undo(id),
            Action::TestProgram(program) => session.test_program(Some(program)),
            Action::LeaveProgramOut => session.test_program(None),
            Action::StartProgram => session.start_program(),
            Action::StopProgram => session.stop_program(),
            Action::TestPython(interpreter) => session.test_python(interpreter),
            Action::TestAllPythons => session.test_all(),
            Action::WorkIn(interpreter) => session.work_in(interpreter),
            Action::TestHealth => self.health.start(&self.context),
            Action::StopHealth => self.health.stop(),
            Action::CopyCell => self.notebook.copy_cell(&self.context),
            Action::PlanSetup(framework) => self.planner.want(framework),
            Action::SetUp => self
                .planner
                .take_plan()
                .into_iter()
                .for_each(|it| session.set_up(it)),
            Action::Paste => self.explainer.paste(&self.context),
            Action::Explain => self.explainer.explain_text(&self.context),
            Action::CopyReport => self.reporter.copy(&self.context),
            Action::Choose(purpose) => self.choose(purpose),
            Action::OpenLink(link) => self.run_errand(move || gpu_ready_core::open_link(&link)),
            Action::OpenTerminal(place) => {
                self.run_errand(move || gpu_ready_core::open_terminal(place));
            }
            Action::Reveal(path) => self.run_errand(move || gpu_ready_core::reveal_file(&path)),
            Action::AddShortcut => {
                self.tell(Mark::Busy, "adding the shortcut");
                let adding = Task::start(&self.context, gpu_ready_core::install_shortcut);
                self.adding_shortcut = Some(adding);
            }
            Action::Appearance(change) => appearance::apply(&self.context, change),
            Action::DismissAlert => self.alert = None,
        }
        next_page.into_iter().for_each(|page| self.go(page));
    }

    fn go(&mut self, page: Page) {
        (self.page, self.chooser, self.alert) = (page, None, None);
        self.session.pythons.notice = None;
        // The next Tab goes to the first control of the page.
        self.context.memory_mut(|memory| memory.stop_text_input());
        match page {
            Page::History => self.session.read_history(),
            Page::Environments => self.session.pythons.refresh(&self.context),
            _ => {}
        }
        // Someone who only opens a report has not asked for a check of their own machine.
        if page != Page::Opened && self.session.turn() == 0 {
            self.session.check_again();
        }
    }

    fn choose(&mut self, purpose: Purpose) {
        let (title, goal) = match purpose {
            Purpose::Program => ("Choose your program", Goal::File),
            Purpose::WorkingFolder => ("Choose the working folder", Goal::Folder),
            Purpose::Environment => ("Choose an environment, or its project", Goal::Folder),
            Purpose::SetupFolder => ("Choose where the environment goes", Goal::Folder),
            Purpose::ErrorLog => ("Choose a log or a notebook", Goal::File),
            Purpose::SaveReport => ("Save the report", Goal::NewFile),
            Purpose::OpenReport => ("Choose a report", Goal::File),
        };
        let name = if goal == Goal::NewFile {
            self.reporter.file_name()
        } else {
            String::new()
        };
        let starts_in_downloads = matches!(purpose, Purpose::SaveReport | Purpose::OpenReport);
        let request = Request {
            title,
            goal,
            name,
            starts_in_downloads,
        };
        self.chooser = Some((purpose, Chooser::start(&self.context, request)));
        self.alert = None;
    }

    fn use_path(&mut self, purpose: Purpose, path: PathBuf) {
        match purpose {
            Purpose::Program => {
                self.program.file = path.to_string_lossy().into_owned();
                self.go(Page::Program);
            }
            Purpose::WorkingFolder => self.program.folder = path.to_string_lossy().into_owned(),
            Purpose::Environment => self.session.pythons.add(&self.context, path),
            Purpose::SetupFolder => self.planner.place_in(path),
            Purpose::ErrorLog => {
                self.explainer.explain_file(&self.context, path);
                self.go(Page::Explain);
            }
            Purpose::SaveReport => self.reporter.save(&self.context, path),
            Purpose::OpenReport => {
                self.opened = OpenedView::Reading;
                self.opening = Some(Task::start(&self.context, move || {
                    OpenedReport::open(&path)
                }));
                self.go(Page::Opened);
            }
        }
    }

    fn run_errand(&mut self, errand: impl FnOnce() -> Result<(), Error> + Send + 'static) {
        self.alert = None;
        self.errand = Some(Task::start(&self.context, errand));
    }

    fn tell(&mut self, mark: Mark, message: &str) {
        self.alert = Some(Alert {
            mark,
            message: Plain::of(message),
        });
    }
}

impl Drop for App {
    /// Half a shortcut is worse than none.
    fn drop(&mut self) {
        self.session.cancel();
        self.adding_shortcut.iter().for_each(Task::wait);
    }
}
