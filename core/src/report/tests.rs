//! Whole reports, from small machines.

use std::fs;
use std::io::{Cursor, Write};
use std::sync::Arc;

use super::attachments::{Attachment, KERNEL_LOG};
use super::contents::Material;
use super::markdown::LARGEST_BYTES;
use super::redact::Identity;
use super::{OpenedReport, Report, ReportFormat, ReportNotes};
use crate::judge::comparison::Comparison;
use crate::judge::judge;
use crate::judge::rules::testing::{failing, framework, passing};
use crate::model::diagnosis::Verdict;
use crate::model::snapshot;
use crate::model::snapshot::history::{Difference, Layer, SinceLastPass};
use crate::model::snapshot::{Edit, Fact, List, Nvml, Run, Snapshot, Target};

fn report_for(user: &str, snapshot: Snapshot, notes: &ReportNotes) -> Report {
    let snapshot = Snapshot {
        format: snapshot::FORMAT,
        ..snapshot
    };
    let identity = Identity {
        users: vec![user.into()],
        homes: vec![format!("/home/{user}")],
        ..Identity::default()
    };
    let log = Attachment {
        file: KERNEL_LOG,
        title: "Kernel log",
        text: format!("NVRM: Xid 79, name=/home/{user}/x"),
    };
    let material = Material {
        identity,
        diagnosis: judge(&snapshot),
        snapshot,
        attachments: vec![log],
    };
    Report::of(Arc::new(material), notes).unwrap()
}

fn report(snapshot: Snapshot) -> Report {
    report_for("qz", snapshot, &ReportNotes::default())
}

fn stub_first(user: &str) -> Snapshot {
    let folder = format!("/home/{user}/cuda/lib64/stubs");
    let mut run = failing(
        Target::Driver,
        "init",
        Some(34),
        "cuInit: CUDA_ERROR_STUB_LIBRARY",
    );
    run.mapped = vec![format!("{folder}/libcuda.so.1")];
    run.facts.insert("library".into(), run.mapped[0].clone());
    Snapshot::of(vec![run])
        .with_variable("LD_LIBRARY_PATH", &folder)
        .with_library("libcuda.so.1", &format!("{folder}/libcuda.so.1"))
        .cured_by(vec![Edit::Drop {
            name: "LD_LIBRARY_PATH".into(),
            list: List::Paths,
            entry: folder,
        }])
}

fn open(bytes: impl AsRef<[u8]>) -> Result<OpenedReport, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    OpenedReport::open(file.path()).map_err(|error| error.to_string())
}

fn ids(opened: &OpenedReport) -> Vec<&str> {
    opened
        .diagnosis
        .findings
        .iter()
        .map(|finding| finding.id.as_str())
        .collect()
}

