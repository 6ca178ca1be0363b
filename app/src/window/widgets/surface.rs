//! Cards, and the few arrangements that screens use inside them.

use egui::epaint::RectShape;
use egui::{
    Align, Frame, Layout, Margin, Rect, Role, Shape, Sides, Stroke, StrokeKind, Ui, UiBuilder,
    Vec2, vec2,
};

use super::{Mark, text};
use crate::window::theme::{
    BADGE_SIZE, CARD_PADDING, CARD_RADIUS, CONTROL_RADIUS, GAP, NARROW_WIDTH, Palette, ROW_HEIGHT,
    TINY_GAP, Tone, WIDE_GAP,
};

pub fn is_narrow(ui: &Ui) -> bool {
    ui.ctx().content_rect().width() < NARROW_WIDTH
}

pub fn card<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let palette = Palette::of(ui);
    surface(
        ui,
        Frame::new()
            .fill(palette.card)
            .stroke(Stroke::new(1.0, palette.border)),
        contents,
    )
}

/// Cards of equal size, as many side by side as `most_columns` and `least_width` allow.
pub fn tiles(
    ui: &mut Ui,
    count: usize,
    (most_columns, least_width): (usize, f32),
    mut show: impl FnMut(&mut Ui, usize),
) {
    let (palette, room) = (Palette::of(ui), ui.available_width() + WIDE_GAP);
    let columns = ((room / (least_width + WIDE_GAP)) as usize).clamp(1, most_columns);
    let width = (room / columns as f32 - WIDE_GAP).floor();
    for first in (0..count).step_by(columns) {
        let (mut corner, mut height, mut backs) = (ui.cursor().min, 0.0_f32, Vec::new());
        for index in first..count.min(first + columns) {
            // The backs are painted once the tallest of the row is known.
            backs.push((corner, ui.painter().add(Shape::Noop)));
            let inside = vec2(width - 2.0 * CARD_PADDING, 0.0);
            let inside = Rect::from_min_size(corner + Vec2::splat(CARD_PADDING), inside);
            let mut tile = ui.new_child(UiBuilder::new().id_salt(index).max_rect(inside));
            show(&mut tile, index);
            height = height.max(tile.min_rect().height() + 2.0 * CARD_PADDING);
            corner.x += width + WIDE_GAP;
        }
        for (corner, back) in backs {
            let (place, border) = (
                Rect::from_min_size(corner, vec2(width, height)),
                Stroke::new(1.0, palette.border),
            );
            ui.painter().set(
                back,
                RectShape::new(place, CARD_RADIUS, palette.card, border, StrokeKind::Inside),
            );
        }
        ui.allocate_space(vec2(room - WIDE_GAP, height + TINY_GAP));
    }
}

/// Two cards side by side, or one above the other where they would be cramped.
pub fn pair(ui: &mut Ui, mut show: impl FnMut(&mut Ui, bool)) {
    const LEAST_WIDTH: f32 = 340.0;
    tiles(ui, 2, (2, LEAST_WIDTH), |ui, index| show(ui, index == 0));
}

/// A line across the whole of a card.
pub fn divider(ui: &mut Ui) {
    ui.add(
        egui::Separator::default()
            .spacing(WIDE_GAP)
            .grow(CARD_PADDING),
    );
}

/// A tinted card that tells of something that has happened.
pub fn notice<R>(ui: &mut Ui, mark: Mark, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = Frame::new().fill(Palette::of(ui).tint(mark.tone()));
    surface(ui, frame, |ui| beside(ui, mark, BADGE_SIZE, contents))
}

/// A tinted part of a card, for a question.
pub fn inset(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let frame = Frame::new().fill(Palette::of(ui).tint(Tone::Accent));
    frame
        .corner_radius(CONTROL_RADIUS)
        .inner_margin(WIDE_GAP)
        .show(ui, |ui| {
            ui.take_available_width();
            contents(ui);
        });
}

fn surface<R>(ui: &mut Ui, frame: Frame, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = frame
        .corner_radius(CARD_RADIUS)
        .inner_margin(CARD_PADDING)
        .outer_margin(Margin {
            bottom: TINY_GAP as i8,
            ..Margin::ZERO
        });
    let shown = frame.show(ui, |ui| {
        ui.take_available_width();
        contents(ui)
    });
    shown.inner
}

/// A badge, with the contents in a column to its right. A narrow window has them below it.
pub fn beside<R>(ui: &mut Ui, mark: Mark, size: f32, contents: impl FnOnce(&mut Ui) -> R) -> R {
    if is_narrow(ui) {
        mark.show(ui, size.min(BADGE_SIZE));
        return contents(ui);
    }
    let row = ui.horizontal_top(|ui| {
        mark.show(ui, size);
        ui.add_space(size / 8.0);
        let column = ui.vertical(|ui| {
            // Centres the first line on the badge.
            ui.add_space((size / 6.0).floor());
            contents(ui)
        });
        column.inner
    });
    row.inner
}

/// `trailing` sits at the right edge, added from right to left, and `leading` gets the rest.
pub fn with_trailing(ui: &mut Ui, leading: impl FnOnce(&mut Ui), trailing: impl FnOnce(&mut Ui)) {
    Sides::new()
        .height(ROW_HEIGHT)
        .shrink_left()
        .wrap()
        .spacing(WIDE_GAP)
        .show(ui, leading, trailing);
}

/// Buttons side by side, on as many lines as they need.
pub fn button_row<R>(ui: &mut Ui, gap: f32, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let layout = Layout::left_to_right(Align::Center).with_main_wrap(true);
    let row = ui.allocate_ui_with_layout(vec2(ui.available_width(), 0.0), layout, |ui| {
        ui.spacing_mut().item_spacing = vec2(gap, GAP);
        contents(ui)
    });
    row.inner
}

/// Gives a screen reader the subject of the "Details" or "Undo" that every card has.
pub fn group<R>(ui: &mut Ui, key: &str, name: &str, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let builder = UiBuilder::new()
        .id_salt(key)
        .accessibility_role(Role::Group);
    ui.scope_builder(builder.accessibility_label(name), contents)
        .inner
}

/// One card with a line between its items.
pub fn list<T>(ui: &mut Ui, items: impl IntoIterator<Item = T>, mut show: impl FnMut(&mut Ui, T)) {
    card(ui, |ui| {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                ui.add(egui::Separator::default().spacing(TINY_GAP + 1.0));
            }
            show(ui, item);
        }
    });
}

/// A badge, a name and a line about it. `trailing` is at the right, or below in a narrow window.
pub fn row(ui: &mut Ui, mark: Mark, name: &str, about: &str, trailing: impl FnOnce(&mut Ui)) {
    let leading = |ui: &mut Ui| {
        mark.show(ui, BADGE_SIZE);
        ui.add_space(TINY_GAP);
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            text::strong(ui, name);
            text::small(ui, about);
        });
    };
    if is_narrow(ui) {
        ui.horizontal_top(leading);
        button_row(ui, CARD_PADDING, trailing);
    } else {
        with_trailing(ui, leading, trailing);
    }
}

/// Goes on in line with the text of the row above.
pub fn under_row(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    if is_narrow(ui) {
        return contents(ui);
    }
    ui.add_space(-TINY_GAP);
    ui.horizontal_top(|ui| {
        ui.add_space(BADGE_SIZE + GAP + TINY_GAP);
        ui.vertical(contents);
    });
}
