//! What a session does on its thread: every call to the core that checks or changes the machine.

use std::path::PathBuf;
use std::sync::Arc;

use gpu_ready_core::{
    Cancel, ChangeKind, Check, Error, FixState, HistoryEntry, LiveCard, Options, Progress,
    PythonListing, SetupPlan,
};

use super::checked::Checked;
use super::notices;
use super::screens::activity::Work;
use super::screens::changes::Record;
use super::screens::notice::Notice;
use super::wording::Plain;

pub enum Request {
    Check,
    /// Adds one app's test to a finished check.
    TestApp(Arc<Check>, String),
    /// Checks again, and says what has become of this finding.
    AfterStep {
        before: Arc<Check>,
        finding: usize,
        is_last: bool,
    },
    /// Remembers the Python that the user works in.
    Choose(PathBuf),
    IgnoreApp(String, bool),
    ForgetApp(String),
    TestPythons(Vec<PythonListing>),
    Fix(Arc<Check>, Vec<usize>),
    SetUp(Box<SetupPlan>),
    Undo(String),
    Remove(String),
}

pub enum Event {
    Began(Work),
    Progress(Progress),
    Notice(Notice),
    History(Result<Vec<Record>, String>),
    Environments(Vec<PythonListing>),
    Cards(Vec<LiveCard>),
    /// With the id and the name of an app that has just been set up.
    Open(String, String),
}

pub struct Worker<'a> {
    pub options: &'a Options,
    /// The ids of the apps that the user has asked to have tested.
    pub apps: &'a [String],
    pub cancel: &'a Cancel,
    pub report: &'a (dyn Fn(Event) + Sync),
}

