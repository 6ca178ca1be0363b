//! Results as the core gives them, in words that do not change when a rule's do.

use gpu_ready_core::{Diagnosis, Explanation, FixKind, PythonListing};
use serde_json::{Value, from_value, json};

use crate::window::screens::history::Record;
use crate::window::screens::{Download, Offer};

pub const LONG_PATH: &str = "/home/zoé/a-folder-with-a-very-long-name-that-cannot-break/\
                             and-another-one-just-as-long/lib64/stubs";
pub const READY: &str = "Your graphics card is ready for JAX";
pub const PROBLEM: &str = "JAX can't use your graphics card yet";

fn finding(title: &str, kind: &str, summary: &str, steps: Value) -> Value {
    json!({
        "id": "stub-libcuda", "severity": "error", "area": "driver", "targets": ["driver"],
        "title": title, "effect": "No program can use the graphics card.",
        "cause": format!("LD_LIBRARY_PATH lists {LONG_PATH} first."),
        "evidence": [{"text": "Set here", "file": "/home/zoé/.bashrc", "line": 12}],
        "fixes": [{
            "kind": kind, "summary": summary, "scope": "terminals", "proven": kind == "setting",
            "preview": "", "steps": steps,
        }],
    })
}

pub fn setting_finding() -> Value {
    let title = "A placeholder is loaded in place of the driver";
    finding(title, "setting", "Stop loading the placeholder.", json!([]))
}

pub fn package_finding() -> Value {
    finding(
        "Parts of JAX were never installed",
        "package",
        "Install the missing parts.",
        json!([]),
    )
}

pub fn manual_finding() -> Value {
    let steps = json!([
        {
            "text": "Download the newest driver for your card, and install it.",
            "place": "windows", "link": "https://example.org/driver",
        },
        {"text": "Refresh the list of libraries.", "place": "linux", "command": "sudo ldconfig"},
    ]);
    finding(
        "The driver is too old",
        "manual",
        "Update the driver.",
        steps,
    )
}

pub fn cards(statuses: [&str; 4]) -> Value {
    let layers = [
        ("graphics_card", "Graphics card", "NVIDIA RTX A4000 (16 GB)"),
        (
            "driver",
            "NVIDIA driver",
            "It ran a small program on the card correctly.",
        ),
        (
            "cuda",
            "CUDA toolkit",
            "Its libraries computed the right results.",
        ),
        (
            "python",
            "Python tools",
            "JAX computed the right results on the card.",
        ),
    ];
    let card = |((area, title, working), status)| {
        let (summary, details) = match status {
            "working" => (working, vec![LONG_PATH]),
            "not_working" => ("It failed the test.", vec![LONG_PATH]),
            "checking" => ("Waiting for the result.", vec![]),
            _ => ("Waiting for the driver.", vec![]),
        };
        json!({"area": area, "title": title, "status": status, "summary": summary, "details": details})
    };
    layers.into_iter().zip(statuses).map(card).collect()
}

/// Ready where there is no finding.
pub fn diagnosis(findings: &[Value]) -> Diagnosis {
    let (verdict, headline, statuses) = match findings {
        [] => ("ready", READY, ["working"; 4]),
        _ => (
            "problem",
            PROBLEM,
            ["working", "not_working", "not_checked", "not_checked"],
        ),
    };
    let diagnosis = json!({
        "format": 1, "app_version": "0.1.0", "verdict": verdict, "headline": headline,
        "coverage": "This covers the NVIDIA driver and JAX.",
        "tests": [], "findings": findings, "cards": cards(statuses),
    });
    from_value(diagnosis).unwrap()
}

pub fn offers(diagnosis: &Diagnosis) -> Vec<Offer> {
    let fixes = diagnosis
        .findings
        .iter()
        .map(|finding| finding.fixes[0].clone())
        .enumerate();
    let offer = |(finding, fix): (usize, gpu_ready_core::Fix)| Offer {
        finding,
        download: (fix.kind == FixKind::Package).then(|| Download {
            packages: ["nvidia-cublas-cu12", "nvidia-cudnn-cu12"]
                .map(String::from)
                .into(),
            size: Some("about 1.3 GB".to_owned()),
        }),
        fix,
        preview: format!("Add to GPU Ready's own script:\n    drop LD_LIBRARY_PATH {LONG_PATH}"),
    };
    fixes
        .filter(|(_, fix)| fix.kind != FixKind::Manual)
        .map(offer)
        .collect()
}

pub fn environments() -> Vec<PythonListing> {
    let listing = |name: &str, kind: &str, framework: &str, more: Value| {
        let frameworks = json!([{"name": framework, "version": "2.8.0", "build": "CUDA 12.8"}]);
        let mut listing = json!({
            "name": name, "kind": kind, "version": "3.12.3",
            "interpreter": format!("/home/zoé/{name}/bin/python"),
            "frameworks": if framework.is_empty() { json!([]) } else { frameworks },
        });
        listing
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        from_value(listing).unwrap()
    };
    let tested = |verdict, headline| json!({"last_result": {"verdict": verdict, "headline": headline, "checked_at": ""}});
    vec![
        listing("base", "conda", "JAX", tested("ready", READY)),
        listing("protéines", "conda", "JAX", tested("problem", PROBLEM)),
        listing("ComfyUI", "venv", "PyTorch", json!({})),
        listing(
            "old-thesis",
            "venv",
            "",
            json!({"broken": "Its Python is gone."}),
        ),
        listing("System Python", "system", "", json!({})),
    ]
}

pub fn record(id: &str, is_in_place: bool) -> Record {
    Record {
        id: id.to_owned(),
        summary: if is_in_place {
            "Stop loading the placeholder."
        } else {
            "Show every card."
        }
        .into(),
        reason: "The driver did not start".to_owned(),
        time: "2027-01-31 14:05".to_owned(),
        details: LONG_PATH.to_owned(),
        notes: Vec::new(),
        is_in_place,
        has_lapsed: false,
        can_be_undone: is_in_place,
    }
}

/// Confirmed by a check.
pub fn explanation(text: &str) -> Explanation {
    let mut explanation = Explanation::of_text(text).unwrap();
    explanation.candidates.truncate(1);
    explanation.compare_with(&diagnosis(&[setting_finding()]));
    explanation.headline = "This looks like a GPU set-up problem".to_owned();
    explanation.summary = "The tests on this computer confirm the first cause below.".to_owned();
    let cause = &mut explanation.candidates[0];
    cause.title = "A placeholder is loaded in place of the driver".to_owned();
    cause.meaning = "The toolkit has a stand-in that is only meant for building programs.".into();
    explanation
}
