//! Takes each fix to the check that found its fault: the machine's, or that of one app.

use super::check::Check;
use super::outcome::Mended;
use crate::base::Error;
use crate::machine::process::Cancel;
use crate::model::diagnosis::{Finding, Fix, Progress};

impl Check {
    /// The files and the exact lines that [`Self::fix`] would write.
    pub fn preview(&self, findings: &[usize]) -> String {
        let (own, of_apps) = self.route(findings);
        let of_apps = of_apps.iter().flat_map(|(check, findings)| {
            let options = check
                .option_findings(findings)
                .map(|it| check.preview_option(it));
            options.chain([check.preview_here(findings)])
        });
        let all = [self.preview_here(&own)].into_iter().chain(of_apps);
        Vec::from_iter(all.filter(|preview| !preview.is_empty())).join("\n\n")
    }

    /// Applies the automatic fixes of these findings, given by index, and any that they build on.
    pub fn fix(
        &self,
        findings: &[usize],
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Mended, Error> {
        let (own, of_apps) = self.route(findings);
        let (mut latest, mut outcomes) = (None, Vec::new());
        for (check, findings) in of_apps {
            let mended = check.fix_app(&findings, cancel, progress)?;
            outcomes.extend(mended.outcomes);
            latest = Some(latest.as_ref().unwrap_or(self).with_app(mended.check));
        }
        let check = match latest {
            Some(check) if own.is_empty() => check,
            _ => {
                let apps = latest.as_ref().unwrap_or(self).diagnosis.apps.iter();
                let tested: Vec<String> = apps
                    .filter(|it| it.is_tested)
                    .map(|it| it.id.clone())
                    .collect();
                let mended = self.fix_here(&own, cancel, progress)?;
                outcomes.extend(mended.outcomes);
                mended.check.cover_apps(&tested, cancel, progress)?
            }
        };
        outcomes
            .iter_mut()
            .for_each(|outcome| outcome.qualify(&check));
        Ok(Mended { check, outcomes })
    }

    /// The check of the app that a finding is about, and the finding's index in that check.
    pub(super) fn in_app(&self, index: usize) -> Option<(&Self, usize)> {
        let finding = self.diagnosis.findings.get(index)?;
        let check = self.of_app(finding.app.as_ref()?)?;
        let is_same = |it: &Finding| (&it.id, &it.cause) == (&finding.id, &finding.cause);
        Some((check, check.diagnosis.findings.iter().position(is_same)?))
    }

    fn route(&self, findings: &[usize]) -> (Vec<usize>, Vec<(&Self, Vec<usize>)>) {
        let (mut own, mut of_apps) = (Vec::new(), Vec::<(&Self, Vec<usize>)>::new());
        for index in findings {
            let Some((check, inner)) = self.in_app(*index) else {
                own.push(*index);
                continue;
            };
            match of_apps
                .iter_mut()
                .find(|(known, _)| std::ptr::eq(*known, check))
            {
                Some((_, indexes)) => indexes.push(inner),
                None => of_apps.push((check, vec![inner])),
            }
        }
        (own, of_apps)
    }

    fn option_findings(&self, findings: &[usize]) -> impl Iterator<Item = &Finding> {
        let chosen = findings
            .iter()
            .filter_map(|at| self.diagnosis.findings.get(*at));
        chosen.filter(|finding| finding.automatic_fix().and_then(Fix::file_edit).is_some())
    }

    /// Its options come last, since they may be what keeps it from meeting its other faults.
    fn fix_app(
        &self,
        findings: &[usize],
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Mended, Error> {
        let options: Vec<&Finding> = self.option_findings(findings).collect();
        let mut mended = match options.len() < findings.len() {
            true => self.fix_here(findings, cancel, progress)?,
            false => Mended {
                check: self.duplicate(),
                outcomes: Vec::new(),
            },
        };
        for finding in options {
            mended.edit_option(finding, cancel, progress)?;
        }
        Ok(mended)
    }
}
