//! The speed test: is the graphics card as fast as it should be?

mod plots;

use egui::Ui;
use gpu_ready_core::{
    GpuHealth, Health, HealthVerdict, Measurement, NormalReadings, Reading, Source,
};

use super::finding::FindingCard;
use super::notice::failure;
use super::{Action, Machine, Page, heading_with, page_heading};
use crate::window::theme::{BADGE_SIZE, CARD_PADDING, TINY_GAP};
use crate::window::widgets::{
    Button, Icon, Mark, beside, button_row, card, details, group, list, pill, range_bar, row, text,
    under_row,
};

const PROMISES: [&str; 3] = [
    "The card works hard for about ten seconds, so its fans may get loud.",
    "Nothing is changed, and you can stop at any moment.",
    "If another program is working on the card, the test steps aside.",
];
const AFTER_THE_CHECK: &str = "It can start when the check of this computer has finished.";

#[derive(Default)]
pub enum SpeedView {
    #[default]
    Untested,
    Running {
        step: String,
        readings: Vec<Reading>,
        normal: NormalReadings,
    },
    Finished(Health),
    Failed(String),
}

/// `is_idle` is false during a check, whose own tests would be measured too.
pub fn show(
    ui: &mut Ui,
    view: &SpeedView,
    machine: Machine,
    is_idle: bool,
    actions: &mut Vec<Action>,
) {
    match view {
        SpeedView::Running {
            step,
            readings,
            normal,
        } => {
            let step = if step.is_empty() {
                "Getting started"
            } else {
                step
            };
            heading_with(
                ui,
                Some(Mark::Busy),
                "Testing your graphics card's speed…",
                step,
                |ui| {
                    Button::outlined("Stop").asks(ui, actions, Action::StopSpeedTest);
                },
            );
            plots::show(ui, readings, *normal, true);
        }
        SpeedView::Finished(health) => show_result(ui, health, machine, is_idle, actions),
        SpeedView::Untested | SpeedView::Failed(_) => {
            page_heading(
                ui,
                "Speed test",
                "Is your graphics card as fast as it should be?",
            );
            if let SpeedView::Failed(reason) = view {
                failure(ui, "The speed test did not finish", reason);
            }
            show_question(ui, is_idle, actions);
        }
    }
}

/// For the page of the card.
pub fn show_summary(ui: &mut Ui, view: &SpeedView, is_idle: bool, actions: &mut Vec<Action>) {
    let (mark, about) = match view {
        SpeedView::Finished(health) => (mark(health.verdict), health.headline.as_str()),
        SpeedView::Running { step, .. } => (Mark::Busy, step.as_str()),
        _ => return show_question(ui, is_idle, actions),
    };
    card(ui, |ui| {
        row(ui, mark, "Speed test", about, |ui| {
            Button::outlined("See the result").asks(ui, actions, Action::Go(Page::Speed));
        });
    });
}

fn show_question(ui: &mut Ui, is_idle: bool, actions: &mut Vec<Action>) {
    card(ui, |ui| {
        beside(ui, Mark::WATCHING, BADGE_SIZE, |ui| {
            text::title(ui, "Measure its speed, and check its answers");
            text::secondary(ui, &PROMISES.join(" "));
            Button::filled("Start the speed test")
                .enabled(is_idle)
                .asks(ui, actions, Action::TestSpeed);
            text::small(ui, if is_idle { "" } else { AFTER_THE_CHECK });
        });
    });
}

fn show_result(
    ui: &mut Ui,
    health: &Health,
    machine: Machine,
    is_idle: bool,
    actions: &mut Vec<Action>,
) {
    let is_incomplete = health.verdict == HealthVerdict::Incomplete;
    let lead = match health.gpus.as_slice() {
        _ if !is_idle => AFTER_THE_CHECK.to_owned(),
        [gpu] => format!("{}. {}", gpu.name, gpu.summary),
        _ => String::new(),
    };
    heading_with(
        ui,
        Some(mark(health.verdict)),
        &health.headline,
        &lead,
        |ui| {
            Button::filled_if(is_incomplete, "Test again")
                .icon(Icon::Repeat)
                .enabled(is_idle)
                .asks(ui, actions, Action::TestSpeed);
        },
    );
    show_gpus(ui, health, machine, actions);
    button_row(ui, CARD_PADDING, |ui| {
        let (name, page) = if is_incomplete {
            ("See the check", Page::Home)
        } else {
            ("Put this in a report", Page::Help)
        };
        Button::outlined(name).asks(ui, actions, Action::Go(page));
    });
}

/// The test in an opened report, with nothing that can be run.
pub(super) fn show_saved(ui: &mut Ui, health: &Health, actions: &mut Vec<Action>) {
    text::section(ui, "Their last speed test");
    let day = health.taken_at.split('T').next().unwrap_or_default();
    let names: Vec<&str> = health.gpus.iter().map(|gpu| gpu.name.as_str()).collect();
    let about = format!("{}, on {day}", names.join(", "));
    card(ui, |ui| {
        row(ui, mark(health.verdict), &health.headline, &about, |_| {})
    });
    show_gpus(ui, health, Machine::Other, actions);
}

fn show_gpus(ui: &mut Ui, health: &Health, machine: Machine, actions: &mut Vec<Action>) {
    for (number, gpu) in (1..).zip(&health.gpus) {
        let name = format!("Card {number}: {}", gpu.name);
        group(ui, &name, &name, |ui| {
            if health.gpus.len() > 1 {
                text::title(ui, &name);
                ui.add_space(-TINY_GAP);
                text::secondary(ui, &gpu.summary);
            }
            show_gpu(ui, gpu, health.gpus.len() == 1, machine, actions);
        });
    }
}

fn show_gpu(
    ui: &mut Ui,
    gpu: &GpuHealth,
    is_only: bool,
    machine: Machine,
    actions: &mut Vec<Action>,
) {
    for (index, finding) in gpu.findings.iter().enumerate() {
        FindingCard {
            finding,
            source: Source::SpeedTest,
            offer: None,
            machine,
            is_main: is_only && index == 0 && gpu.verdict != HealthVerdict::Incomplete,
        }
        .show(ui, actions);
    }
    if gpu
        .measurements
        .iter()
        .any(|measurement| measurement.value.is_some())
    {
        if gpu.measurements.iter().any(|it| it.ceiling.is_some()) {
            text::section(
                ui,
                "Each bar runs up to the rating, and the green range is normal",
            );
        }
        list(ui, &gpu.measurements, show_measurement);
        plots::show(ui, &gpu.readings, gpu.normal, false);
    }
    details(ui, &gpu.details.join("\n"));
}

fn show_measurement(ui: &mut Ui, measurement: &Measurement) {
    let mark = Mark::from(measurement.status);
    row(ui, mark, &measurement.title, &measurement.summary, |ui| {
        pill(ui, measurement.status.word(), mark.tone())
    });
    let share = measurement
        .value
        .zip(measurement.ceiling)
        .map(|(value, ceiling)| value / ceiling);
    if let Some((share, normal)) = share.zip(measurement.least_normal_share()) {
        under_row(ui, |ui| {
            range_bar(ui, share as f32, normal as f32, mark.tone())
        });
    }
}

fn mark(verdict: HealthVerdict) -> Mark {
    match verdict {
        HealthVerdict::Healthy => Mark::WORKING,
        HealthVerdict::Slow => Mark::ATTENTION,
        HealthVerdict::Faulty => Mark::FAILED,
        _ => Mark::UNKNOWN,
    }
}
