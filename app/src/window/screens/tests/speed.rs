//! The speed test's scenes, with made-up results.

use egui::Ui;
use egui_kittest::kittest::Queryable;
use gpu_ready_core::Health;
use serde_json::{Value, from_value, json};

use super::{ROOMY, press, screen, shows};
use crate::window::screens::speed::{SpeedView, show};
use crate::window::screens::{Action, Machine};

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

fn normal() -> Value {
    json!({"least_megahertz": 1170, "most_watts": 140})
}

pub fn result(is_hot: bool) -> Health {
    let speeds = [
        ("memory", "Memory speed", 391.0, 448.0, "GB/s"),
        ("upload", "Sending data", 24.3, 31.5, "GB/s"),
        ("download", "Fetching data", 25.8, 31.5, "GB/s"),
        (
            "matrix",
            "Calculating",
            if is_hot { 13.4 } else { 70.1 },
            76.7,
            "TFLOP/s",
        ),
    ];
    let measurements = speeds.map(|(id, title, value, ceiling, unit)| {
        let share: f64 = 100.0 * value / ceiling;
        json!({
            "id": id, "title": title, "status": if share < 50.0 { "needs_attention" } else { "working" },
            "summary": format!("{value} {unit}, {share:.0}% of the {ceiling} that it is rated for."),
            "value": value, "ceiling": ceiling, "unit": unit,
        })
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
            "readings": readings(100, is_hot), "normal": normal(),
        }],
    });
    from_value(health).unwrap()
}

pub fn running(ui: &mut Ui, actions: &mut Vec<Action>) {
    let step = "Working the card hard and checking its answers".to_owned();
    let readings = from_value(readings(64, false)).unwrap();
    show(
        ui,
        &SpeedView::Running {
            step,
            readings,
            normal: from_value(normal()).unwrap(),
        },
        Machine::Linux,
        true,
        actions,
    );
}

pub fn healthy(ui: &mut Ui, actions: &mut Vec<Action>) {
    show(
        ui,
        &SpeedView::Finished(result(false)),
        Machine::Linux,
        true,
        actions,
    );
}

pub fn hot(ui: &mut Ui, actions: &mut Vec<Action>) {
    show(
        ui,
        &SpeedView::Finished(result(true)),
        Machine::Linux,
        true,
        actions,
    );
}

#[test]
fn the_test_starts_only_when_asked_and_not_during_a_check() {
    for (is_idle, expected) in [(true, &[Action::TestSpeed][..]), (false, &[])] {
        let mut screen = screen(ROOMY, |ui, actions| {
            show(ui, &SpeedView::Untested, Machine::Linux, is_idle, actions)
        });
        assert_eq!(screen.state()[..], []);
        screen.get_by_label("Start the speed test").click();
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
    assert_eq!(screen.state()[..], [Action::StopSpeedTest]);
}

#[test]
fn following_the_advice_leads_to_another_speed_test() {
    let mut screen = screen(ROOMY, hot);
    press(&mut screen, "Done, check again");
    assert_eq!(screen.state()[..], [Action::TestSpeed]);
}
