//! A change that root or Windows makes. They keep what undoing needs, and this only names it.
//!
//! Taking one back needs the user's permission, so the journal never does that by itself.

use gpu_ready_root::{Request, Restart, State};
use gpu_ready_windows::Action;
use serde::{Deserialize, Serialize};

use super::{
    AnyChange, Change, ChangeError, ChangeKind, Context, Description, Journal, Plan, Record,
    Records, resume,
};
use crate::base::{Error, Folders};
use crate::machine::process::{Cancel, Environment};
use crate::machine::root::{Helper, PasswordBox, Refusal, Road};
use crate::machine::windows_program::{self, Reply};
use crate::model::diagnosis::restart_advice;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub(crate) enum SystemChange {
    Root {
        /// Its id in root's own journal.
        number: u64,
        is_reversible: bool,
        restart: Option<Restart>,
    },
    /// Holds the word of the Windows program's action.
    Windows { action: String },
}

/// Why a change was not made.
impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Cancelled => ChangeError::Cancelled.into(),
            Refusal::Denied(reason) => Self::Refused(reason),
            Refusal::Failed(error) => error,
        }
    }
}

/// Records a change, and has `make` ask for it. One that left nothing behind leaves the history too.
fn record(
    plan: &Plan,
    context: &Context,
    make: impl FnOnce() -> Result<(), Error>,
) -> Result<String, Error> {
    let mut journal = Journal::open(ChangeKind::System)?;
    let id = journal
        .apply(plan, context)
        .map_err(|failed| failed.cause)?
        .id;
    let made = make();
    if made.is_err() && !matches!(&plan.change, AnyChange::System(change) if change.is_half_done())
    {
        journal.commit(|records| records.list.retain(|record| record.id != id))?;
    }
    made.map(|()| id)
}

/// `plan` words the change that it is given. The result is its id in the history.
pub(crate) fn make_as_root(
    helper: Helper,
    (action, seen, road): (gpu_ready_root::Action, &gpu_ready_root::Plan, &Road),
    plan: impl FnOnce(AnyChange) -> Plan,
    context: &Context,
) -> Result<String, Error> {
    // It must stay exact in JSON readers that have only floating-point numbers.
    let number = fastrand::u64(..1 << 53);
    let change = SystemChange::Root {
        number,
        is_reversible: seen.can_be_undone(),
        restart: seen.restart,
    };
    let request = Request::Apply {
        id: number,
        action,
        digest: seen.digest(),
        user: road.user(),
    };
    record(&plan(AnyChange::System(change)), context, || {
        helper.ask(&request, context.announce)
    })
}

pub(crate) fn make_in_windows(
    action: Action,
    plan: impl FnOnce(AnyChange) -> Plan,
    context: &Context,
) -> Result<String, Error> {
    let change = SystemChange::Windows {
        action: action.word(),
    };
    record(&plan(AnyChange::System(change)), context, || {
        ask_windows(action, context.cancel)
    })
}

pub(crate) fn ask_windows(action: Action, cancel: &Cancel) -> Result<(), Error> {
    match windows_program::ask(action, &Environment::current(), cancel)? {
        Reply::Done | Reply::GoesOn => Ok(()),
        Reply::Declined => Err(ChangeError::Cancelled.into()),
    }
}

/// Takes back a change of any kind. One to the system asks for an administrator's rights again.
pub fn undo_with_password(id: &str, password: PasswordBox, cancel: &Cancel) -> Result<(), Error> {
    let folders = Folders::of_changes()?;
    let records = Records::load(&folders)?;
    let record = records
        .find(id)
        .ok_or_else(|| ChangeError::UnknownId(id.to_owned()))?;
    let mut journal = Journal::open_in(folders, record.kind())?;
    if let AnyChange::System(change) = &record.plan.change
        && record.state.is_active()
        && change.obstacle().is_none()
    {
        match change {
            SystemChange::Root { number, .. } => {
                Road::find()
                    .start(password, cancel)?
                    .ask(&Request::Undo { id: *number }, &drop)?;
            }
            SystemChange::Windows { .. } => change
                .restoring()
                .map_or(Ok(()), |action| ask_windows(action, cancel))?,
        }
        resume::forget_change(id)?;
        return journal.take_back(id, None);
    }
    journal.undo(id)
}

impl SystemChange {
    fn roots_record(&self) -> Result<Option<gpu_ready_root::Record>, String> {
        match self {
            Self::Root { number, .. } => gpu_ready_root::Record::read(*number),
            Self::Windows { .. } => Ok(None),
        }
    }

    fn is_half_done(&self) -> bool {
        matches!(self.roots_record(), Ok(Some(record)) if record.state == State::Unfinished)
    }

    fn is_gone(&self) -> bool {
        let is_undone = |record: Option<gpu_ready_root::Record>| {
            record.is_none_or(|it| it.state == State::Undone)
        };
        matches!(self, Self::Root { .. }) && self.roots_record().is_ok_and(is_undone)
    }

    fn restoring(&self) -> Option<Action> {
        match self {
            Self::Windows { action } if let Action::SetAside(key) = Action::from_word(action)? => {
                Some(Action::Restore(key))
            }
            _ => None,
        }
    }
}

impl Change for SystemChange {
    fn describe(&self, record: &Record, _: &Records, _: &Folders) -> Description {
        let is_active = record.state.is_active();
        let lapse = (is_active && self.is_gone())
            .then(|| "it did not finish, or an administrator has taken it back".to_owned());
        let (obstacle, mut notes) = (self.obstacle(), Vec::new());
        if is_active && lapse.is_none() {
            notes.extend(
                self.is_half_done()
                    .then(|| "It was interrupted. Undo takes back what it had done.".to_owned()),
            );
            notes.extend(match (&obstacle, self) {
                (Some(reason), _) => Some(format!("It can't be undone, as {reason}.")),
                (None, Self::Root { .. }) => Some(format!(
                    "Undo changes the system too. {}",
                    Road::find().words()
                )),
                (None, Self::Windows { .. }) => None,
            });
        }
        let (scope, restart) = match self {
            Self::Root { restart, .. } => ("this computer", *restart),
            Self::Windows { .. } => ("WSL", self.restoring().map(|_| Restart::Wsl)),
        };
        Description {
            scope: scope.to_owned(),
            steps: record.plan.preview.lines().map(str::to_owned).collect(),
            reopen: Vec::from_iter(restart.map(restart_advice)),
            notes,
            lapse,
            can_be_undone: is_active && obstacle.is_none(),
        }
    }

    /// Root or Windows is asked next.
    fn apply(&self, _: &mut Journal, _: &Context) -> Result<Option<String>, Error> {
        Ok(None)
    }

    /// Root or Windows has been asked by now.
    fn undo(&self, _: &str, _: &mut Journal) -> Result<Option<String>, Error> {
        let notes = self
            .roots_record()
            .ok()
            .flatten()
            .map(|record| record.notes.join(" "));
        Ok(notes.filter(|notes| !notes.is_empty()))
    }

    fn obstacle(&self) -> Option<String> {
        match (self, self.roots_record()) {
            (Self::Windows { .. }, _) => self
                .restoring()
                .is_none()
                .then(|| "Windows has no way back".to_owned()),
            (
                Self::Root {
                    is_reversible: false,
                    ..
                },
                _,
            ) => Some("it only started something, and changed no file".to_owned()),
            (_, Err(reason)) => Some(reason),
            (_, Ok(Some(record))) if record.state == State::InPlace => record.edited_since(),
            _ => self
                .is_gone()
                .then(|| "nothing of it is in place".to_owned()),
        }
    }
}
