//! Temperature, clock and power over the time of the test.

use egui::{Sense, Ui, Vec2};
use egui_plot::{Line, Plot};
use gpu_ready_core::Reading;

use crate::window::theme::{Palette, TINY_GAP, WIDE_GAP};
use crate::window::widgets::{card, is_narrow, text};

const HEIGHT: f32 = 72.0;
/// The usual length of a test, so that the lines grow into a frame that stays still.
const USUAL_SECONDS: f64 = 10.0;

struct Sensor {
    name: &'static str,
    unit: &'static str,
    read: fn(&Reading) -> Option<u32>,
}

const SENSORS: [Sensor; 3] = [
    Sensor {
        name: "Temperature",
        unit: "°C",
        read: |reading| reading.celsius,
    },
    Sensor {
        name: "Clock speed",
        unit: "MHz",
        read: |reading| reading.megahertz,
    },
    Sensor {
        name: "Power",
        unit: "W",
        read: |reading| reading.watts,
    },
];

/// After a test without sensors, nothing is shown.
pub(super) fn show(ui: &mut Ui, readings: &[Reading], is_live: bool) {
    if readings.is_empty() && !is_live {
        return;
    }
    card(ui, |ui| {
        if is_narrow(ui) {
            return SENSORS
                .iter()
                .for_each(|sensor| sensor.show(ui, readings, is_live));
        }
        ui.spacing_mut().item_spacing.x = 2.0 * WIDE_GAP;
        ui.columns(SENSORS.len(), |columns| {
            for (ui, sensor) in columns.iter_mut().zip(&SENSORS) {
                ui.vertical(|ui| sensor.show(ui, readings, is_live));
            }
        });
    });
}

impl Sensor {
    fn show(&self, ui: &mut Ui, readings: &[Reading], is_live: bool) {
        let point = |reading: &Reading| Some([reading.seconds, (self.read)(reading)?.into()]);
        let points: Vec<[f64; 2]> = readings.iter().filter_map(point).collect();
        let highest = points.iter().map(|[_, value]| *value).fold(1.0, f64::max);
        let seconds = points.last().map_or(1.0, |[seconds, _]| seconds.max(1.0));
        let figure = match points.last() {
            Some([_, value]) if is_live => format!("{value} {}", self.unit),
            Some(_) => format!("Up to {highest} {}", self.unit),
            None if readings.is_empty() => "No reading yet".to_owned(),
            None => "Not available".to_owned(),
        };
        text::small(ui, self.name);
        ui.add_space(-TINY_GAP);
        text::strong(ui, &figure);
        let colour = Palette::of(ui).accent;
        let line = Line::new(self.name, points)
            .color(colour)
            .width(2.0)
            .fill(0.0)
            .fill_alpha(0.15);
        let plot = Plot::new(self.name)
            .height(HEIGHT)
            .min_size(Vec2::splat(1.0))
            .sense(Sense::hover())
            .allow_scroll(false)
            .allow_zoom(false)
            .allow_drag(false)
            .show_axes(false)
            .show_grid(false)
            .show_x(false)
            .show_y(false);
        plot.show(ui, move |plot| {
            plot.set_plot_bounds_x(
                0.0..=if is_live {
                    seconds.max(USUAL_SECONDS)
                } else {
                    seconds
                },
            );
            plot.set_plot_bounds_y(0.0..=1.15 * highest);
            plot.line(line);
        });
    }
}
