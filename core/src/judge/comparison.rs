//! What sets failing machines apart from working ones.
//!
//! Reports are read one at a time and only counted. There are at most as many groups as causes,
//! so time and memory grow with the number of reports and no faster.

use crate::base::Error;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::base::text::visible_line;
use crate::judge::judge;
use crate::model::diagnosis::{Severity, Verdict};
use crate::model::profile::Profile;
use crate::model::snapshot::Snapshot;
use crate::model::snapshot::history::Layer;

const FORMAT: u32 = 1;

/// `compare --json` prints exactly this. All of its text is safe to show.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    pub format: u32,
    /// How many reports could be read.
    pub reports: usize,
    /// Working machines first, then the commonest cause.
    pub groups: Vec<MachineGroup>,
    pub unreadable: Vec<UnreadableReport>,
}

/// The machines with one verdict and cause. A machine with two causes is in two groups.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MachineGroup {
    pub verdict: Verdict,
    pub cause: Option<String>,
    /// The cause in plain words, as the first of these machines has it.
    pub title: Option<String>,
    pub files: Vec<String>,
    /// Against the working machines, the clearest first.
    pub differences: Vec<Contrast>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Contrast {
    /// `driver`, `system`, `setting`, `library`, `python` or `package`.
    pub kind: &'static str,
    pub name: String,
    /// No working machine shares a value with a failing one.
    pub separates: bool,
    /// The commonest first.
    pub failing: Vec<ComparedValue>,
    pub working: Vec<ComparedValue>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ComparedValue {
    /// `None` where it is not set, installed or found.
    pub value: Option<String>,
    pub machines: usize,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UnreadableReport {
    pub file: String,
    pub reason: String,
}

impl Comparison {
    /// Takes each file's name, with its snapshot or the reason that it has none.
    pub(crate) fn of_snapshots(
        reports: impl ExactSizeIterator<Item = (String, Result<Snapshot, Error>)>,
    ) -> Self {
        let total = reports.len();
        let mut tallies = Tallies::new();
        let mut unreadable = Vec::new();
        for (file, snapshot) in reports {
            let file = visible_line(&file);
            match snapshot {
                Ok(snapshot) => count(&mut tallies, &file, &snapshot),
                Err(error) => unreadable.push(UnreadableReport {
                    file,
                    reason: visible_line(&error.to_string()),
                }),
            }
        }
        let working = tallies.get(&(Verdict::Ready, None));
        let group =
            |((verdict, cause), tally): (&(Verdict, Option<String>), &Tally)| MachineGroup {
                verdict: *verdict,
                cause: cause.clone(),
                title: tally.title.clone(),
                files: tally.files.clone(),
                differences: match working {
                    Some(working) if *verdict == Verdict::Problem => contrasts(tally, working),
                    _ => Vec::new(),
                },
            };
        let mut groups: Vec<MachineGroup> = tallies.iter().map(group).collect();
        groups.sort_by_key(|group| (group.verdict, Reverse(group.files.len())));
        Self {
            format: FORMAT,
            reports: total - unreadable.len(),
            groups,
            unreadable,
        }
    }
}

type Tallies = BTreeMap<(Verdict, Option<String>), Tally>;

#[derive(Default)]
struct Tally {
    title: Option<String>,
    files: Vec<String>,
    /// How many of the machines had each layer collected.
    collected: BTreeMap<Layer, usize>,
    values: BTreeMap<(Layer, String), BTreeMap<String, usize>>,
}

fn count(tallies: &mut Tallies, file: &str, snapshot: &Snapshot) {
    let diagnosis = judge(snapshot);
    let errors = diagnosis
        .findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error);
    let mut causes: BTreeMap<_, _> = errors
        .map(|finding| {
            (
                Some(visible_line(&finding.id)),
                Some(visible_line(&finding.title)),
            )
        })
        .collect();
    if causes.is_empty() {
        causes.insert(None, None);
    }
    let profile = Profile::of(snapshot);
    for (cause, title) in causes {
        let tally = tallies
            .entry((diagnosis.verdict, cause))
            .or_insert_with(|| Tally {
                title,
                ..Tally::default()
            });
        tally.files.push(file.to_owned());
        for (layer, values) in &profile.0 {
            *tally.collected.entry(*layer).or_default() += 1;
            for (name, value) in values {
                let counts = tally.values.entry((*layer, name.clone())).or_default();
                *counts.entry(value.clone()).or_default() += 1;
            }
        }
    }
}

type Counts<'a> = BTreeMap<Option<&'a str>, usize>;

impl Tally {
    /// `None` where none of these machines had the layer collected.
    fn counts(&self, key: &(Layer, String)) -> Option<Counts<'_>> {
        let present = self.values.get(key).into_iter().flatten();
        let mut counts: Counts = present
            .map(|(value, count)| (Some(value.as_str()), *count))
            .collect();
        let absent = self.collected.get(&key.0)? - counts.values().sum::<usize>();
        counts.extend((absent > 0).then_some((None, absent)));
        Some(counts)
    }
}

fn contrasts(failing: &Tally, working: &Tally) -> Vec<Contrast> {
    let mut ranked = Vec::new();
    for key @ (layer, name) in failing
        .values
        .keys()
        .chain(working.values.keys())
        .collect::<BTreeSet<_>>()
    {
        let (Some(bad), Some(good)) = (failing.counts(key), working.counts(key)) else {
            continue;
        };
        let shared = shared_percent(&bad, &good);
        if shared < 100 {
            let contrast = Contrast {
                kind: layer.id(),
                name: visible_line(name),
                separates: bad.keys().all(|value| !good.contains_key(value)),
                failing: commonest_first(&bad),
                working: commonest_first(&good),
            };
            // A value that differs on every machine separates them too, and explains nothing.
            let is_scattered = bad.len() + good.len() > 4 && contrast.failing[0].machines == 1;
            ranked.push((
                (is_scattered, shared, !layer.bears_on_gpu(name), *layer),
                contrast,
            ));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, contrast)| contrast).collect()
}

/// How far two distributions overlap: 0 for no common value, 100 for the same proportions.
fn shared_percent(one: &Counts<'_>, other: &Counts<'_>) -> usize {
    let [one_total, other_total] = [one, other].map(|counts| counts.values().sum::<usize>());
    let shared = one.iter().map(|(value, count)| {
        (count * other_total).min(other.get(value).unwrap_or(&0) * one_total)
    });
    100 * shared.sum::<usize>() / (one_total * other_total)
}

fn commonest_first(counts: &Counts<'_>) -> Vec<ComparedValue> {
    let value = |(value, machines): (&Option<&str>, &usize)| ComparedValue {
        value: value.map(visible_line),
        machines: *machines,
    };
    let mut values: Vec<ComparedValue> = counts.iter().map(value).collect();
    values.sort_by_key(|value| Reverse(value.machines));
    values
}
