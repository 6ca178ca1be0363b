//! A GPU other than the default one is taken by other programs.

use crate::model::diagnosis::{Area, Finding, Severity};
use crate::model::snapshot::cuda_status::OUT_OF_MEMORY;
use crate::model::snapshot::{Snapshot, Stage, Target};
use crate::model::wording;

pub(super) fn notes(snapshot: &Snapshot) -> Option<Finding> {
    let driver = snapshot.last_run(&Target::Driver)?;
    let taken: Vec<&Stage> = driver
        .stages
        .iter()
        .filter(|stage| stage.optional && stage.found_gpu_taken())
        .collect();
    let is_full = taken.first()?.code == Some(OUT_OF_MEMORY);
    let id = if is_full {
        "gpu-memory-full"
    } else {
        "compute-mode-exclusive"
    };
    let numbers = taken
        .iter()
        .filter_map(|stage| stage.device)
        .map(|device| format!("GPU {device}"));
    let cause = format!("There is no room for a test on {}.", wording::list(numbers));
    let title = "Not every graphics card is free, so not all were tested";
    let note = Finding::new(id, Area::GraphicsCard, title, cause)
        .with_severity(Severity::Note)
        .with_effect("This matters only for work that asks for such a card.");
    Some(taken.iter().fold(note, |note, stage| {
        note.with_evidence(wording::symptom(driver, stage))
    }))
}
