//! Runs one check, fix or undo at a time, and holds the last result of each thing that was checked.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use egui::Context;
use gpu_ready_core::{Cancel, Check, Consent, Options, Program};

use super::checked::Checked;
use super::notices;
use super::screens::activity::{Activity, Work};
use super::screens::notice::Notice;
use super::screens::program::Server;
use super::task::Task;
use super::work::{Event, Request, Worker};

/// What a check is of.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// With its apps and its usual Python.
    Computer,
    Python(PathBuf),
    Program(Program),
}

impl Subject {
    pub fn program_name(&self) -> Option<&str> {
        let Self::Program(program) = self else {
            return None;
        };
        Path::new(program.command.first()?).file_name()?.to_str()
    }
}

pub struct Slot {
    pub subject: Subject,
    pub checked: Option<Checked>,
    pub notices: Vec<Notice>,
    pub wants_compile_tests: bool,
}

struct Running {
    subject: Subject,
    activity: Activity,
    start: Instant,
    cancel: Cancel,
    events: Receiver<Event>,
    task: Task<Checked>,
}

pub struct Session {
    /// The ids of the apps that the user has had tested, which every later check tests too.
    pub tested_apps: Vec<String>,
    context: Context,
    slots: Vec<Slot>,
    running: Option<Running>,
    /// Starts when the running work has stopped.
    next: Option<(Subject, Work, Request)>,
    /// The computer is checked again as soon as nothing else is to do.
    is_stale: bool,
    /// How many requests the user has made.
    turn: u64,
    /// The user's program, while they try it.
    server: Option<(Cancel, Task<String>)>,
}

