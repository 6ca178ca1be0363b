//! What became of a fix, and what to say about it.

use super::check::Check;
use crate::model::diagnosis::Finding;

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
    /// An earlier fix was taken back.
    Removed,
    /// Nothing of it is left in place.
    NotApplied {
        reason: String,
        line_to_copy: Option<String>,
    },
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
            Self::Removed => ("The fix is undone", "The earlier fix was removed"),
            Self::NotApplied { .. } => ("This fix was not made", "Not fixed"),
        }
    }
}
