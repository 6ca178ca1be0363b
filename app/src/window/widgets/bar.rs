//! Bars. Each is a picture of figures that also stand beside it as text.

use egui::{Color32, Rect, Role, Sense, Ui, Vec2, WidgetInfo, vec2};

use crate::window::theme::{CONTROL_RADIUS, GAP, Palette, TINY_GAP, Tone, WIDE_GAP};

/// Shares of one whole, from the left.
pub fn split_bar(ui: &mut Ui, parts: impl Iterator<Item = (f32, Color32)>) {
    const HEIGHT: f32 = 22.0;
    let (_, place) = ui.allocate_space(vec2(ui.available_width(), HEIGHT));
    ui.painter()
        .rect_filled(place, CONTROL_RADIUS, Palette::of(ui).border);
    let mut start = 0.0;
    for (share, colour) in parts {
        let mut part = stretch(place, start, start + share);
        part.max.x = (part.max.x - 1.0).max(part.min.x + 1.0);
        ui.painter().rect_filled(part, CONTROL_RADIUS, colour);
        start += share;
    }
}

/// Tells which part of a bar a line of text is about.
pub fn swatch(ui: &mut Ui, colour: Color32) {
    let (_, place) = ui.allocate_space(Vec2::splat(WIDE_GAP));
    ui.painter().rect_filled(place, TINY_GAP, colour);
}

pub fn progress_bar(ui: &mut Ui, name: &str, share: f32) {
    let (place, response) = ui.allocate_exact_size(vec2(ui.available_width(), GAP), Sense::hover());
    response.widget_info(|| WidgetInfo {
        value: Some(f64::from(share * 100.0).round()),
        ..WidgetInfo::labeled(Role::ProgressIndicator, true, name)
    });
    let palette = Palette::of(ui);
    ui.painter().rect_filled(place, TINY_GAP, palette.border);
    ui.painter()
        .rect_filled(stretch(place, 0.0, share), TINY_GAP, palette.accent);
}

/// A share of the best possible, over the range that is normal.
pub fn range_bar(ui: &mut Ui, share: f32, normal_from: f32, tone: Tone) {
    let (_, place) = ui.allocate_space(vec2(ui.available_width(), 2.0 * GAP));
    let (palette, painter) = (Palette::of(ui), ui.painter());
    painter.rect_filled(place, TINY_GAP, palette.page);
    let normal = palette.working.gamma_multiply(0.22);
    painter.rect_filled(stretch(place, normal_from, 1.0), TINY_GAP, normal);
    let value = stretch(place, 0.0, share).shrink2(vec2(0.0, TINY_GAP + 1.0));
    painter.rect_filled(value, TINY_GAP, palette.colour(tone));
}

fn stretch(whole: Rect, from: f32, to: f32) -> Rect {
    let at = |share: f32| whole.left() + whole.width() * share.clamp(0.0, 1.0);
    Rect::from_x_y_ranges(at(from)..=at(to), whole.y_range())
}
