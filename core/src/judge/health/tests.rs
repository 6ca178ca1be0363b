//! Judging, against the machines in tests/fixtures/health.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::{Value, from_value, json, to_value};

use super::busy::is_busy;
use super::judge_health;
use crate::model::health::{Health, HealthVerdict};

use crate::model::snapshot::health::{GpuTest, HealthTest, Phase, Sample};

const BUILT: &str = include_str!("../../../../tests/fixtures/health/built.toml");

struct Machine {
    test: HealthTest,
    expected: String,
}

fn merge(base: &mut Value, changes: &Value) {
    match changes.as_object().filter(|_| base.is_object()) {
        Some(fields) => fields
            .iter()
            .for_each(|(name, value)| merge(&mut base[name], value)),
        None => *base = changes.clone(),
    }
}

fn machines() -> BTreeMap<String, Machine> {
    let file: Value = toml::from_str(BUILT).unwrap();
    let machine = |changes: &Value| {
        let mut fields = file["cards"][changes["card"].as_str().unwrap()].clone();
        merge(&mut fields, changes);
        let mut gpu: GpuTest = from_value(fields.clone()).unwrap();
        let runs = [
            ("idle", Phase::Watch, 8),
            ("transfers", Phase::Transfers, 10),
            ("load", Phase::Load, 50),
        ];
        for (name, phase, count) in runs {
            let sample = Sample {
                phase,
                ..from_value(fields[name].clone()).unwrap()
            };
            gpu.samples.extend(vec![sample; count]);
        }
        if fields["lacks_sensors"] == true {
            gpu.limits = Default::default();
            gpu.samples.iter_mut().for_each(|it| {
                *it = Sample {
                    phase: it.phase,
                    ..Sample::default()
                }
            });
        }
        let test = HealthTest {
            is_wsl: fields["is_wsl"] == true,
            gpus: vec![gpu],
            ..Default::default()
        };
        Machine {
            test,
            expected: fields["expect"].as_str().unwrap().to_owned(),
        }
    };
    let all = file["machines"].as_object().unwrap().iter();
    all.map(|(name, changes)| (name.clone(), machine(changes)))
        .collect()
}

fn gpu_of(name: &str) -> GpuTest {
    machines().remove(name).unwrap().test.gpus.remove(0)
}

fn judge_gpu(gpu: GpuTest) -> Health {
    judge_health(&HealthTest {
        gpus: vec![gpu],
        ..HealthTest::default()
    })
}

fn word(value: impl serde::Serialize) -> String {
    to_value(value).unwrap().as_str().unwrap().to_owned()
}

fn outcome(health: &Health) -> String {
    let findings = health.gpus[0].findings.iter();
    let findings = findings.map(|finding| format!(", {} {}", word(finding.severity), finding.id));
    word(health.verdict) + &findings.collect::<String>()
}

#[test]
fn each_machine_gets_its_verdict_and_findings() {
    for (name, machine) in machines() {
        assert_eq!(
            outcome(&judge_health(&machine.test)),
            machine.expected,
            "{name}"
        );
    }
}

/// `bench` wrote this file on a real H100.
#[test]
fn the_recorded_h100_is_healthy() {
    let saved = include_str!("../../../../tests/fixtures/health/recorded-h100.json");
    let saved: serde_json::Value = serde_json::from_str(saved).unwrap();
    let test: HealthTest = serde_json::from_value(saved["test"].clone()).unwrap();
    let health = judge_health(&test);
    assert_eq!(outcome(&health), "healthy");
    let summary = &health.gpus[0].measurements[0].summary;
    assert_eq!(
        summary,
        "3029 GB/s, 90% of the 3352 that this card is rated for."
    );
    let gpu = &test.gpus[0];
    let is_busy_in = |phase| is_busy(gpu, &gpu.samples_of(phase).copied().collect::<Vec<_>>());
    assert!(!is_busy_in(Phase::Watch) && is_busy_in(Phase::Load));
}

/// Recorded beside a PyTorch job that was computing, had filled the memory, or only held some.
#[test]
fn a_real_job_is_named_only_where_it_is_in_the_way() {
    for (job, expected, is_at_work) in [
        ("busy", "incomplete, note another-program", true),
        ("full", "incomplete, note another-program", false),
        ("idle", "healthy", false),
    ] {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/health");
        let text = std::fs::read_to_string(format!("{folder}/h100-beside-{job}-program.json"));
        let gpu: GpuTest = serde_json::from_str(&text.unwrap()).unwrap();
        let watched: Vec<Sample> = gpu.samples_of(Phase::Watch).copied().collect();
        assert_eq!(is_busy(&gpu, &watched), is_at_work, "{job}");
        assert_eq!(outcome(&judge_gpu(gpu)), expected, "{job}");
    }
}

