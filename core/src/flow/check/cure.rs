//! The rounds of trials. Each cures one failure, which can uncover the next.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use super::session::{Session, Tested};
use crate::judge::rules;
use crate::judge::rules::Failure;
use crate::machine::trial::{Budget, Experiment, Steadiness, Trials};
use crate::machine::{shell, system, trial};
use crate::model::snapshot::{Cure, Edit, Run, Snapshot, Target, Trial};
use crate::model::wording;

const MOST_CURES: usize = 8;
/// Of the candidates that helped, this many are tried against the other tests.
const MOST_CONFIRMATIONS: usize = 3;

enum Attempt {
    Cured(Cure, Box<Tested>),
    Recovered(Box<Run>),
    Unsteady,
    Uncured,
}

impl Session<'_> {
    pub(super) fn find_cures(&mut self) {
        let mut budget = Budget::after(self.snapshot.runs());
        let mut settled: Vec<Target> = Vec::new();
        while let Some(failed) = self.next_failure(&settled) {
            self.announce(format!(
                "Looking for a fix for {}",
                self.snapshot.name_of(&failed.target)
            ));
            self.find_copies(&failed);
            if matches!(failed.target, Target::Graphics(_)) {
                let (graphics, runner) = (&mut self.snapshot.graphics, &self.runner);
                system::graphics::prepare_cures(graphics, &runner.environment, self.cancel);
            }
            let index = self.snapshot.rounds.len() - 1;
            if rules::is_settled_by_files(&Failure::new(&self.snapshot, index, &failed)) {
                settled.push(failed.target);
                continue;
            }
            let (attempt, record) = self.attempt(&failed, &mut budget);
            let Some(round) = self.snapshot.rounds.last_mut() else {
                break;
            };
            round.trials.extend(record);
            match attempt {
                Attempt::Cured(cure, tested) => self.adopt(cure, *tested),
                Attempt::Recovered(run) => {
                    settled.push(failed.target.clone());
                    round.unsteady.push(failed.target.clone());
                    round.trials.push(Trial {
                        run: failed,
                        ..Trial::default()
                    });
                    self.replace_run(*run);
                }
                Attempt::Unsteady => {
                    round.unsteady.push(failed.target.clone());
                    settled.push(failed.target);
                }
                Attempt::Uncured => settled.push(failed.target),
            }
        }
        self.run_last_trials();
    }

    /// Starts on a framework's likeliest cure while the first round's slower tests still run. It
    /// makes the very runs that `find_cures` will ask for, so the proof is the same. Only one
    /// failure gets the idle cores, and `are_taken` says whether one has.
    pub(super) fn try_ahead(
        &self,
        so_far: &Snapshot,
        failed: &Run,
        targets: &[Target],
        are_taken: &AtomicBool,
    ) {
        let failure = Failure::new(so_far, 0, failed);
        let (frameworks, others): (Vec<_>, Vec<_>) = targets
            .iter()
            // Two tests of the links between cards at once could hold each other up.
            .filter(|target| !matches!(target, Target::PeerCopy | Target::Nccl(_)))
            .partition(|target| matches!(target, Target::Framework(_)));
        let idle_cores = (self.runner.width + 1).saturating_sub(frameworks.len());
        // A missing library's copies have not been looked for yet.
        if idle_cores <= frameworks.len()
            || !failed.missing.is_empty()
            || trial::may_be_crowding(failed)
            || !rules::deserves_trials(&failure)
        {
            return;
        }
        let candidates = candidates(&failure);
        let likeliest = candidates.first();
        let Some(likeliest) = likeliest.filter(|_| !are_taken.swap(true, Ordering::Relaxed)) else {
            return;
        };
        let with_cure = |target| Experiment::whole(target, likeliest);
        let tried = [&likeliest[..], &[]].map(|edits| Experiment::whole(&failed.target, edits));
        let repeats = trial::confirmations(failed, likeliest)
            .into_iter()
            .map(|edits| Experiment::to_failure(failed, &edits));
        // The slow runs go first, and the quick ones fill the gaps.
        let experiments: Vec<Experiment> = (frameworks.into_iter().map(with_cure))
            .chain(tried)
            .chain(repeats)
            .chain(others.into_iter().map(with_cure))
            .collect();
        self.runner.run_ahead(&experiments, self.cancel);
    }

    /// The cheapest failing test, since its cure often cures the others.
    fn next_failure(&self, settled: &[Target]) -> Option<Run> {
        let index = self
            .snapshot
            .rounds
            .len()
            .checked_sub(1)
            .filter(|index| *index < MOST_CURES && !self.cancel.is_cancelled())?;
        let round = &self.snapshot.rounds[index];
        let is_open = |run: &&Run| {
            run.failed()
                && !settled.contains(&run.target)
                && !rules::is_blocked(round, run)
                && !self
                    .snapshot
                    .active_fixes
                    .iter()
                    .any(|fix| fix.harms(&run.target))
                && rules::deserves_trials(&Failure::new(&self.snapshot, index, run))
        };
        round.runs.iter().find(is_open).cloned()
    }

    fn attempt(&self, failed: &Run, budget: &mut Budget) -> (Attempt, Vec<Trial>) {
        let mut trials = Trials {
            runner: &self.runner,
            budget,
            cancel: self.cancel,
            base: &self.cures,
            failed,
            record: Vec::new(),
        };
        let candidates = candidates(&Failure::new(
            &self.snapshot,
            self.snapshot.rounds.len() - 1,
            failed,
        ));
        let attempt = match trials.try_candidates(&candidates) {
            Steadiness::Recovered(run) => Attempt::Recovered(run),
            Steadiness::Unsteady => Attempt::Unsteady,
            Steadiness::Fails(helping) => {
                let cure = |edits| Cure {
                    target: failed.target.clone(),
                    edits,
                    ..Cure::default()
                };
                let mut helping = helping.into_iter().take(MOST_CONFIRMATIONS);
                helping
                    .find_map(|edits| self.confirm(cure(edits), &mut trials))
                    .or_else(|| self.search(&mut trials))
                    .unwrap_or(Attempt::Uncured)
            }
        };
        (attempt, trials.record)
    }

    fn search(&self, trials: &mut Trials) -> Option<Attempt> {
        self.announce("Trying your settings one group at a time");
        let mut environment = self.runner.environment.clone();
        self.cures.iter().for_each(|edit| environment.apply(edit));
        let cure = trials.search(&trial::suspects(
            &environment,
            &self.snapshot,
            &trials.failed.target,
        ))?;
        if !trials.holds_in_a_row(&cure.edits) {
            return trials.has_passed_unchanged().then_some(Attempt::Unsteady);
        }
        self.confirm(cure, trials)
    }

    /// Repeats the cure and the failure, beside every other test with the cure in place.
    /// `None` leaves the way open for another candidate.
    fn confirm(&self, cure: Cure, trials: &mut Trials) -> Option<Attempt> {
        self.announce("Making sure that the fix works and breaks nothing");
        let repeats = trial::confirmations(trials.failed, &cure.edits);
        let job = |edits: &Vec<Edit>| (trials.failed, [&self.cures[..], edits].concat());
        let jobs: Vec<_> = repeats.iter().map(job).collect();
        let mut tested = self.test(&[&self.cures[..], &cure.edits].concat(), &jobs);
        let holds = trials.holds(&repeats, std::mem::take(&mut tested.extra_runs));
        if self.cancel.is_cancelled() {
            return Some(Attempt::Uncured);
        }
        let cured_run = tested.round.run(&cure.target)?;
        if !holds || !cured_run.gets_further_than(trials.failed) {
            return trials.has_passed_unchanged().then_some(Attempt::Unsteady);
        }
        let breaks = |before: &Run| match tested.round.run(&before.target) {
            // Such a cure can be kept to one Python environment, where no toolkit test looks.
            _ if matches!(before.target, Target::Library(_)) && cure.target.runs_in_python() => {
                false
            }
            Some(after) => after.failed(),
            None => cure.target != Target::Driver,
        };
        let is_harmless = !self
            .snapshot
            .rounds
            .last()?
            .runs
            .iter()
            .filter(|run| run.passed())
            .any(breaks);
        is_harmless.then(|| Attempt::Cured(cure, Box::new(tested)))
    }

    fn adopt(&mut self, mut cure: Cure, tested: Tested) {
        cure.origins = shell::origins(&[&cure.edits[..], &cure.accomplices].concat(), self.cancel);
        self.cures.extend_from_slice(&cure.edits);
        for edit in cure.edits.iter_mut().chain(&mut cure.accomplices) {
            let recorded = trial::withheld(edit, self.private_edits.len() + 1);
            if recorded != *edit {
                self.private_edits
                    .push((recorded.clone(), std::mem::replace(edit, recorded)));
            }
        }
        if let Some(round) = self.snapshot.rounds.last_mut() {
            round.cure = Some(cure);
        }
        self.accept(tested);
    }

    fn replace_run(&mut self, run: Run) {
        // The tests above a failing driver or interpreter were cut short, and are now due.
        let mut runs = vec![run];
        if matches!(runs[0].target, Target::Driver | Target::Python) {
            let tested = self.test(&self.cures, &[]);
            if tested.python.value().is_some() {
                self.snapshot.python = tested.python;
            }
            runs = tested.round.runs;
        }
        if let Some(round) = self.snapshot.rounds.last_mut() {
            round
                .runs
                .retain(|earlier| runs.iter().all(|run| run.target != earlier.target));
            round.runs.extend(runs);
            round.runs.sort_by(|a, b| a.target.cmp(&b.target));
        }
    }

    /// Of the libraries that the run missed, or that may be what broke it.
    fn find_copies(&mut self, failed: &Run) {
        let damaged = self
            .snapshot
            .rounds
            .iter()
            .flat_map(|round| &round.libraries)
            .filter(|library| library.damage.is_some());
        let suspect = match &failed.target {
            Target::Driver => Some("libcuda"),
            Target::Library(name) => Some(name.as_str()),
            Target::Program if failed.crashed() => Some("libcudart"),
            _ => None,
        };
        let names = failed
            .missing
            .iter()
            .chain(damaged.map(|library| &library.name))
            .map(String::as_str)
            .chain(suspect);
        let mut stems: BTreeSet<String> = names
            .map(|name| wording::library_stem(name).to_owned())
            .collect();
        stems.retain(|stem| {
            self.snapshot
                .library_copies
                .iter()
                .all(|copy| wording::library_stem(&copy.name) != stem)
        });
        if !stems.is_empty() {
            let copies = system::copies::find(
                &stems,
                &self.runner.environment,
                self.snapshot.python.value(),
            );
            self.snapshot.library_copies.extend(copies);
        }
    }

    fn run_last_trials(&mut self) {
        if self.options.quick || self.cancel.is_cancelled() {
            return;
        }
        let wanted = rules::last_trials(&self.snapshot);
        let job = |(target, edits): &(Target, Vec<Edit>)| {
            (target.clone(), [&self.cures[..], edits].concat())
        };
        let runs = self
            .runner
            .run_all(&wanted.iter().map(job).collect::<Vec<_>>(), self.cancel);
        if let Some(round) = self.snapshot.rounds.last_mut() {
            round
                .trials
                .extend(wanted.into_iter().zip(runs).map(|((_, edits), run)| Trial {
                    edits,
                    withheld: 0,
                    run,
                }));
        }
    }
}

/// What the rules would try, the likeliest first.
fn candidates(failure: &Failure) -> Vec<Vec<Edit>> {
    let is_allowed = |edit: &Edit| trial::is_allowed(edit, failure.snapshot, failure.target());
    rules::proposals(failure)
        .iter()
        .filter(|edits| edits.iter().all(is_allowed))
        .cloned()
        .collect()
}
