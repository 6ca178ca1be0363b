//! The blind search: the smallest set of removals that gets a test further. It knows nothing of
//! the culprit, only the order in which to suspect.

use crate::model::snapshot::Change;

/// Singles tried when no clean environment works, since the test also needs some of its settings.
const MOST_SINGLES: usize = 16;

/// How a trial went, against the failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    /// It failed in the same way.
    Same,
    /// It failed in another way, and no later.
    Different,
    /// It got past this many stages, and then failed.
    Further(usize),
    Passed,
}

pub(super) trait Tester {
    /// How many trials run side by side.
    fn width(&self) -> usize;
    /// `None` once the trials are used up.
    fn test(&mut self, experiments: Vec<Vec<Change>>) -> Option<Vec<Outcome>>;
}

pub(super) struct Found {
    pub changes: Vec<Change>,
    /// Another cure, where the culprit fails only together with these.
    pub accomplices: Vec<Change>,
}

pub(super) fn search(tiers: &[Vec<Change>], tester: &mut impl Tester) -> Option<Found> {
    let cumulative: Vec<Vec<Change>> = (1..=tiers.len())
        .map(|count| tiers[..count].concat())
        .collect();
    let (mut pool, mut goal, saw_difference) = best(cumulative, tester)?;
    if goal <= Outcome::Different && saw_difference {
        let ends = [tiers.first(), tiers.last(), tiers.iter().nth_back(1)];
        let singles = ends
            .into_iter()
            .flatten()
            .flatten()
            .take(MOST_SINGLES)
            .map(|change| vec![change.clone()]);
        (pool, goal, _) = best(
            tiers.iter().skip(1).cloned().chain(singles).collect(),
            tester,
        )?;
    }
    if goal <= Outcome::Different {
        return None;
    }
    let changes = shrink(pool, goal, tester)?;
    let accomplices = accomplices(&changes, tiers, goal, tester).unwrap_or_default();
    Some(Found {
        changes,
        accomplices,
    })
}

/// The first experiment with the best outcome, and whether any changed the failure at all.
fn best(
    experiments: Vec<Vec<Change>>,
    tester: &mut impl Tester,
) -> Option<(Vec<Change>, Outcome, bool)> {
    let mut best = (Vec::new(), Outcome::Same);
    for batch in experiments.chunks(tester.width()) {
        for (experiment, outcome) in batch.iter().zip(tester.test(batch.to_vec())?) {
            if outcome > best.1 {
                best = (experiment.clone(), outcome);
            }
        }
        if best.1 == Outcome::Passed {
            break;
        }
    }
    Some((best.0, best.1, best.1 > Outcome::Same))
}

/// The last removal of the shortest prefix that works is needed. Keep it, and repeat on what came
/// before. That takes a logarithmic number of batches per culprit.
fn shrink(mut pool: Vec<Change>, goal: Outcome, tester: &mut impl Tester) -> Option<Vec<Change>> {
    let mut needed: Vec<Change> = Vec::new();
    loop {
        // The shortest prefix that works is at least `low` and at most `high` long.
        let (mut low, mut high) = (usize::from(needed.is_empty()), pool.len());
        while low < high {
            let count = tester.width().min(high - low);
            let mut lengths: Vec<usize> = (1..=count)
                .map(|step| low + (high - low) * step / (count + 1))
                .collect();
            if low == 0 {
                // Most faults have one culprit.
                lengths[0] = 0;
            }
            lengths.dedup();
            let outcomes = tester.test(
                lengths
                    .iter()
                    .map(|length| [&pool[..*length], &needed].concat())
                    .collect(),
            )?;
            for (length, outcome) in lengths.into_iter().zip(outcomes) {
                if outcome >= goal {
                    high = length;
                    break;
                }
                low = length + 1;
            }
        }
        pool.truncate(high);
        match pool.pop() {
            Some(culprit) => needed.insert(0, culprit),
            None => return Some(needed),
        }
    }
}

