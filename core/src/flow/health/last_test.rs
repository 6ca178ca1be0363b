//! Keeps the last health test for reports.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::{Folders, json};
use crate::machine::system::platform::computer;
use crate::model::snapshot::health::{End, HealthTest};

const FILE: &str = "health.json";
const FORMAT: u32 = 1;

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

fn read(path: &Path, computer: &str) -> Option<HealthTest> {
    let saved: Saved = json::read_or_restart(path, FORMAT).ok()?;
    (saved.format == FORMAT && saved.computer == computer).then_some(saved.test)
}

#[cfg(test)]
mod tests {
    use super::*;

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
