//! "Settings": size, colours, the shortcut, and About.

use egui::{ThemePreference, Ui};
use gpu_ready_core::VERSION;

use super::{Action, Page, page_heading};
use crate::window::appearance::{self, Change};
use crate::window::theme::{CARD_PADDING, GAP};
use crate::window::widgets::{Button, Icon, button_row, card, divider, text};

pub fn show(ui: &mut Ui, offers_shortcut: bool, actions: &mut Vec<Action>) {
    page_heading(ui, "Settings", "GPU Ready remembers what you choose here.");
    card(ui, |ui| {
        show_size(ui, actions);
        divider(ui);
        show_colours(ui, actions);
        if offers_shortcut {
            divider(ui);
            text::strong(ui, "Find it again");
            text::secondary(
                ui,
                "A shortcut puts GPU Ready in the menu of your programs.",
            );
            Button::outlined("Add a shortcut").icon(Icon::Link).asks(
                ui,
                actions,
                Action::AddShortcut,
            );
        }
    });
    card(ui, |ui| {
        text::title(ui, "About");
        text::body(ui, &format!("GPU Ready {VERSION}"));
        text::secondary(
            ui,
            "It is free software, under the MIT or the Apache 2.0 licence. It sends nothing about you anywhere.",
        );
        Button::outlined("Read the guide").icon(Icon::Book).asks(
            ui,
            actions,
            Action::Go(Page::Guide),
        );
    });
}

fn show_size(ui: &mut Ui, actions: &mut Vec<Action>) {
    let context = ui.ctx().clone();
    text::strong(ui, "Size of text");
    button_row(ui, CARD_PADDING, |ui| {
        for (name, icon, zoom) in [
            (
                "Smaller text",
                Icon::Dash,
                appearance::smaller_zoom(&context),
            ),
            ("Larger text", Icon::Plus, appearance::larger_zoom(&context)),
        ] {
            if Button::outlined(name)
                .icon(icon)
                .enabled(zoom.is_some())
                .pressed(ui)
            {
                actions.extend(zoom.map(Change::Zoom).map(Action::Appearance));
            }
        }
        text::secondary(ui, &format!("{:.0}%", appearance::zoom(&context) * 100.0));
    });
}

fn show_colours(ui: &mut Ui, actions: &mut Vec<Action>) {
    let chosen = ui.ctx().options(|options| options.theme_preference);
    text::strong(ui, "Colours");
    button_row(ui, GAP, |ui| {
        for (name, icon, colours) in [
            ("Light colours", Icon::Sun, ThemePreference::Light),
            ("Dark colours", Icon::Moon, ThemePreference::Dark),
            ("Like my desktop", Icon::Repeat, ThemePreference::System),
        ] {
            let change = Action::Appearance(Change::Colours(colours));
            Button::choice(name, colours == chosen)
                .icon(icon)
                .asks(ui, actions, change);
        }
    });
}