/// If the test also works with the culprit in place and all else gone, it is half of a pair.
fn accomplices(
    changes: &[Change],
    tiers: &[Vec<Change>],
    goal: Outcome,
    tester: &mut impl Tester,
) -> Option<Vec<Change>> {
    let others = |count: usize| {
        tiers[..count]
            .iter()
            .flatten()
            .filter(|change| !changes.contains(change))
            .cloned()
            .collect::<Vec<_>>()
    };
    let mut pools = vec![others(tiers.len().saturating_sub(1)), others(tiers.len())];
    pools.retain(|pool| !pool.is_empty());
    pools.dedup();
    let (pool, outcome, _) = best(pools, tester)?;
    shrink((outcome >= goal).then_some(pool)?, goal, tester)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `works` is given a test of whether a numbered variable is still set.
    struct Machine<F> {
        works: F,
        width: usize,
        trials: usize,
    }

    impl<F: Fn(&dyn Fn(usize) -> bool) -> Outcome> Tester for Machine<F> {
        fn width(&self) -> usize {
            self.width
        }

        fn test(&mut self, experiments: Vec<Vec<Change>>) -> Option<Vec<Outcome>> {
            self.trials += experiments.len();
            Some(
                experiments
                    .iter()
                    .map(|removed| (self.works)(&|number| !removed.contains(&variable(number))))
                    .collect(),
            )
        }
    }

    fn variable(number: usize) -> Change {
        Change::Unset {
            name: format!("V{number}"),
            value: None,
        }
    }

    fn search_100(
        width: usize,
        works: impl Fn(&dyn Fn(usize) -> bool) -> Outcome,
    ) -> (Option<Found>, usize) {
        let tiers = [0..5, 5..90, 90..100].map(|numbers| numbers.map(variable).collect::<Vec<_>>());
        let mut machine = Machine {
            works,
            width,
            trials: 0,
        };
        (search(&tiers, &mut machine), machine.trials)
    }

    fn passes_unless(is_broken: bool) -> Outcome {
        if is_broken {
            Outcome::Same
        } else {
            Outcome::Passed
        }
    }

    #[test]
    fn any_one_culprit_is_found_in_few_trials_at_any_width() {
        for (width, most) in [(1, 14), (2, 18), (8, 36)] {
            for culprit in 0..100 {
                let (found, trials) = search_100(width, |is_set| passes_unless(is_set(culprit)));
                let found = found.unwrap();
                assert_eq!(
                    (found.changes, found.accomplices),
                    (vec![variable(culprit)], vec![])
                );
                assert!(
                    trials <= most,
                    "{trials} trials for V{culprit} at width {width}"
                );
            }
        }
    }

    #[test]
    fn independent_culprits_all_go_and_of_a_pair_only_one() {
        let (found, _) = search_100(3, |is_set| {
            passes_unless(is_set(2) || is_set(40) || is_set(95))
        });
        assert_eq!(found.unwrap().changes, [2, 40, 95].map(variable));

        let found = search_100(3, |is_set| passes_unless(is_set(7) && is_set(93)))
            .0
            .unwrap();
        assert_eq!(
            (found.changes, found.accomplices),
            (vec![variable(7)], vec![variable(93)])
        );
    }

    #[test]
    fn a_setting_that_the_test_needs_does_not_hide_the_culprit() {
        for (needed, culprit) in [(1, 3), (1, 50), (20, 95)] {
            let (found, _) = search_100(4, |is_set| {
                if is_set(needed) {
                    passes_unless(is_set(culprit))
                } else {
                    Outcome::Different
                }
            });
            assert_eq!(found.unwrap().changes, [variable(culprit)]);
        }
    }

    #[test]
    fn a_fault_outside_the_environment_costs_one_trial_per_tier() {
        let (found, trials) = search_100(2, |_| Outcome::Same);
        assert!(found.is_none());
        assert_eq!(trials, 3);
    }
}
