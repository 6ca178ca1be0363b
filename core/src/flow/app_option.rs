//! Edits an app's own options file, and keeps the edit only if the app's test then bears it out.

use super::check::Check;
use super::outcome::{FixOutcome, FixResult, Mended};
use crate::base::Error;
use crate::change::app_option::AppOptionChange;
use crate::change::{AnyChange, ChangeError, ChangeKind, Context, Journal, Plan};
use crate::machine::process::Cancel;
use crate::model::diagnosis::{Finding, Fix, Progress};
use crate::model::snapshot::Run;
use crate::model::wording::target_name;

impl Check {
    pub(super) fn preview_option(&self, finding: &Finding) -> String {
        self.plan_option(finding)
            .map_or_else(|error| error.to_string(), |(_, change)| change.preview())
    }

    fn plan_option<'a>(&self, finding: &'a Finding) -> Result<(&'a Fix, AppOptionChange), Error> {
        let parts = || {
            let fix = finding.automatic_fix()?;
            Some((fix, fix.file_edit()?, self.installed_app()?))
        };
        let (fix, edit, app) =
            parts().ok_or_else(|| Error::Input("it is no app's option".to_owned()))?;
        Ok((fix, AppOptionChange::plan(app, edit)?))
    }

    /// Why an edit for `finding` cannot stay, in the check after it.
    fn shortfall_of_option(&self, finding: &Finding, before: &Self) -> Option<String> {
        let app = self.snapshot.app.as_ref()?;
        let mut findings = self.diagnosis.findings.iter();
        if findings.any(|it| (&it.id, &it.cause) == (&finding.id, &finding.cause)) {
            return Some("the problem was still there with it".to_owned());
        }
        // With its next fault uncovered, an app that was failing anyway is no worse off.
        let is_worse = |run: &&Run| {
            let earlier = before.snapshot.run(&run.target);
            !earlier.is_some_and(|earlier| earlier.failed() && run.gets_further_than(earlier))
        };
        let mut failing = self
            .snapshot
            .runs()
            .iter()
            .filter(|run| app.does(&run.target) && run.failed());
        let run = failing.find(is_worse)?;
        Some(format!(
            "{} fails on the graphics card with it",
            target_name(&run.target)
        ))
    }
}

impl Mended {
    /// An error means that the file could not be put back yet.
    pub(super) fn edit_option(
        &mut self,
        finding: &Finding,
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<(), Error> {
        let result = self
            .try_option(finding, cancel, progress)?
            .unwrap_or_else(|error| FixResult::NotApplied {
                reason: format!("Its file is as it was before: {error}."),
                line_to_copy: None,
            });
        let summary = finding.automatic_fix().map(|fix| fix.summary.clone());
        self.outcomes.push(FixOutcome {
            finding: finding.clone(),
            summary: summary.unwrap_or_default(),
            result,
        });
        Ok(())
    }

    fn try_option(
        &mut self,
        finding: &Finding,
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Result<FixResult, Error>, Error> {
        let mut journal = Journal::open(ChangeKind::AppOption)?;
        let (fix, change) = match self.check.plan_option(finding) {
            Ok(planned) => planned,
            Err(error) => return Ok(Err(error)),
        };
        let reopen = change.reopen();
        let plan = Plan {
            cause: finding.id.clone(),
            summary: fix.summary.clone(),
            reason: finding.title.clone(),
            preview: fix.preview.clone(),
            change: AnyChange::AppOption(change),
        };
        let context = Context {
            environment: self.check.environment(),
            cancel,
            announce: &drop,
        };
        let id = match journal.apply(&plan, &context) {
            Ok(applied) => applied.id,
            Err(failed) => return failed.rollback_error.map_or(Ok(Err(failed.cause)), Err),
        };
        let retested = Check::run(&self.check.options, cancel, progress).and_then(|after| {
            match after.shortfall_of_option(finding, &self.check) {
                _ if cancel.is_cancelled() => Err(ChangeError::Cancelled.into()),
                Some(reason) => Err(Error::Refused(reason)),
                None => journal.mark_verified(&id).map(|()| after),
            }
        });
        match retested {
            Ok(after) => self.check = after,
            Err(error) => return journal.roll_back(&id).map(|()| Err(error)),
        }
        let mut runs = self.check.snapshot.runs().iter();
        let is_retested = runs.any(|run| run.target.is_workload() && run.passed());
        Ok(Ok(FixResult::Applied {
            id,
            scope: fix.scope.clone(),
            reopen,
            is_retested,
        }))
    }
}
