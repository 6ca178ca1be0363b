//! The trials for one failing test, within a budget.

use std::time::{Duration, Instant};

use super::search::{Outcome, Tester};
use super::{Bench, search};
use crate::machine::process::{Cancel, side_by_side};
use crate::model::snapshot::cuda_status::{DEVICE_UNAVAILABLE, OUT_OF_MEMORY};
use crate::model::snapshot::{Change, Cure, DEVICE_MASKS, Ending, Run, Target, Trial, is_recorded};

const MOST_TRIALS: usize = 240;
/// The time for trials is this many times that of the slowest test, within the two bounds.
const TIME_FACTOR: u32 = 20;
const LEAST_TIME: Duration = Duration::from_secs(150);
const MOST_TIME: Duration = Duration::from_secs(600);
/// Runs of the user's program that are kept for confirming a cure.
const PROGRAM_RESERVE: usize = 5;
/// A test quicker than this is repeated more often, since that costs little.
const QUICK_MILLISECONDS: u64 = 1500;
/// Runs in a row, with the search's cure and then without it.
const STREAK: usize = 4;
const PROGRAM_STREAK: usize = 2;

/// Bounds all the trials of one check.
pub(crate) struct Budget {
    trials_left: usize,
    deadline: Instant,
}

impl Budget {
    pub fn after(runs: &[Run]) -> Self {
        let finished = runs.iter().filter(|run| run.ending != Ending::TimedOut);
        let slowest =
            Duration::from_millis(finished.map(|run| run.milliseconds).max().unwrap_or(0));
        Self {
            trials_left: MOST_TRIALS,
            deadline: Instant::now() + (slowest * TIME_FACTOR).clamp(LEAST_TIME, MOST_TIME),
        }
    }
}

pub(crate) enum Steadiness {
    /// It fails every time. Holds the rules' candidates that helped, the best first.
    Fails(Vec<Vec<Change>>),
    /// It passed every repeat, of which this is one.
    Recovered(Box<Run>),
    Unsteady,
}

/// A rule's candidates run the whole test, so that the best can be told. The search only asks
/// whether the failure is gone.
#[derive(Clone, Copy)]
enum Length {
    Whole,
    ToFailure,
}

pub(crate) struct Trials<'a> {
    pub bench: &'a Bench,
    pub budget: &'a mut Budget,
    pub cancel: &'a Cancel,
    /// The cures of earlier rounds.
    pub base: &'a [Change],
    pub failed: &'a Run,
    pub record: Vec<Trial>,
}

