//! A frame for Wayland, where Weston draws none and winit's own can crash it.

use egui::{
    Align, Align2, Area, Context, CursorIcon, Event, Frame, Id, Layout, Margin, Modifiers, Panel,
    PointerButton, ResizeDirection, Sense, Ui, Vec2, ViewportCommand,
};

use super::TITLE;
use crate::window::theme::{CARD_PADDING, CONTROL_HEIGHT, Palette, Type};
use crate::window::widgets::{Button, Icon};

pub fn show(ui: &mut Ui) {
    let palette = Palette::of(ui);
    let frame = Frame::new()
        .fill(palette.card)
        .inner_margin(Margin::symmetric(4, 0));
    Panel::top("title bar")
        .exact_size(CONTROL_HEIGHT)
        .frame(frame)
        .show(ui, |ui| {
            let place = ui.max_rect();
            let bar = ui.interact(place, Id::unique("title"), Sense::CLICK | Sense::DRAG);
            if bar.double_clicked() {
                let is_maximised = ui.input(|input| input.viewport().maximized == Some(true));
                ui.ctx()
                    .send_viewport_cmd(ViewportCommand::Maximized(!is_maximised));
            } else if bar.drag_started_by(PointerButton::Primary) {
                ui.ctx().send_viewport_cmd(ViewportCommand::StartDrag);
            }
            let font = Type::Small.font();
            ui.painter().text(
                place.center(),
                Align2::CENTER_CENTER,
                TITLE,
                font,
                palette.secondary,
            );
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if Button::icon_only(Icon::Cross, "Close the window").pressed(ui) {
                    ui.ctx().send_viewport_cmd(ViewportCommand::Close);
                }
            });
        });
    Area::new(Id::unique("resize"))
        .anchor(Align2::RIGHT_BOTTOM, Vec2::ZERO)
        .show(ui.ctx(), |ui| {
            let corner = ui.allocate_response(Vec2::splat(CARD_PADDING), Sense::DRAG);
            if corner
                .on_hover_cursor(CursorIcon::ResizeSouthEast)
                .drag_started()
            {
                ui.ctx()
                    .send_viewport_cmd(ViewportCommand::BeginResize(ResizeDirection::SouthEast));
            }
        });
}

/// The compositor keeps the button's release when it moves or resizes the window.
pub fn lost_release(context: &Context, commands: &[ViewportCommand]) -> Option<Event> {
    let takes_pointer = |command: &ViewportCommand| {
        matches!(
            command,
            ViewportCommand::StartDrag | ViewportCommand::BeginResize(_)
        )
    };
    let pos = context
        .pointer_latest_pos()
        .filter(|_| commands.iter().any(takes_pointer))?;
    let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
    Some(Event::PointerButton {
        pos,
        button,
        pressed: false,
        modifiers,
    })
}
