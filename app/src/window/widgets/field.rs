//! A place to type, under its label.

use egui::{Frame, Margin, Response, ScrollArea, Stroke, TextEdit, Ui};

use super::{Button, focus_ring, is_narrow, text};
use crate::window::theme::{CONTROL_RADIUS, GAP, Palette, TINY_GAP, Type};

#[must_use]
pub struct Field<'a> {
    label: &'a str,
    value: &'a mut String,
    hint: &'static str,
    rows: usize,
    text_type: Type,
    is_secret: bool,
}

impl<'a> Field<'a> {
    pub fn new(label: &'a str, value: &'a mut String) -> Self {
        Self {
            label,
            value,
            hint: "",
            rows: 1,
            text_type: Type::Body,
            is_secret: false,
        }
    }

    pub fn hint(mut self, hint: &'static str) -> Self {
        self.hint = hint;
        self
    }

    pub fn rows(mut self, rows: usize) -> Self {
        self.rows = rows;
        self
    }

    pub fn code(mut self) -> Self {
        self.text_type = Type::Code;
        self
    }

    pub fn secret(mut self) -> Self {
        self.is_secret = true;
        self
    }

    pub fn show(self, ui: &mut Ui) -> Response {
        let label = self.show_label(ui);
        self.show_box(ui, ui.available_width()).labelled_by(label)
    }

    /// With a "Choose…" button, named for screen readers as given. Tells whether it was pressed.
    pub fn show_with_chooser(self, ui: &mut Ui, name: &str) -> bool {
        let label = self.show_label(ui);
        let button = Button::outlined("Choose…");
        let room = if is_narrow(ui) {
            0.0
        } else {
            button.width(ui).ceil() + GAP
        };
        let width = ui.available_width() - room;
        super::button_row(ui, GAP, |ui| {
            ui.allocate_ui(egui::vec2(width, 0.0), |ui| {
                ui.vertical(|ui| self.show_box(ui, width).labelled_by(label));
            });
            ui.add(button).accessible_name(name).clicked()
        })
    }

    fn show_label(&self, ui: &mut Ui) -> egui::Id {
        let id = text::strong(ui, self.label).id;
        ui.add_space(-TINY_GAP);
        id
    }

    fn show_box(self, ui: &mut Ui, width: f32) -> Response {
        let palette = Palette::of(ui);
        let frame = Frame::new()
            .fill(palette.card)
            .stroke(Stroke::new(1.0, palette.outline))
            .corner_radius(CONTROL_RADIUS)
            .inner_margin(Margin::symmetric(10, 8));
        let inner_width = width - frame.total_margin().sum().x;
        let edit = match self.rows {
            1 => TextEdit::singleline(self.value),
            rows => TextEdit::multiline(self.value).desired_rows(rows),
        };
        let font = self.text_type.font();
        let height = self.rows as f32 * font.size * 1.35;
        let edit = edit
            .id(egui::Id::unique(("field", self.label)))
            .font(font)
            .password(self.is_secret)
            .hint_text(self.hint);
        let edit = edit
            .frame(Frame::NONE)
            .margin(Margin::ZERO)
            .desired_width(inner_width);
        let shown = frame.show(ui, |ui| {
            if self.rows == 1 {
                return ui.add(edit);
            }
            let area = ScrollArea::vertical()
                .id_salt(self.label)
                .min_scrolled_height(height);
            area.max_height(height).show(ui, |ui| ui.add(edit)).inner
        });
        focus_ring(ui, &shown.inner, shown.response.rect.shrink(2.0));
        shown.inner
    }
}
