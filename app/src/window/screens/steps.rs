//! Steps for a person to follow.

use egui::{Align2, Role, Sense, Ui, Vec2, WidgetInfo};
use gpu_ready_core::{Place, Step};

use super::{Action, Machine, Page};
use crate::window::theme::{CARD_PADDING, GAP, PAGE_PADDING, Palette, TINY_GAP, Tone, Type};
use crate::window::widgets::{Button, Icon, button_row, code, copy_button, pill, text};

/// The step that the user has got to, which `key` remembers from one check to the next. When they
/// press "Done", it tells whether that was the last step.
pub fn show_one(
    ui: &mut Ui,
    key: &str,
    steps: &[Step],
    machine: Machine,
    is_main: bool,
    actions: &mut Vec<Action>,
) -> Option<bool> {
    let id = egui::Id::unique(("step", key));
    let last = steps.len().checked_sub(1)?;
    let shown = ui.data(|data| data.get_temp(id)).unwrap_or(0).min(last);
    let step = &steps[shown];
    let names_place = machine == Machine::Wsl || step.place == Place::Windows;
    if last > 0 || names_place {
        button_row(ui, GAP, |ui| {
            if last > 0 {
                pill(
                    ui,
                    &format!("Step {} of {}", shown + 1, steps.len()),
                    Tone::Accent,
                );
            }
            if names_place {
                show_place(ui, step.place);
            }
        });
    }
    if step.is_set_up() {
        text::body(ui, &step.text);
        Button::filled_if(is_main, "Set up a new one").asks(ui, actions, Action::Go(Page::Add));
    } else {
        show_step(ui, step, true, actions);
    }
    let (mut wanted, mut is_done) = (shown, false);
    button_row(ui, CARD_PADDING, |ui| {
        let name = if shown == last {
            "Done, check again"
        } else {
            "Done"
        };
        is_done = Button::filled_if(is_main && !step.is_set_up(), name)
            .icon(Icon::Tick)
            .pressed(ui);
        if shown > 0 && Button::link("Previous step").pressed(ui) {
            wanted -= 1;
        }
        if shown < last && (Button::link("See the next step").pressed(ui) || is_done) {
            wanted += 1;
        }
    });
    if wanted != shown {
        ui.data_mut(|data| data.insert_temp(id, wanted));
        ui.ctx().request_repaint();
    }
    is_done.then_some(shown == last)
}

/// For someone who reads another machine's result.
pub fn show_all(ui: &mut Ui, steps: &[Step]) {
    let names_places = steps.iter().any(|step| step.place == Place::Windows);
    for (number, step) in (1..).zip(steps) {
        let contents = |ui: &mut Ui| {
            if names_places {
                show_place(ui, step.place);
            }
            show_step(ui, step, false, &mut Vec::new());
        };
        if steps.len() == 1 {
            contents(ui)
        } else {
            numbered(ui, number, contents)
        }
    }
}

fn show_place(ui: &mut Ui, place: Place) {
    pill(
        ui,
        if place == Place::Windows {
            "In Windows"
        } else {
            "In Linux"
        },
        Tone::Neutral,
    );
}

fn show_step(ui: &mut Ui, step: &Step, is_this_machine: bool, actions: &mut Vec<Action>) {
    text::body(ui, &step.text);
    if let Some(command) = &step.command {
        show_command(ui, command, is_this_machine.then_some(step.place), actions);
        if is_this_machine {
            ui.add_space(-TINY_GAP);
            text::small(ui, &terminal_advice(command));
        }
    }
    if let Some(link) = &step.link {
        show_link(ui, link, is_this_machine, actions);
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

fn terminal_advice(command: &str) -> String {
    let password = if command.contains("sudo ") {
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
