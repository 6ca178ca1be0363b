//! Technical text, and the links that keep it out of sight until it is wanted.

use egui::{Frame, Key, Label, Modifiers, Role, ScrollArea, Sense, Stroke, Ui, WidgetInfo, vec2};

use super::{Button, Icon, copy_button, focus_ring};
use crate::window::theme::{CONTROL_RADIUS, Palette, Type, WIDE_GAP};

/// Links of which at most one is open, which is the result. `key` tells them from others.
pub fn disclosures<'a>(ui: &mut Ui, texts: &[&'a str], key: &str) -> Option<&'a str> {
    let id = egui::Id::unique(("disclosure", texts, key));
    let mut open: Option<usize> = ui.data(|data| data.get_temp(id)).flatten();
    for (index, text) in texts.iter().enumerate() {
        let is_open = open == Some(index);
        let response = ui.add(link(text, is_open));
        ui.ctx()
            .accesskit_node_builder(response.id, |node| node.set_expanded(is_open));
        if response.clicked() {
            open = (!is_open).then_some(index);
            ui.data_mut(|data| data.insert_temp(id, open));
            ui.ctx().request_repaint();
        }
    }
    open.map(|index| texts[index])
}

/// One link; the result is whether it is open.
pub fn disclosure(ui: &mut Ui, text: &str, key: &str) -> bool {
    disclosures(ui, &[text], key).is_some()
}

fn link(text: &str, is_open: bool) -> Button<'_> {
    Button::link(text).icon(if is_open { Icon::Open } else { Icon::Closed })
}

/// A "Details" link with its text below it. An empty text takes no room.
pub fn details(ui: &mut Ui, text: &str) {
    if !text.is_empty() && disclosure(ui, "Details", text) {
        copyable(ui, text);
    }
}

pub fn copyable(ui: &mut Ui, text: &str) {
    code(ui, text);
    copy_button(ui, Button::link("Copy"), || text.to_owned());
}

/// Paths, commands and output, which can be selected.
pub fn code(ui: &mut Ui, text: &str) {
    code_frame(ui, |ui| {
        ui.add(
            Label::new(Type::Code.styled(text.trim_end()))
                .wrap()
                .selectable(true),
        );
    });
}

/// A whole document in a box that scrolls. Only the lines in view are laid out.
pub fn long_text(ui: &mut Ui, name: &str, lines: &[String], height: f32) {
    let id = egui::Id::unique(("long text", name));
    let has_focus = ui.memory(|memory| memory.has_focus(id));
    let place = code_frame(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = ScrollArea::both()
            .max_height(height)
            .min_scrolled_height(height);
        let line_height = Type::Code.line_height();
        area.auto_shrink([false, true])
            .show_rows(ui, line_height, lines.len(), |ui, range| {
                for line in &lines[range] {
                    ui.add(Label::new(Type::Code.styled(line)).extend());
                }
                if has_focus {
                    scroll_by_keyboard(ui);
                }
            });
    });
    let response = ui.interact(place, id, Sense::focusable_noninteractive());
    response.widget_info(|| WidgetInfo::labeled(Role::Document, true, name));
    focus_ring(ui, &response, place);
}

/// Call last in a scroll area, so that one inside it has had the keys first.
pub fn scroll_by_keyboard(ui: &Ui) {
    let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
    let pages = presses(Key::PageUp) as f32 - presses(Key::PageDown) as f32;
    if pages != 0.0 {
        ui.scroll_with_delta(vec2(0.0, pages * 0.8 * ui.clip_rect().height()));
    }
}

fn code_frame(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) -> egui::Rect {
    let palette = Palette::of(ui);
    let frame = Frame::new()
        .fill(palette.page)
        .stroke(Stroke::new(1.0, palette.border));
    let shown = frame
        .corner_radius(CONTROL_RADIUS)
        .inner_margin(WIDE_GAP)
        .show(ui, |ui| {
            ui.take_available_width();
            contents(ui);
        });
    shown.response.rect
}
