//! Runs one check, fix or undo at a time, and holds what the last one found.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use egui::Context;
use gpu_ready_core::{Cancel, Check, Options, Program, PythonListing, SetupPlan};

use super::notices;
use super::pythons::Pythons;
use super::screens::activity::{Activity, Work};
use super::screens::check::CheckView;
use super::screens::environments::{EnvironmentsView, uses_gpu};
use super::screens::history::Record;
use super::screens::notice::Notice;
use super::screens::program::{IncludedProgram, Server};
use super::task::{Task, finished};
use super::work::{self, Checked, Event, Request, Worker};

struct Running {
    activity: Activity,
    start: Instant,
    cancel: Cancel,
    events: Receiver<Event>,
    task: Task<Checked>,
}

pub struct Session {
    pub pythons: Pythons,
    context: Context,
    options: Options,
    running: Option<Running>,
    /// Starts when the running work has stopped.
    next: Option<Request>,
    /// How many requests have been started.
    turn: u64,
    /// The latest request was the choice of an environment.
    follows_choice: bool,
    checked: Option<Checked>,
    notices: Vec<Notice>,
    history: Result<Vec<Record>, String>,
    reading_history: Option<Task<Vec<Record>>>,
    /// The user's program, while they try it.
    server: Option<(Cancel, Task<String>)>,
}

impl Session {
    pub fn new(context: &Context) -> Self {
        Self {
            pythons: Pythons::default(),
            context: context.clone(),
            options: Options::default(),
            running: None,
            next: None,
            turn: 0,
            follows_choice: false,
            checked: None,
            notices: Vec::new(),
            history: Ok(Vec::new()),
            reading_history: None,
            server: None,
        }
    }

    pub fn turn(&self) -> u64 {
        self.turn
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }

    /// A change to the machine is under way, which nothing else may interrupt.
    pub fn is_changing(&self) -> bool {
        let running = self.running.iter().map(|running| running.activity.work);
        running
            .chain(self.next.iter().map(Request::work))
            .any(Work::changes_files)
    }

    pub fn finished_check(&self) -> Option<&Arc<Check>> {
        self.checked.as_ref().map(|checked| &checked.check)
    }

    pub fn history(&self) -> Result<&[Record], &str> {
        self.history.as_deref().map_err(String::as_str)
    }

