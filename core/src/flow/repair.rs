//! Changes an environment's packages, and keeps the change only if the retest bears it out.

use std::sync::PoisonError;

use super::meter::metered;
use crate::base::Error;
use crate::change::packages::{self, PUTTING_BACK, PackageChange, add_ons};
use crate::change::{AnyChange, ChangeError, ChangeKind, Context, Failed, Journal, Plan};
use crate::flow::check::Check;
use crate::flow::outcome::{FixOutcome, FixResult, Mended};
use crate::judge::retest;
use crate::machine::options::Options;
use crate::machine::process::Cancel;
use crate::model::apps::App;
use crate::model::diagnosis::{Finding, Fix, Progress};
use crate::model::packages::{Repair, Solution};
use crate::model::setting_words::{RESTART_PYTHON, restart_app};
use crate::model::wording;

const AS_BEFORE: &str = "The packages are as they were before";
const UNCHANGED: &str = "Nothing was changed";
const UNTESTED: &str = "Its files are right now, but it can be tested only once the driver works.";
const OUTDATED: &str = "after the other fixes it needs a different change, so look at it again";
/// The cause whose fix puts the wheels' libraries on the loader's path.
const LOADER_CAUSE: &str = "wheel-libs-not-on-loader-path";

struct Attempt<'a> {
    check: &'a Check,
    finding: &'a Finding,
    fix: &'a Fix,
    repair: &'a Repair,
    /// For the retest.
    options: &'a Options,
    cancel: &'a Cancel,
    progress: &'a (dyn Fn(Progress) + Sync),
}

