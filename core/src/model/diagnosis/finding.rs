//! One cause, its evidence and what to do about it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Area, SystemAction};
use crate::base::quoting::quote;
use crate::model::apps::found::FileEdit;
use crate::model::snapshot::{Edit, Scope, Target};
use crate::model::wording;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// A cause id from docs/reference/causes.md.
    pub id: String,
    pub severity: Severity,
    /// The card that it belongs to.
    pub area: Area,
    pub targets: Vec<String>,
    /// What happened, in plain words: no variable, path or error code.
    pub title: String,
    /// What it affects, in equally plain words.
    pub effect: String,
    /// Why, naming the variable, file or package.
    pub cause: String,
    pub evidence: Vec<Evidence>,
    /// The best first.
    pub fixes: Vec<Fix>,
    /// The id of the app that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub app: Option<String>,
    /// The work that it keeps off the card, for as long as `effect` says only that.
    #[serde(skip)]
    pub(crate) stopped_work: Vec<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Fix {
    pub kind: FixKind,
    /// What to do, in one plain sentence.
    pub summary: String,
    /// What the fix reaches.
    pub scope: String,
    /// The failing test passed with it in a child process.
    pub proven: bool,
    /// The exact change.
    pub preview: String,
    /// For a person to follow, in order.
    pub steps: Vec<Step>,
    /// Never saved, so nothing in a report can be applied.
    #[serde(skip)]
    pub(crate) automatic: Option<Automatic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FixKind {
    Setting,
    Package,
    Manual,
    /// It needs root or Windows. Its steps do the same by hand.
    System,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Step {
    pub text: String,
    pub place: Place,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// The name of the system's own driver tool, if the step is taken there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub driver_tool: Option<String>,
    /// It has the user restart the computer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_restart: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Linux,
    Windows,
}

/// What it takes for the user to accept an automatic fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Consent {
    /// It passed a trial, so one yes may cover it together with others.
    Tried,
    /// It needs a yes of its own.
    Untried,
    /// It downloads and changes packages, which the user must allow as such.
    Download,
    /// It changes an app's option that the user may have meant, so it needs a yes of its own.
    Deliberate,
}

/// What GPU Ready does by itself when the user accepts a fix.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Automatic {
    Settings {
        /// The places to try, the narrowest first.
        scopes: Vec<Scope>,
        edits: Vec<Edit>,
        /// The tests that it was proven on.
        targets: Vec<Target>,
        /// The round whose cure it is; `None` for a fix of a note.
        round: Option<usize>,
    },
    /// Takes back the fix with this id.
    Undo(String),
    Packages(crate::model::packages::Repair),
    /// Edits one value in an app's own options file.
    AppOption(FileEdit),
    System(Vec<SystemAction>),
}

impl Finding {
    /// An error with no evidence or fix yet.
    pub(crate) fn new(
        id: &str,
        area: Area,
        title: impl Into<String>,
        cause: impl Into<String>,
    ) -> Self {
        Self {
            id: id.to_owned(),
            severity: Severity::Error,
            area,
            targets: Vec::new(),
            title: title.into(),
            effect: String::new(),
            cause: cause.into(),
            evidence: Vec::new(),
            fixes: Vec::new(),
            app: None,
            stopped_work: Vec::new(),
        }
    }

    pub(crate) fn with_severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    pub(crate) fn with_effect(mut self, effect: impl Into<String>) -> Self {
        self.set_effect(effect);
        self
    }

    pub(crate) fn set_effect(&mut self, effect: impl Into<String>) {
        self.effect = effect.into();
        self.stopped_work.clear();
    }

    /// Words the effect from these names, such as "JAX", and any that were added before.
    pub(crate) fn add_stopped_work(&mut self, names: impl IntoIterator<Item = String>) {
        self.stopped_work.extend(names);
        let work = wording::capitalised(&wording::list(&self.stopped_work));
        self.effect = format!("{work} can't use the graphics card.");
    }

    pub(crate) fn with_evidence(mut self, text: impl Into<String>) -> Self {
        self.evidence.push(Evidence {
            text: text.into(),
            file: None,
            line: None,
        });
        self
    }

    pub(crate) fn with_fix(mut self, fix: Fix) -> Self {
        self.fixes.push(fix);
        self
    }

    /// The fix that GPU Ready can apply by itself.
    pub fn automatic_fix(&self) -> Option<&Fix> {
        self.fixes
            .iter()
            .find(|fix| fix.automatic.is_some() && fix.kind != FixKind::System)
    }
}

impl Severity {
    /// "Problem", "Warning" or "Note".
    pub fn word(self) -> &'static str {
        match self {
            Self::Error => "Problem",
            Self::Warning => "Warning",
            Self::Note => "Note",
        }
    }
}

impl Fix {
    pub fn consent(&self) -> Consent {
        match self.kind {
            FixKind::Package => Consent::Download,
            _ if self.file_edit().is_some() => Consent::Deliberate,
            _ if self.proven => Consent::Tried,
            _ => Consent::Untried,
        }
    }

    pub(crate) fn file_edit(&self) -> Option<&FileEdit> {
        match &self.automatic {
            Some(Automatic::AppOption(edit)) => Some(edit),
            _ => None,
        }
    }

    pub(crate) fn manual(summary: impl Into<String>, steps: Vec<Step>) -> Self {
        let commands: Vec<&str> = steps
            .iter()
            .filter_map(|step| step.command.as_deref())
            .collect();
        Self {
            kind: FixKind::Manual,
            summary: summary.into(),
            scope: "this computer".to_owned(),
            proven: false,
            preview: commands.join("\n"),
            steps,
            automatic: None,
        }
    }
}

impl Step {
    /// Its command is GPU Ready's own set-up, for which a window has a page.
    pub fn is_set_up(&self) -> bool {
        (self.command.iter()).any(|it| it.starts_with("gpu-ready setup "))
    }

    pub(crate) fn linux(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            place: Place::Linux,
            command: None,
            link: None,
            driver_tool: None,
            is_restart: false,
        }
    }

    pub(crate) fn windows(text: impl Into<String>) -> Self {
        Self {
            place: Place::Windows,
            ..Self::linux(text)
        }
    }

    /// `change` follows "Open the file, and". `as_root` is for a file that the user cannot save.
    pub(crate) fn edit_line(file: &str, line: u32, edit: &str, as_root: bool) -> Self {
        let editor = if as_root { "sudo nano" } else { "nano" };
        Self::linux(format!(
            "Open the file, and {edit}. Save with Ctrl+O and Enter, and leave with Ctrl+X."
        ))
        .with_command(format!("{editor} +{line} {}", quote(file)))
    }

    pub(crate) fn with_command(mut self, command: impl Into<String>) -> Self {
        self.command = Some(command.into());
        self
    }

    pub(crate) fn with_link(mut self, link: impl Into<String>) -> Self {
        self.link = Some(link.into());
        self
    }
}
