//! What a card did while the user ran their own work.

use super::shortfalls::{self, Case};
use crate::model::diagnosis::{Area, Finding, Fix, Severity, Step};
use crate::model::live::{CardMemory, LiveCard};
use crate::model::snapshot::health::{End, GpuTest, Hardware, HealthTest, Phase, Sample};

/// Drawing a desktop stays below this.
const WORKING_PERCENT: u32 = 25;
/// Fewer readings of work than this may be a window being moved.
const LEAST_WORKING_SAMPLES: usize = 3;
/// NVML gives only the highest clock. Cards are rated for about this share of it.
const RATED_PERCENT: u32 = 85;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pace {
    /// The driver tells neither load nor power.
    Unknown,
    NotUsed,
    ShortOfMemory,
    /// By heat or by power.
    HeldBack,
    PartlyBusy,
    FullyBusy,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Observation {
    pub pace: Pace,
    pub headline: String,
    /// The figures behind it, in plain sentences.
    pub summary: String,
    /// The reason and what helps, where the card itself shows them.
    pub finding: Option<Finding>,
}

impl Observation {
    /// From readings of every card, the oldest first. It speaks of the card that worked most.
    pub fn of(samples: &[Vec<LiveCard>]) -> Self {
        let count = samples.iter().map(Vec::len).max().unwrap_or(0);
        let of_card = |index| {
            samples
                .iter()
                .filter_map(|cards| cards.get(index))
                .collect()
        };
        let work = |card: &Vec<&LiveCard>| card.iter().filter_map(|it| load(it)).sum::<u32>();
        let cards = (0..count).rev().map(of_card);
        observe(&cards.max_by_key(work).unwrap_or_default())
    }
}

impl LiveCard {
    /// It does more than draw a desktop, which at idle clocks can keep a card busy for long.
    pub fn is_working(&self) -> bool {
        let clocks = self.megahertz.zip(self.highest_megahertz);
        let is_awake = clocks.is_none_or(|(now, highest)| now * 4 >= highest);
        load(self).is_some_and(|it| {
            it >= if is_awake {
                WORKING_PERCENT
            } else {
                LiveCard::FULLY_BUSY_PERCENT
            }
        })
    }

    /// A warning, when too little memory is free for more work.
    pub fn shortage(&self) -> Option<Finding> {
        let memory = self.memory.filter(|memory| memory.is_nearly_full())?;
        let used = memory.total_bytes.saturating_sub(memory.free_bytes);
        let largest = self.holders.first().and_then(|it| Some((it, it.bytes?)));
        let (effect, close) = match largest.filter(|(_, bytes)| *bytes >= used / 4) {
            Some((holder, bytes)) => (
                format!("{} holds {}.", holder.name, CardMemory::size(bytes)),
                holder.freeing_step(),
            ),
            None if self.is_shared_with_windows => (
                "Programs in Windows share this memory.".to_owned(),
                "Close games, notebooks and AI apps that you don't need, in Windows too."
                    .to_owned(),
            ),
            None => (
                "Other programs hold the rest.".to_owned(),
                "Close games, notebooks and AI apps that you don't need.".to_owned(),
            ),
        };
        let title = format!("Only {} is free on the card", memory.free_of_total());
        let cause = format!("The driver reports {} in use.", CardMemory::size(used));
        let smaller = "Choose a smaller or more compressed model, a shorter conversation or smaller pictures.";
        let finding = Finding::new("gpu-memory-full", Area::GraphicsCard, title, cause)
            .with_severity(Severity::Warning)
            .with_effect(format!(
                "{effect} Work that does not fit runs slowly, or stops."
            ))
            .with_fix(Fix::manual(
                "Make room on the card.",
                vec![Step::linux(close)],
            ))
            .with_fix(Fix::manual("Ask less of it.", vec![Step::linux(smaller)]));
        Some(finding)
    }
}

/// Where the driver tells no load, drawing much of the allowed power stands for it.
fn load(card: &LiveCard) -> Option<u32> {
    let share = || {
        Some(
            (card.watts? * 100)
                .checked_div(card.limits.watts?)?
                .min(100),
        )
    };
    (card.busy_percent).or_else(|| share().map(|share| if share < 40 { 0 } else { share }))
}

fn observe(samples: &[&LiveCard]) -> Observation {
    let seen = |pace, headline: &str, summary: &str, finding| Observation {
        pace,
        headline: headline.to_owned(),
        summary: summary.to_owned(),
        finding,
    };
    let working: Vec<&LiveCard> = samples
        .iter()
        .copied()
        .filter(|it| it.is_working())
        .collect();
    let mut loads: Vec<u32> = working.iter().filter_map(|it| load(it)).collect();
    loads.sort_unstable();
    let has_worked = working.len() >= LEAST_WORKING_SAMPLES;
    let usual = loads.get(loads.len() / 2).copied().unwrap_or(0);
    let busy = format!("While it worked, it was {usual}% busy.");
    if let Some(finding) = held_back(&working) {
        let headline = "Your graphics card was held back";
        return seen(Pace::HeldBack, headline, &busy, Some(finding));
    }
    let telling = if has_worked { &working } else { samples };
    let shortages: Vec<Finding> = telling.iter().filter_map(|it| it.shortage()).collect();
    let is_short = shortages.len() * 2 > telling.len();
    if has_worked
        && usual >= LiveCard::FULLY_BUSY_PERCENT
        && !(is_short && working[0].is_shared_with_windows)
    {
        // JAX and vLLM fill the memory on purpose. Only Windows lets a full card spill and stay busy.
        let summary =
            format!("{busy} Nothing held it back, so only a smaller job will run faster.");
        seen(
            Pace::FullyBusy,
            "Your graphics card was fully busy",
            &summary,
            None,
        )
    } else if is_short {
        let summary = if has_worked {
            busy.as_str()
        } else {
            "It did next to no work."
        };
        let headline = "Your graphics card was short of memory";
        seen(
            Pace::ShortOfMemory,
            headline,
            summary,
            shortages.last().cloned(),
        )
    } else if has_worked {
        let summary = format!(
            "{busy} The rest of the time it waited for the processor or the disk, as it does when \
             only part of a model is on the card."
        );
        seen(
            Pace::PartlyBusy,
            "Your graphics card was often waiting",
            &summary,
            None,
        )
    } else if samples.iter().any(|it| load(it).is_some()) {
        let summary =
            "It stayed at rest. If your work was running meanwhile, it ran on the processor.";
        seen(
            Pace::NotUsed,
            "Your graphics card was not used",
            summary,
            None,
        )
    } else {
        let summary = "This driver does not tell how busy the card is.";
        seen(
            Pace::Unknown,
            "Your graphics card could not be watched",
            summary,
            None,
        )
    }
}

/// By the speed test's own rules, with the user's work as the load.
fn held_back(working: &[&LiveCard]) -> Option<Finding> {
    let last = working.last()?;
    let sample = |card: &&LiveCard| Sample {
        phase: Phase::Load,
        celsius: card.celsius,
        megahertz: card.megahertz,
        clock_reasons: card.clock_reasons,
        ..Sample::default()
    };
    let test = GpuTest {
        hardware: Hardware {
            name: last.name.clone(),
            megahertz: last.highest_megahertz.map(|it| it * RATED_PERCENT / 100),
            ..Hardware::default()
        },
        limits: last.limits.clone(),
        samples: working.iter().map(sample).collect(),
        end: End::Finished,
        ..GpuTest::default()
    };
    let machine = HealthTest {
        is_wsl: last.is_shared_with_windows,
        ..HealthTest::default()
    };
    let mut finding = shortfalls::of_heat_or_power(&Case::new(&machine, &test))?.finding;
    // These would quote the estimated rating as the card's own.
    finding.evidence.clear();
    let effect = finding.cause.clone();
    Some(finding.with_effect(effect)).filter(|it| it.severity != Severity::Note)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn card(changes: &Value) -> LiveCard {
        let mut card = json!({
            "name": "RTX 4060", "busy_percent": 98, "celsius": 70, "megahertz": 2500,
            "highest_megahertz": 3105, "watts": 110, "limits": {"watts": 115, "default_watts": 115},
            "memory": {"total_bytes": 8u64 << 30, "free_bytes": 3u64 << 30},
        });
        card.as_object_mut()
            .unwrap()
            .extend(changes.as_object().unwrap().clone());
        from_value(card).unwrap()
    }

    #[test]
    fn each_pace_is_told_from_its_near_miss() {
        let full = json!({"total_bytes": 8u64 << 30, "free_bytes": 200 << 20});
        let low_limit = json!({"watts": 60, "default_watts": 115});
        for (changes, pace, cause) in [
            (json!({}), Pace::FullyBusy, ""),
            (json!({"clock_reasons": 4}), Pace::FullyBusy, ""),
            (
                json!({"celsius": 86, "clock_reasons": 32}),
                Pace::FullyBusy,
                "",
            ),
            (json!({"memory": full}), Pace::FullyBusy, ""),
            (json!({"busy_percent": null}), Pace::FullyBusy, ""),
            (
                json!({"celsius": 93, "clock_reasons": 32, "megahertz": 900}),
                Pace::HeldBack,
                "too-hot",
            ),
            (
                json!({"clock_reasons": 4, "megahertz": 900, "limits": low_limit}),
                Pace::HeldBack,
                "power-cap",
            ),
            (
                json!({"memory": full, "busy_percent": 30}),
                Pace::ShortOfMemory,
                "gpu-memory-full",
            ),
            (
                json!({"memory": full, "is_shared_with_windows": true}),
                Pace::ShortOfMemory,
                "gpu-memory-full",
            ),
            (json!({"busy_percent": 40}), Pace::PartlyBusy, ""),
            (
                json!({"busy_percent": 40, "megahertz": 210}),
                Pace::NotUsed,
                "",
            ),
            (
                json!({"busy_percent": null, "watts": 30}),
                Pace::NotUsed,
                "",
            ),
            (
                json!({"busy_percent": null, "watts": null}),
                Pace::Unknown,
                "",
            ),
        ] {
            let seen = Observation::of(&vec![vec![card(&changes)]; 10]);
            let id = seen.finding.map(|it| it.id).unwrap_or_default();
            assert_eq!((seen.pace, id.as_str()), (pace, cause), "{changes}");
        }
    }

    #[test]
    fn the_wait_before_the_work_and_a_resting_second_card_do_not_count() {
        let (resting, busy) = (card(&json!({"busy_percent": 0})), card(&json!({})));
        let mut samples = vec![vec![resting.clone(), resting.clone()]; 100];
        samples.extend(vec![vec![resting.clone(), busy.clone()]; 2]);
        assert_eq!(Observation::of(&samples).pace, Pace::NotUsed);
        samples.extend(vec![vec![resting, busy]; 4]);
        assert_eq!(Observation::of(&samples).pace, Pace::FullyBusy);
        assert_eq!(Observation::of(&[]).pace, Pace::Unknown);
    }
}
