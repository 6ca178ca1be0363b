//! The picture of what work depends on: card, driver, software and app.

use egui::{Pos2, Rect, Role, Sense, Shape, Stroke, Ui, Vec2, WidgetInfo, pos2, vec2};
use gpu_ready_core::{CardStatus, Chain, ChainLink};

use super::{Mark, text};
use crate::window::theme::{BADGE_SIZE, GAP, Palette, TINY_GAP, Tone, Type, WIDE_GAP};

const BADGE: f32 = 44.0;
/// With less room, the links stand one above the other.
const ROW_NEEDS: f32 = 480.0;

pub fn chain(ui: &mut Ui, links: &Chain) {
    if ui.available_width() < ROW_NEEDS {
        return links.iter().for_each(|link| stacked(ui, link));
    }
    let (palette, width) = (Palette::of(ui), ui.available_width() / links.len() as f32);
    let words = links.each_ref().map(|link| {
        [(&link.name, Type::Strong), (&link.caption, Type::Small)]
            .map(|(words, kind)| text::centred(ui, words, kind, width - GAP))
    });
    let heights = words
        .iter()
        .map(|[name, caption]| name.size().y + caption.size().y);
    let height = BADGE + WIDE_GAP + heights.fold(0.0, f32::max);
    let (id, whole) = ui.allocate_space(vec2(ui.available_width(), height));
    for (index, (link, [name, caption])) in links.iter().zip(words).enumerate() {
        let corner = whole.min + vec2(index as f32 * width, 0.0);
        let place = Rect::from_min_size(corner, vec2(width, height));
        let response = ui.interact(place, id.with(index), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Label, true, spoken(link)));
        let centre = pos2(place.center().x.round(), place.top() + BADGE / 2.0);
        Mark::from(link.status).paint(ui, Rect::from_center_size(centre, Vec2::splat(BADGE)));
        if let Some(before) = links[..index].last() {
            let clear = vec2(BADGE / 2.0 + GAP, 0.0);
            join(
                ui,
                [centre - vec2(width, 0.0) + clear, centre - clear],
                before.status,
                link.status,
            );
        }
        let top = centre + vec2(0.0, BADGE / 2.0 + GAP);
        let below = top + vec2(0.0, name.size().y + TINY_GAP);
        ui.painter().galley(top, name, palette.text);
        ui.painter()
            .galley(below, caption, palette.colour(caption_tone(link)));
    }
}

fn stacked(ui: &mut Ui, link: &ChainLink) {
    super::group(ui, &link.name, &spoken(link), |ui| {
        ui.horizontal_top(|ui| {
            Mark::from(link.status).show(ui, BADGE_SIZE);
            ui.vertical(|ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                text::strong(ui, &link.name);
                text::toned(ui, &link.caption, Type::Small, caption_tone(link));
            });
        });
    });
}

fn spoken(link: &ChainLink) -> String {
    match link.status.word() {
        word if word == link.caption => format!("{}: {word}", link.name),
        word => format!("{}: {word}, {}", link.name, link.caption),
    }
}

fn caption_tone(link: &ChainLink) -> Tone {
    match Mark::from(link.status).tone() {
        tone @ (Tone::Failed | Tone::Attention) => tone,
        _ => Tone::Neutral,
    }
}

/// Whole where work gets through, cut before a broken link, and dashed where nothing is known.
fn join(ui: &Ui, [from, to]: [Pos2; 2], before: CardStatus, after: CardStatus) {
    let (palette, painter) = (Palette::of(ui), ui.painter());
    let solid = |ends, status| {
        let colour = palette.colour(Mark::from(status).tone());
        painter.line_segment(ends, Stroke::new(3.0, colour));
    };
    let passes = |status| matches!(status, CardStatus::Working | CardStatus::NeedsAttention);
    if after == CardStatus::NotWorking {
        let (middle, half_gap) = (from.lerp(to, 0.5), vec2(WIDE_GAP, 0.0));
        solid([from, middle - half_gap], before);
        solid([middle + half_gap, to], after);
        for centre in [middle - vec2(TINY_GAP, 0.0), middle + vec2(TINY_GAP, 0.0)] {
            let slant = vec2(3.0, -10.0);
            painter.line_segment(
                [centre - slant, centre + slant],
                Stroke::new(2.0, palette.failed),
            );
        }
    } else if passes(before) && passes(after) {
        solid([from, to], after);
    } else {
        painter.extend(Shape::dashed_line(
            &[from, to],
            Stroke::new(2.0, palette.outline),
            6.0,
            6.0,
        ));
    }
}
