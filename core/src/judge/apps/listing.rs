//! How each app that was found is doing, as its listing and its card.

use super::Assessment;
use super::own_findings::is_about;
use crate::judge::judge;
use crate::model::apps::found::{AppCopy, AppRecord, FrameworkBuild, WORKED_FACT};
use crate::model::diagnosis::{
    AppListing, Area, Card, CardStatus, Finding, Severity, Test, TestStatus,
};
use crate::model::snapshot::{Run, Snapshot, Target};
use crate::model::wording::{self, target_name};

/// One app, judged in its own snapshot.
pub(in crate::judge) struct Judged<'a> {
    pub record: &'a AppRecord,
    /// Without those that the check around it has made too.
    pub findings: Vec<Finding>,
    /// Those of the check around it that are about its Python.
    shared: Vec<Finding>,
    tests: Vec<Test>,
}

impl<'a> Judged<'a> {
    /// `around` are the findings of the machine's own snapshot.
    pub fn of(record: &'a AppRecord, machine: &Snapshot, around: &[Finding]) -> Self {
        let (app, own) = (&record.copy, judge(&record.snapshot(machine)));
        let prefixes = record.python.value().zip(machine.python.value());
        let shares_python = prefixes.is_some_and(|(own, other)| own.prefix == other.prefix);
        let mut shared = around.to_vec();
        shared.retain(|it| {
            shares_python && app.counts() && it.area == Area::Python && is_about(it, app)
        });
        let mut findings = own.findings;
        findings.retain(|finding| shared.iter().all(|it| it.id != finding.id));
        findings
            .iter_mut()
            .for_each(|finding| finding.targets = vec![app.id.clone()]);
        let mut tests = own.tests;
        // An app that nobody asked about must not leave a check incomplete.
        tests.retain(|test| {
            matches!(test.status, TestStatus::Passed | TestStatus::Failed)
                && record.workloads().any(|run| run.target.id() == test.target)
        });
        tests
            .iter_mut()
            .for_each(|test| test.target = format!("{}/{}", app.id, test.target));
        Self {
            record,
            findings,
            shared,
            tests,
        }
    }

    /// `all` are the whole check's findings, and `own_card` is that of an app with its own judge.
    pub fn listing(
        &self,
        machine: &Snapshot,
        all: &[Finding],
        own_card: Option<&Card>,
    ) -> AppListing {
        let app = &self.record.copy;
        let is_own = |it: &Finding| {
            it.app.as_ref() == Some(&app.id)
                || self
                    .shared
                    .iter()
                    .any(|shared| (&shared.id, &shared.cause) == (&it.id, &it.cause))
        };
        let is_waiting = app.counts()
            && !self.has_worked()
            && machine.run(&Target::Driver).is_some_and(Run::failed);
        let is_below = |it: &Finding| {
            let is_of_driver = it.area == Area::GraphicsCard
                || it.targets.iter().any(|id| id == Target::Driver.id());
            is_waiting && is_of_driver && it.severity == Severity::Error
        };
        let findings: Vec<usize> = (0..all.len())
            .filter(|at| is_own(&all[*at]) || is_below(&all[*at]))
            .collect();
        let alarms = || {
            findings
                .iter()
                .map(|at| &all[*at])
                .filter(|it| it.severity != Severity::Note)
        };
        let (status, summary) = match (own_card, alarms().find(|it| is_own(it))) {
            (Some(card), _) => (card.status, card.summary.clone()),
            (_, Some(worst)) if worst.severity == Severity::Error => {
                (CardStatus::NotWorking, format!("{}.", worst.title))
            }
            (_, Some(worst)) => (CardStatus::NeedsAttention, format!("{}.", worst.title)),
            _ if is_waiting => (CardStatus::NotChecked, "Waiting for the driver.".to_owned()),
            _ => self.state(machine),
        };
        AppListing {
            id: app.id.clone(),
            name: app.name.clone(),
            location: app.location.clone(),
            launcher: app.launcher.clone(),
            interpreter: app.interpreter.clone(),
            software: app.frameworks.iter().map(software).collect(),
            status,
            summary,
            fault: alarms().next().map(Finding::link),
            findings,
            is_tested: app.is_tested || own_card.is_some(),
            can_test: app.can_test(),
            can_open: app.can_open,
            is_running: app.is_running,
            is_ignored: app.is_ignored,
            is_added: app.is_added,
            is_on_windows: app.is_on_windows,
            last_worked: app.last_worked.clone(),
            kind: app.kind.clone(),
        }
    }

