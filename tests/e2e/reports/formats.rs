//! What each format holds, and that a machine's text stays text in it.

use std::process::Command;

use serde_json::Value;

use super::{
    HOSTILE, assert_no_controls, hostile_bundle, machine_with_stub, read_json, save, unzip,
};
use crate::support::{Machine, Outcome};

#[test]
fn the_json_report_is_the_check_under_the_published_schema_with_a_snapshot() {
    let machine = machine_with_stub();
    let report = read_json(&save(
        &machine,
        "report.JSON",
        &["--description", "It stopped."],
    ));
    let schema =
        read_json(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/schema/check.json").as_ref());
    jsonschema::validate(&schema, &report).unwrap();
    assert!(!jsonschema::is_valid(&schema, &report["snapshot"]));
    let check = machine.check(&[]).json();
    for field in ["format", "verdict", "headline"] {
        assert_eq!(report[field], check[field], "{field}");
    }
    assert_eq!(report["findings"][0]["id"], "stub-libcuda");
    assert_eq!(report["description"], "It stopped.");
    let path = report["snapshot"]["settings"]["variables"]["LD_LIBRARY_PATH"]
        .as_str()
        .unwrap();
    assert!(path.starts_with("/home/USER_1/cuda/lib64/stubs:"), "{path}");
}

#[test]
fn each_format_leads_with_the_verdict_and_the_users_own_error_and_lists_what_was_not_tested() {
    let machine = machine_with_stub();
    machine.install_jax();
    machine.write("error.txt", "RuntimeError: my own error\r\n");
    let options = ["--error", "error.txt", "--run", "/bin/echo 'my own output'"];
    let files = unzip(&save(&machine, "report.zip", &options));
    let report: Value = serde_json::from_str(&files["report.json"]).unwrap();
    let first_word = report["headline"]
        .as_str()
        .unwrap()
        .split(' ')
        .next()
        .unwrap();
    for name in ["report.md", "report.html", "bug-report.md"] {
        let text = files[name].rsplit("<body>").next().unwrap();
        let parts = [
            first_word,
            "my own error",
            "/bin/echo",
            "\nmy own output",
            "LD_LIBRARY_PATH",
            "Not tested",
        ];
        let positions =
            parts.map(|part| text.find(part).unwrap_or_else(|| panic!("{part}: {text}")));
        assert!(positions.is_sorted(), "{text}");
    }
    let fields = [
        "verdict",
        "error_text",
        "command",
        "command_output",
        "not_tested",
        "cards",
    ];
    let positions = fields.map(|field| {
        files["report.json"]
            .find(&format!("\n  \"{field}\""))
            .unwrap()
    });
    assert!(
        positions.is_sorted() && report["not_tested"][0].is_string(),
        "{report}"
    );
    assert!(files["report.md"].contains("<details><summary>Python packages</summary>"));
}

#[test]
fn the_zip_has_all_that_a_helper_would_ask_for() {
    let machine = machine_with_stub();
    machine.install_jax();
    machine.run(&["fix", "--yes"]).expect_code(0);
    machine.run(&["undo", "--all", "--yes"]).expect_code(0);
    for (tool, answer) in [
        ("ollama", "ollama version is 0.12.3"),
        ("llama-cli", "version: 6700 (abcdef0)"),
        ("nvidia-smi", "| NVIDIA-SMI 580.95.05 |"),
    ] {
        machine.executable(
            format!("bin/{tool}"),
            format!("#!/bin/sh\necho '{answer}'\n"),
        );
    }
    machine.bashrc("PATH=$HOME/bin:$PATH");
    let before = machine.fingerprint();
    let files = unzip(&save(&machine, "report.zip", &[]));
    assert_eq!(machine.changed_since(&before), [""; 0]);
    for (name, part) in [
        ("report.md", "stub-libcuda"),
        ("report.html", "stub-libcuda"),
        ("report.json", "stub-libcuda"),
        ("details/probes.txt", "CUDA_ERROR_STUB_LIBRARY"),
        (
            "details/trials.txt",
            "passed\n  with: Take /home/USER_1/cuda/lib64/stubs out of LD_LIBRARY_PATH",
        ),
        ("details/packages.txt", "nvidia-cublas==13.1.0.3"),
        (
            "details/libraries.txt",
            "driver:\n  /home/USER_1/cuda/lib64/stubs/libcuda.so.1",
        ),
        ("logs/fix-history.txt", "stub-libcuda (undone)"),
        ("logs/gpu-ready.log", "started"),
        ("logs/kernel.txt", "\n"),
        ("bug-report.md", "NVIDIA driver: 580.95.05"),
        ("bug-report.md", "\njaxlib==0.7.2\n"),
        ("bug-report.md", "\nPython: 3."),
        ("bug-report.md", "\nCPU: "),
        ("bug-report.md", "\nC library: "),
        ("bug-report.md", "ollama version is 0.12.3"),
        ("bug-report.md", "llama-cli: version: 6700"),
        ("bug-report.md", "| NVIDIA-SMI 580.95.05 |"),
    ] {
        assert!(
            files[name].contains(part),
            "{name} lacks {part}: {}",
            files[name]
        );
    }
}

#[test]
fn markup_fences_and_escapes_stay_text() {
    let (machine, bundle) = hostile_bundle();
    let files = unzip(&bundle);
    files
        .iter()
        .for_each(|(name, text)| assert_no_controls(name, text));
    let report: Value = serde_json::from_str(&files["report.json"]).unwrap();
    assert_eq!(
        report["snapshot"]["settings"]["variables"]["CUDA_NOTE"],
        HOSTILE
    );
    for name in ["report.md", "bug-report.md"] {
        // GitHub's own parser, with raw HTML let through.
        let mut parser = Command::new("cmark-gfm");
        parser
            .args(["--unsafe", "-e", "autolink", "-e", "table"])
            .arg(machine.write(name, &files[name]));
        let html = Outcome::from(parser.output().expect("cmark-gfm is installed"))
            .expect_code(0)
            .stdout;
        for markup in ["<img", "<script", "<h1", "<a "] {
            assert!(!html.contains(markup), "{markup} in {html}");
        }
        assert_eq!(
            html.matches("<details>").count(),
            html.matches("</details>").count()
        );
        assert!(html.matches("src=planted.png&gt;").count() >= 4, "{html}");
        assert!(
            html.contains("\\x1b[2J") && html.contains("<h3>Not tested</h3>"),
            "{html}"
        );
    }
    let opened = machine
        .run(&["open", bundle.to_str().unwrap()])
        .expect_code(0);
    assert_no_controls("open", &opened.stdout);
    assert!(opened.stdout.contains("\\x1b[2J"), "{opened}");
}

#[test]
fn a_file_that_cannot_be_written_is_refused_before_any_test() {
    let machine = Machine::new();
    for (options, reason) in [
        (&["--output", "report.pdf"][..], ".zip, .html, .md or .json"),
        (&["--output", "missing/report.md"], "missing"),
        (
            &["--output", "report.md", "--error", "absent.txt"],
            "absent.txt",
        ),
    ] {
        let refused = machine.run(&[&["report"], options].concat()).expect_code(2);
        assert!(refused.stderr.contains(reason), "{refused}");
    }
    assert!(
        !machine
            .home()
            .join(".local/state/gpu-ready/checks.json")
            .exists()
    );
}
