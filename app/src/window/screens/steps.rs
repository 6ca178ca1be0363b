//! Steps for a person to follow.

use egui::{Align2, Role, Sense, Ui, Vec2, WidgetInfo};
use gpu_ready_core::{Place, Step};

use super::Action;
use crate::window::theme::{CARD_PADDING, PAGE_PADDING, Palette, TINY_GAP, Tone, Type};
use crate::window::widgets::{Button, Icon, button_row, code, copy_button, pill, text};

pub fn show(ui: &mut Ui, steps: &[Step], is_this_machine: bool, actions: &mut Vec<Action>) {
    let first_command = steps.iter().position(|step| step.command.is_some());
    for (index, step) in steps.iter().enumerate() {
        ui.add_space(TINY_GAP);
        numbered(ui, index + 1, |ui| {
            match step.place {
                Place::Linux => pill(ui, "In Linux", Tone::Neutral),
                Place::Windows => pill(ui, "In Windows", Tone::Accent),
            }
            ui.add_space(-TINY_GAP);
            text::body(ui, &step.text);
            if let Some(command) = &step.command {
                show_command(ui, command, is_this_machine.then_some(step.place), actions);
            }
            if is_this_machine && first_command == Some(index) {
                text::small(ui, &terminal_advice(steps));
            }
            if let Some(link) = &step.link {
                show_link(ui, link, is_this_machine, actions);
            }
        });
    }
}

/// A line to paste into a terminal, with a button that opens one where a `place` is given.
pub fn show_command(ui: &mut Ui, command: &str, place: Option<Place>, actions: &mut Vec<Action>) {
    code(ui, command);
    button_row(ui, CARD_PADDING, |ui| {
        copy_button(ui, Button::link("Copy"), || command.to_owned());
        if let Some(place) = place
            && Button::link("Open a terminal")
                .icon(Icon::Terminal)
                .pressed(ui)
        {
            actions.push(Action::OpenTerminal(place));
        }
    });
}

fn show_link(ui: &mut Ui, link: &str, can_open: bool, actions: &mut Vec<Action>) {
    ui.add_space(-TINY_GAP);
    text::small(ui, link);
    ui.add_space(-TINY_GAP);
    button_row(ui, CARD_PADDING, |ui| {
        if can_open
            && Button::link("Open the web page")
                .icon(Icon::Link)
                .pressed(ui)
        {
            actions.push(Action::OpenLink(link.to_owned()));
        }
        copy_button(ui, Button::link("Copy the address"), || link.to_owned());
    });
}

fn terminal_advice(steps: &[Step]) -> String {
    let mut commands = steps.iter().filter_map(|step| step.command.as_deref());
    let password = if commands.any(|command| command.contains("sudo ")) {
        " If it asks for your password, nothing shows while you type it. That is normal."
    } else {
        ""
    };
    format!(
        "To paste in the terminal, right-click or press Ctrl+Shift+V. Then press Enter.{password}"
    )
}

pub fn numbered(ui: &mut Ui, number: usize, contents: impl FnOnce(&mut Ui)) {
    ui.horizontal_top(|ui| {
        let palette = Palette::of(ui);
        let (place, response) = ui.allocate_exact_size(Vec2::splat(PAGE_PADDING), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("Step {number}")));
        let (painter, font) = (ui.painter(), Type::SmallStrong.font());
        painter.circle_filled(place.center(), place.width() / 2.0, palette.secondary);
        painter.text(
            place.center(),
            Align2::CENTER_CENTER,
            number,
            font,
            palette.card,
        );
        ui.vertical(|ui| {
            // Centres a line of text on the number.
            ui.add_space(1.0);
            contents(ui);
        });
    });
}
