//! Temperature, clock and power over the time of the test.

use egui::Ui;
use gpu_ready_core::{LiveCard, NormalReadings, Reading};

use crate::window::widgets::{Chart, tiles};

/// The usual length of a test, so that the lines grow into a frame that stays still.
const USUAL_SECONDS: f32 = 10.0;
const COLUMNS: (usize, f32) = (3, 250.0);

/// From, to (or else the top of the scale), and what that range is called.
type Range = (u32, Option<u32>, &'static str);

struct Sensor {
    name: &'static str,
    unit: &'static str,
    read: fn(&Reading) -> Option<u32>,
    /// Its scale ends at a multiple of this.
    round: f32,
    normal: fn(NormalReadings) -> Option<Range>,
}

const SENSORS: [Sensor; 3] = [
    Sensor {
        name: "Temperature",
        unit: "°C",
        read: |reading| reading.celsius,
        round: 100.0,
        normal: |_| Some((0, Some(LiveCard::HOT_CELSIUS), "Normal")),
    },
    Sensor {
        name: "Clock speed",
        unit: "MHz",
        read: |reading| reading.megahertz,
        round: 1000.0,
        normal: |it| Some((it.least_megahertz?, None, "Normal for hard work")),
    },
    Sensor {
        name: "Power",
        unit: "W",
        read: |reading| reading.watts,
        round: 100.0,
        normal: |it| Some((0, Some(it.most_watts?), "Normal")),
    },
];

/// After a test without sensors, nothing is shown.
pub(super) fn show(ui: &mut Ui, readings: &[Reading], normal: NormalReadings, is_live: bool) {
    if is_live || !readings.is_empty() {
        tiles(ui, SENSORS.len(), COLUMNS, |ui, index| {
            SENSORS[index].show(ui, readings, normal, is_live)
        });
    }
}

impl Sensor {
    fn show(&self, ui: &mut Ui, readings: &[Reading], normal: NormalReadings, is_live: bool) {
        let point =
            |reading: &Reading| Some((reading.seconds as f32, (self.read)(reading)? as f32));
        let points: Vec<(f32, f32)> = readings.iter().filter_map(point).collect();
        let highest = points.iter().map(|(_, value)| *value).fold(1.0, f32::max);
        let least_seconds = if is_live { USUAL_SECONDS } else { 1.0 };
        let seconds = points
            .last()
            .map_or(0.0, |(seconds, _)| *seconds)
            .max(least_seconds);
        let figure = match points.last() {
            Some((_, value)) if is_live => format!("{value} {}", self.unit),
            Some(_) => format!("Up to {highest} {}", self.unit),
            None if readings.is_empty() => "No reading yet".to_owned(),
            None => "Not available".to_owned(),
        };
        let normal = (self.normal)(normal);
        let needed = normal.map_or(0, |(from, to, _)| to.unwrap_or(from + from / 3));
        let top = (highest.max(needed as f32) / self.round).ceil() * self.round;
        Chart {
            name: self.name,
            figure: &figure,
            points,
            seconds,
            ends: ["Start", &format!("{seconds:.0} s")],
            top,
            band: normal
                .map(|(from, to, name)| (from as f32, to.map_or(top, |it| it as f32), name)),
        }
        .show(ui);
    }
}
