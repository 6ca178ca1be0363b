//! Colours, sizes and fonts. Screens name a role from here, never a value of their own.

use std::sync::Arc;

use egui::style::ScrollStyle;
use egui::{
    Color32, Context, FontData, FontDefinitions, FontFamily, FontId, RichText, Stroke, Style,
    TextStyle, Theme, Ui, vec2,
};

pub const TINY_GAP: f32 = 4.0;
pub const GAP: f32 = 8.0;
pub const WIDE_GAP: f32 = 12.0;
pub const CARD_PADDING: f32 = 16.0;
pub const PAGE_PADDING: f32 = 24.0;
pub const ROW_HEIGHT: f32 = 40.0;
/// Of a page that is mostly text.
pub const COLUMN_WIDTH: f32 = 760.0;
/// Of a page that has cards side by side.
pub const WIDE_COLUMN_WIDTH: f32 = 1120.0;
pub const CONTROL_HEIGHT: f32 = 36.0;
pub const CONTROL_RADIUS: f32 = 6.0;
pub const CARD_RADIUS: f32 = 12.0;
pub const ICON_SIZE: f32 = 20.0;
pub const BADGE_SIZE: f32 = 32.0;
pub const VERDICT_BADGE_SIZE: f32 = 48.0;
pub const FOCUS_RING_WIDTH: f32 = 2.0;
/// Below this width, things that sit side by side are stacked.
pub const NARROW_WIDTH: f32 = 440.0;

const REGULAR: &str = "Inter";
const SEMIBOLD: &str = "Inter SemiBold";

pub struct Palette {
    pub page: Color32,
    pub card: Color32,
    pub border: Color32,
    pub text: Color32,
    pub secondary: Color32,
    pub accent: Color32,
    pub on_accent: Color32,
    pub working: Color32,
    pub attention: Color32,
    pub failed: Color32,
    pub outline: Color32,
    /// For the parts of a bar. None of them is a status colour.
    pub series: [Color32; 4],
    /// The text colour for attention is too brown to tint a surface with.
    amber: Color32,
}

const LIGHT: Palette = Palette {
    page: rgb(0xF5F6F8),
    card: rgb(0xFFFFFF),
    border: rgb(0xDFE3E9),
    text: rgb(0x1B1F24),
    secondary: rgb(0x555E6B),
    accent: rgb(0x1F5FD1),
    on_accent: rgb(0xFFFFFF),
    working: rgb(0x17703A),
    attention: rgb(0x8A5200),
    failed: rgb(0xB3261E),
    outline: rgb(0x7C8594),
    series: [rgb(0x1F5FD1), rgb(0x0B8794), rgb(0x8250DF), rgb(0xB83F8E)],
    amber: rgb(0xFFA200),
};

const DARK: Palette = Palette {
    page: rgb(0x14171C),
    card: rgb(0x1E232B),
    border: rgb(0x2F3641),
    text: rgb(0xE8EBF0),
    secondary: rgb(0xA3ACBA),
    accent: rgb(0x7FB0FF),
    on_accent: rgb(0x14171C),
    working: rgb(0x5FD08A),
    attention: rgb(0xF2B84B),
    failed: rgb(0xFF8A80),
    outline: rgb(0x707A8A),
    series: [rgb(0x7FB0FF), rgb(0x4CC7D4), rgb(0xB79BFF), rgb(0xF08CCB)],
    amber: rgb(0xFFB020),
};

const fn rgb(value: u32) -> Color32 {
    let [_, red, green, blue] = value.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

/// What a colour says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Neutral,
    Accent,
    Working,
    Attention,
    Failed,
}

impl Palette {
    pub fn of(ui: &Ui) -> &'static Self {
        Self::of_theme(Theme::from_dark_mode(ui.visuals().dark_mode))
    }

    pub fn of_theme(theme: Theme) -> &'static Self {
        if theme == Theme::Dark { &DARK } else { &LIGHT }
    }

    pub fn colour(&self, tone: Tone) -> Color32 {
        match tone {
            Tone::Neutral => self.secondary,
            Tone::Accent => self.accent,
            Tone::Working => self.working,
            Tone::Attention => self.attention,
            Tone::Failed => self.failed,
        }
    }

    /// A surface that hints at a tone and keeps every text colour readable.
    pub fn tint(&self, tone: Tone) -> Color32 {
        self.card.lerp_to_gamma(self.hue(tone), 0.12)
    }

    /// The colour that a tone's surfaces are mixed from.
    pub fn hue(&self, tone: Tone) -> Color32 {
        if tone == Tone::Attention {
            self.amber
        } else {
            self.colour(tone)
        }
    }

    /// A control's fill under the pointer.
    pub fn hovered(&self, fill: Color32) -> Color32 {
        fill.lerp_to_gamma(self.text, 0.08)
    }
}

/// What a piece of text is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Verdict,
    Title,
    Strong,
    Body,
    Small,
    SmallStrong,
    Code,
}

