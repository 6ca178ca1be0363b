//! The trials for one failing test, within a budget.

use std::time::{Duration, Instant};

use super::search::{Outcome, Tester};
use super::{TestRunner, search};
use crate::machine::process::{Cancel, side_by_side};
use crate::model::snapshot::cuda_status::DEVICE_UNAVAILABLE;
use crate::model::snapshot::{Cure, DEVICE_MASKS, Edit, Ending, Run, Target, Trial, is_recorded};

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
    Fails(Vec<Vec<Edit>>),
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
    pub runner: &'a TestRunner,
    pub budget: &'a mut Budget,
    pub cancel: &'a Cancel,
    /// The cures of earlier rounds.
    pub base: &'a [Edit],
    pub failed: &'a Run,
    pub record: Vec<Trial>,
}

impl Trials<'_> {
    /// Tries the rules' candidates beside a control.
    pub fn try_candidates(&mut self, candidates: &[Vec<Edit>]) -> Steadiness {
        let mut helping: Vec<(Outcome, Vec<Edit>)> = Vec::new();
        let has_passed = |edits: &Vec<Edit>| {
            (self.runner).has_passed_ahead(&self.failed.target, &[self.base, edits].concat())
        };
        // A failure that crowding could cause is repeated alone before it is believed.
        let beside_control = if may_be_crowding(self.failed) {
            0
        } else if candidates.first().is_some_and(has_passed) {
            1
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
        helping.sort_by_key(|(outcome, edits)| (std::cmp::Reverse(*outcome), edits.len()));
        Steadiness::Fails(helping.into_iter().map(|(_, edits)| edits).collect())
    }

    pub fn search(&mut self, tiers: &[Vec<Edit>]) -> Option<Cure> {
        // A full card is no reason to move the user's work to one that they did not choose.
        let mut tiers = tiers.to_vec();
        let is_mask = |edit: &Edit| {
            edit.variable()
                .is_some_and(|name| DEVICE_MASKS.contains(&name))
        };
        for tier in tiers.iter_mut().filter(|_| finds_gpu_taken(self.failed)) {
            tier.retain(|edit| !is_mask(edit));
        }
        tiers.retain(|tier| !tier.is_empty());
        let found = search::search(&tiers, self)?;
        Some(Cure {
            target: self.failed.target.clone(),
            edits: found.edits,
            accomplices: found.accomplices,
            origins: Vec::new(),
        })
    }

    /// The search ends on some setting even if the test passes at random, and no symptom backs its
    /// choice. So its cure must first pass several times in a row, and the control fail as often.
    pub fn holds_in_a_row(&mut self, edits: &[Edit]) -> bool {
        let streak = match self.failed.target {
            Target::Program => {
                let spare = self
                    .runner
                    .program_runs_left()
                    .saturating_sub(PROGRAM_RESERVE);
                PROGRAM_STREAK.min(spare / 2)
            }
            _ => STREAK,
        };
        // The controls run whatever the cure did, since they tell whether the test is flaky.
        let experiments = [vec![edits.to_vec(); streak], vec![Vec::new(); streak]].concat();
        let runs = self.run_unbudgeted(&experiments, Length::ToFailure);
        self.holds(&experiments, runs)
    }

    pub fn has_passed_unchanged(&self) -> bool {
        let mut controls = self.record.iter().filter(|trial| trial.is_control());
        controls.any(|trial| trial.run.gets_further_than(self.failed))
    }

    /// Keeps the results of repeats, and tells whether the cure held in each.
    pub fn holds(&mut self, experiments: &[Vec<Edit>], runs: Vec<Run>) -> bool {
        let holds = experiments.iter().zip(&runs).all(|(edits, run)| {
            let is_further = run.gets_further_than(self.failed);
            if edits.is_empty() {
                run.failed() && !is_further
            } else {
                is_further
            }
        });
        self.keep(experiments, runs);
        holds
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

    fn run(&mut self, experiments: Vec<Vec<Edit>>, length: Length) -> Option<Vec<Run>> {
        let lacks_program_runs = self.failed.target == Target::Program
            && self.runner.program_runs_left() < experiments.len() + PROGRAM_RESERVE;
        if lacks_program_runs || self.cancel.is_cancelled() || Instant::now() > self.budget.deadline
        {
            return None;
        }
        self.budget.trials_left = self.budget.trials_left.checked_sub(experiments.len())?;
        let runs = self.run_unbudgeted(&experiments, length);
        self.keep(&experiments, runs.clone());
        Some(runs)
    }

    fn run_unbudgeted(&self, experiments: &[Vec<Edit>], length: Length) -> Vec<Run> {
        side_by_side(experiments, self.runner.width, |edits| {
            let edits = [self.base, edits].concat();
            match length {
                Length::Whole => self.runner.run(&self.failed.target, &edits, self.cancel),
                Length::ToFailure => self.runner.run_to_failure(self.failed, &edits, self.cancel),
            }
        })
    }

    fn keep(&mut self, experiments: &[Vec<Edit>], runs: Vec<Run>) {
        for (edits, run) in experiments.iter().zip(runs) {
            let recorded: Vec<Edit> = edits
                .iter()
                .filter(|edit| edit.variable().is_none_or(is_recorded))
                .cloned()
                .collect();
            tracing::info!(
                target = run.target.id(),
                edits = edits.len(),
                passed = run.passed(),
                "trial"
            );
            self.record.push(Trial {
                withheld: edits.len() - recorded.len(),
                edits: recorded,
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
        let was_stopped_early = run.target != Target::Program && !run.failed();
        if run.found_nothing_to_test() {
            Outcome::Different
        } else if run.passed() || was_stopped_early && run.gets_further_than(self.failed) {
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

/// The runs that confirm a cure: with it and without it, in turn, so that neither a flaky test
/// nor one that has started to pass by itself proves anything.
pub(crate) fn confirmations(failed: &Run, edits: &[Edit]) -> Vec<Vec<Edit>> {
    let is_quick = failed.milliseconds < QUICK_MILLISECONDS
        && matches!(failed.target, Target::Driver | Target::Library(_));
    let pairs = match failed.target {
        _ if is_quick => 4,
        Target::Program => 1,
        _ => 2,
    };
    let cycle = [Vec::new(), edits.to_vec()];
    // The next round's own run with the cure completes the last pair.
    cycle.into_iter().cycle().take(2 * pairs - 1).collect()
}

/// Whether other runs beside it may be all that made it fail.
pub(crate) fn may_be_crowding(failed: &Run) -> bool {
    matches!(
        failed.ending,
        Ending::TimedOut | Ending::Signalled(libc::SIGKILL)
    ) || finds_gpu_taken(failed)
}

fn finds_gpu_taken(failed: &Run) -> bool {
    failed.is_out_of_memory() || failed.code() == Some(DEVICE_UNAVAILABLE)
}

impl Tester for Trials<'_> {
    fn width(&self) -> usize {
        if self.failed.target == Target::Program {
            1
        } else {
            self.runner.width
        }
    }

    fn test(&mut self, experiments: Vec<Vec<Edit>>) -> Option<Vec<Outcome>> {
        let runs = self.run(experiments, Length::ToFailure)?;
        Some(runs.iter().map(|run| self.outcome(run)).collect())
    }
}
