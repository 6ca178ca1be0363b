//! "Health": is the graphics card as fast as it should be?

mod plots;

use egui::Ui;
use gpu_ready_core::{GpuHealth, Health, HealthVerdict, Measurement, Reading};

use super::diagnosis::verdict;
use super::finding::FindingCard;
use super::notice::failure;
use super::{Action, Page, page_heading};
use crate::window::theme::{BADGE_SIZE, CARD_PADDING, TINY_GAP, Tone};
use crate::window::widgets::{
    Button, Icon, Mark, beside, button_row, card, details, group, list, pill, row, text,
};

const PROMISES: [&str; 3] = [
    "The card works hard for about ten seconds, so its fans may get loud.",
    "Nothing is changed, and you can stop at any moment.",
    "If another program is working on the card, the test steps aside.",
];

#[derive(Default)]
pub enum HealthView {
    #[default]
    Untested,
    Running {
        step: String,
        readings: Vec<Reading>,
    },
    Finished(Health),
    Failed(String),
}

/// `is_idle` is false during a check, whose own tests would be measured too.
pub fn show(ui: &mut Ui, view: &HealthView, is_idle: bool, actions: &mut Vec<Action>) {
    match view {
        HealthView::Running { step, readings } => show_running(ui, step, readings, actions),
        HealthView::Finished(health) => show_result(ui, health, is_idle, actions),
        HealthView::Untested | HealthView::Failed(_) => {
            page_heading(
                ui,
                "Health",
                "Is your graphics card as fast as it should be?",
            );
            if let HealthView::Failed(reason) = view {
                failure(ui, "The health test did not finish", reason);
            }
            show_question(ui, is_idle, actions);
        }
    }
}

fn show_question(ui: &mut Ui, is_idle: bool, actions: &mut Vec<Action>) {
    card(ui, |ui| {
        beside(
            ui,
            Mark::Still(Icon::Pulse, Tone::Accent),
            BADGE_SIZE,
            |ui| {
                text::title(ui, "Measure its speed, and check its answers");
                PROMISES
                    .iter()
                    .for_each(|promise| text::bullet(ui, promise));
                ui.add_space(TINY_GAP);
                if Button::filled("Start the health test")
                    .enabled(is_idle)
                    .pressed(ui)
                {
                    actions.push(Action::TestHealth);
                }
                show_wait(ui, is_idle);
            },
        );
    });
}

fn show_wait(ui: &mut Ui, is_idle: bool) {
    if !is_idle {
        text::small(
            ui,
            "It can start when the check of this computer has finished.",
        );
    }
}

fn show_running(ui: &mut Ui, step: &str, readings: &[Reading], actions: &mut Vec<Action>) {
    verdict(
        ui,
        Mark::Busy,
        "Testing your graphics card's health",
        |ui| {
            text::secondary(
                ui,
                if step.is_empty() {
                    "Getting started"
                } else {
                    step
                },
            );
            ui.add_space(TINY_GAP);
            if Button::outlined("Stop").pressed(ui) {
                actions.push(Action::StopHealth);
            }
        },
    );
    plots::show(ui, readings, true);
}

fn show_result(ui: &mut Ui, health: &Health, is_idle: bool, actions: &mut Vec<Action>) {
    let is_incomplete = health.verdict == HealthVerdict::Incomplete;
    verdict(ui, mark(health.verdict), &health.headline, |ui| {
        if let [gpu] = health.gpus.as_slice() {
            text::secondary(ui, &format!("{}. {}", gpu.name, gpu.summary));
        }
        ui.add_space(TINY_GAP);
        button_row(ui, CARD_PADDING, |ui| {
            let again = Button::filled_if(is_incomplete, "Test again").icon(Icon::Repeat);
            if again.enabled(is_idle).pressed(ui) {
                actions.push(Action::TestHealth);
            }
            let (link, page) = if is_incomplete {
                ("See the check", Page::Check)
            } else {
                ("Put this in a report", Page::Report)
            };
            if Button::link(link).pressed(ui) {
                actions.push(Action::Go(page));
            }
        });
        show_wait(ui, is_idle);
    });
    let mut asked = Vec::new();
    show_gpus(ui, health, true, &mut asked);
    // On this page, a finding's "check again" means this test.
    actions.extend(asked.into_iter().filter_map(|action| match action {
        Action::CheckAgain => is_idle.then_some(Action::TestHealth),
        other => Some(other),
    }));
}

/// The test in an opened report, with nothing that can be run.
pub(super) fn show_saved(ui: &mut Ui, health: &Health, actions: &mut Vec<Action>) {
    text::section(ui, "Their last health test");
    let day = health.taken_at.split('T').next().unwrap_or_default();
    let names: Vec<&str> = health.gpus.iter().map(|gpu| gpu.name.as_str()).collect();
    let about = format!("{}, on {day}", names.join(", "));
    card(ui, |ui| {
        row(ui, mark(health.verdict), &health.headline, &about, |_| {})
    });
    show_gpus(ui, health, false, actions);
}

fn show_gpus(ui: &mut Ui, health: &Health, is_this_machine: bool, actions: &mut Vec<Action>) {
    for (number, gpu) in (1..).zip(&health.gpus) {
        let name = format!("Card {number}: {}", gpu.name);
        group(ui, &name, &name, |ui| {
            if health.gpus.len() > 1 {
                text::title(ui, &name);
                ui.add_space(-TINY_GAP);
                text::secondary(ui, &gpu.summary);
            }
            show_gpu(ui, gpu, is_this_machine, actions);
        });
    }
}

fn show_gpu(ui: &mut Ui, gpu: &GpuHealth, is_this_machine: bool, actions: &mut Vec<Action>) {
    for finding in &gpu.findings {
        let card = FindingCard {
            finding,
            offer: None,
            is_main: false,
            is_this_machine,
            asks_at_once: false,
        };
        group(ui, &finding.id, &finding.title, |ui| card.show(ui, actions));
    }
    if gpu
        .measurements
        .iter()
        .any(|measurement| measurement.value.is_some())
    {
        list(ui, &gpu.measurements, show_measurement);
        plots::show(ui, &gpu.readings, false);
    }
    details(ui, &gpu.details.join("\n"));
}

fn show_measurement(ui: &mut Ui, measurement: &Measurement) {
    let mark = Mark::from(measurement.status);
    row(ui, mark, &measurement.title, &measurement.summary, |ui| {
        pill(ui, measurement.status.word(), mark.tone());
    });
}

fn mark(verdict: HealthVerdict) -> Mark {
    match verdict {
        HealthVerdict::Healthy => Mark::WORKING,
        HealthVerdict::Slow => Mark::ATTENTION,
        HealthVerdict::Faulty => Mark::FAILED,
        _ => Mark::UNKNOWN,
    }
}
