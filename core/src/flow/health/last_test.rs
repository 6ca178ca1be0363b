//! Keeps the last health test, for reports and for the verdict.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::base::{Folders, json};
use crate::judge::health::judge_health;
use crate::machine::system::platform::computer;
use crate::model::health::{Health, HealthVerdict};
use crate::model::snapshot::health::{End, HealthTest};

const FILE: &str = "health.json";
const FORMAT: u32 = 1;
/// After this, a hot card may have cooled down or a laptop been plugged in.
const SLOWNESS_LASTS: SignedDuration = SignedDuration::from_hours(1);

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    format: u32,
    /// The nodes of a cluster share one home.
    computer: String,
    test: HealthTest,
}

/// A test that was stopped, or that stepped aside, does not replace one that measured something.
pub(super) fn save(test: &HealthTest) {
    let has_result = |end: &End| matches!(end, End::Finished | End::Failed { .. });
    if !test
        .gpus
        .iter()
        .any(|gpu| has_result(&gpu.end) || gpu.wrong_values > 0)
    {
        return;
    }
    let saved = Saved {
        format: FORMAT,
        computer: computer(),
        test: test.clone(),
    };
    let written = Folders::locate().and_then(|folders| {
        let path = folders.state.join(FILE);
        folders.create(&folders.state)?;
        // A later release's file is left alone.
        json::read_or_restart::<Saved>(&path, FORMAT)?;
        json::write(&path, &saved)
    });
    if let Err(error) = written {
        tracing::warn!(%error, "the health test was not kept for reports");
    }
}

pub(crate) fn load() -> Option<HealthTest> {
    read(&Folders::locate().ok()?.state.join(FILE), &computer())
}

impl Health {
    /// The last test on this computer, for as long as it speaks of the card as it is.
    pub fn recent() -> Option<Self> {
        Some(judge_health(&load()?)).filter(|health| still_holds(health, Timestamp::now()))
    }
}

/// A card that has made mistakes stays suspect until it passes.
fn still_holds(health: &Health, now: Timestamp) -> bool {
    let is_new = |taken_at| now.duration_since(taken_at) < SLOWNESS_LASTS;
    health.verdict == HealthVerdict::Faulty || health.taken_at.parse().is_ok_and(is_new)
}

fn read(path: &Path, computer: &str) -> Option<HealthTest> {
    let saved: Saved = json::read_or_restart(path, FORMAT).ok()?;
    (saved.format == FORMAT && saved.computer == computer).then_some(saved.test)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slowness_is_forgotten_after_an_hour_and_mistakes_are_not() {
        let holds = |verdict, now: &str| {
            let taken_at = "2027-01-01T10:00:00Z".to_owned();
            let health = judge_health(&HealthTest {
                taken_at,
                ..HealthTest::default()
            });
            still_holds(&Health { verdict, ..health }, now.parse().unwrap())
        };
        assert!(holds(HealthVerdict::Slow, "2027-01-01T10:30:00Z"));
        assert!(!holds(HealthVerdict::Slow, "2027-01-01T11:30:00Z"));
        assert!(holds(HealthVerdict::Faulty, "2027-03-01T10:00:00Z"));
    }

    #[test]
    fn the_first_format_opens_on_its_own_computer_alone() {
        let path = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../tests/fixtures/health/recorded-h100.json"
        );
        assert_eq!(
            read(path.as_ref(), "vm").unwrap().gpus[0].end,
            End::Finished
        );
        assert_eq!(read(path.as_ref(), "another-node"), None);
    }
}
