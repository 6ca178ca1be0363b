//! What became of a fix, and what to say about it.

use super::check::Check;
use crate::model::diagnosis::{Finding, Severity};
use crate::model::snapshot::Target;

/// What became of the fixes, and the state of the machine afterwards.
#[non_exhaustive]
pub struct Mended {
    pub check: Check,
    pub outcomes: Vec<FixOutcome>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FixOutcome {
    /// The finding that it was for.
    pub finding: Finding,
    pub summary: String,
    pub result: FixResult,
}

/// An `id` is empty where there is nothing to undo, as after a reload of the driver.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum FixResult {
    /// In place. `reopen` says what has not seen it yet. Only a package repair beside a broken
    /// driver is kept without a retest.
    Applied {
        id: String,
        scope: String,
        reopen: Vec<String>,
        is_retested: bool,
    },
    /// In place, and it did what its trial promised, but the user's work is not known to run.
    /// `caveat` says why, in plain words.
    NotEnough {
        id: String,
        scope: String,
        caveat: String,
    },
    /// An earlier fix was taken back.
    Removed,
    /// Nothing of it is left in place.
    NotApplied {
        reason: String,
        line_to_copy: Option<String>,
    },
    /// Another fix had cured the fault by the time that its turn came.
    NotNeeded,
    /// A change to the system acts only after a restart, which `advice` names.
    AwaitsRestart { id: String, advice: String },
    /// The user did not get an administrator's rights. `note` is for someone who has them.
    NeedsAdministrator { reason: String, note: String },
}

impl FixResult {
    /// Whether the user's work is known to run now.
    pub fn is_fixed(&self) -> bool {
        matches!(
            self,
            Self::Applied {
                is_retested: true,
                ..
            }
        )
    }

    /// A title for someone who may never have used a terminal.
    pub fn headline(&self) -> &'static str {
        self.words().0
    }

    /// The start of a line in a terminal, which scripts may look for.
    pub fn label(&self) -> &'static str {
        self.words().1
    }

    fn words(&self) -> (&'static str, &'static str) {
        match self {
            _ if self.is_fixed() => (
                "Fixed, and tested again",
                "Fixed, and retested from a new terminal",
            ),
            Self::Applied { .. } => ("Changed, but not yet tested", "Changed, but not yet tested"),
            Self::NotEnough { .. } => (
                "Changed, but that is not enough yet",
                "Changed, but not fixed",
            ),
            Self::Removed => ("The fix is undone", "The earlier fix was removed"),
            Self::NotNeeded => ("This fix was no longer needed", "No longer needed"),
            Self::AwaitsRestart { .. } => ("One restart is still needed", "Waiting for a restart"),
            Self::NeedsAdministrator { .. } => ("This fix needs an administrator", "Not fixed"),
            Self::NotApplied { .. } => ("This fix was not made", "Not fixed"),
        }
    }
}

impl FixOutcome {
    /// Keeps the word "fixed" for work that runs. `after` is the check with every fix in place.
    pub(super) fn qualify(&mut self, after: &Check) {
        let FixResult::Applied {
            id,
            scope,
            is_retested: true,
            ..
        } = &self.result
        else {
            return;
        };
        let caveat = if after.snapshot().platform.is_under_sudo {
            Some("GPU Ready was started with sudo, so this changed root's settings and not yours. Start it again without sudo.".to_owned())
        } else {
            after.remaining_problem(&self.finding)
        };
        if let Some(caveat) = caveat {
            self.result = FixResult::NotEnough {
                id: id.clone(),
                scope: scope.clone(),
                caveat,
            };
        }
    }
}

impl Check {
    /// Names an error of the work that a fix was for. All work depends on the driver and on Python.
    pub(super) fn remaining_problem(&self, fixed: &Finding) -> Option<String> {
        let own = &fixed.targets;
        let is_for_all = [Target::Driver, Target::Python]
            .iter()
            .any(|target| own.iter().any(|id| id == target.id()));
        let is_of_same_app = |error: &Finding| fixed.app.is_some() && error.app == fixed.app;
        let mut errors = self
            .diagnosis()
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error);
        let problem = errors.find(|error| {
            is_of_same_app(error)
                || error
                    .targets
                    .iter()
                    .any(|id| own.contains(id) || is_for_all || id == Target::Program.id())
        })?;
        Some(format!("A problem remains: {}.", problem.title))
    }
}
