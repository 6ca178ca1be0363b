//! The window as eframe draws it.

use std::cell::Cell;

use egui::{Ui, Visuals};

use super::{APP_ID, Contents, Watched, event_loop, viewport};
use crate::window::Start;
use crate::window::launch::link::Sign;
use crate::window::launch::{Overrides, Server};

struct Native<'a, 'b>(&'a mut Contents<'b>);

impl eframe::App for Native<'_, '_> {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.0.show(ui);
        if ui.input(|input| input.viewport().close_requested()) {
            Sign::Closed.send();
        }
    }

    fn clear_color(&self, visuals: &Visuals) -> [f32; 4] {
        visuals.panel_fill.to_normalized_gamma_f32()
    }
}

/// Returns when the window has closed and its work has reached a safe state.
pub fn run(start: Start, overrides: Overrides) -> Result<(), String> {
    let event_loop = event_loop(Server::X11)?;
    let has_drawn = Cell::new(false);
    let mut contents = Contents::new(start, overrides, &has_drawn);
    let shown = &mut contents;
    let create: eframe::AppCreator<'_> = Box::new(move |creation| {
        shown.start(&creation.egui_ctx);
        Ok(Box::new(Native(shown)))
    });
    let options = eframe::NativeOptions {
        viewport: viewport(),
        dithering: false,
        ..Default::default()
    };
    let mut handler = eframe::create_native(APP_ID, options, create, &event_loop);
    let ended = event_loop.run_app(&mut Watched::new(&mut handler, &has_drawn));
    // Once the window has been seen, the loop fails only when the desktop session has ended.
    if has_drawn.get() {
        return Ok(());
    }
    Err(ended.map_or_else(
        |error| error.to_string(),
        |()| "OpenGL drew nothing.".to_owned(),
    ))
}
