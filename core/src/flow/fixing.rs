//! Applies proven fixes, and keeps them only if the tests then pass from a new terminal.

use std::path::Path;

use super::check::Check;
use super::check::session::Session;
use super::outcome::{FixOutcome, FixResult, Mended};
use crate::base::Error;
use crate::change;
use crate::change::settings::{Request, Unreachable};
use crate::change::{ChangeKind, Context, Journal, settings};
use crate::flow::repair;
use crate::machine::options::{EnvironmentChoice, Options};
use crate::machine::process::{Cancel, Environment};
use crate::machine::{environments, shell};
use crate::model::diagnosis::{Automatic, Finding, Fix, Progress};
use crate::model::setting_words;
use crate::model::snapshot::{Edit, Run, Scope, Target};
use crate::model::wording::target_name;

/// One fix on its way through its scopes.
struct Placement<'a> {
    finding: &'a Finding,
    /// One per scope not yet given up, the narrowest first.
    requests: Vec<Request>,
    round: Option<usize>,
    id: Option<String>,
    /// Another copy had made and verified the same fix, which is not this one's to take back.
    was_in_place: bool,
    reason: String,
    line_to_copy: Option<String>,
}

impl Check {
    /// Of settings and packages, in the check that found them.
    pub(super) fn preview_here(&self, findings: &[usize]) -> String {
        let preview = |(finding, fix): (&Finding, &Fix)| {
            let mut plans = self
                .requests(finding, fix)
                .into_iter()
                .map(settings::plan)
                .peekable();
            let refusal = |refusal: &Unreachable| match &refusal.line_to_copy {
                Some(line) => format!("{}. To make the change yourself:\n{line}", refusal.reason),
                None => refusal.reason.clone(),
            };
            let first_refusal = plans
                .peek()
                .and_then(|plan| plan.as_ref().err().map(refusal));
            plans
                .find_map(Result::ok)
                .map(|plan| plan.preview)
                .or(first_refusal)
                .unwrap_or_else(|| fix.preview.clone())
        };
        let of_repair = |fix: &Fix| {
            self.solution(fix)
                .map(|it| it.to_string())
                .or_else(|| fix.repair_preview())
        };
        let repairs = self
            .repairs(findings)
            .filter_map(|it| of_repair(it.automatic_fix()?));
        let settings = self.selection(findings).into_iter().map(preview);
        settings.chain(repairs).collect::<Vec<_>>().join("\n\n")
    }

