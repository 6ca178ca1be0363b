//! Text that wraps, in the theme's sizes.

use egui::accesskit::Live;
use egui::{Label, Response, Role, Ui};

use crate::window::theme::{Palette, TINY_GAP, Tone, Type};

/// The sentence that a page leads with.
pub fn headline(ui: &mut Ui, text: &str) {
    let kind = if super::is_narrow(ui) {
        Type::Title
    } else {
        Type::Verdict
    };
    heading(ui, text, kind, true);
}

pub fn title(ui: &mut Ui, text: &str) {
    heading(ui, text, Type::Title, false);
}

/// Names a group of cards.
pub fn section(ui: &mut Ui, text: &str) {
    ui.add_space(TINY_GAP);
    toned(ui, text, Type::SmallStrong, Tone::Neutral);
}

pub fn strong(ui: &mut Ui, text: &str) -> Response {
    plain(ui, text, Type::Strong)
}

pub fn body(ui: &mut Ui, text: &str) {
    if !text.is_empty() {
        plain(ui, text, Type::Body);
    }
}

/// A screen reader says it as it appears.
pub fn announced(ui: &mut Ui, text: &str) {
    let id = plain(ui, text, Type::Body).id;
    ui.ctx()
        .accesskit_node_builder(id, |node| node.set_live(Live::Polite));
}

pub fn bullet(ui: &mut Ui, text: &str) {
    ui.horizontal_top(|ui| {
        body(ui, "•");
        body(ui, text);
    });
}

pub fn secondary(ui: &mut Ui, text: &str) {
    toned(ui, text, Type::Body, Tone::Neutral);
}

pub fn small(ui: &mut Ui, text: &str) {
    toned(ui, text, Type::Small, Tone::Neutral);
}

/// An empty text takes no room.
pub fn toned(ui: &mut Ui, text: &str, kind: Type, tone: Tone) {
    if !text.is_empty() {
        let colour = Palette::of(ui).colour(tone);
        ui.add(Label::new(kind.styled(text).color(colour)).wrap());
    }
}

fn plain(ui: &mut Ui, text: &str, kind: Type) -> Response {
    ui.add(Label::new(kind.styled(text)).wrap())
}

fn heading(ui: &mut Ui, text: &str, kind: Type, is_announced: bool) {
    let id = plain(ui, text, kind).id;
    ui.ctx().accesskit_node_builder(id, |node| {
        node.set_role(Role::Heading);
        node.clear_value();
        node.set_label(text);
        if is_announced {
            node.set_live(Live::Polite);
        }
    });
}
