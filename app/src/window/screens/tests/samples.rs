//! Results as the core gives them, in words that do not change when a rule's do.

use gpu_ready_core::{AppListing, Diagnosis, FixKind, LiveCard, PythonListing};
use serde_json::{Value, from_value, json};

use crate::window::screens::changes::Record;
use crate::window::screens::offer::{Download, Offer};

pub const LONG_PATH: &str = "/home/zoé/a-folder-with-a-very-long-name-that-cannot-break/\
                             and-another-one-just-as-long/lib64/stubs";
pub const READY: &str = "Your graphics card is ready for JAX";
pub const PROBLEM: &str = "JAX can't use your graphics card yet";

pub fn with(mut value: Value, changes: Value) -> Value {
    let Value::Object(changes) = changes else {
        panic!("{changes}")
    };
    value.as_object_mut().unwrap().extend(changes);
    value
}

fn finding(id: &str, title: &str, kind: &str, summary: &str, steps: Value) -> Value {
    json!({
        "id": id, "severity": "error", "area": "driver", "targets": ["driver"],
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
    finding(
        "stub-libcuda",
        title,
        "setting",
        "Stop loading the placeholder.",
        json!([]),
    )
}

pub fn package_finding() -> Value {
    let title = "ComfyUI's copy of PyTorch can't use a graphics card";
    let finding = finding(
        "cpu-only-build",
        title,
        "package",
        "Install the PyTorch that is made for your card.",
        json!([]),
    );
    with(
        finding,
        json!({"app": "comfyui", "area": "app", "targets": ["comfyui"], "effect": ""}),
    )
}

pub fn manual_finding() -> Value {
    let steps = json!([
        {
            "text": "Download the newest driver for your GeForce RTX 4060, and install it.",
            "place": "windows", "link": "https://example.org/driver",
        },
        {"text": "Refresh the list of libraries.", "place": "linux", "command": "sudo ldconfig"},
    ]);
    let finding = finding(
        "driver-too-old",
        "The driver is too old",
        "manual",
        "Update the driver.",
        steps,
    );
    with(
        finding,
        json!({"cause": "The driver is version 470, and JAX needs 525 or later."}),
    )
}

pub fn cards(statuses: [&str; 3]) -> Value {
    let layers = [
        (
            "graphics_card",
            "Graphics card",
            "NVIDIA GeForce RTX 4060 (8 GB)",
        ),
        (
            "driver",
            "NVIDIA driver",
            "It ran a small program on the card correctly.",
        ),
        (
            "python",
            "Python tools",
            "JAX computed the right results on the card.",
        ),
    ];
    let card = |((area, title, working), status)| {
        let summary = if status == "working" {
            working
        } else {
            "It has not passed"
        };
        json!({"area": area, "title": title, "status": status, "summary": summary, "details": [LONG_PATH]})
    };
    layers.into_iter().zip(statuses).map(card).collect()
}

/// Ready where there is no finding.
pub fn diagnosis(findings: &[Value]) -> Diagnosis {
    let (verdict, headline, statuses) = match findings {
        [] => ("ready", READY, ["working"; 3]),
        _ => (
            "problem",
            PROBLEM,
            ["working", "not_working", "not_checked"],
        ),
    };
    let diagnosis = json!({
        "format": 1, "app_version": "0.1.0", "verdict": verdict, "headline": headline,
        "coverage": "This covers the NVIDIA driver and JAX.",
        "tests": [{"target": "jax", "stage": "matmul", "status": "passed", "reason": ""}],
        "findings": findings, "cards": cards(statuses),
    });
    from_value(diagnosis).unwrap()
}

/// ComfyUI, Ollama and JupyterLab, of which the first has the wrong PyTorch unless it is repaired.
pub fn with_apps(is_repaired: bool) -> Diagnosis {
    let app = |id: &str, name: &str, summary: &str| {
        json!({
            "id": id, "kind": id, "name": name, "location": LONG_PATH, "status": "working", "summary": summary,
            "software": ["PyTorch 2.8.0 (CUDA 12.8)"], "is_tested": true, "can_test": true, "can_open": id != "ollama",
            "last_worked": "2026-12-24T12:00:00Z",
        })
    };
    let mut comfy = app("comfyui", "ComfyUI", "Its test ran on the graphics card.");
    let mut diagnosis = diagnosis(&[]);
    diagnosis.headline = "Your graphics card is ready for your apps".to_owned();
    if !is_repaired {
        comfy = with(
            comfy,
            json!({
                "status": "not_working", "summary": "Runs on the processor.", "fault": "software", "findings": [0],
                "software": ["PyTorch 2.8.0 (CPU only)"],
            }),
        );
        diagnosis.findings = vec![from_value(package_finding()).unwrap()];
        diagnosis.verdict = gpu_ready_core::Verdict::Problem;
        diagnosis.headline = "ComfyUI is running on the processor".to_owned();
    }
    let apps = [
        comfy,
        app("ollama", "Ollama", "All of its model is on the card."),
        app("jupyter", "JupyterLab", "Its test passed."),
    ];
    diagnosis.apps = from_value::<Vec<AppListing>>(json!(apps)).unwrap();
    diagnosis
}

pub fn offers(diagnosis: &Diagnosis) -> Vec<Offer> {
    let offer = |(index, finding): (usize, &gpu_ready_core::Finding)| Offer {
        finding: index,
        fix: finding.fixes[0].clone(),
        preview: format!("Add to GPU Ready's own script:\n    drop LD_LIBRARY_PATH {LONG_PATH}"),
        app: finding.app.as_ref().map(|_| "ComfyUI".to_owned()),
        size: Some("about 2.8 GB".to_owned()),
        question: None,
    };
    let offers = diagnosis.findings.iter().enumerate().map(offer);
    offers
        .filter(|offer| offer.fix.kind != FixKind::Manual)
        .collect()
}

pub fn download() -> Download {
    let installs = [
        "torch 2.8.0, in place of 2.8.0+cpu",
        "triton 3.4.0",
        "nvidia-cublas-cu12 12.8",
        "nvidia-cudnn-cu12 9.10",
        "nvidia-nccl-cu12 2.27",
    ];
    Download {
        summary: "It installs 5 packages and removes 1. The download is about 2.8 GB.".to_owned(),
        installs: installs.map(String::from).into(),
        removals: vec!["xformers 0.0.27".to_owned()],
        notes: vec!["No fitting build of xformers was found. Undo brings it back.".to_owned()],
    }
}

/// Of 8 GB, Ollama holds all but 800 MB of what is not free.
pub fn card(free_megabytes: u64, changes: Value) -> LiveCard {
    let card = json!({
        "name": "NVIDIA GeForce RTX 4060", "driver_version": "581.42", "busy_percent": 3, "celsius": 46,
        "memory": {"total_bytes": 8u64 << 30, "free_bytes": free_megabytes << 20},
        "holders": [{"name": "Ollama", "bytes": (8192 - 800 - free_megabytes) << 20}],
    });
    from_value(with(card, changes)).unwrap()
}

/// Work that starts after ten readings.
pub fn readings(busy_percent: u32) -> Vec<Vec<LiveCard>> {
    let reading = |index: u32| {
        let busy = if index < 10 {
            3
        } else {
            busy_percent - index % 3 * 2
        };
        vec![card(
            2560,
            json!({"busy_percent": busy, "celsius": 46 + index.saturating_sub(10)}),
        )]
    };
    (0..28).map(reading).collect()
}

pub fn environments() -> Vec<PythonListing> {
    let listing = |name: &str, kind: &str, framework: &str, more: Value| {
        let frameworks = json!([{"name": framework, "version": "2.8.0", "build": "CUDA 12.8"}]);
        let listing = json!({
            "name": name, "kind": kind, "version": "3.12.3",
            "interpreter": format!("/home/zoé/{name}/bin/python"),
            "frameworks": if framework.is_empty() { json!([]) } else { frameworks },
        });
        from_value(with(listing, more)).unwrap()
    };
    let tested = |verdict, headline| json!({"last_result": {"verdict": verdict, "headline": headline, "checked_at": ""}});
    vec![
        listing("base", "conda", "JAX", tested("ready", READY)),
        listing(
            "protéines",
            "conda",
            "JAX",
            tested("problem", "JAX failed its test"),
        ),
        listing("course", "venv", "PyTorch", json!({})),
        listing(
            "old-thesis",
            "venv",
            "",
            json!({"broken": "Its Python is gone."}),
        ),
        listing("System Python", "system", "", json!({})),
    ]
}

pub fn record(id: &str, deed: &str, problem: Option<&str>, is_in_place: bool) -> Record {
    Record {
        id: id.to_owned(),
        deed: deed.to_owned(),
        problem: problem.map(String::from),
        time: "2027-01-31 14:05".to_owned(),
        details: LONG_PATH.to_owned(),
        notes: Vec::new(),
        is_in_place,
        has_lapsed: false,
        can_be_undone: is_in_place && problem.is_some(),
        can_be_removed: problem.is_none(),
    }
}
