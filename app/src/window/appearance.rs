//! The zoom and the colours, which are remembered from one start to the next.

use std::sync::LazyLock;

use egui::{Context, Key, Modifiers, Theme, ThemePreference};
use gpu_ready_core::{load_preference, save_preference};

use super::task::Task;

const ZOOM_LEVELS: [f32; 8] = [0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0];
const ZOOM: &str = "zoom";
const THEME: &str = "theme";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Zoom(f32),
    Colours(ThemePreference),
}

/// The part of Windows' display scaling that WSL leaves to the program. Elsewhere it is 1.
pub fn display_scale() -> f32 {
    static SCALE: LazyLock<Option<f32>> = LazyLock::new(gpu_ready_core::missing_display_scale);
    SCALE.unwrap_or(1.0)
}

/// The user's own, on top of the display's scale.
pub fn zoom(context: &Context) -> f32 {
    (context.zoom_factor() / display_scale() * 100.0).round() / 100.0
}

pub fn smaller_zoom(context: &Context) -> Option<f32> {
    ZOOM_LEVELS
        .into_iter()
        .rfind(|level| *level < zoom(context))
}

pub fn larger_zoom(context: &Context) -> Option<f32> {
    ZOOM_LEVELS.into_iter().find(|level| *level > zoom(context))
}

/// Applies what the user chose last time. Colours that were never chosen follow the desktop.
pub fn restore(context: &Context) {
    // egui's own shortcuts go to sizes at which nothing can be read, and are not remembered.
    context.options_mut(|options| options.zoom_with_keyboard = false);
    let zoom = load_preference(ZOOM).and_then(|zoom| zoom.parse().ok());
    context.set_zoom_factor(
        zoom.filter(|zoom| ZOOM_LEVELS.contains(zoom))
            .unwrap_or(1.0)
            * display_scale(),
    );
    match load_preference(THEME).as_deref() {
        Some("dark") => context.set_theme(ThemePreference::Dark),
        Some("light") => context.set_theme(ThemePreference::Light),
        _ => follow_desktop(context),
    }
}

/// winit reports no system theme on Linux.
fn follow_desktop(context: &Context) {
    let themed = context.clone();
    Task::start(context, move || {
        if gpu_ready_core::prefers_dark() == Some(true) {
            themed.options_mut(|options| options.fallback_theme = Theme::Dark);
        }
        Ok::<_, String>(())
    });
}

pub fn shortcut(context: &Context) -> Option<Change> {
    let is_pressed = |key| context.input_mut(|input| input.consume_key(Modifiers::COMMAND, key));
    let zoom = if is_pressed(Key::Plus) || is_pressed(Key::Equals) {
        larger_zoom(context)
    } else if is_pressed(Key::Minus) {
        smaller_zoom(context)
    } else {
        is_pressed(Key::Num0).then_some(1.0)
    };
    zoom.map(Change::Zoom)
}

pub fn apply(context: &Context, change: Change) {
    let saved = match change {
        Change::Zoom(zoom) => {
            context.set_zoom_factor(zoom * display_scale());
            save_preference(ZOOM, &zoom.to_string())
        }
        Change::Colours(theme) => {
            context.set_theme(theme);
            let word = match theme {
                ThemePreference::Dark => "dark",
                ThemePreference::Light => "light",
                ThemePreference::System => {
                    follow_desktop(context);
                    "desktop"
                }
            };
            save_preference(THEME, word)
        }
    };
    if let Err(error) = saved {
        tracing::warn!(%error, "the appearance will not be remembered");
    }
}