impl Type {
    pub fn font(self) -> FontId {
        let semibold = |size| FontId::new(size, FontFamily::Name(SEMIBOLD.into()));
        match self {
            Self::Verdict => semibold(26.0),
            Self::Title => semibold(17.0),
            Self::Strong => semibold(15.0),
            Self::Body => FontId::proportional(15.0),
            Self::Small => FontId::proportional(13.0),
            Self::SmallStrong => semibold(13.0),
            Self::Code => FontId::monospace(13.0),
        }
    }

    pub fn line_height(self) -> f32 {
        match self {
            Self::Verdict => 32.0,
            Self::Title | Self::Strong | Self::Body => 22.0,
            Self::Small | Self::SmallStrong | Self::Code => 18.0,
        }
    }

    pub fn styled(self, text: &str) -> RichText {
        RichText::new(text)
            .font(self.font())
            .line_height(Some(self.line_height()))
    }
}

/// Call before the first frame: fonts take effect only when a frame begins.
pub fn install(context: &Context) {
    context.set_fonts(fonts());
    context.style_mut_of(Theme::Light, |style| apply(style, &LIGHT));
    context.style_mut_of(Theme::Dark, |style| apply(style, &DARK));
    context.options_mut(|options| options.fallback_theme = Theme::Light);
}

fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts
        .families
        .get(&FontFamily::Proportional)
        .cloned()
        .unwrap_or_default();
    let mut add = |name: &str, family, bytes| {
        fonts
            .font_data
            .insert(name.to_owned(), Arc::new(FontData::from_static(bytes)));
        fonts
            .families
            .insert(family, [&[name.to_owned()], fallbacks.as_slice()].concat());
    };
    let regular: &[u8] = include_bytes!("../../../resources/fonts/Inter-Regular.otf");
    let semibold: &[u8] = include_bytes!("../../../resources/fonts/Inter-SemiBold.otf");
    add(REGULAR, FontFamily::Proportional, regular);
    add(SEMIBOLD, FontFamily::Name(SEMIBOLD.into()), semibold);
    fonts
        .families
        .entry(FontFamily::Monospace)
        .or_default()
        .push(REGULAR.to_owned());
    fonts
}

fn apply(style: &mut Style, palette: &Palette) {
    style.text_styles = [
        (TextStyle::Heading, Type::Title.font()),
        (TextStyle::Body, Type::Body.font()),
        (TextStyle::Button, Type::Body.font()),
        (TextStyle::Small, Type::Small.font()),
        (TextStyle::Monospace, Type::Code.font()),
    ]
    .into();
    style.spacing.item_spacing = vec2(GAP, GAP);

    style.spacing.scroll = ScrollStyle::thin();
    style.spacing.scroll.floating_allocated_width = 0.0;
    style.spacing.scroll.floating_width = 5.0;
    style.spacing.scroll.fade.strength = 0.0;
    style.spacing.scroll.dormant_background_opacity = 0.0;
    style.spacing.scroll.dormant_handle_opacity = 0.7;
    style.spacing.scroll.active_handle_opacity = 0.7;
    style.spacing.scroll.active_background_opacity = 0.0;
    style.interaction.selectable_labels = false;

    let visuals = &mut style.visuals;
    visuals.panel_fill = palette.page;
    visuals.window_fill = palette.card;
    visuals.window_stroke = Stroke::new(1.0, palette.border);
    visuals.extreme_bg_color = palette.card;
    visuals.weak_text_color = Some(palette.secondary);
    visuals.selection.bg_fill = palette.card.lerp_to_gamma(palette.accent, 0.3);
    visuals.selection.stroke = Stroke::new(FOCUS_RING_WIDTH, palette.text);
    visuals.text_cursor.stroke = Stroke::new(FOCUS_RING_WIDTH, palette.accent);
    // A blinking cursor would redraw the idle window.
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    for widget in [
        &mut widgets.inactive,
        &mut widgets.hovered,
        &mut widgets.active,
    ] {
        widget.bg_fill = palette.outline;
        widget.fg_stroke.color = palette.text;
    }
    widgets.noninteractive.fg_stroke.color = palette.text;
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, palette.border);
}

#[cfg(test)]
mod tests {
    use egui::Rgba;

    use super::*;

    /// As in https://www.w3.org/TR/WCAG22/#dfn-contrast-ratio
    fn contrast(first: Color32, second: Color32) -> f32 {
        let [first, second] = [first, second].map(|colour| {
            let linear = Rgba::from(colour);
            0.2126 * linear.r() + 0.7152 * linear.g() + 0.0722 * linear.b() + 0.05
        });
        first.max(second) / first.min(second)
    }

    #[test]
    fn every_text_is_readable_on_every_surface_that_it_meets() {
        for palette in [&LIGHT, &DARK] {
            assert!(contrast(palette.on_accent, palette.accent) >= 4.5);
            assert!(contrast(palette.outline, palette.page) >= 3.0);
            for tone in [
                Tone::Neutral,
                Tone::Accent,
                Tone::Working,
                Tone::Attention,
                Tone::Failed,
            ] {
                for surface in [palette.page, palette.card, palette.tint(tone)] {
                    for text in [palette.text, palette.secondary, palette.colour(tone)] {
                        assert!(contrast(text, surface) >= 4.5, "{text:?} on {surface:?}");
                    }
                }
            }
        }
    }
}