    /// Of settings and packages, in the check that found them.
    pub(super) fn fix_here(
        &self,
        findings: &[usize],
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Mended, Error> {
        change::merge_journal_of(self.environment())?;
        let mut fixed = self.apply(findings, cancel, progress)?;
        fixed.check.options = self.options.clone();
        Ok(fixed)
    }

    fn apply(
        &self,
        findings: &[usize],
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Mended, Error> {
        let repairs: Vec<&Finding> = self.repairs(findings).collect();
        if repairs.is_empty() {
            return self.fix_settings(findings, cancel, progress);
        }
        let has_settings = !self.selection(findings).is_empty();
        let so_far = has_settings.then(|| self.fix_settings(findings, cancel, progress));
        let (so_far, options) = (so_far.transpose()?, self.retest_options(has_settings));
        repair::repair_all(self, so_far, &repairs, &options, cancel, progress)
    }

    /// Those of the findings whose fix changes packages.
    fn repairs(&self, findings: &[usize]) -> impl Iterator<Item = &Finding> {
        let chosen = findings
            .iter()
            .filter_map(|index| self.diagnosis.findings.get(*index));
        chosen.filter(|finding| finding.automatic_fix().and_then(Fix::repair).is_some())
    }

    pub(super) fn fix_settings(
        &self,
        findings: &[usize],
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Mended, Error> {
        let announce = |step: &str| progress(Progress::new(step, self.diagnosis.cards.clone()));
        announce("Applying the fix");
        let mut journal = Journal::open(ChangeKind::Setting)?;
        let mut outcomes = Vec::new();
        let mut placements = Vec::new();
        for (finding, fix) in self.selection(findings) {
            if let Some(Automatic::Undo(id)) = &fix.automatic {
                journal.undo(id)?;
                outcomes.push(FixOutcome {
                    finding: finding.clone(),
                    summary: fix.summary.clone(),
                    result: FixResult::Removed,
                });
            } else {
                let requests = self.requests(finding, fix);
                placements.push(Placement {
                    finding,
                    requests,
                    round: round_of(fix),
                    id: None,
                    was_in_place: false,
                    reason: String::new(),
                    line_to_copy: None,
                });
            }
        }
        let verified = self.place_and_verify(&mut placements, &mut journal, cancel, progress);
        for placement in &mut placements {
            match (&verified, &placement.id) {
                (Ok(_), Some(id)) => journal.mark_verified(id)?,
                _ => placement.withdraw(&mut journal)?,
            }
        }
        drop(journal);
        let check = verified?.finish();
        outcomes.extend(placements.into_iter().map(Placement::outcome));
        Ok(Mended { check, outcomes })
    }

    /// Ends when the tests bear out every fix that is still in place. Each pass gives up a scope.
    fn place_and_verify<'a>(
        &self,
        placements: &mut [Placement],
        journal: &mut Journal,
        cancel: &'a Cancel,
        progress: &'a (dyn Fn(Progress) + Sync),
    ) -> Result<Session<'a>, Error> {
        let context = Context {
            environment: self.environment(),
            cancel,
            announce: &drop,
        };
        let python = self
            .snapshot
            .python
            .value()
            .map(|python| Path::new(&python.interpreter));
        loop {
            for placement in placements.iter_mut() {
                placement.place(journal, python, &context)?;
            }
            let is_any_placed = placements.iter().any(|placement| placement.id.is_some());
            let mut session = Session::start_in_worse_terminal(
                &self.retest_options(is_any_placed),
                cancel,
                progress,
            )?;
            session.reviews_fixes = false;
            let reasons: Vec<Option<String>> = placements
                .iter()
                .map(|placement| self.shortfall(placement, placements, &session))
                .collect();
            if reasons.iter().all(Option::is_none) {
                return Ok(session);
            }
            for (placement, reason) in placements.iter_mut().zip(reasons) {
                if let Some(reason) = reason {
                    placement.give_up_scope(journal, reason)?;
                }
            }
        }
    }

    fn retest_options(&self, from_terminal: bool) -> Options {
        let mut options = self.options.clone();
        if from_terminal {
            options.environment = EnvironmentChoice::Terminal;
        }
        // A new terminal may have another default Python than the one that was tested.
        options.python = options
            .python
            .or_else(|| Some(self.snapshot.python.value()?.interpreter.clone().into()));
        options
    }

    /// Why a fix that is in place cannot stay.
    fn shortfall(
        &self,
        placement: &Placement,
        all: &[Placement],
        retest: &Session,
    ) -> Option<String> {
        let request = placement.id.as_ref().and(placement.requests.first())?;
        if retest.cancel.is_cancelled() {
            return Some("It was cancelled before it had been retested.".to_owned());
        }
        let got_worse = |before: &&Run| {
            retest.snapshot.run(&before.target).is_some_and(|now| {
                (before.passed() && now.failed())
                    || (now.computed_wrong_value() && !before.computed_wrong_value())
            })
        };
        if let Some(broken) = self.snapshot.runs().iter().find(got_worse) {
            return Some(format!(
                "With it, {} stopped working in a new terminal.",
                target_name(&broken.target)
            ));
        }
        let falls_short = |target: &&Target| {
            let helping = all
                .iter()
                .filter(|other| other.id.is_some() && other.requests[0].targets.contains(target));
            let round = helping
                .filter_map(|other| other.round)
                .max()
                .map_or(0, |round| round + 1);
            let promised = self
                .snapshot
                .rounds
                .get(round)
                .and_then(|round| round.run(target));
            promised.is_some_and(|promised| {
                retest
                    .snapshot
                    .run(target)
                    .is_none_or(|run| promised.gets_further_than(run))
            })
        };
        request.targets.iter().find(falls_short).map(|target| {
            format!(
                "In a new terminal {} still failed with it.",
                target_name(target)
            )
        })
    }

    /// The chosen fixes and those that they were proven on top of, in the order of proof.
    fn selection(&self, findings: &[usize]) -> Vec<(&Finding, &Fix)> {
        let all = self.diagnosis.findings.iter().enumerate();
        let mut all: Vec<_> = all
            .filter_map(|(index, finding)| {
                Some((findings.contains(&index), finding, finding.automatic_fix()?))
            })
            .filter(|(_, finding, fix)| {
                let is_here = finding.app.is_none() || self.snapshot.app.is_some();
                is_here && fix.repair().is_none() && fix.file_edit().is_none()
            })
            .collect();
        all.sort_by_key(|(is_chosen, _, fix)| {
            (
                std::cmp::Reverse(round_of(fix).unwrap_or(usize::MAX)),
                !is_chosen,
            )
        });
        let mut selection: Vec<(&Finding, &Fix)> = Vec::new();
        for (is_chosen, finding, fix) in all {
            let is_below = |(later, later_fix): &(&Finding, &Fix)| {
                let shares_a_test = finding.targets.iter().any(|target| {
                    target == Target::Driver.id()
                        || target == Target::Python.id()
                        || later.targets.contains(target)
                });
                round_of(fix).is_some() && round_of(later_fix).is_some() && shares_a_test
            };
            if is_chosen || selection.iter().any(is_below) {
                selection.push((finding, fix));
            }
        }
        selection.reverse();
        selection
    }

    fn requests(&self, finding: &Finding, fix: &Fix) -> Vec<Request> {
        let Some(Automatic::Settings {
            scopes,
            edits,
            targets,
            ..
        }) = &fix.automatic
        else {
            return Vec::new();
        };
        let real = |edit: &Edit| {
            let private = self
                .private_edits
                .iter()
                .find(|(recorded, _)| recorded == edit);
            private.map_or(edit, |(_, real)| real).clone()
        };
        let request = |scope: &Scope| Request {
            cause: finding.id.clone(),
            summary: fix.summary.clone(),
            reason: finding.title.clone(),
            scope: scope.clone(),
            edits: edits.iter().map(real).collect(),
            targets: targets.clone(),
        };
        scopes.iter().map(request).collect()
    }
}

/// Each kind of new terminal, as it opens and again with that Python's environment activated.
fn terminals(python: Option<&Path>, cancel: &Cancel) -> Vec<Environment> {
    let mut terminals = shell::terminals(cancel);
    let activate = |terminal| Some(environments::activated(python?, terminal, cancel));
    let activated: Vec<Environment> = terminals
        .iter()
        .filter_map(activate)
        .filter(|it| !terminals.contains(it))
        .collect();
    terminals.extend(activated);
    terminals
}

fn round_of(fix: &Fix) -> Option<usize> {
    match fix.automatic {
        Some(Automatic::Settings { round, .. }) => round,
        _ => None,
    }
}

impl Placement<'_> {
    /// Applies the fix in the first scope where it arrives.
    fn place(
        &mut self,
        journal: &mut Journal,
        python: Option<&Path>,
        context: &Context,
    ) -> Result<(), Error> {
        let cancel = context.cancel;
        while let Some(request) = self
            .requests
            .first()
            .filter(|_| self.id.is_none() && !cancel.is_cancelled())
            .cloned()
        {
            match settings::plan(request.clone()) {
                Err(unreachable) => {
                    self.line_to_copy = unreachable.line_to_copy;
                    self.give_up_scope(journal, unreachable.reason)?;
                }
                Ok(plan) => {
                    let applied = journal
                        .apply(&plan, context)
                        .map_err(|failed| failed.cause)?;
                    (self.id, self.was_in_place) = (Some(applied.id), applied.is_repeat);
                    let arrives = settings::arrives(&request, &terminals(python, cancel), cancel);
                    if !arrives && !cancel.is_cancelled() {
                        self.line_to_copy = settings::line_to_copy(&request.edits);
                        self.give_up_scope(
                            journal,
                            "It did not take effect in every kind of new terminal, so it was taken back."
                                .to_owned(),
                        )?;
                    }
                }
            }
        }
        Ok(())
    }

