//! Text that wraps, in the theme's sizes.

use std::sync::Arc;

use egui::accesskit::Live;
use egui::text::LayoutJob;
use egui::{Align, Color32, Galley, Label, Response, Role, Sides, Ui};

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
    if !text.is_empty() {
        heading(ui, text, Type::Title, false);
    }
}

/// A name at the left, and its figure at the right.
pub fn with_figure(ui: &mut Ui, figure: &str, name: impl FnOnce(&mut Ui)) {
    let sides = Sides::new()
        .height(Type::Body.line_height())
        .shrink_left()
        .wrap();
    sides.show(ui, name, |ui| secondary(ui, figure));
}

/// Lines to paint from the middle of their top edge, in the painter's colour.
pub(super) fn centred(ui: &Ui, text: &str, kind: Type, width: f32) -> Arc<Galley> {
    let mut job = LayoutJob::simple(text.to_owned(), kind.font(), Color32::PLACEHOLDER, width);
    job.halign = Align::Center;
    ui.painter().layout_job(job)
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
