//! The card's memory: who holds it, and what fits in the rest.

use egui::Ui;
use gpu_ready_core::{CardMemory, Fit, LiveCard};

use crate::window::theme::{Palette, TINY_GAP, Tone, Type};
use crate::window::widgets::{disclosure, pill, split_bar, swatch, text};

pub const TITLE: &str = "Card memory, now";
/// More names than this are only counted.
const MOST_NAMES: usize = 6;

/// The card that new work would best go to.
pub fn roomiest(cards: &[LiveCard]) -> Option<&LiveCard> {
    cards
        .iter()
        .rev()
        .max_by_key(|card| card.memory.map(|memory| memory.free_bytes))
}

pub fn show(ui: &mut Ui, card: &LiveCard) {
    let free = card
        .memory
        .map(|memory| format!("{} free", memory.free_of_total()));
    text::with_figure(ui, &free.unwrap_or_default(), |ui| text::title(ui, TITLE));
    let Some(memory) = card.memory else {
        return text::secondary(ui, "The driver does not say how much memory this card has.");
    };
    let palette = Palette::of(ui);
    let measured = card
        .holders
        .iter()
        .filter_map(|it| Some((it.name.as_str(), it.bytes?)));
    let mut parts: Vec<_> = measured.clone().zip(palette.series).collect();
    let rest = measured
        .skip(parts.len())
        .map(|(_, bytes)| bytes)
        .sum::<u64>()
        + card.unnamed_bytes();
    let unmeasured = card.holders.iter().filter(|it| it.bytes.is_none());
    let unmeasured: Vec<&str> = unmeasured.map(|it| it.name.as_str()).collect();
    let others = match (card.is_shared_with_windows, unmeasured.is_empty()) {
        (true, true) => "Windows and other programs",
        (false, true) => "The driver and other programs",
        (_, false) => "All programs together",
    };
    parts.extend((rest > 0).then_some(((others, rest), palette.outline)));
    let share = |bytes| bytes as f32 / memory.total_bytes as f32;
    split_bar(
        ui,
        parts
            .iter()
            .map(|&((_, bytes), colour)| (share(bytes), colour)),
    );
    for ((name, bytes), colour) in parts {
        text::with_figure(ui, &CardMemory::size(bytes), |ui| {
            swatch(ui, colour);
            text::body(ui, name);
        });
        ui.add_space(-TINY_GAP);
    }
    ui.add_space(TINY_GAP);
    if !unmeasured.is_empty() {
        let (named, more) = unmeasured.split_at(unmeasured.len().min(MOST_NAMES));
        let more = if more.is_empty() {
            String::new()
        } else {
            format!(" and {} more", more.len())
        };
        let teller = if card.is_shared_with_windows {
            "Windows"
        } else {
            "The driver"
        };
        text::small(
            ui,
            &format!(
                "Using the card: {}{more}. {teller} does not say how much each holds.",
                named.join(", ")
            ),
        );
    }
    if memory.is_nearly_full() {
        pill(ui, "Nearly full", Tone::Attention);
    }
}

/// Such as "Busy 3%  ·  46 °C, which is normal".
pub fn vital_signs(card: &LiveCard) -> String {
    let busy = card.busy_percent.map(|percent| format!("Busy {percent}%"));
    busy.into_iter()
        .chain(temperature(card))
        .collect::<Vec<_>>()
        .join("  ·  ")
}

pub fn temperature(card: &LiveCard) -> Option<String> {
    let celsius = card.celsius?;
    let word = if celsius < LiveCard::HOT_CELSIUS {
        "normal"
    } else {
        "hot"
    };
    Some(format!("{celsius} °C, which is {word}"))
}

pub fn show_fits(ui: &mut Ui, card: &LiveCard) {
    text::with_figure(ui, "An estimate", |ui| text::title(ui, "What fits"));
    let Some(memory) = card.memory else {
        return text::secondary(ui, "That depends on the size of its memory.");
    };
    for fit in memory.fits() {
        text::with_figure(ui, &fit.now, |ui| text::body(ui, fit.kind));
        ui.add_space(-TINY_GAP - 2.0);
        if fit.when_empty != fit.now {
            text::toned(
                ui,
                &format!("On the empty card: {}", fit.when_empty),
                Type::Small,
                Tone::Neutral,
            );
            ui.add_space(-TINY_GAP);
        }
        ui.add_space(2.0);
    }
    if disclosure(ui, "How this is worked out", "fits") {
        text::small(ui, Fit::BASIS);
    }
}