    pub fn view(&self) -> CheckView<'_> {
        let check = self.finished_check();
        let server = match check {
            _ if self.server.is_some() => Some(Server::Running),
            Some(check) if check.program_keeps_running() => Some(Server::Stopped),
            _ => None,
        };
        let included = |program: &Program| {
            let name = program
                .command
                .first()
                .map(Path::new)
                .and_then(Path::file_name);
            IncludedProgram {
                name: name.unwrap_or_default().to_string_lossy().into(),
                server,
            }
        };
        CheckView {
            activity: self.activity(),
            diagnosis: check.map(|check| check.diagnosis()),
            offers: self.checked.as_ref().map_or(&[], |checked| &checked.offers),
            notices: &self.notices,
            history: self.history().unwrap_or_default(),
            program: self.options.program.as_ref().map(included),
            environments: check.map_or(&[], |check| check.environments()),
            asks_for_environment: check.is_some_and(|check| check.asks_for_environment()),
            has_more_tests: check.is_some_and(|check| check.has_more_tests()),
            is_of_other_python: self.options.python.is_some(),
            follows_choice: self.follows_choice,
        }
    }

    pub fn environments_view(&self) -> EnvironmentsView<'_> {
        EnvironmentsView {
            listings: self.pythons.listings.as_deref(),
            testing: self
                .activity()
                .filter(|activity| activity.work == Work::TestingAll),
            notices: self.pythons.notice.as_slice(),
            is_changing: self.is_changing(),
        }
    }

    fn activity(&self) -> Option<Activity> {
        self.running.as_ref().map(|running| Activity {
            elapsed: running.start.elapsed(),
            is_stopping: running.cancel.is_cancelled(),
            ..running.activity.clone()
        })
    }

    pub fn check_again(&mut self) {
        self.request(Request::Check);
    }

    pub fn test_program(&mut self, program: Option<Program>) {
        self.options.program = program;
        self.check_again();
    }

    pub fn test_python(&mut self, interpreter: Option<PathBuf>) {
        (self.options.python, self.options.compile_tests) = (interpreter, false);
        self.check_again();
    }

    pub fn work_in(&mut self, interpreter: PathBuf) {
        (self.options.python, self.options.compile_tests) = (None, false);
        self.request(Request::Choose(interpreter));
    }

    pub fn test_all(&mut self) {
        let can_be_tested = |python: &&PythonListing| uses_gpu(python) && python.broken.is_none();
        let listings = self.pythons.listings.iter().flatten().filter(can_be_tested);
        self.request(Request::TestAll(listings.cloned().collect()));
    }

    pub fn test_more(&mut self) {
        self.options.compile_tests = true;
        self.check_again();
    }

    pub fn set_up(&mut self, plan: SetupPlan) {
        self.options = Options::default();
        self.request(Request::SetUp(Box::new(plan)));
    }

    pub fn fix(&mut self, findings: Vec<usize>) {
        if let Some(check) = self.finished_check() {
            self.request(Request::Fix(Arc::clone(check), findings));
        }
    }

    pub fn undo(&mut self, id: String) {
        self.request(Request::Undo(id));
    }

    pub fn cancel(&self) {
        self.running
            .iter()
            .for_each(|running| running.cancel.cancel());
    }

    pub fn start_program(&mut self) {
        let Some(check) = self
            .finished_check()
            .cloned()
            .filter(|_| self.server.is_none())
        else {
            return;
        };
        let cancel = Cancel::default();
        let stop = cancel.clone();
        self.server = Some((
            cancel,
            Task::start(&self.context, move || check.keep_program_running(&stop)),
        ));
    }

    pub fn stop_program(&self) {
        self.server.iter().for_each(|(cancel, _)| cancel.cancel());
    }

    pub fn read_history(&mut self) {
        self.reading_history = Some(Task::start(&self.context, work::history));
    }

    /// Takes in what the work has reported since the last frame.
    pub fn update(&mut self) {
        self.pythons.update(&self.context);
        if let Some(history) = finished(&mut self.reading_history) {
            self.history = history;
        }
        if let Some((cancel, task)) = &self.server
            && let Some(ending) = task.result()
        {
            self.notices
                .extend((!cancel.is_cancelled()).then(|| notices::program_ended(ending)));
            self.server = None;
        }
        let Some(running) = &mut self.running else {
            return;
        };
        // Asked first, so that no event sent before the end is missed.
        let result = running.task.result();
        for event in running.events.try_iter() {
            match event {
                Event::Began(work) => running.activity.work = work,
                Event::Progress(progress) => {
                    (running.activity.step, running.activity.cards) =
                        (progress.step, progress.cards);
                }
                Event::Notice(notice) => self.notices.push(notice),
                Event::Environments(listings) => self.pythons.listings = Some(listings),
                Event::History(history) => (self.history, self.reading_history) = (history, None),
            }
        }
        let Some(result) = result else { return };
        self.running = None;
        match result {
            Ok(checked) => self.checked = Some(checked),
            Err(reason) => self
                .notices
                .push(Notice::failure("Something got in the way", &reason)),
        }
        if let Some(request) = self.next.take() {
            // The user has not yet seen what came of the work before it.
            let unseen = std::mem::take(&mut self.notices);
            self.start(request);
            self.notices = unseen;
        }
    }

    fn request(&mut self, request: Request) {
        if self.running.is_none() {
            return self.start(request);
        }
        if !self.is_changing() {
            self.cancel();
        }
        // Every request ends with a check anyway, and must not be lost to a later wish for one.
        if self.next.is_none() || !matches!(request, Request::Check) {
            self.next = Some(request);
        }
    }

    fn start(&mut self, request: Request) {
        let activity = Activity::starting(request.work());
        self.follows_choice = matches!(request, Request::Choose(_));
        let (sender, events) = channel();
        let (cancel, options) = (Cancel::default(), self.options.clone());
        let (stop, context) = (cancel.clone(), self.context.clone());
        self.stop_program();
        let server = self.server.take();
        let task = Task::start(&self.context, move || {
            // The user's program never runs twice at once.
            server.iter().for_each(|(_, server)| server.wait());
            let report = |event| {
                // The receiver lives until the work has ended.
                sender.send(event).ok();
                context.request_repaint();
            };
            Worker {
                options: &options,
                cancel: &stop,
                report: &report,
            }
            .perform(request)
        });
        self.running = Some(Running {
            activity,
            start: Instant::now(),
            cancel,
            events,
            task,
        });
        self.turn += 1;
        self.checked = None;
        self.notices.clear();
    }
}

impl Drop for Session {
    /// Leaves no child behind. A cancelled fix takes itself back, and an undo runs to its end.
    fn drop(&mut self) {
        self.cancel();
        self.stop_program();
        self.running.iter().for_each(|running| running.task.wait());
        self.server.iter().for_each(|(_, server)| server.wait());
    }
}