fn zip_of(name: &str, contents: &[u8]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive
        .start_file(
            name,
            zip::write::SimpleFileOptions::default().compression_level(Some(1)),
        )
        .unwrap();
    archive.write_all(contents).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn no_user_name_changes_the_judgement() {
    for user in [
        "al", "cuda", "stubs", "lib64", "drop", "paths", "driver", "libcuda", "ld", "cuinit",
        "exited",
    ] {
        let report = report_for(user, stub_first(user), &ReportNotes::default());
        let opened = open(report.preview(ReportFormat::Json)).unwrap();
        assert_eq!(ids(&opened), ["stub-libcuda"], "{user}");
        assert_eq!(opened.diagnosis.verdict, Verdict::Problem);
        assert!(
            !report
                .preview(ReportFormat::Zip)
                .contains(&format!("/home/{user}")),
            "{user}"
        );
    }
}

#[test]
fn a_word_that_a_rule_looks_for_stays_and_the_user_is_told() {
    let edit = Edit::Unset {
        name: "CUDA_VISIBLE_DEVICES".into(),
        value: Some("moonshot".into()),
    };
    let snapshot = Snapshot::of(vec![failing(
        Target::Driver,
        "init",
        Some(100),
        "cuInit: no device",
    )])
    .with_variable("CUDA_VISIBLE_DEVICES", "moonshot")
    .cured_by(vec![edit]);
    let notes = ReportNotes {
        hidden_words: vec!["visible".into(), "moonshot".into()],
        ..ReportNotes::default()
    };
    let report = report_for("qz", snapshot, &notes);
    assert_eq!(
        ids(&open(report.preview(ReportFormat::Json)).unwrap()),
        ["visible-devices-mask"]
    );
    assert!(!report.preview(ReportFormat::Zip).contains("moonshot"));
    assert_eq!(
        report.hidden_summary(),
        "Hidden: 1 home folder and 1 word of yours. Left readable, because the diagnosis needs it: \"visible\"."
    );
}

#[test]
fn the_version_that_a_package_had_before_is_not_taken_for_an_address() {
    let difference = Difference {
        layer: Layer::Package,
        name: "nvidia-curand-cu12".into(),
        before: Some("10.3.9.90".into()),
        after: None,
    };
    let since = SinceLastPass {
        differences: vec![difference],
        ..SinceLastPass::default()
    };
    let report = report(Snapshot {
        since_last_pass: Some(since),
        ..stub_first("qz")
    });
    assert!(
        report
            .preview(ReportFormat::Markdown)
            .contains("nvidia-curand-cu12 was 10.3.9.90")
    );
}

#[test]
fn the_hosts_that_a_variable_names_and_named_before_are_hidden() {
    let difference = Difference {
        layer: Layer::Setting,
        name: "OLLAMA_HOST".into(),
        before: Some("oldbox".into()),
        after: Some("newbox".into()),
    };
    let mut snapshot = stub_first("qz").with_variable("OLLAMA_HOST", "newbox");
    snapshot.since_last_pass = Some(SinceLastPass {
        differences: vec![difference],
        ..SinceLastPass::default()
    });
    let json = report(snapshot).preview(ReportFormat::Json);
    assert!(json.contains(r#""OLLAMA_HOST": "HOST_"#), "{json}");
    assert!(
        !json.contains("oldbox") && !json.contains("newbox"),
        "{json}"
    );
}

#[test]
fn what_is_saved_is_what_was_previewed() {
    let (report, folder) = (report(stub_first("qz")), tempfile::tempdir().unwrap());
    for format in ReportFormat::ALL {
        let path = folder.path().join(report.file_name(*format));
        report.save(&path).unwrap();
        let mut saved = String::new();
        if *format == ReportFormat::Zip {
            let mut archive = zip::ZipArchive::new(fs::File::open(&path).unwrap()).unwrap();
            let names: Vec<String> = archive
                .file_names()
                .map(|name| name.unwrap().into_owned())
                .collect();
            for name in names {
                let text = std::io::read_to_string(archive.by_name(&name).unwrap()).unwrap();
                saved += &format!("==> {name} <==\n{text}\n");
            }
        } else {
            saved = fs::read_to_string(&path).unwrap();
        }
        assert_eq!(saved, report.preview(*format));
    }
}

#[test]
fn the_files_of_a_zip_are_dated_by_the_check() {
    let report = report(Snapshot {
        taken_at: "2026-06-15T12:00:00Z".into(),
        ..stub_first("qz")
    });
    let bytes = super::bundle::zip(&report.contents).unwrap();
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let time = archive.by_index(0).unwrap().last_modified().unwrap();
    assert_eq!((time.year(), time.month()), (2026, 6));
}

#[test]
fn markdown_stays_under_the_limit_and_keeps_the_end_of_the_error() {
    let mut run = failing(framework("jax"), "matmul", None, "INTERNAL");
    run.output = "é and `more` output\n".repeat(5_000);
    let snapshot = Snapshot::of(vec![run]).with_variable("XLA_FLAGS", &"--flag ".repeat(10_000));
    let notes = ReportNotes {
        description: "<a> ".repeat(20_000),
        error_text: "frame\n".repeat(20_000) + "LastError: the end",
        ..ReportNotes::default()
    };
    let report = report_for("qz", snapshot, &notes);
    for markdown in [report.preview(ReportFormat::Markdown), report.bug_report()] {
        assert!(markdown.len() <= LARGEST_BYTES, "{}", markdown.len());
        assert!(
            markdown.contains("LastError: the end") && markdown.contains("Checked by GPU Ready")
        );
    }
}

#[test]
fn a_long_output_is_never_cut_inside_a_secret() {
    assert_eq!(Run::end_of("password: a b\nlast\n", 9), "last\n");
    assert_eq!(Run::end_of("token=abcdef last\n", 9), "last\n");
    assert_eq!(Run::end_of("token=abcdef", 9), "");
    assert_eq!(Run::end_of("all of it", 9), "all of it");
}

#[test]
fn notes_past_the_limit_are_refused() {
    let notes = ReportNotes {
        error_text: "x".repeat((1 << 20) + 1),
        ..ReportNotes::default()
    };
    let error = report(stub_first("qz")).with_notes(&notes).err().unwrap();
    assert!(error.to_string().contains("larger than 1 MiB"));
}

#[test]
fn an_opened_report_has_no_fix_to_apply() {
    let snapshot = stub_first("qz");
    assert!(judge(&snapshot).findings[0].automatic_fix().is_some());
    let opened = open(report(snapshot).preview(ReportFormat::Json)).unwrap();
    assert!(!opened.diagnosis.findings[0].fixes.is_empty());
    assert!(opened.diagnosis.findings[0].automatic_fix().is_none());
}

#[test]
fn the_saved_diagnosis_is_not_believed() {
    let json = report(stub_first("qz")).preview(ReportFormat::Json);
    let edited = json
        .replace("\"problem\"", "\"ready\"")
        .replace("stub-libcuda", "a-later-cause");
    let opened = open(edited).unwrap();
    assert_eq!(
        (opened.diagnosis.verdict, ids(&opened)),
        (Verdict::Problem, vec!["stub-libcuda"])
    );
}

#[test]
fn a_report_saved_again_by_an_editor_opens() {
    let notes = ReportNotes {
        description: "naïve 显卡".into(),
        ..ReportNotes::default()
    };
    let json = report_for("qz", stub_first("qz"), &notes).preview(ReportFormat::Json);
    let expected = open(&json).unwrap().diagnosis;
    let windows = format!("\r\n{}\r\n", json.replace('\n', "\r\n"));
    let marked = format!("\u{feff}{windows}");
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let variants: [Vec<u8>; 8] = [
        windows.clone().into(),
        marked.clone().into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&json, u16::to_le_bytes),
        utf16(&json, u16::to_be_bytes),
        zip_of("report.json", marked.as_bytes()),
        zip_of("folder/report.json", json.as_bytes()),
    ];
    for variant in variants {
        let opened = open(variant).unwrap();
        assert_eq!(
            (&opened.diagnosis, opened.description.as_str()),
            (&expected, "naïve 显卡")
        );
    }
}

#[test]
fn each_unusable_file_is_refused_with_its_reason() {
    let report = report(stub_first("qz"));
    let json = report.preview(ReportFormat::Json);
    let bundle = zip_of("report.json", json.as_bytes());
    let oversized = vec![b' '; (16 << 20) + 1];
    let cases: [(Vec<u8>, &str); 13] = [
        (Vec::new(), "it is empty"),
        (json[..json.len() / 2].into(), "cut short"),
        (bundle[..bundle.len() / 2].into(), "cut short"),
        (zip_of("report.json", &oversized), "larger than 16 MiB"),
        (oversized, "larger than 16 MiB"),
        (
            format!("{{\"format\": 1, \"x\": {}", "[".repeat(100_000)).into(),
            "nested more than",
        ),
        (
            json.replace("\n  \"format\": 1", "\n  \"format\": 2")
                .into(),
            "newer GPU Ready",
        ),
        (
            json.replace("\n    \"format\": 1", "\n    \"format\": 2")
                .into(),
            "newer GPU Ready",
        ),
        (
            json.replace("\"quick\": false", "\"quick\": \"\\u001b\"")
                .into(),
            "damaged",
        ),
        (
            json.replace("\"snapshot\"", "\"other\"").into(),
            "no snapshot",
        ),
        ("[1]".into(), "not a GPU Ready report"),
        (zip_of("notes.txt", b""), "has no report.json"),
        (
            report.preview(ReportFormat::Markdown).into(),
            "ask for the zip",
        ),
    ];
    for (bytes, reason) in cases {
        let error = open(bytes).unwrap_err();
        assert!(
            error.contains(reason) && !error.contains('\x1b'),
            "{reason}: {error}"
        );
    }
}

#[test]
fn comparing_puts_first_what_all_the_failing_machines_share() {
    let folder = tempfile::tempdir().unwrap();
    let save = |index: usize| {
        let mut snapshot = if index < 4 {
            stub_first("qz")
        } else {
            Snapshot::of(vec![passing(Target::Driver)])
        };
        snapshot.platform.kernel_release = format!("6.8.{index}");
        snapshot.platform.distribution = "Debian".into();
        let driver = if index == 0 { "570.1" } else { "580.1" };
        snapshot.nvml = Fact::Value(Nvml {
            driver_version: Some(driver.into()),
            ..Nvml::default()
        });
        let path = folder.path().join(format!("{index}.json"));
        report(snapshot).save(&path).unwrap();
        path
    };
    let mut paths: Vec<_> = (0..7).map(save).collect();
    paths.push(folder.path().join("missing.json"));
    let comparison = Comparison::of(&paths);
    assert_eq!((comparison.reports, comparison.unreadable.len()), (7, 1));
    let groups: Vec<_> = comparison
        .groups
        .iter()
        .map(|group| (group.verdict, group.cause.as_deref(), group.files.len()))
        .collect();
    assert_eq!(
        groups,
        [
            (Verdict::Ready, None, 3),
            (Verdict::Problem, Some("stub-libcuda"), 4)
        ]
    );
    let differences = &comparison.groups[1].differences;
    let names: Vec<&str> = differences
        .iter()
        .map(|contrast| contrast.name.as_str())
        .collect();
    assert_eq!(
        names,
        ["LD_LIBRARY_PATH", "libcuda.so.1", "NVIDIA driver", "Kernel"]
    );
    assert!(differences[0].separates && !differences[2].separates);
    assert_eq!(
        (
            &differences[0].working[0].value,
            differences[0].working[0].machines
        ),
        (&None, 3)
    );
}
