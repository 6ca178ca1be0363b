//! The last health test as plain lines.

use super::details::evidence_text;
use crate::base::text::readable_time;
use crate::judge::health::judge_health;
use crate::model::snapshot::Snapshot;

pub(super) fn lines(snapshot: &Snapshot) -> Vec<String> {
    let Some(health) = snapshot.health.as_ref().map(judge_health) else {
        return Vec::new();
    };
    let mut lines = vec![format!(
        "{} ({})",
        health.headline,
        readable_time(&health.taken_at)
    )];
    for gpu in &health.gpus {
        lines.push(format!("{}: {}", gpu.name, gpu.summary));
        let measurements = gpu.measurements.iter();
        lines.extend(
            measurements.map(|it| format!("  {}: {}. {}", it.title, it.status.word(), it.summary)),
        );
        for finding in &gpu.findings {
            let word = finding.severity.word();
            lines.push(format!(
                "  {word}: {} [{}]. {}",
                finding.title, finding.id, finding.cause
            ));
            lines.extend(
                finding
                    .evidence
                    .iter()
                    .map(|it| format!("    {}", evidence_text(it))),
            );
        }
        lines.extend(gpu.details.iter().map(|line| format!("  {line}")));
    }
    lines
}