    fn give_up_scope(&mut self, journal: &mut Journal, reason: String) -> Result<(), Error> {
        tracing::info!(
            cause = self.finding.id,
            reason,
            "a fix did not hold in one scope"
        );
        self.reason = reason;
        self.requests.remove(0);
        self.withdraw(journal)
    }

    fn withdraw(&mut self, journal: &mut Journal) -> Result<(), Error> {
        let own = self.id.take().filter(|_| !self.was_in_place);
        own.map_or(Ok(()), |id| journal.undo(&id))
    }

    fn outcome(self) -> FixOutcome {
        let result = match (self.id, self.requests.first()) {
            (Some(id), Some(request)) => FixResult::Applied {
                id,
                scope: setting_words::describe_scope(&request.scope),
                reopen: setting_words::reopen_advice(&request.scope),
                is_retested: true,
            },
            (_, Some(_)) => FixResult::NotApplied {
                reason: "It was cancelled.".to_owned(),
                line_to_copy: None,
            },
            (_, None) => {
                let origin = self
                    .finding
                    .evidence
                    .iter()
                    .find_map(|evidence| evidence.file.as_ref().zip(evidence.line));
                let by_hand = origin.map(|(file, line)| {
                    format!(" To fix it yourself, change line {line} of {file}.")
                });
                FixResult::NotApplied {
                    reason: self.reason + &by_hand.unwrap_or_default(),
                    line_to_copy: self.line_to_copy,
                }
            }
        };
        let summary = self
            .finding
            .automatic_fix()
            .map(|fix| fix.summary.clone())
            .unwrap_or_default();
        FixOutcome {
            finding: self.finding.clone(),
            summary,
            result,
        }
    }
}
