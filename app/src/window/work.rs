//! What a session does on its thread: every call to the core that checks or changes the machine.

use std::path::PathBuf;
use std::sync::Arc;

use gpu_ready_core::{
    Cancel, Check, Consent, Error, Fix, FixState, HistoryEntry, Options, Progress, PythonListing,
    SetupPlan,
};

use super::notices;
use super::screens::activity::Work;
use super::screens::history::Record;
use super::screens::notice::Notice;
use super::screens::{Download, Offer};
use super::wording::Plain;

pub enum Request {
    Check,
    /// Remembers the Python that the user works in.
    Choose(PathBuf),
    TestAll(Vec<PythonListing>),
    Fix(Arc<Check>, Vec<usize>),
    SetUp(Box<SetupPlan>),
    Undo(String),
}

impl Request {
    pub fn work(&self) -> Work {
        match self {
            Self::Check | Self::Choose(_) => Work::Checking,
            Self::TestAll(_) => Work::TestingAll,
            Self::Fix(check, findings) => {
                let fix = |index: &usize| check.diagnosis().findings.get(*index)?.automatic_fix();
                let downloads = findings
                    .iter()
                    .filter_map(fix)
                    .any(|fix| download(fix).is_some());
                if downloads {
                    Work::Repairing
                } else {
                    Work::Fixing
                }
            }
            Self::SetUp(plan) => Work::SettingUp(plan.framework),
            Self::Undo(_) => Work::Undoing,
        }
    }
}

pub enum Event {
    Began(Work),
    Progress(Progress),
    Notice(Notice),
    History(Result<Vec<Record>, String>),
    Environments(Vec<PythonListing>),
}

pub struct Checked {
    pub check: Arc<Check>,
    pub offers: Vec<Offer>,
}

pub struct Worker<'a> {
    pub options: &'a Options,
    pub cancel: &'a Cancel,
    pub report: &'a (dyn Fn(Event) + Sync),
}

impl Worker<'_> {
    /// Every request ends with a check, so the verdict is always that of the machine as it now is.
    pub fn perform(&self, request: Request) -> Result<Checked, Error> {
        let (failure, result) = match request {
            Request::Check => ("", Ok(None)),
            Request::Choose(python) => (
                "Your choice could not be remembered",
                gpu_ready_core::choose_environment(Some(&python)).map(|()| None),
            ),
            Request::TestAll(listings) => {
                self.test_all(&listings);
                ("", Ok(None))
            }
            Request::Fix(check, findings) => (
                "The fix could not be made",
                self.fix(&check, &findings).map(Some),
            ),
            Request::SetUp(plan) => ("The set-up did not finish", self.set_up(&plan).map(Some)),
            Request::Undo(id) => ("The fix could not be undone", self.undo(&id).map(|()| None)),
        };
        let retested = result.unwrap_or_else(|error| {
            self.tell(Notice::failure(failure, &error.to_string()));
            None
        });
        (self.report)(Event::History(history().map_err(|error| error.to_string())));
        let check = retested.map_or_else(|| self.check(), Ok)?;
        (self.report)(Event::Environments(check.environments().to_vec()));
        Ok(Checked {
            offers: offers(&check),
            check: Arc::new(check),
        })
    }

    fn check(&self) -> Result<Check, Error> {
        (self.report)(Event::Began(Work::Checking));
        Check::run(self.options, self.cancel, &|progress| self.show(progress))
    }

    fn test_all(&self, listings: &[PythonListing]) {
        let mut options = Options::default();
        for (index, python) in listings.iter().enumerate() {
            if self.cancel.is_cancelled() {
                break;
            }
            options.python = Some(python.interpreter.clone());
            let step = format!(
                "Testing {} ({} of {})",
                python.name,
                index + 1,
                listings.len()
            );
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
        notices::outcomes(&fixed.outcomes)
            .into_iter()
            .for_each(|notice| self.tell(notice));
        Ok(fixed.check)
    }

    fn set_up(&self, plan: &SetupPlan) -> Result<Check, Error> {
        let made = plan.run(self.cancel, &|progress| self.show(progress))?;
        self.tell(notices::set_up(plan.framework, &made));
        Ok(made.check)
    }

    fn undo(&self, id: &str) -> Result<(), Error> {
        gpu_ready_core::undo(id)?;
        let entries = gpu_ready_core::history().unwrap_or_default();
        self.tell(notices::undone(
            entries.into_iter().find(|entry| entry.id == id),
        ));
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
            details: [heading, entry.preview, entry.notes.join("\n")].join("\n\n"),
            notes: entry
                .notes
                .iter()
                .map(|note| Plain::of(note).text)
                .collect(),
            id: entry.id,
            summary: entry.summary,
            reason: entry.reason,
            time: entry.local_time,
            can_be_undone: entry.active,
            has_lapsed: entry.has_lapsed,
            is_in_place: entry.active || entry.state == FixState::Verified,
        }
    };
    Ok(gpu_ready_core::history()?.into_iter().map(record).collect())
}

fn offers(check: &Check) -> Vec<Offer> {
    let fixes = check
        .diagnosis()
        .findings
        .iter()
        .map(|finding| finding.automatic_fix());
    let offer = |(finding, fix): (usize, Option<&Fix>)| {
        let fix = fix?.clone();
        Some(Offer {
            finding,
            download: download(&fix),
            fix,
            preview: check.preview(&[finding]),
        })
    };
    fixes.enumerate().filter_map(offer).collect()
}

fn download(fix: &Fix) -> Option<Download> {
    (fix.consent() == Consent::Download).then(|| Download {
        packages: fix.packages(),
        size: fix.download_size(),
    })
}
