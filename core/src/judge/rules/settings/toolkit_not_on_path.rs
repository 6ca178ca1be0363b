//! A toolkit is installed, but a terminal does not find its compiler.

use crate::judge::rules::Rule;
use crate::judge::rules::setting_fix::setting_fix;
use crate::model::diagnosis::{Area, Finding, Severity};
use crate::model::snapshot::{Change, Scope, Snapshot};

pub(super) const RULE: Rule = Rule {
    id: "toolkit-not-on-path",
    observe,
    ..Rule::SILENT
};

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let toolkit = &snapshot.toolkit;
    let folder = toolkit
        .folders
        .first()
        .filter(|_| !toolkit.compiler_on_path && toolkit.compiler_runs_from_folder)?;
    let entry = format!("{folder}/bin");
    let cause = format!("{entry} has nvcc, and is not on PATH.");
    let change = Change::put_first("PATH", entry);
    let summary = "Let terminals find the CUDA toolkit's tools.".to_owned();
    let finding = Finding::new(
        RULE.id,
        Area::Cuda,
        "Terminals don't find the CUDA toolkit's tools",
        cause,
    )
    .with_severity(Severity::Note)
    .with_effect("This matters only when you build CUDA programs yourself.");
    Some(finding.with_fix(setting_fix(
        summary,
        vec![Scope::Terminals],
        vec![change],
        Vec::new(),
        None,
    )))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::strings;
    use crate::model::snapshot::Snapshot;

    #[test]
    fn the_folder_is_offered_only_when_its_compiler_ran() {
        let mut snapshot = Snapshot::of(vec![]);
        snapshot.toolkit.folders = strings(&["/usr/local/cuda"]);
        assert!(snapshot.finding(super::RULE.id).is_none());
        snapshot.toolkit.compiler_runs_from_folder = true;
        assert!(
            snapshot.finding(super::RULE.id).unwrap().fixes[0]
                .preview
                .contains("/usr/local/cuda/bin")
        );
        assert!(snapshot.alarms().is_empty());
    }
}
