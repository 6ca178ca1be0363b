//! The box in which sudo's question is answered, where the desktop has no dialog of its own.

use egui::text_edit::TextEditState;
use egui::{Id, Key, Ui};

use super::Action;
use crate::window::theme::{CARD_PADDING, Tone, Type};
use crate::window::widgets::{Button, Field, button_row, text};

pub fn show(ui: &mut Ui, was_wrong: bool, actions: &mut Vec<Action>) {
    text::title(ui, "This change needs your password");
    text::body(
        ui,
        "It is the password of your Linux account. GPU Ready hands it to the system, and does not keep it.",
    );
    if was_wrong {
        text::toned(
            ui,
            "That password was not right. Try again.",
            Type::Body,
            Tone::Attention,
        );
    }
    let id = Id::unique("typed password");
    let typed: Option<String> = ui.data(|data| data.get_temp(id));
    let (is_new, mut typed) = (typed.is_none(), typed.unwrap_or_default());
    let field = Field::new("Password", &mut typed).secret().show(ui);
    if is_new {
        field.request_focus();
    }
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    let (is_given, is_refused) = button_row(ui, CARD_PADDING, |ui| {
        (
            Button::filled("Go on").pressed(ui) || is_entered,
            Button::outlined("Not now").pressed(ui),
        )
    });
    if is_given || is_refused {
        // The field keeps what was typed, for its own undo.
        ui.data_mut(|data| {
            (
                data.remove::<String>(id),
                data.remove::<TextEditState>(field.id),
            )
        });
        actions.push(Action::GivePassword(is_given.then_some(typed)));
    } else {
        ui.data_mut(|data| data.insert_temp(id, typed));
    }
}
