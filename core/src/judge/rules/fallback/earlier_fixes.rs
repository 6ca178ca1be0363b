//! One of GPU Ready's own fixes now does harm, or is no longer needed.

use crate::judge::rules::Failure;
use crate::model::diagnosis::{Area, Finding, Fix, FixKind, Remedy, Severity};
use crate::model::setting_words::describe_scope;
use crate::model::snapshot::{ActiveFix, Run, Snapshot, StageStatus, Target};

pub(super) fn harm(failure: &Failure) -> Option<Finding> {
    let fix = failure
        .snapshot
        .active_fixes
        .iter()
        .find(|fix| fix.harms(failure.target()))?;
    let cause = format!(
        "The test fails with fix {} and passes without it. That fix was: {}",
        fix.id, fix.summary
    );
    let finding = failure.finding(
        "fix-causes-harm",
        "An earlier fix now gets in the way",
        cause,
    );
    Some(finding.with_fix(removal(fix)))
}

pub(super) fn no_longer_needed(snapshot: &Snapshot) -> Vec<Finding> {
    let is_as_good_without = |fix: &ActiveFix, target: &Target| {
        let without = fix.runs_without.iter().find(|run| run.target == *target);
        without
            .zip(snapshot.run(target))
            .is_some_and(|(without, with)| {
                with.passed() && without.passed() && passed_stages(without) >= passed_stages(with)
            })
    };
    let note = |fix: &ActiveFix| {
        let area = Area::of(fix.targets.first()?);
        let cause = format!(
            "Its tests now pass without fix {}. That fix was: {}",
            fix.id, fix.summary
        );
        let finding = Finding::new(
            "fix-no-longer-needed",
            area,
            "An earlier fix is no longer needed",
            cause,
        );
        Some(
            finding
                .with_severity(Severity::Note)
                .with_effect("It does no harm where it is.")
                .with_fix(removal(fix)),
        )
    };
    let fixes = snapshot.active_fixes.iter();
    fixes
        .filter(|fix| {
            fix.targets
                .iter()
                .all(|target| is_as_good_without(fix, target))
        })
        .filter_map(note)
        .collect()
}

/// Optional stages count, since a fix may have been made for one.
fn passed_stages(run: &Run) -> usize {
    run.stages
        .iter()
        .filter(|stage| stage.status == StageStatus::Passed)
        .count()
}

fn removal(fix: &ActiveFix) -> Fix {
    Fix {
        kind: FixKind::Setting,
        summary: "Remove the earlier fix.".to_owned(),
        scope: describe_scope(&fix.scope),
        proven: true,
        preview: format!("gpu-ready undo {}", fix.id),
        steps: Vec::new(),
        remedy: Some(Remedy::Undo(fix.id.clone())),
    }
}