impl Check {
    /// Asks the installer what the package repair of this finding would install and remove. That
    /// uses the network, and changes nothing. [`Self::preview`] and [`Self::fix`] keep to the answer.
    ///
    /// An error's first line is in plain words, and the others are the installer's own.
    pub fn solve(
        &self,
        finding: usize,
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Solution, Error> {
        if let Some((check, finding)) = self.in_app(finding) {
            return check.solve(finding, cancel, progress);
        }
        let repair = self
            .diagnosis
            .findings
            .get(finding)
            .and_then(|it| it.automatic_fix()?.repair());
        let repair = repair
            .ok_or_else(|| Error::Input(format!("finding {finding} has no package repair")))?;
        let solution = self.solve_repair(repair, cancel, progress)?;
        let mut solved = self.solved.lock().unwrap_or_else(PoisonError::into_inner);
        solved.insert(0, (repair.clone(), solution.clone()));
        Ok(solution)
    }

    fn solve_repair(
        &self,
        repair: &Repair,
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Solution, Error> {
        let announce = &|step: String| progress(Progress::new(step, self.diagnosis.cards.clone()));
        packages::solve(
            repair,
            &Context {
                environment: self.environment(),
                cancel,
                announce,
            },
        )
    }

    /// The last answer of [`Self::solve`] for this fix.
    pub(super) fn solution(&self, fix: &Fix) -> Option<Solution> {
        let solved = self.solved.lock().unwrap_or_else(PoisonError::into_inner);
        let (_, solution) = solved
            .iter()
            .find(|(repair, _)| Some(repair) == fix.repair())?;
        Some(solution.clone())
    }
}

/// Repairs one finding after another. `so_far` is what other fixes have done since `first`.
pub(crate) fn repair_all(
    first: &Check,
    so_far: Option<Mended>,
    findings: &[&Finding],
    options: &Options,
    cancel: &Cancel,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Mended, Error> {
    let (mut latest, mut outcomes) = so_far.map_or((None, Vec::new()), |fixed| {
        (Some(fixed.check), fixed.outcomes)
    });
    for (chosen, fix) in findings
        .iter()
        .filter_map(|it| Some((*it, it.automatic_fix()?)))
    {
        let check = latest.as_ref().unwrap_or(first);
        let is_same_fault =
            |it: &&Finding| it.id == chosen.id && it.targets.first() == chosen.targets.first();
        let mut all = check.diagnosis.findings.iter();
        // Only what the user has seen may be run.
        let unchanged = all
            .clone()
            .find(|it| it.automatic_fix().and_then(Fix::repair) == fix.repair());
        let (result, retested) = match (unchanged, fix.repair()) {
            (Some(finding), Some(repair)) => {
                let attempt = Attempt {
                    check,
                    finding,
                    fix,
                    repair,
                    options,
                    cancel,
                    progress,
                };
                attempt.run(first.solution(fix), latest.is_none())?
            }
            _ if cancel.is_cancelled() => not_applied(UNCHANGED, ChangeError::Cancelled),
            _ if all.any(|it| is_same_fault(&it)) => not_applied(UNCHANGED, OUTDATED),
            _ => (FixResult::NotNeeded, None),
        };
        outcomes.push(FixOutcome {
            finding: chosen.clone(),
            summary: fix.summary.clone(),
            result,
        });
        if let Some(retested) = retested {
            outcomes.extend(retested.outcomes);
            latest = Some(retested.check);
        }
    }
    let check = latest.map_or_else(|| Check::run(options, cancel, progress), Ok)?;
    Ok(Mended { check, outcomes })
}

fn not_applied(start: &str, cause: impl std::fmt::Display) -> (FixResult, Option<Mended>) {
    let (reason, line_to_copy) = (format!("{start}: {cause}"), None);
    (
        FixResult::NotApplied {
            reason,
            line_to_copy,
        },
        None,
    )
}

impl Attempt<'_> {
    /// `seen` is the solution that the user has seen. An error means that the environment could
    /// not be put back yet.
    fn run(
        &self,
        seen: Option<Solution>,
        is_first_change: bool,
    ) -> Result<(FixResult, Option<Mended>), Error> {
        let planned = self
            .solution(seen, is_first_change)
            .and_then(|it| Ok((self.plan(&it)?, it)));
        let ((mut journal, plan), solution) = match planned {
            Ok(planned) => planned,
            Err(error) => return Ok(not_applied(UNCHANGED, error)),
        };
        let python = self
            .check
            .snapshot()
            .python
            .value()
            .filter(|it| it.prefix == self.repair.site.prefix);
        let mut add_ons = python.map(add_ons::installed).unwrap_or_default();
        add_ons.retain(|name| !solution.outcome.drops(name));
        let add_ons = self.working_add_ons(&add_ons);
        let cards = &self.check.diagnosis.cards;
        let applied = metered(solution.outcome.bytes(), cards, self.progress, |announce| {
            journal.apply(&plan, &self.context(announce))
        });
        let applied = match applied {
            Ok(applied) => applied,
            Err(Failed {
                rollback_error: Some(error),
                ..
            }) => return Err(error),
            Err(Failed { cause, .. }) => return Ok(not_applied(AS_BEFORE, cause)),
        };
        let verified = self
            .retest(add_ons)
            .and_then(|after| journal.mark_verified(&applied.id).map(|()| after));
        let after = match verified {
            Ok(after) => after,
            Err(error) => {
                self.announce(PUTTING_BACK.to_owned());
                journal.roll_back(&applied.id)?;
                return Ok(not_applied(AS_BEFORE, error));
            }
        };
        let is_retested = !retest::is_driver_broken(after.check.snapshot());
        let app = after.check.snapshot().app.as_ref();
        let advice = match app.filter(|it| it.app().is_some_and(App::is_folder)) {
            _ if !is_retested => vec![UNTESTED.to_owned()],
            Some(app) => vec![restart_app(&app.name)],
            None => RESTART_PYTHON.map(str::to_owned).into(),
        };
        let result = FixResult::Applied {
            id: applied.id,
            scope: self.fix.scope.clone(),
            reopen: advice.into_iter().chain(applied.warning).collect(),
            is_retested,
        };
        Ok((result, Some(after)))
    }

    /// After another change it is solved again, and may remove no more than the user has seen.
    fn solution(&self, seen: Option<Solution>, is_first_change: bool) -> Result<Solution, Error> {
        if let Some(seen) = seen.as_ref().filter(|_| is_first_change) {
            return Ok(seen.clone());
        }
        let solution = self
            .check
            .solve_repair(self.repair, self.cancel, self.progress)?;
        let is_agreed = |name: &str| match &seen {
            Some(seen) => seen.outcome.drops(name),
            None => !solution.outcome.lost_add_ons().contains(&name),
        };
        let more: Vec<&String> = solution
            .outcome
            .dropped()
            .map(|(name, _)| name)
            .filter(|it| !is_agreed(it))
            .collect();
        if more.is_empty() {
            return Ok(solution);
        }
        Err(Error::Refused(format!(
            "it would also remove {}, so look at it again",
            wording::list(more)
        )))
    }

    fn context<'a>(&'a self, announce: &'a (dyn Fn(String) + Sync)) -> Context<'a> {
        Context {
            environment: self.check.environment(),
            cancel: self.cancel,
            announce,
        }
    }

    fn announce(&self, step: String) {
        (self.progress)(Progress::new(step, self.check.diagnosis().cards.clone()));
    }

    fn plan(&self, solution: &Solution) -> Result<(Journal, Plan), Error> {
        let journal = Journal::open(ChangeKind::Package)?;
        let id = journal.next_id(ChangeKind::Package);
        let change = PackageChange::plan(
            &id,
            &self.repair.site,
            solution,
            &self.fix.scope,
            &self.context(&drop),
        )?;
        let plan = Plan {
            cause: self.finding.id.clone(),
            summary: self.fix.summary.clone(),
            reason: self.finding.title.clone(),
            preview: solution.commands.join("\n"),
            change: AnyChange::Package(change),
        };
        Ok((journal, plan))
    }

    fn working_add_ons(&self, names: &[&str]) -> Vec<&'static str> {
        if !names.is_empty() {
            self.announce("Testing the add-on packages".to_owned());
        }
        add_ons::working(
            names,
            &self.repair.site.interpreter,
            self.check.environment(),
            self.cancel,
        )
    }

    /// `add_ons` are those that worked before the change.
    fn retest(&self, mut add_ons: Vec<&str>) -> Result<Mended, Error> {
        let still_working = self.working_add_ons(&add_ons);
        add_ons.retain(|name| !still_working.contains(name));
        if !add_ons.is_empty() && !self.cancel.is_cancelled() {
            return Err(ChangeError::BrokeAddOns(wording::list(add_ons)).into());
        }
        let after =
            self.with_loader_setting(Check::run(self.options, self.cancel, self.progress)?)?;
        let (before, check) = (self.check.snapshot(), &after.check);
        let refusal = match retest::shortfall(
            self.finding,
            before,
            check.snapshot(),
            &check.diagnosis.findings,
        ) {
            _ if self.cancel.is_cancelled() => ChangeError::Cancelled.into(),
            Some(reason) => Error::Refused(reason),
            None => return Ok(after),
        };
        for outcome in &after.outcomes {
            if let FixResult::Applied { id, .. } = &outcome.result {
                Journal::open(ChangeKind::Setting)?.roll_back(id)?;
            }
        }
        Err(refusal)
    }

    /// The setting can be proven only once the wheels are there.
    fn with_loader_setting(&self, check: Check) -> Result<Mended, Error> {
        let is_it = |it: &Finding| it.id == LOADER_CAUSE && it.automatic_fix().is_some();
        match check.diagnosis.findings.iter().position(is_it) {
            Some(index) if self.repair.needs_loader_setting => {
                check.fix_settings(&[index], self.cancel, self.progress)
            }
            _ => Ok(Mended {
                check,
                outcomes: Vec::new(),
            }),
        }
    }
}