    /// Real work ran on the card, in every test that it has.
    fn has_worked(&self) -> bool {
        let runs = self.record.workloads();
        let is_work =
            |run: &Run| !matches!(run.target, Target::App(_)) || run.fact(WORKED_FACT).is_some();
        runs.clone().all(Run::passed) && runs.clone().any(is_work)
    }

    /// Where no finding speaks for it.
    fn state(&self, machine: &Snapshot) -> (CardStatus, String) {
        let (app, mut runs) = (&self.record.copy, self.record.workloads());
        let is_cpu_only = app.frameworks.iter().any(|it| it.is_cpu_only);
        let summary = match () {
            () if app.is_on_windows => {
                "It is installed on Windows itself, where GPU Ready can't test it."
            }
            () if !app.counts() => "You marked it as not used.",
            () if app.unchosen.is_some() => "No work on the graphics card is set up in it.",
            () if self.has_worked() => {
                return (
                    CardStatus::Working,
                    "Its test ran on the graphics card.".to_owned(),
                );
            }
            () if runs.clone().any(Run::failed) => "Its test failed.",
            () if runs.any(Run::passed) => "It finds the graphics card. No work was run on it.",
            () if app.is_tested => "Its test gave no answer.",
            // A listing reads nothing about the machine, so no rule has spoken.
            () if is_cpu_only && machine.rounds.is_empty() => {
                return (
                    CardStatus::NotWorking,
                    "Its software was made without graphics card support.".to_owned(),
                );
            }
            () if app.can_test() => "Not tested yet.",
            () if app.interpreter.is_some() => "It has no tools that use a graphics card.",
            () if app.native.is_some() => "GPU Ready has no test for it.",
            () => "Its Python environment was not found.",
        };
        (CardStatus::NotChecked, summary.to_owned())
    }

    pub fn assessment(&self, listing: &AppListing) -> Assessment {
        let details = details(&self.record.copy, listing, self.record.workloads());
        Assessment {
            card: Card {
                title: listing.name.clone(),
                app: Some(listing.id.clone()),
                ..Card::new(Area::App, listing.status, &listing.summary, details)
            },
            tests: self.tests.clone(),
            is_on_gpu: self.has_worked()
                && !self.record.copy.is_kept_on_cpu()
                && listing.status != CardStatus::NotWorking,
        }
    }
}

fn software(build: &FrameworkBuild) -> String {
    let name = target_name(&Target::Framework(build.module.clone()));
    match &build.cuda_version {
        _ if build.is_cpu_only => format!("{name} {} (CPU only)", build.version),
        Some(cuda) => format!("{name} {} (CUDA {cuda})", build.version),
        None => format!("{name} {}", build.version),
    }
}

fn details<'a>(
    app: &AppCopy,
    listing: &AppListing,
    runs: impl Iterator<Item = &'a Run>,
) -> Vec<String> {
    let mut lines = vec![app.location.clone()];
    lines.extend(app.launcher.iter().map(|name| format!("Started by {name}")));
    lines.extend(app.interpreter.iter().map(|path| format!("Python: {path}")));
    lines.extend(listing.software.iter().cloned());
    lines.extend(
        app.options
            .iter()
            .map(|it| format!("Its option: {}", it.text)),
    );
    lines.extend(app.log.iter().map(|log| format!("Log: {}", log.file)));
    for run in runs.filter(|run| run.progress() > 0) {
        let passed = run
            .stages
            .iter()
            .filter(|stage| run.passed_stage(&stage.name));
        let passed = wording::list(passed.map(|stage| stage.name.to_string()));
        lines.push(format!("{} passed: {passed}", run.target.id()));
    }
    lines
}
