//! Plans, applies and undoes changes, with one journal.

pub(crate) mod app_option;
mod error;
mod first_format;
mod history;
mod journal;
mod kind;
mod ownership;
pub(crate) mod packages;
mod record;
pub(crate) mod resume;
pub(crate) mod settings;
pub(crate) mod setup;
pub(crate) mod system;
mod xdg_journals;

pub(crate) use error::ChangeError;
pub use history::{HistoryEntry, history, recover, remove_environment, undo};
pub(crate) use journal::{Failed, Journal};
pub(crate) use kind::AnyChange;
pub use kind::ChangeKind;
pub use record::FixState;
pub(crate) use record::Plan;
use record::{Record, Records};
pub use system::undo_with_password;
pub(crate) use xdg_journals::merge_journal_of;

use crate::base::{Error, Folders};
use crate::machine::process::{Cancel, Environment};

/// One kind of change. The journal stores the value, so it holds all that undoing needs.
trait Change {
    /// For the history.
    fn describe(&self, record: &Record, records: &Records, folders: &Folders) -> Description;

    /// The journal has recorded it by now. It may give a warning for the user.
    fn apply(&self, journal: &mut Journal, context: &Context) -> Result<Option<String>, Error>;

    /// Takes back whatever `apply` got done. It can be killed and run again, and it restores files
    /// before it writes any, since the disk may be full. It may give a note for the history.
    fn undo(&self, id: &str, journal: &mut Journal) -> Result<Option<String>, Error>;

    /// Why a finished change cannot be undone, as a clause that follows "as".
    fn obstacle(&self) -> Option<String> {
        None
    }

    /// It cannot be undone as a fix can, but the user may have what it made deleted.
    fn can_be_removed(&self, _record: &Record) -> bool {
        false
    }

    /// Lets `undo` delete that.
    fn release(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Whether applying this would only make the earlier one again.
    fn repeats(&self, _earlier: &AnyChange) -> bool {
        false
    }
}

struct Description {
    /// What it reaches.
    scope: String,
    /// Each thing that it did.
    steps: Vec<String>,
    /// What the user must reopen, after it and after its undo.
    reopen: Vec<String>,
    notes: Vec<String>,
    /// Why a finished change does nothing any more, as a clause that follows "as".
    lapse: Option<String>,
    can_be_undone: bool,
}

/// What a change may need while it is applied.
pub(crate) struct Context<'a> {
    /// The settings under which the user's own tools run.
    pub environment: &'a Environment,
    pub cancel: &'a Cancel,
    /// Takes each step in plain words.
    pub announce: &'a (dyn Fn(String) + Sync),
}