#[test]
fn what_the_user_reads_is_as_kept() {
    let mut text = String::new();
    for (name, machine) in machines() {
        let health = judge_health(&machine.test);
        for finding in &health.gpus[0].findings {
            let (title, effect, cause) = (&finding.title, &finding.effect, &finding.cause);
            writeln!(
                text,
                "{name}: {}\n  {title}\n  {effect}\n  {cause}",
                health.headline
            )
            .unwrap();
            for step in finding.fixes.iter().flat_map(|fix| &fix.steps) {
                let command = step
                    .command
                    .iter()
                    .map(|it| format!(" [{:?}: {it}]", step.place));
                writeln!(text, "  - {}{}", step.text, command.collect::<String>()).unwrap();
            }
        }
    }
    insta::assert_snapshot!(text);
}

#[test]
fn every_finding_is_in_the_manual() {
    let manual = include_str!("../../../../docs/reference/health.md");
    for machine in machines().values() {
        for finding in &judge_health(&machine.test).gpus[0].findings {
            assert!(
                manual.contains(&format!("| `{}` |", finding.id)),
                "{}",
                finding.id
            );
        }
    }
}

#[test]
fn the_ceilings_are_the_published_ones() {
    for (name, published) in [
        (
            "desktop-whose-link-sleeps-when-idle",
            [760.0, 31.5, 31.5, 59.5],
        ),
        ("hbm-at-its-usual-power-cap", [1555.0, 31.5, 31.5, 312.0]),
        (
            "small-server-card-at-half-its-clock",
            [320.0, 7.88, 7.88, 65.0],
        ),
        ("turing-without-tensor-cores", [192.0, 31.5, 31.5, 5.03]),
    ] {
        let health = judge_gpu(gpu_of(name));
        for (measurement, published) in health.gpus[0].measurements.iter().zip(published) {
            let ceiling = measurement.ceiling.unwrap();
            assert!(
                (ceiling / published - 1.0).abs() < 0.005,
                "{name}: {measurement:?}"
            );
        }
    }
}

#[test]
fn a_passing_moment_is_no_fault() {
    let mut gpu = gpu_of("desktop-whose-link-sleeps-when-idle");
    let hot = *gpu_of("hot-desktop").samples.last().unwrap();
    gpu.samples
        .iter_mut()
        .rev()
        .take(5)
        .for_each(|sample| *sample = hot);
    // The link is still waking up as the transfers begin.
    gpu.samples[8].link = gpu.samples[0].link;
    assert_eq!(outcome(&judge_gpu(gpu)), "healthy");
}

#[test]
fn a_job_is_told_from_a_desktop() {
    let is_busy_with = |programs: &[&str], sample: Value| {
        let programs = programs.iter().map(ToString::to_string).collect();
        let gpu = GpuTest {
            programs,
            ..gpu_of("desktop-whose-link-sleeps-when-idle")
        };
        is_busy(&gpu, &[from_value(sample).unwrap(); 8])
    };
    assert!(is_busy_with(
        &["python"],
        json!({ "busy_percent": 20, "megahertz": 1800 })
    ));
    assert!(is_busy_with(
        &[],
        json!({ "busy_percent": 80, "megahertz": 1800 })
    ));
    assert!(is_busy_with(
        &[],
        json!({ "busy_percent": 100, "megahertz": 300 })
    ));
    assert!(is_busy_with(&[], json!({ "watts": 250 })));

    assert!(!is_busy_with(
        &["python"],
        json!({ "busy_percent": 0, "megahertz": 1800 })
    ));
    assert!(!is_busy_with(
        &["chrome"],
        json!({ "busy_percent": 45, "megahertz": 210 })
    ));
    assert!(!is_busy_with(
        &[],
        json!({ "busy_percent": 30, "megahertz": 1200 })
    ));
    assert!(!is_busy_with(&[], json!({ "watts": 30 })));
    assert!(!is_busy_with(&[], json!({})));
}

/// A report can hold any numbers.
#[test]
fn extreme_figures_are_judged_without_a_panic() {
    fn set_numbers(value: &mut Value, number: u32) {
        match value {
            Value::Number(_) => *value = number.into(),
            Value::Array(items) => items.iter_mut().for_each(|item| set_numbers(item, number)),
            Value::Object(fields) => fields.values_mut().for_each(|it| set_numbers(it, number)),
            _ => {}
        }
    }
    for (number, verdict) in [
        (0, HealthVerdict::Healthy),
        (u32::MAX, HealthVerdict::Faulty),
    ] {
        let mut gpu = to_value(gpu_of("hot-desktop")).unwrap();
        set_numbers(&mut gpu, number);
        assert_eq!(judge_gpu(from_value(gpu).unwrap()).verdict, verdict);
    }
    assert_eq!(
        judge_health(&HealthTest::default()).verdict,
        HealthVerdict::Incomplete
    );
}
