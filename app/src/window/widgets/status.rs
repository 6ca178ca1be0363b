//! A status is always a shape, a word and a colour together.

use std::time::Duration;

use egui::{Rect, Role, Sense, Shape, Stroke, TextWrapMode, Ui, Vec2, WidgetInfo, WidgetText};
use gpu_ready_core::{CardStatus, Severity, Verdict};

use super::Icon;
use super::icon::arc;
use crate::window::theme::{CARD_RADIUS, Palette, Tone, Type};

/// Without a working GPU the processor draws each frame, and the tests need it more.
const SPINNER_FRAME: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Busy,
    Still(Icon, Tone),
}

impl Mark {
    pub const WORKING: Self = Self::Still(Icon::Tick, Tone::Working);
    pub const ATTENTION: Self = Self::Still(Icon::Triangle, Tone::Attention);
    pub const FAILED: Self = Self::Still(Icon::Cross, Tone::Failed);
    pub const UNKNOWN: Self = Self::Still(Icon::Dash, Tone::Neutral);
    pub const INFORMATION: Self = Self::Still(Icon::Information, Tone::Accent);
    pub const QUESTION: Self = Self::Still(Icon::Question, Tone::Accent);
    pub const WATCHING: Self = Self::Still(Icon::Pulse, Tone::Accent);
    pub const UNDONE: Self = Self::Still(Icon::Undo, Tone::Accent);

    pub fn tone(self) -> Tone {
        match self {
            Self::Busy => Tone::Accent,
            Self::Still(_, tone) => tone,
        }
    }

    /// Shows the shape on a round badge.
    pub fn show(self, ui: &mut Ui, size: f32) {
        let (place, _) = ui.allocate_exact_size(Vec2::splat(size), Sense::hover());
        self.paint(ui, place);
    }

    pub(super) fn paint(self, ui: &Ui, place: Rect) {
        let (palette, size) = (Palette::of(ui), place.width());
        let colour = palette.colour(self.tone());
        // See-through, so that it also stands out on a tinted card.
        ui.painter().circle_filled(
            place.center(),
            size / 2.0,
            palette.hue(self.tone()).gamma_multiply(0.16),
        );
        match self {
            Self::Still(icon, _) => {
                let inner = Rect::from_center_size(place.center(), Vec2::splat(size * 0.625));
                icon.paint(ui.painter(), inner, colour);
            }
            Self::Busy => {
                let turn = (ui.input(|input| input.time) * 0.7).fract() as f32;
                let line = arc(place.center(), size * 0.26, turn, turn + 0.7);
                ui.painter()
                    .add(Shape::line(line, Stroke::new(size / 14.0, colour)));
                ui.ctx().request_repaint_after(SPINNER_FRAME);
            }
        }
    }
}

impl From<CardStatus> for Mark {
    fn from(status: CardStatus) -> Self {
        match status {
            CardStatus::Checking => Self::Busy,
            CardStatus::Working => Self::WORKING,
            CardStatus::NeedsAttention => Self::ATTENTION,
            CardStatus::NotWorking => Self::FAILED,
            CardStatus::NotChecked => Self::UNKNOWN,
        }
    }
}

impl From<Severity> for Mark {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::FAILED,
            Severity::Warning => Self::ATTENTION,
            Severity::Note => Self::INFORMATION,
        }
    }
}

impl From<Verdict> for Mark {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Ready => Self::WORKING,
            Verdict::Problem => Self::FAILED,
            Verdict::Incomplete => Self::ATTENTION,
        }
    }
}

/// A word or two on a tinted lozenge.
pub fn pill(ui: &mut Ui, word: &str, tone: Tone) {
    const PADDING: Vec2 = Vec2::new(10.0, 3.0);
    let palette = Palette::of(ui);
    let text = WidgetText::from(Type::SmallStrong.styled(word));
    let galley = text.into_galley(
        ui,
        Some(TextWrapMode::Extend),
        0.0,
        Type::SmallStrong.font(),
    );
    let (place, response) = ui.allocate_exact_size(galley.size() + 2.0 * PADDING, Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, word));
    ui.painter()
        .rect_filled(place, CARD_RADIUS, palette.tint(tone));
    ui.painter()
        .galley(place.min + PADDING, galley, palette.colour(tone));
}
