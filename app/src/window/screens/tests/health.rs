//! The Health page's scenes, with made-up results.

use egui::Ui;
use egui_kittest::kittest::Queryable;
use gpu_ready_core::Health;
use serde_json::{Value, from_value, json};

use super::{ROOMY, press, screen, shows};
use crate::window::screens::Action;
use crate::window::screens::health::{HealthView, show};

fn readings(count: u32, is_hot: bool) -> Value {
    let reading = |index: u32| {
        let load = index.saturating_sub(12);
        let slowed = if is_hot {
            (index.saturating_sub(45) * 60).min(900)
        } else {
            0
        };
        json!({
            "seconds": f64::from(index) / 10.0,
            "celsius": if is_hot { (60 + load).min(92) } else { 41 + load / 4 },
            "megahertz": if load == 0 { 210 } else { 1740 - slowed },
            "watts": match index { ..=12 => 14, 13..25 => 112, 25..40 => 48, _ => 138 - slowed / 20 },
        })
    };
    (0..count).map(reading).collect()
}

pub fn result(is_hot: bool) -> Health {
    let calculating = if is_hot {
        "38.4 TFLOP/s, 50%"
    } else {
        "70.1 TFLOP/s, 91%"
    };
    let measurements = [
        (
            "Memory speed",
            "391 GB/s, 87% of the 448 that this card is rated for.".to_owned(),
        ),
        (
            "Sending data",
            "24.3 GB/s, 77% of the 31.5 that this link is rated for.".to_owned(),
        ),
        (
            "Fetching data",
            "25.8 GB/s, 82% of the 31.5 that this link is rated for.".to_owned(),
        ),
        (
            "Calculating",
            format!("{calculating} of the 76.7 that this card is rated for."),
        ),
        (
            "Right answers",
            "All 96 billion checked values were right.".to_owned(),
        ),
    ];
    let measurements = measurements.map(|(title, summary)| {
        let status = if is_hot && title == "Calculating" { "needs_attention" } else { "working" };
        json!({"id": title, "title": title, "status": status, "summary": summary, "value": 1, "unit": ""})
    });
    let heat = json!({
        "id": "too-hot", "severity": "warning", "area": "graphics_card", "targets": [],
        "title": "The graphics card gets too hot and slows down",
        "effect": "Under hard work, it runs at 54% of its full clock speed.",
        "cause": "The driver says that heat holds it back.", "evidence": [],
        "fixes": [{
            "kind": "manual", "summary": "Help it to stay cool.", "scope": "", "proven": false,
            "preview": "", "steps": [{"text": "Make sure that its fans turn.", "place": "linux"}],
        }],
    });
    let (verdict, state, celsius, findings) = if is_hot {
        ("slow", "slower than it could be", 92, vec![heat])
    } else {
        ("healthy", "healthy", 62, vec![])
    };
    let health = json!({
        "format": 1, "app_version": "0.1.0", "taken_at": "2026-01-05T10:00:00Z",
        "verdict": verdict, "headline": format!("Your graphics card is {state}"),
        "gpus": [{
            "name": "NVIDIA RTX A4000", "verdict": verdict, "measurements": measurements,
            "summary": format!("It finished the test, and warmed up to {celsius} °C."),
            "findings": findings, "details": ["Matrices: float16, with /home/zoé/libcublas.so.13"],
            "readings": readings(100, is_hot),
        }],
    });
    from_value(health).unwrap()
}

pub fn question(ui: &mut Ui, actions: &mut Vec<Action>) {
    show(ui, &HealthView::Untested, true, actions);
}

pub fn running(ui: &mut Ui, actions: &mut Vec<Action>) {
    let step = "Working the card hard and checking its answers".to_owned();
    let readings = from_value(readings(64, false)).unwrap();
    show(ui, &HealthView::Running { step, readings }, true, actions);
}

pub fn healthy(ui: &mut Ui, actions: &mut Vec<Action>) {
    show(ui, &HealthView::Finished(result(false)), true, actions);
}

pub fn hot(ui: &mut Ui, actions: &mut Vec<Action>) {
    show(ui, &HealthView::Finished(result(true)), true, actions);
}

#[test]
fn the_test_starts_only_when_asked_and_not_during_a_check() {
    for (is_idle, expected) in [(true, &[Action::TestHealth][..]), (false, &[])] {
        let mut screen = screen(ROOMY, |ui, actions| {
            show(ui, &HealthView::Untested, is_idle, actions)
        });
        assert_eq!(screen.state()[..], []);
        screen.get_by_label("Start the health test").click();
        screen.run_steps(3);
        assert_eq!(screen.state()[..], *expected);
    }
}

#[test]
fn a_running_test_shows_its_newest_readings_and_can_be_stopped() {
    let mut screen = screen(ROOMY, running);
    assert!(
        ["53 °C", "1740 MHz", "138 W"]
            .iter()
            .all(|figure| shows(&screen, figure))
    );
    press(&mut screen, "Stop");
    assert_eq!(screen.state()[..], [Action::StopHealth]);
}

#[test]
fn following_the_advice_leads_to_another_health_test() {
    let mut screen = screen(ROOMY, hot);
    press(&mut screen, "Done, check again");
    assert_eq!(screen.state()[..], [Action::TestHealth]);
}
