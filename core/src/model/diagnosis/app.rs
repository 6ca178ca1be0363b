//! One app as the user sees it, and the link of the chain at which a fault lies.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Area, CardStatus, Finding, FixKind};
use crate::model::catalogue;

/// `apps --json` prints a list of these, and `check --json` has them with their results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct AppListing {
    /// What `--app` takes.
    pub id: String,
    pub name: String,
    /// Its folder, environment or program.
    pub location: String,
    /// The program that installed it and starts it.
    pub launcher: Option<String>,
    pub interpreter: Option<String>,
    /// What it computes with, such as "PyTorch 2.8.0 (CUDA 12.8)".
    pub software: Vec<String>,
    pub status: CardStatus,
    /// One plain line.
    pub summary: String,
    pub fault: Option<Link>,
    /// Those of the same check's findings that bear on it, by index, the worst first.
    pub findings: Vec<usize>,
    /// This check ran its test. Otherwise only its files have been read.
    pub is_tested: bool,
    pub can_test: bool,
    pub can_open: bool,
    pub is_running: bool,
    /// The user marked it as not used, so it does not count.
    pub is_ignored: bool,
    /// The user added it by hand.
    pub is_added: bool,
    /// It is installed on Windows itself, where it cannot be tested.
    pub is_on_windows: bool,
    /// When its test last passed: RFC 3339, in UTC.
    pub last_worked: Option<String>,
    /// The id of its file in resources/apps.
    pub kind: Option<String>,
}

/// What an app's work passes through, in the order in which each depends on the one before.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Link {
    Card,
    Driver,
    Software,
    App,
}

/// What an app is doing at this moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AppActivity {
    NotRunning,
    /// Nothing shows yet where its work goes.
    Running,
    OnCard,
    OnProcessor,
}

impl AppActivity {
    /// One plain sentence about the app of that name.
    pub fn summary(self, name: &str) -> String {
        match self {
            Self::NotRunning => format!("{name} is not running."),
            Self::Running => {
                format!("{name} is running, and has not been seen on the graphics card yet.")
            }
            Self::OnCard => format!("{name} is running on the graphics card."),
            Self::OnProcessor => {
                format!("{name} is running on the processor, not on the graphics card.")
            }
        }
    }
}

impl AppListing {
    /// Such as "24 December 2026", in the user's time zone.
    pub fn last_worked_text(&self) -> Option<String> {
        let time: jiff::Timestamp = self.last_worked.as_ref()?.parse().ok()?;
        let local = time.to_zoned_datetime(jiff::tz::TimeZone::system());
        Some(local.strftime("%-d %B %Y").to_string())
    }
}

impl Finding {
    /// A few words, for where its title has no room or has been said already.
    pub fn brief(&self) -> Option<&'static str> {
        catalogue::cause(&self.id)?.brief.as_deref()
    }

    /// Where the fault lies, which need not be where a test failed: a bad setting fails the
    /// driver's test, and the driver is sound.
    pub fn link(&self) -> Link {
        if let Some(link) = catalogue::cause(&self.id).and_then(|cause| cause.link) {
            return link;
        }
        let of_cause = catalogue::link_of(&self.id);
        let is_set_by_user = self
            .fixes
            .iter()
            .any(|fix| matches!(fix.kind, FixKind::Setting | FixKind::Package));
        match (of_cause, self.area) {
            (_, Area::GraphicsCard) => Link::Card,
            (Some(Link::Driver), _) if is_set_by_user => Link::Software,
            (Some(link), _) => link,
            (None, Area::Driver) if !is_set_by_user => Link::Driver,
            (None, Area::Program | Area::Ollama) if !is_set_by_user => Link::App,
            (None, _) => Link::Software,
        }
    }
}
