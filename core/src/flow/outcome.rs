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
            self.remaining_problem(after)
                .map(|problem| format!("A problem remains: {}.", problem.title))
        };
        if let Some(caveat) = caveat {
            self.result = FixResult::NotEnough {
                id: id.clone(),
                scope: scope.clone(),
                caveat,
            };
        }
    }

    /// An error of the work that this fix was for. All work depends on the driver and on Python.
    fn remaining_problem<'a>(&self, after: &'a Check) -> Option<&'a Finding> {
        let own = &self.finding.targets;
        let is_for_all = [Target::Driver, Target::Python]
            .iter()
            .any(|target| own.iter().any(|id| id == target.id()));
        let is_of_same_app =
            |error: &Finding| self.finding.app.is_some() && error.app == self.finding.app;
        let mut errors = after
            .diagnosis()
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error);
        errors.find(|error| {
            is_of_same_app(error)
                || error
                    .targets
                    .iter()
                    .any(|id| own.contains(id) || is_for_all || id == Target::Program.id())
        })
    }
}