impl Session {
    pub fn new(context: &Context) -> Self {
        Self {
            tested_apps: Vec::new(),
            context: context.clone(),
            slots: Vec::new(),
            running: None,
            next: None,
            is_stale: false,
            turn: 0,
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
        let running = self.running.iter().map(|running| &running.activity.work);
        running
            .chain(self.next.iter().map(|(_, work, _)| work))
            .any(Work::changes_files)
    }

    pub fn slot(&self, subject: &Subject) -> Option<&Slot> {
        self.slots.iter().find(|slot| slot.subject == *subject)
    }

    pub fn slot_mut(&mut self, subject: &Subject) -> &mut Slot {
        let index = self
            .slots
            .iter()
            .position(|slot| slot.subject == *subject)
            .unwrap_or_else(|| {
                self.slots.push(Slot {
                    subject: subject.clone(),
                    checked: None,
                    notices: Vec::new(),
                    wants_compile_tests: false,
                });
                self.slots.len() - 1
            });
        &mut self.slots[index]
    }

    pub fn check(&self, subject: &Subject) -> Option<&Arc<Check>> {
        Some(&self.slot(subject)?.checked.as_ref()?.check)
    }

    /// The user's own program, if it has been run.
    pub fn program(&self) -> Option<&Subject> {
        self.slots
            .iter()
            .map(|slot| &slot.subject)
            .find(|it| matches!(it, Subject::Program(_)))
    }

    pub fn forget_program(&mut self) {
        self.stop_program();
        let Some(program) = self.program().cloned() else {
            return;
        };
        self.next
            .take_if(|(subject, work, _)| *subject == program && !work.changes_files());
        if self
            .running
            .as_ref()
            .is_some_and(|it| it.subject == program)
            && !self.is_changing()
        {
            self.cancel();
        }
        self.slots.retain(|slot| slot.subject != program);
    }

    /// The work that a subject with no result is waiting for, even if that is of another.
    pub fn activity(&self, subject: &Subject) -> Option<Activity> {
        let running = self
            .running
            .as_ref()
            .filter(|_| self.check(subject).is_none())?;
        Some(Activity {
            elapsed: running.start.elapsed(),
            is_stopping: running.cancel.is_cancelled(),
            ..running.activity.clone()
        })
    }

    pub fn cancel(&self) {
        self.running
            .iter()
            .for_each(|running| running.cancel.cancel());
    }

    pub fn server(&self) -> Option<Server> {
        match self.check(self.program()?) {
            _ if self.server.is_some() => Some(Server::Running),
            check => check?.program_keeps_running().then_some(Server::Stopped),
        }
    }

    pub fn start_program(&mut self) {
        let check = self
            .program()
            .and_then(|program| self.check(program))
            .cloned();
        let Some(check) = check.filter(|_| self.server.is_none()) else {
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

    pub fn fix(&mut self, subject: &Subject, findings: Vec<usize>) {
        let Some(checked) = self.slot(subject).and_then(|slot| slot.checked.as_ref()) else {
            return;
        };
        let mut chosen = checked
            .offers
            .iter()
            .filter(|offer| findings.contains(&offer.finding));
        let work = match chosen.find(|offer| offer.fix.consent() == Consent::Download) {
            Some(repair) => {
                Work::Repairing(repair.app.clone().unwrap_or("the packages".to_owned()))
            }
            None => Work::Fixing,
        };
        self.request(
            subject,
            work,
            Request::Fix(Arc::clone(&checked.check), findings),
        );
    }

    pub fn request(&mut self, subject: &Subject, work: Work, request: Request) {
        self.turn += 1;
        self.slot_mut(subject).notices.clear();
        let Some(running) = &self.running else {
            return self.start(subject.clone(), work, request);
        };
        if !self.is_changing() {
            self.is_stale |= running.subject == Subject::Computer;
            self.cancel();
        }
        // Every request ends with a check anyway, and must not be lost to a later wish for one.
        if self.next.is_none() || !matches!(request, Request::Check) || !self.is_changing() {
            self.next = Some((subject.clone(), work, request));
        }
    }

    /// Takes in what the work has reported since the last frame, and passes on what is for others.
    pub fn update(&mut self) -> Vec<Event> {
        self.update_server();
        let mut solved = self
            .slots
            .iter_mut()
            .filter_map(|slot| Some((slot.checked.as_mut()?.update()?, slot.subject.clone())));
        if let Some((finding, subject)) = solved.next() {
            self.fix(&subject, vec![finding]);
        }
        let Some(running) = &mut self.running else {
            return Vec::new();
        };
        let mut slot = self
            .slots
            .iter_mut()
            .find(|slot| slot.subject == running.subject);
        // Asked first, so that no event sent before the end is missed.
        let (result, mut others) = (running.task.result(), Vec::new());
        for event in running.events.try_iter() {
            let activity = &mut running.activity;
            match event {
                Event::Began(work) => *activity = Activity::starting(work),
                Event::Progress(it) => {
                    (activity.step, activity.cards, activity.transfer) =
                        (it.step, it.cards, it.transfer)
                }
                Event::Notice(notice) => slot
                    .iter_mut()
                    .for_each(|slot| slot.notices.push(notice.clone())),
                other => others.push(other),
            }
        }
        let Some(result) = result else { return others };
        // A check that gave way to other work has not looked at everything.
        let gave_way = self.is_stale && running.subject == Subject::Computer;
        match (slot, result) {
            (Some(slot), Ok(checked)) if !gave_way => slot.checked = Some(checked),
            (Some(slot), Err(reason)) => slot
                .notices
                .push(Notice::failure("Something got in the way", &reason)),
            _ => {}
        }
        self.running = None;
        let stale = self
            .is_stale
            .then_some((Subject::Computer, Work::Checking, Request::Check));
        if let Some((subject, work, request)) = self.next.take().or(stale) {
            self.start(subject, work, request);
        }
        others
    }

    fn update_server(&mut self) {
        let Some((cancel, task)) = &self.server else {
            return;
        };
        let Some(ending) = task.result() else { return };
        if let Some(program) = self.program().cloned().filter(|_| !cancel.is_cancelled()) {
            self.slot_mut(&program)
                .notices
                .push(notices::program_ended(ending));
        }
        self.server = None;
    }

    fn start(&mut self, subject: Subject, work: Work, request: Request) {
        let is_computer = subject == Subject::Computer;
        if work.changes_files() {
            // A change can reach anything, so no other result holds any more.
            self.slots
                .retain(|slot| slot.subject == subject || slot.subject == Subject::Computer);
            self.slot_mut(&Subject::Computer).checked = None;
        }
        self.is_stale = !is_computer && (self.is_stale || work.changes_files());
        let mut options = Options::default();
        let slot = self.slot_mut(&subject);
        (slot.checked, options.compile_tests) = (None, slot.wants_compile_tests);
        match &subject {
            Subject::Computer => {}
            Subject::Python(interpreter) => options.python = Some(interpreter.clone()),
            Subject::Program(program) => options.program = Some(program.clone()),
        }
        let apps = if is_computer {
            self.tested_apps.clone()
        } else {
            Vec::new()
        };
        let (cancel, (sender, events)) = (Cancel::default(), channel());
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
                apps: &apps,
                cancel: &stop,
                report: &report,
            }
            .perform(&request)
        });
        let activity = Activity::starting(work);
        self.running = Some(Running {
            subject,
            activity,
            start: Instant::now(),
            cancel,
            events,
            task,
        });
    }
}

impl Drop for Session {
    /// Leaves no child behind. A cancelled fix takes itself back, and an undo runs to its end.
    fn drop(&mut self) {
        self.cancel();
        self.stop_program();
        self.slots
            .iter()
            .filter_map(|slot| slot.checked.as_ref())
            .for_each(Checked::finish);
        self.running.iter().for_each(|running| running.task.wait());
        self.server.iter().for_each(|(_, server)| server.wait());
    }
}
