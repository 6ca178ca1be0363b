//! Buttons. A screen has at most one that is filled.

use std::sync::Arc;
use std::time::Duration;

use egui::{
    Color32, CursorIcon, Galley, Rect, Response, Role, Sense, Stroke, StrokeKind, TextWrapMode, Ui,
    Vec2, Widget, WidgetInfo, WidgetText, pos2, vec2,
};

use super::Icon;
use crate::window::theme::{
    CARD_PADDING, CONTROL_HEIGHT, CONTROL_RADIUS, FOCUS_RING_WIDTH, GAP, ICON_SIZE, Palette,
    TINY_GAP, Tone, Type, WIDE_GAP,
};

const LINK_HEIGHT: f32 = 26.0;
const SMALL_ICON_SIZE: f32 = 16.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Filled,
    Outlined,
    Link,
    /// One of several side by side, and whether it is the chosen one.
    Choice(bool),
    /// A whole line of a list, and whether it is the chosen one.
    Row(bool),
    IconOnly,
}

#[must_use]
pub struct Button<'a> {
    text: &'a str,
    name: Option<&'a str>,
    kind: Kind,
    icon: Option<Icon>,
    is_enabled: bool,
    least_width: f32,
}

struct Measures {
    galley: Arc<Galley>,
    padding: f32,
    icon_size: f32,
    text_offset: f32,
    size: Vec2,
}

impl<'a> Button<'a> {
    fn new(text: &'a str, kind: Kind) -> Self {
        Self {
            text,
            name: None,
            kind,
            icon: None,
            is_enabled: true,
            least_width: 0.0,
        }
    }

    pub fn filled(text: &'a str) -> Self {
        Self::new(text, Kind::Filled)
    }

    pub fn outlined(text: &'a str) -> Self {
        Self::new(text, Kind::Outlined)
    }

    pub fn filled_if(is_main: bool, text: &'a str) -> Self {
        Self::new(
            text,
            if is_main {
                Kind::Filled
            } else {
                Kind::Outlined
            },
        )
    }

    pub fn link(text: &'a str) -> Self {
        Self::new(text, Kind::Link)
    }

    pub fn choice(text: &'a str, is_chosen: bool) -> Self {
        Self::new(text, Kind::Choice(is_chosen))
    }

    pub fn row(text: &'a str, is_chosen: bool) -> Self {
        Self::new(text, Kind::Row(is_chosen))
    }

    /// The name is for screen readers and the tooltip.
    pub fn icon_only(icon: Icon, name: &'a str) -> Self {
        Self::new(name, Kind::IconOnly).icon(icon)
    }

    pub fn icon(mut self, icon: Icon) -> Self {
        self.icon = Some(icon);
        self
    }

    /// For a screen reader, where the text makes sense only beside its neighbours.
    pub fn named(mut self, name: &'a str) -> Self {
        self.name = Some(name);
        self
    }

    pub fn enabled(mut self, is_enabled: bool) -> Self {
        self.is_enabled = is_enabled;
        self
    }

    pub fn least_width(mut self, width: f32) -> Self {
        self.least_width = width;
        self
    }

    pub fn width(&self, ui: &Ui) -> f32 {
        self.measure(ui).size.x
    }

    /// Shows the button, and tells whether it was pressed.
    pub fn pressed(self, ui: &mut Ui) -> bool {
        ui.add(self).clicked()
    }

    /// Shows the button, and notes what a press asks for.
    pub fn asks<T>(self, ui: &mut Ui, requests: &mut Vec<T>, request: T) {
        requests.extend(self.pressed(ui).then_some(request));
    }

