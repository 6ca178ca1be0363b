//! Changes an environment's packages, and keeps the change only if the retest bears it out.

use crate::change::packages::room;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use crate::base::{Error, time};
use crate::change::packages::aside::Aside;
use crate::change::packages::managers::Managers;
use crate::change::packages::record::{Journal, Record};
use crate::change::packages::tree::OWN_FOLDER;
use crate::change::packages::{companions, conflicts, history};
use crate::change::settings::FixState;
use crate::flow::check::Check;
use crate::flow::fixing::{FixOutcome, FixResult, Mended};
use crate::judge::retest;
use crate::machine::options::Options;
use crate::machine::process::Cancel;
use crate::model::diagnosis::{Finding, Fix, Progress};
use crate::model::packages::Repair;
use crate::model::setting_words::TAKEN_BACK;
use crate::model::snapshot::PythonEnvironment;
use crate::model::wording;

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
    let (mut latest, mut outcomes) = so_far.map_or((None, Vec::new()), |mended| {
        (Some(mended.check), mended.outcomes)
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
            let reason = format!("{start}: {error}");
            Ok((
                FixResult::NotApplied {
                    reason,
                    line_to_copy: None,
                },
                None,
            ))
        };
        let (mut journal, id, folder) = match self.begin() {
            Ok(begun) => begun,
            Err(error) => return not_applied("Nothing was changed", error),
        };
        let verified = self.install_and_retest(&folder).and_then(|retested| {
            journal
                .update(&id, |repair| repair.state = FixState::Verified)
                .map(|()| retested)
        });
        match verified {
            Ok((check, warning)) => {
                let is_retested = !retest::is_driver_broken(check.snapshot());
                let mut reopen = if is_retested {
                    history::restart_advice()
                } else {
                    vec![UNTESTED.to_owned()]
                };
                reopen.extend(warning);
                let scope = self.fix.scope.clone();
                Ok((
                    FixResult::Applied {
                        id,
                        scope,
                        reopen,
                        is_retested,
                    },
                    Some(check),
                ))
            }
            Err(error) => {
                self.announce("Putting the old packages back".to_owned());
                journal.take_back(&id, Some(TAKEN_BACK))?;
                not_applied("The packages are as they were before", error)
            }
        }
    }

    fn announce(&self, step: String) {
        (self.progress)(Progress {
            step,
            cards: self.check.diagnosis().cards.clone(),
        });
    }

    fn begin(&self) -> Result<(Journal, String, PathBuf), Error> {
        let root = own_folder(self.python)?;
        room::ensure_room(&root, self.repair.download_bytes().unwrap_or(0))?;
        let mut journal = Journal::open()?;
        let id = journal.ledger.next_id();
        // Another user of the environment counts their repairs from 1 too.
        let folder = root.join(format!("{OWN_FOLDER}{id}-{:06x}", fastrand::u32(..1 << 24)));
        journal.commit(|ledger| {
            ledger.repairs.push(Record {
                id: id.clone(),
                state: FixState::Intended,
                cause: self.finding.id.clone(),
                summary: self.fix.summary.clone(),
                reason: self.finding.title.clone(),
                scope: self.fix.scope.clone(),
                changes: self.repair.changes(),
                preview: self.fix.preview.clone(),
                aside: folder.clone(),
                applied_at: time::now(),
                undone_at: None,
                note: None,
            });
        })?;
        Ok((journal, id, folder))
    }

    /// Gives the retest, and a warning about other packages.
    fn install_and_retest(&self, folder: &Path) -> Result<(Check, Option<String>), Error> {
        let Self { python, cancel, .. } = *self;
        let (environment, announce) = (self.check.environment(), |step| self.announce(step));
        let working = |companions: &[companions::Companion]| {
            if !companions.is_empty() {
                announce("Testing the add-on packages".to_owned());
            }
            companions::working(companions, &python.interpreter, environment, cancel)
        };
        let mut broken = working(&companions::installed(python));

        announce("Keeping the present files, so that this can be undone".to_owned());
        let aside = Aside::at(folder);
        let place = (python.interpreter.as_str(), python.prefix.as_str());
        let mut managers = Managers::new(place, environment, &aside.scratch(), cancel, &announce);
        let install = || {
            let before = managers.conflicts();
            let installed = self
                .repair
                .operations
                .iter()
                .try_for_each(|it| managers.perform(it));
            installed.map(|()| conflicts::warning(&before, &managers.conflicts()))
        };
        let warning = aside
            .around(install)
            .map_err(Error::file("keep the files of", &python.prefix))??;

        let still_working = working(&broken);
        broken.retain(|companion| !still_working.contains(companion));
        if !broken.is_empty() && !cancel.is_cancelled() {
            let names = wording::list(broken.iter().map(|(name, _)| *name));
            return Err(Error::Refused(format!(
                "with the change, {names} stopped working"
            )));
        }
        let after = Check::run(self.options, cancel, self.progress)?;
        let (before, findings) = (self.check.snapshot(), &after.diagnosis().findings);
        match retest::shortfall(self.finding, before, after.snapshot(), findings) {
            _ if cancel.is_cancelled() => Err(Error::Refused("it was cancelled".to_owned())),
            Some(reason) => Err(Error::Refused(reason)),
            None => Ok((after, warning)),
        }
    }
}

/// The environment's real folder, provided that its packages are in it and are the user's.
fn own_folder(python: &PythonEnvironment) -> Result<PathBuf, Error> {
    let real = |path: &str| {
        Path::new(path)
            .canonicalize()
            .map_err(Error::file("find", path))
    };
    let (root, packages) = (real(&python.prefix)?, real(&python.site_packages)?);
    let refuse = |problem: String| Err(Error::Refused(format!("{} {problem}", python.prefix)));
    if !packages.starts_with(&root) {
        refuse(format!(
            "keeps its packages outside itself, in {}",
            packages.display()
        ))
    } else if [&root, &packages]
        .iter()
        .any(|folder| access(*folder, Access::WRITE_OK).is_err())
    {
        refuse("cannot be changed by you; ask its owner, or set up one of your own".to_owned())
    } else {
        Ok(root)
    }
}