impl Trials<'_> {
    /// Tries the rules' candidates beside a control.
    pub fn try_candidates(&mut self, candidates: &[Vec<Change>]) -> Steadiness {
        let mut helping: Vec<(Outcome, Vec<Change>)> = Vec::new();
        // A failure that crowding could cause is repeated alone before it is believed.
        let beside_control = if self.may_be_crowding() {
            0
        } else {
            (self.width() - 1).min(candidates.len())
        };
        let (first, rest) = candidates.split_at(beside_control);
        let Some(mut runs) = self.run([&[Vec::new()], first].concat(), Length::Whole) else {
            return Steadiness::Fails(Vec::new());
        };
        if runs.remove(0).gets_further_than(self.failed) {
            return self.repeat_alone();
        }
        helping.extend(runs.iter().map(|run| self.outcome(run)).zip(first.to_vec()));
        for batch in rest.chunks(self.width()) {
            if helping
                .iter()
                .any(|(outcome, _)| *outcome == Outcome::Passed)
            {
                break;
            }
            let runs = self.run(batch.to_vec(), Length::Whole).unwrap_or_default();
            helping.extend(runs.iter().map(|run| self.outcome(run)).zip(batch.to_vec()));
        }
        helping.retain(|(outcome, _)| *outcome > Outcome::Different);
        helping.sort_by_key(|(outcome, changes)| (std::cmp::Reverse(*outcome), changes.len()));
        Steadiness::Fails(helping.into_iter().map(|(_, changes)| changes).collect())
    }

    pub fn search(&mut self, tiers: &[Vec<Change>]) -> Option<Cure> {
        // A full card is no reason to move the user's work to one that they did not choose.
        let mut tiers = tiers.to_vec();
        let is_mask = |change: &Change| {
            change
                .variable()
                .is_some_and(|name| DEVICE_MASKS.contains(&name))
        };
        for tier in tiers.iter_mut().filter(|_| self.finds_gpu_taken()) {
            tier.retain(|change| !is_mask(change));
        }
        tiers.retain(|tier| !tier.is_empty());
        let found = search::search(&tiers, self)?;
        Some(Cure {
            target: self.failed.target.clone(),
            changes: found.changes,
            accomplices: found.accomplices,
            origins: Vec::new(),
        })
    }

    /// The search ends on some setting even if the test passes at random, and no symptom backs its
    /// choice. So its cure must first pass several times in a row, and the control fail as often.
    pub fn holds_in_a_row(&mut self, changes: &[Change]) -> bool {
        let streak = match self.failed.target {
            Target::Program => {
                let spare = self
                    .bench
                    .program_runs_left()
                    .saturating_sub(PROGRAM_RESERVE);
                PROGRAM_STREAK.min(spare / 2)
            }
            _ => STREAK,
        };
        // The controls run whatever the cure did, since they tell whether the test is flaky.
        let [cure_holds, control_holds] = [changes, &[]].map(|changes| {
            let experiments = vec![changes.to_vec(); streak];
            let runs = self.run_unbudgeted(&experiments, Length::ToFailure);
            self.holds(&experiments, runs)
        });
        cure_holds && control_holds
    }

    pub fn has_passed_unchanged(&self) -> bool {
        let mut controls = self.record.iter().filter(|trial| trial.is_control());
        controls.any(|trial| trial.run.gets_further_than(self.failed))
    }

    /// The runs that confirm a cure: with it and without it, in turn, so that neither a flaky test
    /// nor one that has started to pass by itself proves anything.
    pub fn confirmations(&self, changes: &[Change]) -> Vec<Vec<Change>> {
        let is_quick = self.failed.milliseconds < QUICK_MILLISECONDS
            && matches!(self.failed.target, Target::Driver | Target::Library(_));
        let pairs = match self.failed.target {
            _ if is_quick => 4,
            Target::Program => 1,
            _ => 2,
        };
        let cycle = [Vec::new(), changes.to_vec()];
        // The next round's own run with the cure completes the last pair.
        cycle.into_iter().cycle().take(2 * pairs - 1).collect()
    }

    /// Keeps the results of repeats, and tells whether the cure held in each.
    pub fn holds(&mut self, experiments: &[Vec<Change>], runs: Vec<Run>) -> bool {
        let holds = experiments.iter().zip(&runs).all(|(changes, run)| {
            let is_further = run.gets_further_than(self.failed);
            if changes.is_empty() {
                run.failed() && !is_further
            } else {
                is_further
            }
        });
        self.keep(experiments, runs);
        holds
    }

    fn may_be_crowding(&self) -> bool {
        matches!(
            self.failed.ending,
            Ending::TimedOut | Ending::Signalled(libc::SIGKILL)
        ) || self.finds_gpu_taken()
    }

    fn finds_gpu_taken(&self) -> bool {
        matches!(self.failed.code(), Some(OUT_OF_MEMORY | DEVICE_UNAVAILABLE))
            || self
                .failed
                .error_text()
                .to_lowercase()
                .contains("out of memory")
    }

    fn repeat_alone(&mut self) -> Steadiness {
        let mut last = None;
        for _ in 0..2 {
            last = self
                .run(vec![Vec::new()], Length::Whole)
                .and_then(|mut runs| runs.pop())
                .filter(|run| !run.failed());
            if last.is_none() {
                break;
            }
        }
        // A wrong result is never put down to chance.
        match last.filter(|_| !self.failed.computed_wrong_value()) {
            Some(run) => Steadiness::Recovered(Box::new(run)),
            None => Steadiness::Unsteady,
        }
    }

    fn run(&mut self, experiments: Vec<Vec<Change>>, length: Length) -> Option<Vec<Run>> {
        let lacks_program_runs = self.failed.target == Target::Program
            && self.bench.program_runs_left() < experiments.len() + PROGRAM_RESERVE;
        if lacks_program_runs || self.cancel.is_cancelled() || Instant::now() > self.budget.deadline
        {
            return None;
        }
        self.budget.trials_left = self.budget.trials_left.checked_sub(experiments.len())?;
        let runs = self.run_unbudgeted(&experiments, length);
        self.keep(&experiments, runs.clone());
        Some(runs)
    }

    fn run_unbudgeted(&self, experiments: &[Vec<Change>], length: Length) -> Vec<Run> {
        side_by_side(experiments, self.bench.width, |changes| {
            let changes = [self.base, changes].concat();
            match length {
                Length::Whole => self.bench.run(&self.failed.target, &changes, self.cancel),
                Length::ToFailure => self
                    .bench
                    .run_to_failure(self.failed, &changes, self.cancel),
            }
        })
    }

    fn keep(&mut self, experiments: &[Vec<Change>], runs: Vec<Run>) {
        for (changes, run) in experiments.iter().zip(runs) {
            let recorded: Vec<Change> = changes
                .iter()
                .filter(|change| change.variable().is_none_or(is_recorded))
                .cloned()
                .collect();
            tracing::info!(
                target = run.target.id(),
                changes = changes.len(),
                passed = run.passed(),
                "trial"
            );
            self.record.push(Trial {
                withheld: changes.len() - recorded.len(),
                changes: recorded,
                run,
            });
        }
    }

    fn outcome(&self, run: &Run) -> Outcome {
        // Messages carry times, ids and addresses, which differ from run to run.
        let signature = |run: &Run| {
            let words = |detail: &str| detail.replace(|c: char| c.is_ascii_hexdigit(), "");
            run.failure().map(|stage| {
                (
                    stage.name.clone(),
                    stage.code,
                    words(&stage.detail),
                    run.ending.clone(),
                )
            })
        };
        let was_stopped_early = run.target.runs_in_python() && !run.failed();
        if run.passed() || was_stopped_early && run.gets_further_than(self.failed) {
            Outcome::Passed
        } else if run.gets_further_than(self.failed) {
            Outcome::Further(run.progress())
        } else if signature(run) == signature(self.failed) {
            Outcome::Same
        } else {
            Outcome::Different
        }
    }
}

impl Tester for Trials<'_> {
    fn width(&self) -> usize {
        if self.failed.target == Target::Program {
            1
        } else {
            self.bench.width
        }
    }

    fn test(&mut self, experiments: Vec<Vec<Change>>) -> Option<Vec<Outcome>> {
        let runs = self.run(experiments, Length::ToFailure)?;
        Some(runs.iter().map(|run| self.outcome(run)).collect())
    }
}
