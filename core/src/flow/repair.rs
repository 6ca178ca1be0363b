//! Changes an environment's packages, and keeps the change only if the retest bears it out.

use crate::base::Error;
use crate::change::packages::{PUTTING_BACK, PackageChange, add_ons};
use crate::change::{AnyChange, ChangeError, ChangeKind, Context, Failed, Journal, Plan};
use crate::flow::check::Check;
use crate::flow::outcome::{FixOutcome, FixResult, Mended};
use crate::judge::retest;
use crate::machine::options::Options;
use crate::machine::process::Cancel;
use crate::model::diagnosis::{Finding, Fix, Progress};
use crate::model::packages::Repair;
use crate::model::setting_words::RESTART_PYTHON;
use crate::model::snapshot::PythonEnvironment;
use crate::model::wording;

const AS_BEFORE: &str = "The packages are as they were before";
const UNTESTED: &str = "Its files are right now, but it can be tested only once the driver works.";

struct Attempt<'a> {
    check: &'a Check,
    python: &'a PythonEnvironment,
    finding: &'a Finding,
    fix: &'a Fix,
    repair: &'a Repair,
    /// For the retest.
    options: &'a Options,
    cancel: &'a Cancel,
    progress: &'a (dyn Fn(Progress) + Sync),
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
    for chosen in findings {
        let check = latest.as_ref().unwrap_or(first);
        // An earlier change may have cured it, and only what the user has seen may be run.
        let is_chosen = |it: &&Finding| it.severity == chosen.severity && it.fixes == chosen.fixes;
        let attempt = check
            .diagnosis()
            .findings
            .iter()
            .find(is_chosen)
            .and_then(|finding| {
                let (fix, python) = (finding.automatic_fix()?, check.snapshot().python.value()?);
                let repair = fix.repair()?;
                Some(Attempt {
                    check,
                    python,
                    finding,
                    fix,
                    repair,
                    options,
                    cancel,
                    progress,
                })
            });
        let Some(attempt) = attempt else { continue };
        let (result, retested) = attempt.run()?;
        let summary = attempt.fix.summary.clone();
        outcomes.push(FixOutcome {
            finding: (*chosen).clone(),
            summary,
            result,
        });
        latest = retested.or(latest);
    }
    let check = latest.map_or_else(|| Check::run(options, cancel, progress), Ok)?;
    Ok(Mended { check, outcomes })
}

impl Attempt<'_> {
    /// An error means that the environment could not be put back yet.
    fn run(&self) -> Result<(FixResult, Option<Check>), Error> {
        let not_applied = |start: &str, error: Error| {
            let (reason, line_to_copy) = (format!("{start}: {error}"), None);
            Ok((
                FixResult::NotApplied {
                    reason,
                    line_to_copy,
                },
                None,
            ))
        };
        let (mut journal, plan) = match self.plan() {
            Ok(planned) => planned,
            Err(error) => return not_applied("Nothing was changed", error),
        };
        let add_ons = self.working_add_ons(&add_ons::installed(self.python));
        let context = Context {
            environment: self.check.environment(),
            cancel: self.cancel,
            announce: &|step| self.announce(step),
        };
        let applied = match journal.apply(&plan, &context) {
            Ok(applied) => applied,
            Err(Failed {
                rollback_error: Some(error),
                ..
            }) => return Err(error),
            Err(Failed { cause, .. }) => return not_applied(AS_BEFORE, cause),
        };
        let verified = self
            .retest(add_ons)
            .and_then(|check| journal.mark_verified(&applied.id).map(|()| check));
        let check = match verified {
            Ok(check) => check,
            Err(error) => {
                self.announce(PUTTING_BACK.to_owned());
                journal.roll_back(&applied.id)?;
                return not_applied(AS_BEFORE, error);
            }
        };
        let is_retested = !retest::is_driver_broken(check.snapshot());
        let advice: &[&str] = if is_retested {
            &RESTART_PYTHON
        } else {
            &[UNTESTED]
        };
        let advice = advice.iter().map(|line| (*line).to_owned());
        let result = FixResult::Applied {
            id: applied.id,
            scope: self.fix.scope.clone(),
            reopen: advice.chain(applied.warning).collect(),
            is_retested,
        };
        Ok((result, Some(check)))
    }

    fn announce(&self, step: String) {
        (self.progress)(Progress {
            step,
            cards: self.check.diagnosis().cards.clone(),
        });
    }

    fn plan(&self) -> Result<(Journal, Plan), Error> {
        let journal = Journal::open(ChangeKind::Package)?;
        let id = journal.next_id(ChangeKind::Package);
        let change = PackageChange::plan(&id, self.python, self.repair, &self.fix.scope)?;
        let plan = Plan {
            cause: self.finding.id.clone(),
            summary: self.fix.summary.clone(),
            reason: self.finding.title.clone(),
            preview: self.fix.preview.clone(),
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
            &self.python.interpreter,
            self.check.environment(),
            self.cancel,
        )
    }

    /// `add_ons` are those that worked before the change.
    fn retest(&self, mut add_ons: Vec<&str>) -> Result<Check, Error> {
        let still_working = self.working_add_ons(&add_ons);
        add_ons.retain(|name| !still_working.contains(name));
        if !add_ons.is_empty() && !self.cancel.is_cancelled() {
            return Err(ChangeError::BrokeAddOns(wording::list(add_ons)).into());
        }
        let after = Check::run(self.options, self.cancel, self.progress)?;
        let (before, findings) = (self.check.snapshot(), &after.diagnosis().findings);
        match retest::shortfall(self.finding, before, after.snapshot(), findings) {
            _ if self.cancel.is_cancelled() => Err(ChangeError::Cancelled.into()),
            Some(reason) => Err(Error::Refused(reason)),
            None => Ok(after),
        }
    }
}
