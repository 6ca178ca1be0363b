use crate::judge::comparison::Comparison;
use std::sync::Arc;

use super::contents::Material;
use super::open::Saved;
use super::redact::{Identity, Redactor};
use super::{OpenedReport, Report, ReportFormat, ReportNotes};
use crate::base::text::is_unsafe;
use crate::fuzz::{tree, write};
use crate::model::diagnosis::Diagnosis;

/// Each as it is planted, and the part that must not survive.
const PLANTED: &[(&str, &str)] = &[
    ("zq81vk3xw7", "zq81vk3xw7"),
    ("/home/qzname/project", "qzname"),
    ("C:\\Users\\Wqname\\project", "Wqname"),
    ("https://me:p4ssw9rdq@example.com/simple", "p4ssw9rdq"),
    ("hf_AbCdEfGhIjKlMnOp1234", "AbCdEfGhIjKlMnOp1234"),
    ("qzmail@example.org", "qzmail"),
];

fn identity() -> Identity {
    Identity {
        users: vec!["qzname".to_owned()],
        homes: vec!["/home/qzname".to_owned()],
        variables: vec![("MY_TOKEN".to_owned(), PLANTED[0].0.to_owned())],
        ..Identity::default()
    }
}

/// Whatever opens is safe to show, and is judged the same after one more report of it.
pub(crate) fn saved_reports(input: &[u8]) {
    let folder = tree(&["report"], input);
    let path = folder.path().join("report");
    let opened = match OpenedReport::open(&path) {
        Ok(opened) => opened,
        Err(error) => return assert!(!error.to_string().contains(is_unsafe)),
    };
    assert!(
        !opened
            .diagnosis
            .findings
            .iter()
            .any(|finding| finding.automatic_fix().is_some())
    );
    assert_eq!(Comparison::of(std::slice::from_ref(&path)).reports, 1);
    let snapshot = Saved::read(&path).expect("it has opened").snapshot;
    let diagnosis = opened.diagnosis.clone();
    let material = Material {
        identity: identity(),
        diagnosis,
        snapshot,
        attachments: vec![],
    };
    let report =
        Report::of(Arc::new(material), &ReportNotes::default()).expect("it can be redacted");
    assert!(!report.preview(ReportFormat::Zip).contains(is_unsafe));
    assert!(!report.preview(ReportFormat::Html).contains("<script"));
    write(&path, report.preview(ReportFormat::Json));
    let again = OpenedReport::open(&path).expect("a report can be opened");
    let judgement = |diagnosis: Diagnosis| {
        let ids: Vec<String> = diagnosis
            .findings
            .into_iter()
            .map(|finding| finding.id)
            .collect();
        (diagnosis.verdict, ids)
    };
    assert_eq!(judgement(again.diagnosis), judgement(opened.diagnosis));
}

/// No text around a secret keeps it readable.
pub(crate) fn redaction(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let (planted, private) = PLANTED[input.len() % PLANTED.len()];
    let material = format!("{before} {planted} {after}");
    let mut redactor = Redactor::new(&identity(), &[]);
    redactor.learn(&material);
    let redacted = redactor.text(&material);
    assert!(
        text.contains(private) || !redacted.contains(private),
        "{redacted}"
    );
}
