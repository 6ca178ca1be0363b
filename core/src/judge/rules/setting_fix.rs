//! Turns a cure into a fix, with the narrowest scope that reaches the failing work.

use super::{Cured, Failure, matters};
use crate::model::diagnosis::{Fix, FixKind, Remedy};
use crate::model::setting_words::{describe_change, describe_scope};
use crate::model::snapshot::{Change, Run, Scope, Snapshot, Target};

impl Cured<'_> {
    pub fn fix(&self, summary: impl Into<String>) -> Fix {
        self.fix_in(
            self.python_scope()
                .into_iter()
                .chain(self.wider_scopes())
                .collect(),
            summary.into(),
        )
    }

    /// For a value that someone may also set on purpose: `VAR=x command` must still win.
    pub fn terminal_fix(&self, summary: impl Into<String>) -> Fix {
        let is_set_by_python = (self.variable_name())
            .is_some_and(|name| self.snapshot.python_startup_variables().contains_key(name));
        if is_set_by_python {
            self.fix(summary)
        } else {
            self.fix_in(self.wider_scopes(), summary.into())
        }
    }

    fn fix_in(&self, scopes: Vec<Scope>, summary: String) -> Fix {
        let last_run = self.snapshot.last_run(self.target());
        // Taking a bad value away is right even if a second fault remains. Adding something is
        // right only if the test then works.
        let only_corrects = self.changes.iter().all(|change| {
            !matches!(
                change,
                Change::Add { .. } | Change::Link { .. } | Change::Preload { .. }
            )
        });
        let targets = self.work().cloned().collect();
        let mut fix = setting_fix(
            summary,
            scopes,
            self.changes.clone(),
            targets,
            Some(self.round_index),
        );
        if last_run.is_some_and(Run::failed) && !only_corrects {
            fix.proven = false;
            fix.remedy = None;
        } else if last_run.is_some_and(|run| !run.passed() && !run.failed()) {
            fix.proven = false;
            fix.summary.push_str(
                " Your program started with this, but it keeps running, so that is not proven.",
            );
        }
        fix
    }

    /// The cured tests that the fix has to reach.
    fn work(&self) -> impl Iterator<Item = &Target> {
        let is_needed = |target: &Target| {
            (self.round.run(target))
                .is_none_or(|run| matters(&Failure::new(self.snapshot, self.round_index, run)))
        };
        let any_is_needed = self.targets.iter().any(is_needed);
        self.targets
            .iter()
            .filter(move |target| !any_is_needed || is_needed(target))
    }

    fn python_scope(&self) -> Option<Scope> {
        let python = self.python()?;
        let program = self.snapshot.program.value();
        let runs_there = |target: &Target| match target {
            Target::Framework(_) => true,
            Target::Program => program.is_some_and(|program| program.interpreter.is_some()),
            _ => false,
        };
        self.work().all(runs_there).then(|| python.scope())
    }

    fn wider_scopes(&self) -> Vec<Scope> {
        let program = self
            .snapshot
            .program
            .value()
            .filter(|_| self.targets.contains(&Target::Program));
        match (program, self.changes.as_slice()) {
            (_, [Change::Preload { .. }]) => Vec::new(),
            (Some(program), [Change::Link { .. }]) => {
                vec![Scope::Program {
                    command: program.command.join(" "),
                }]
            }
            _ if self
                .changes
                .iter()
                .any(|change| comes_from_desktop(self.snapshot, change)) =>
            {
                vec![Scope::Desktop, Scope::Terminals]
            }
            _ => vec![Scope::Terminals],
        }
    }
}

/// GPU Ready was itself handed the bad value by a desktop, so every clicked program is.
fn comes_from_desktop(snapshot: &Snapshot, change: &Change) -> bool {
    let launch = &snapshot.settings.launch_variables;
    let has_desktop = launch
        .get("XDG_SESSION_TYPE")
        .is_some_and(|kind| kind == "x11" || kind == "wayland");
    let inherited = change.variable().and_then(|name| launch.get(name));
    let removes = matches!(
        change,
        Change::Unset { .. } | Change::Drop { .. } | Change::Replace { .. } | Change::Set { .. }
    );
    let origins = snapshot
        .rounds
        .iter()
        .filter_map(|round| round.cure.as_ref())
        .flat_map(|cure| &cure.origins);
    let is_set_at_login = origins
        .filter(|origin| origin.setting == change.setting())
        .all(|origin| origin.file.contains("environment") || origin.file.contains("profile"));
    has_desktop
        && !snapshot.platform.is_wsl()
        && removes
        && is_set_at_login
        && inherited.is_some_and(|value| change.edit(Some(value)).as_ref() != Some(value))
}

/// A proven fix. `round` is the round whose cure it is.
pub(super) fn setting_fix(
    summary: String,
    scopes: Vec<Scope>,
    changes: Vec<Change>,
    targets: Vec<Target>,
    round: Option<usize>,
) -> Fix {
    Fix {
        kind: FixKind::Setting,
        summary,
        scope: scopes.first().map(describe_scope).unwrap_or_default(),
        proven: true,
        preview: changes
            .iter()
            .map(describe_change)
            .collect::<Vec<_>>()
            .join("\n"),
        steps: Vec::new(),
        remedy: (!scopes.is_empty()).then_some(Remedy::Settings {
            scopes,
            changes,
            targets,
            round,
        }),
    }
}
