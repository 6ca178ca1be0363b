//! "Graphics card": its load, temperature and memory as they change, and its speed test.

use std::time::Duration;

use egui::Ui;
use gpu_ready_core::LiveCard;

use super::speed::{self, SpeedView};
use super::{Action, Page, memory, page_heading};
use crate::window::theme::{CARD_PADDING, GAP};
use crate::window::widgets::{Button, Chart, Mark, button_row, notice, pair, text};
use crate::window::wording::sentence;

pub const CHART_SPAN: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Default)]
pub struct LiveView<'a> {
    /// Readings of every card, the oldest first.
    pub samples: &'a [Vec<LiveCard>],
    pub interval: Duration,
    /// Why the readings have stopped.
    pub problem: Option<&'a str>,
}

pub fn show(
    ui: &mut Ui,
    live: LiveView,
    speed: &SpeedView,
    is_idle: bool,
    actions: &mut Vec<Action>,
) {
    let cards = live.cards();
    match cards {
        [only] => page_heading(ui, &only.name, "Your graphics card, as it is right now."),
        _ => page_heading(ui, "Your graphics card", ""),
    }
    let index = choose(ui, cards);
    if let Some(card) = cards.get(index) {
        pair(ui, |ui, is_first| {
            if is_first {
                memory::show(ui, card)
            } else {
                memory::show_fits(ui, card)
            }
        });
        live.show_charts(ui, index);
    } else {
        live.show_absence(ui, actions);
    }
    // Shown earlier, its button would jump from under the pointer at the first reading.
    if !cards.is_empty() || live.problem.is_some() {
        speed::show_summary(ui, speed, is_idle, actions);
    }
}

/// The place of the card that is shown, of several.
pub fn choose(ui: &mut Ui, cards: &[LiveCard]) -> usize {
    let id = egui::Id::unique("shown card");
    let mut chosen = ui
        .data(|data| data.get_temp(id))
        .filter(|it| *it < cards.len())
        .unwrap_or(0);
    if cards.len() > 1 {
        button_row(ui, GAP, |ui| {
            for (index, card) in cards.iter().enumerate() {
                if Button::choice(&format!("{}: {}", index + 1, card.name), index == chosen)
                    .pressed(ui)
                {
                    chosen = index;
                    ui.data_mut(|data| data.insert_temp(id, index));
                    ui.ctx().request_repaint();
                }
            }
        });
    }
    chosen
}

impl<'a> LiveView<'a> {
    /// None once the driver has stopped answering, since old figures would pass for new ones.
    pub fn cards(self) -> &'a [LiveCard] {
        self.samples
            .last()
            .filter(|_| self.problem.is_none())
            .map_or(&[], Vec::as_slice)
    }

    pub fn show_absence(self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let Some(problem) = self.problem else {
            return notice(ui, Mark::Busy, |ui| text::title(ui, "Reading the card…"));
        };
        notice(ui, Mark::ATTENTION, |ui| {
            text::title(ui, "The card cannot be read");
            text::body(ui, &sentence(problem));
            button_row(ui, CARD_PADDING, |ui| {
                Button::outlined("See the check").asks(ui, actions, Action::Go(Page::Home));
                Button::link("Try again").asks(ui, actions, Action::ReadCards);
            });
        });
    }

    pub fn show_charts(self, ui: &mut Ui, index: usize) {
        const UNTOLD: &str = "The driver does not say";
        let Some(card) = self.cards().get(index) else {
            return;
        };
        let seconds = CHART_SPAN.as_secs_f32();
        let points = |read: fn(&LiveCard) -> Option<u32>| {
            let times = (0_u16..).map(|age| seconds - f32::from(age) * self.interval.as_secs_f32());
            let timed = times
                .take_while(|time| *time >= 0.0)
                .zip(self.samples.iter().rev());
            let mut points: Vec<_> = timed
                .filter_map(|(time, cards)| Some((time, read(cards.get(index)?)? as f32)))
                .collect();
            points.reverse();
            points
        };
        pair(ui, |ui, is_load| {
            let (name, figure, points, band) = if is_load {
                let figure = card.busy_percent.map(|percent| format!("{percent}% busy"));
                (
                    "Load",
                    figure,
                    points(|it| it.busy_percent),
                    (
                        LiveCard::FULLY_BUSY_PERCENT as f32,
                        100.0,
                        "Normal for hard work",
                    ),
                )
            } else {
                (
                    "Temperature",
                    memory::temperature(card),
                    points(|it| it.celsius),
                    (0.0, LiveCard::HOT_CELSIUS as f32, "Normal"),
                )
            };
            let (figure, ends) = (figure.as_deref().unwrap_or(UNTOLD), ["A minute ago", "Now"]);
            Chart {
                name,
                figure,
                points,
                seconds,
                ends,
                top: 100.0,
                band: Some(band),
            }
            .show(ui);
        });
    }
}