    /// The fill, the outline, and the colour of the text.
    fn colours(&self, palette: &Palette) -> (Option<Color32>, Option<Color32>, Color32) {
        let chosen = Some(palette.tint(Tone::Accent));
        match self.kind {
            Kind::Filled if self.is_enabled => (Some(palette.accent), None, palette.on_accent),
            Kind::Filled => (Some(palette.border), None, palette.text),
            Kind::Outlined | Kind::Choice(false) => {
                (Some(palette.card), Some(palette.outline), palette.text)
            }
            Kind::Link => (None, None, palette.accent),
            Kind::Choice(true) => (chosen, Some(palette.accent), palette.accent),
            Kind::Row(true) => (chosen, None, palette.accent),
            Kind::Row(false) => (None, None, palette.text),
            Kind::IconOnly => (None, None, palette.secondary),
        }
    }

    fn measure(&self, ui: &Ui) -> Measures {
        let (text_type, padding, height, icon_size, icon_gap) = match self.kind {
            Kind::Link => (
                Type::SmallStrong,
                0.0,
                LINK_HEIGHT,
                SMALL_ICON_SIZE,
                TINY_GAP,
            ),
            Kind::Row(true) => (Type::Strong, WIDE_GAP, CONTROL_HEIGHT, ICON_SIZE, WIDE_GAP),
            Kind::Row(false) => (Type::Body, WIDE_GAP, CONTROL_HEIGHT, ICON_SIZE, WIDE_GAP),
            Kind::IconOnly => (Type::Body, GAP, CONTROL_HEIGHT, ICON_SIZE, 0.0),
            Kind::Filled => (
                Type::Strong,
                CARD_PADDING,
                CONTROL_HEIGHT,
                SMALL_ICON_SIZE,
                GAP,
            ),
            _ => (
                Type::Body,
                CARD_PADDING,
                CONTROL_HEIGHT,
                SMALL_ICON_SIZE,
                GAP,
            ),
        };
        let text_offset = padding + self.icon.map_or(0.0, |_| icon_size + icon_gap);
        let text = if self.kind == Kind::IconOnly {
            ""
        } else {
            self.text
        };
        let room = ui.max_rect().width() - text_offset - padding;
        let wrap = Some(TextWrapMode::Truncate);
        let galley = WidgetText::from(text).into_galley(ui, wrap, room, text_type.font());
        let needed = text_offset + galley.size().x + padding;
        let width = match self.kind {
            Kind::Row(_) => ui.available_width(),
            _ => self.least_width.max(needed),
        };
        // A button's text is in the middle of any room to spare, and that of a list at the left.
        let is_centred = matches!(self.kind, Kind::Filled | Kind::Outlined);
        let shift = if is_centred {
            ((width - needed) / 2.0).floor()
        } else {
            0.0
        };
        let (padding, text_offset) = (padding + shift, text_offset + shift);
        Measures {
            galley,
            padding,
            icon_size,
            text_offset,
            size: vec2(width, height),
        }
    }

    fn information(&self, is_enabled: bool) -> WidgetInfo {
        match self.kind {
            Kind::Choice(is_chosen) => {
                WidgetInfo::selected(Role::RadioButton, is_enabled, is_chosen, self.text)
            }
            Kind::Row(true) => WidgetInfo::selected(Role::Button, is_enabled, true, self.text),
            _ => WidgetInfo::labeled(Role::Button, is_enabled, self.name.unwrap_or(self.text)),
        }
    }
}

