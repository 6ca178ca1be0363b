//! Puts the screens in a window, with OpenGL or on the processor.

mod cpu;
mod notice;
mod opengl;
pub mod raster;
mod title_bar;
mod wayland;
mod x11;

use std::cell::Cell;
use std::error::Error;
use std::sync::RwLockWriteGuard;

pub use cpu::run as run_cpu;
use egui::{Context, Ui, ViewportBuilder};
use egui_winit::winit::application::ApplicationHandler;
use egui_winit::winit::event::{StartCause, WindowEvent};
use egui_winit::winit::event_loop::{ActiveEventLoop, EventLoop};
use egui_winit::winit::platform::wayland::EventLoopBuilderExtWayland;
use egui_winit::winit::platform::x11::EventLoopBuilderExtX11;
use egui_winit::winit::window::WindowId;
pub use notice::show as show_notice;
pub use opengl::run as run_opengl;

use super::app::App;
use super::launch::link::{Sign, answer_launches};
use super::launch::{Overrides, Server};
use super::{Start, appearance, fonts, task, theme};

const ICON: &[u8] = include_bytes!("../../../../resources/icon/gpu-ready.png");
const TITLE: &str = "GPU Ready";
/// WSLg matches a window to its Start menu entry by this name, which must have no dot.
const APP_ID: &str = "gpu-ready";

type Fallible<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

fn viewport() -> ViewportBuilder {
    let scale = appearance::display_scale();
    // Scaled up, the usual height would not fit on a laptop's screen.
    let height = if scale > 1.0 { 620.0 } else { 760.0 };
    let mut viewport = ViewportBuilder::default()
        .with_title(TITLE)
        .with_app_id(APP_ID)
        .with_inner_size([1040.0 * scale, height * scale])
        .with_min_inner_size([400.0, 320.0]);
    viewport.icon = eframe::icon_data::from_png_bytes(ICON).ok().map(Into::into);
    viewport
}

fn event_loop<T>(server: Server) -> Result<EventLoop<T>, String> {
    let mut builder = EventLoop::with_user_event();
    match server {
        Server::X11 => builder.with_x11(),
        Server::Wayland => builder.with_wayland(),
    };
    builder.build().map_err(|error| error.to_string())
}

/// What both renderers show. It outlives the window, so that the window is gone at once while a
/// fix finishes.
struct Contents<'a> {
    unstarted: Option<(Start, Overrides)>,
    app: Option<App>,
    has_drawn: &'a Cell<bool>,
}

impl<'a> Contents<'a> {
    fn new(start: Start, overrides: Overrides, has_drawn: &'a Cell<bool>) -> Self {
        Self {
            unstarted: Some((start, overrides)),
            app: None,
            has_drawn,
        }
    }

    /// Call once the window and its renderer are made.
    fn start(&mut self, context: &Context) {
        if let Some((start, overrides)) = self.unstarted.take() {
            drop(overrides);
            theme::install(context);
            fonts::install(context);
            answer_launches(context);
            self.app = Some(App::new(context, start));
        }
    }

    fn show(&mut self, ui: &mut Ui) {
        if let Some(app) = &mut self.app {
            app.show(ui);
            self.has_drawn.set(true);
        }
    }
}

/// Tells the watching process when each turn of the event loop begins and ends.
struct Watched<'a, H> {
    handler: &'a mut H,
    has_drawn: &'a Cell<bool>,
    held_work: Option<RwLockWriteGuard<'static, ()>>,
}

impl<'a, H> Watched<'a, H> {
    fn new(handler: &'a mut H, has_drawn: &'a Cell<bool>) -> Self {
        Self {
            handler,
            has_drawn,
            held_work: task::hold_back(),
        }
    }
}

impl<T: 'static, H: ApplicationHandler<T>> ApplicationHandler<T> for Watched<'_, H> {
    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        Sign::Busy.send();
        self.handler.new_events(event_loop, cause);
    }

    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.handler.resumed(event_loop);
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, event: T) {
        self.handler.user_event(event_loop, event);
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        self.handler.window_event(event_loop, id, event);
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        self.handler.about_to_wait(event_loop);
        // Until the first frame, waiting is no better than hanging.
        if self.has_drawn.get() {
            drop(self.held_work.take());
            Sign::Shown.send();
            Sign::Idle.send();
        }
    }

    fn exiting(&mut self, event_loop: &ActiveEventLoop) {
        Sign::Busy.send();
        self.handler.exiting(event_loop);
        Sign::Idle.send();
    }
}
