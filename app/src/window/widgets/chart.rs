//! One figure over time, with its scale and the range that is normal.

use egui::{Align2, Rect, Shape, Stroke, Ui, pos2, remap_clamp, vec2};

use super::{swatch, text};
use crate::window::theme::{GAP, Palette, TINY_GAP, Type};

const HEIGHT: f32 = 92.0;
const SCALE_WIDTH: f32 = 40.0;

pub struct Chart<'a> {
    pub name: &'a str,
    /// The newest or the highest value, in words.
    pub figure: &'a str,
    /// Seconds from the left edge, and values.
    pub points: Vec<(f32, f32)>,
    pub seconds: f32,
    /// The words under its left and right ends.
    pub ends: [&'a str; 2],
    /// The scale runs from zero to this.
    pub top: f32,
    /// From, to, and what that range is called.
    pub band: Option<(f32, f32, &'a str)>,
}

impl Chart<'_> {
    pub fn show(&self, ui: &mut Ui) {
        text::with_figure(ui, self.figure, |ui| drop(text::strong(ui, self.name)));
        let (_, whole) = ui.allocate_space(vec2(ui.available_width(), HEIGHT));
        let below = vec2(0.0, Type::Small.line_height() + TINY_GAP);
        let plot = Rect::from_min_max(whole.min + vec2(SCALE_WIDTH, GAP), whole.max - below);
        let (palette, painter) = (Palette::of(ui), ui.painter());
        let y = |value| remap_clamp(value, 0.0..=self.top, plot.bottom()..=plot.top());
        let write = |at, anchor, words: &str| {
            painter.text(at, anchor, words, Type::Small.font(), palette.secondary);
        };
        let green = palette.working.gamma_multiply(0.16);
        if let Some((from, to, _)) = self.band {
            let band = Rect::from_x_y_ranges(plot.x_range(), y(to)..=y(from));
            painter.rect_filled(band, 0.0, green);
        }
        for value in [0.0, self.top / 2.0, self.top] {
            painter.hline(
                plot.x_range(),
                y(value).round() + 0.5,
                Stroke::new(1.0, palette.border),
            );
            write(
                pos2(plot.left() - GAP, y(value)),
                Align2::RIGHT_CENTER,
                &format!("{value:.0}"),
            );
        }
        write(
            pos2(plot.left(), whole.bottom()),
            Align2::LEFT_BOTTOM,
            self.ends[0],
        );
        write(whole.max, Align2::RIGHT_BOTTOM, self.ends[1]);
        let x = |seconds| remap_clamp(seconds, 0.0..=self.seconds, plot.x_range());
        let line: Vec<_> = self
            .points
            .iter()
            .map(|&(seconds, value)| pos2(x(seconds), y(value)))
            .collect();
        if let Some(newest) = line.last() {
            painter.circle_filled(*newest, 3.0, palette.accent);
        }
        painter.add(Shape::line(line, Stroke::new(2.0, palette.accent)));
        if let Some((.., name)) = self.band {
            ui.add_space(-TINY_GAP);
            ui.horizontal(|ui| {
                ui.add_space(SCALE_WIDTH);
                swatch(ui, green);
                text::small(ui, name);
            });
        }
    }
}