impl Worker<'_> {
    /// Every request ends with a check, so the verdict is always that of the machine as it now is.
    pub fn perform(&self, request: &Request) -> Result<Checked, Error> {
        const UNSAVED: &str = "Your choice could not be remembered";
        let no_check = |result: Result<(), Error>| result.map(|()| None);
        let (failure, result) = match request {
            Request::Check | Request::AfterStep { .. } => ("", Ok(None)),
            Request::TestApp(check, id) => {
                ("It could not be tested", self.test_app(check, id).map(Some))
            }
            Request::Choose(python) => (
                UNSAVED,
                no_check(gpu_ready_core::choose_environment(Some(python))),
            ),
            Request::IgnoreApp(id, is_ignored) => (
                UNSAVED,
                no_check(gpu_ready_core::ignore_app(id, *is_ignored)),
            ),
            Request::ForgetApp(id) => (UNSAVED, no_check(gpu_ready_core::forget_app(id))),
            Request::TestPythons(listings) => {
                self.test_pythons(listings);
                ("", Ok(None))
            }
            Request::Fix(check, findings) => (
                "The fix could not be made",
                self.fix(check, findings).map(Some),
            ),
            Request::SetUp(plan) => ("The set-up did not finish", no_check(self.set_up(plan))),
            Request::Undo(id) => ("The fix could not be undone", no_check(self.undo(id))),
            Request::Remove(id) => ("It could not be deleted", no_check(self.remove(id))),
        };
        let retested = result.unwrap_or_else(|error| {
            self.tell(Notice::failure(failure, &error.to_string()));
            None
        });
        (self.report)(Event::History(history().map_err(|error| error.to_string())));
        let check = retested.map_or_else(|| self.check(request), Ok)?;
        let check = self
            .apps
            .iter()
            .fold(check, |check, id| self.with_app_tested(check, id));
        if let Request::AfterStep {
            before,
            finding,
            is_last,
        } = request
            && !self.cancel.is_cancelled()
        {
            notices::after_step(before.diagnosis(), *finding, *is_last, check.diagnosis())
                .into_iter()
                .for_each(|it| self.tell(it));
        }
        (self.report)(Event::Environments(check.environments().to_vec()));
        // Only now have the tests given their own memory back.
        (self.report)(Event::Cards(check.cards_now(self.cancel)));
        let mut checked = Checked::new(check);
        if matches!(request, Request::Choose(_)) {
            checked.ask_from_estimate();
        }
        Ok(checked)
    }

    fn check(&self, request: &Request) -> Result<Check, Error> {
        if !matches!(request, Request::Check) {
            (self.report)(Event::Began(Work::Checking));
        }
        Check::run(self.options, self.cancel, &|progress| self.show(progress))
    }

    fn test_app(&self, check: &Check, id: &str) -> Result<Check, Error> {
        check.test_app(id, self.cancel, &|progress| self.show(progress))
    }

    fn with_app_tested(&self, check: Check, id: &str) -> Check {
        let mut apps = check.diagnosis().apps.iter();
        let untested =
            apps.find(|app| app.id == id && app.can_test && !app.is_tested && !app.is_ignored);
        let Some(app) = untested.filter(|_| !self.cancel.is_cancelled()) else {
            return check;
        };
        let title = format!("{} could not be tested", app.name);
        self.test_app(&check, id).unwrap_or_else(|error| {
            self.tell(Notice::failure(&title, &error.to_string()));
            check
        })
    }

    fn test_pythons(&self, listings: &[PythonListing]) {
        let mut options = Options::default();
        for (number, python) in (1..)
            .zip(listings)
            .take_while(|_| !self.cancel.is_cancelled())
        {
            options.python = Some(python.interpreter.clone());
            let step = format!("Testing {} ({number} of {})", python.name, listings.len());
            let show = |mut progress: Progress| {
                progress.step.clone_from(&step);
                self.show(progress);
            };
            match Check::run(&options, self.cancel, &show) {
                Ok(check) => (self.report)(Event::Environments(check.environments().to_vec())),
                Err(error) => {
                    let title = format!("{} could not be tested", python.name);
                    self.tell(Notice::failure(&title, &error.to_string()));
                }
            }
        }
    }

    fn fix(&self, check: &Check, findings: &[usize]) -> Result<Check, Error> {
        let fixed = check.fix(findings, self.cancel, &|progress| self.show(progress))?;
        let entries = gpu_ready_core::history().unwrap_or_default();
        let notices = notices::outcomes(&fixed.outcomes, &entries, &fixed.check.diagnosis().apps);
        notices.into_iter().for_each(|notice| self.tell(notice));
        Ok(fixed.check)
    }

    fn set_up(&self, plan: &SetupPlan) -> Result<(), Error> {
        let made = plan.run(self.cancel, &|progress| self.show(progress))?;
        self.tell(notices::set_up(plan.framework, &made));
        if let Some(id) = made.app {
            (self.report)(Event::Open(id, SetupPlan::notebook_app_name().to_owned()));
        }
        Ok(())
    }

    fn undo(&self, id: &str) -> Result<(), Error> {
        gpu_ready_core::undo(id)?;
        let entries = gpu_ready_core::history().unwrap_or_default();
        self.tell(notices::undone(
            entries.into_iter().find(|entry| entry.id == id),
        ));
        Ok(())
    }

    fn remove(&self, id: &str) -> Result<(), Error> {
        gpu_ready_core::remove_environment(id)?;
        self.tell(notices::removed());
        Ok(())
    }

    fn show(&self, progress: Progress) {
        (self.report)(Event::Progress(progress));
    }

    fn tell(&self, notice: Notice) {
        (self.report)(Event::Notice(notice));
    }
}

pub fn history() -> Result<Vec<Record>, Error> {
    let record = |entry: HistoryEntry| {
        let heading = format!("{} {}, for {}.", entry.kind.word(), entry.id, entry.scope);
        Record {
            deed: entry.deed(),
            details: [heading, entry.preview, entry.notes.join("\n")].join("\n\n"),
            notes: entry
                .notes
                .iter()
                // The page has a button for what such a command does.
                .filter(|note| !note.contains("gpu-ready setup"))
                .map(|note| Plain::of(note).text)
                .collect(),
            id: entry.id,
            problem: (entry.kind != ChangeKind::Setup).then_some(entry.reason),
            time: entry.local_time,
            can_be_undone: entry.active,
            can_be_removed: entry.can_be_removed,
            has_lapsed: entry.has_lapsed,
            is_in_place: entry.active || entry.state == FixState::Verified,
        }
    };
    Ok(gpu_ready_core::history()?.into_iter().map(record).collect())
}