impl Widget for Button<'_> {
    fn ui(self, ui: &mut Ui) -> Response {
        let Measures {
            galley,
            padding,
            icon_size,
            text_offset,
            size,
        } = self.measure(ui);
        let is_enabled = self.is_enabled && ui.is_enabled();
        let sense = if is_enabled {
            Sense::click()
        } else {
            Sense::hover()
        };
        let (place, response) = ui.allocate_exact_size(size, sense);
        response.widget_info(|| self.information(is_enabled));
        if !is_enabled {
            ui.ctx()
                .accesskit_node_builder(response.id, |node| node.set_disabled());
        }

        let palette = Palette::of(ui);
        let (mut fill, outline, colour) = self.colours(palette);
        let is_hovered = is_enabled && response.hovered();
        if is_hovered && self.kind != Kind::Link {
            fill = Some(palette.hovered(fill.unwrap_or(palette.card)));
        }
        let mut painter = ui.painter().clone();
        painter.multiply_opacity(if is_enabled { 1.0 } else { 0.55 });
        let outline = outline.map_or(Stroke::NONE, |colour| Stroke::new(1.0, colour));
        painter.rect(
            place,
            CONTROL_RADIUS,
            fill.unwrap_or_default(),
            outline,
            StrokeKind::Inside,
        );
        if let Some(icon) = self.icon {
            let centre = pos2(place.left() + padding + icon_size / 2.0, place.center().y);
            icon.paint(
                &painter,
                Rect::from_center_size(centre, Vec2::splat(icon_size)),
                colour,
            );
        }
        let corner = pos2(
            place.left() + text_offset,
            place.center().y - galley.size().y / 2.0,
        );
        if is_hovered && self.kind == Kind::Link {
            let baseline = corner.y + galley.size().y;
            painter.hline(corner.x..=place.right(), baseline, Stroke::new(1.0, colour));
        }
        painter.galley(corner, galley, colour);
        focus_ring(ui, &response, place);

        match self.kind {
            _ if !is_enabled => response,
            Kind::IconOnly => response.on_hover_text(self.text),
            _ => response.on_hover_cursor(CursorIcon::PointingHand),
        }
    }
}

/// A large place to click, or to drop something on. Tells whether it was pressed.
pub fn target(ui: &mut Ui, text: &str, name: &str, height: f32) -> bool {
    let size = vec2(ui.available_width(), height);
    let (place, response) = ui.allocate_exact_size(size, Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
    let palette = Palette::of(ui);
    let is_aimed_at = response.hovered() || ui.input(|input| !input.raw.hovered_files.is_empty());
    let fill = if is_aimed_at {
        palette.tint(Tone::Accent)
    } else {
        palette.page
    };
    let outline = Stroke::new(1.0, palette.outline);
    ui.painter()
        .rect(place, CONTROL_RADIUS, fill, outline, StrokeKind::Inside);
    let lines = super::text::centred(ui, text, Type::Body, place.width() - 2.0 * CARD_PADDING);
    let top = place.center() - vec2(0.0, lines.size().y / 2.0);
    ui.painter().galley(top, lines, palette.secondary);
    focus_ring(ui, &response, place);
    response.on_hover_cursor(CursorIcon::PointingHand).clicked()
}

/// Marks the control that the keyboard is on, and brings it into view.
pub fn focus_ring(ui: &Ui, response: &Response, place: Rect) {
    if response.has_focus() {
        let stroke = Stroke::new(FOCUS_RING_WIDTH, Palette::of(ui).accent);
        ui.painter().rect_stroke(
            place.expand(1.0),
            CONTROL_RADIUS,
            stroke,
            StrokeKind::Outside,
        );
    }
    if response.gained_focus() {
        ui.scroll_to_rect(place.expand(GAP), None);
    }
}

/// Copies a text, and says so for a moment.
pub fn copy_button(ui: &mut Ui, button: Button<'_>, text: impl FnOnce() -> String) {
    const CONFIRMATION_SECONDS: f64 = 2.5;
    let id = ui.next_auto_id().with("copied");
    let now = ui.input(|input| input.time);
    let confirmed_until = ui.data(|data| data.get_temp(id)).unwrap_or(0.0);
    let button = button.icon(Icon::Copy);
    let width = button.width(ui);
    let button = if now < confirmed_until {
        ui.ctx()
            .request_repaint_after(Duration::from_secs_f64(confirmed_until - now));
        Button {
            text: "Copied",
            ..button.icon(Icon::Tick)
        }
    } else {
        button
    };
    if button.least_width(width).pressed(ui) {
        ui.ctx().copy_text(text());
        ui.data_mut(|data| data.insert_temp(id, now + CONFIRMATION_SECONDS));
        ui.ctx().request_repaint();
    }
}
