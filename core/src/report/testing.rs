//! Lets every rule's test machine also test the redactor.

use super::ReportNotes;
use super::contents::Material;
use super::redact::Identity;
use crate::judge::judge;
use crate::model::snapshot::Snapshot;

/// With names that are also words of errors, paths and variables.
#[track_caller]
pub(crate) fn assert_redaction_keeps_judgement(snapshot: &Snapshot) {
    let identity = Identity {
        users: ["al", "cuda", "Module Key"].map(str::to_owned).into(),
        hosts: vec!["visible".to_owned()],
        homes: vec!["/home/al".to_owned(), "/root".to_owned()],
        ..Identity::default()
    };
    let diagnosis = judge(snapshot);
    let material = Material {
        identity,
        diagnosis,
        snapshot: snapshot.clone(),
        attachments: Vec::new(),
    };
    let redacted = material
        .redacted(&ReportNotes::default())
        .unwrap()
        .document
        .snapshot;
    let [before, after] = [material.diagnosis, judge(&redacted)].map(|diagnosis| {
        let findings = diagnosis.findings.into_iter();
        let ids: Vec<_> = findings
            .map(|finding| (finding.id, finding.severity))
            .collect();
        (diagnosis.verdict, ids)
    });
    assert_eq!(before, after, "redaction changed the judgement");
}
