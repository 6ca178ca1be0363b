//! The window with no graphics library: egui, winit and our own rasteriser.

use std::cell::Cell;
use std::time::{Duration, Instant};

use egui::{Context, ViewportEvent, ViewportId, ViewportInfo};
use egui_winit::winit::application::ApplicationHandler;
use egui_winit::winit::event::WindowEvent;
use egui_winit::winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy};
use egui_winit::winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use egui_winit::winit::window::{Window, WindowId};
use egui_winit::{State, accesskit_winit};

use super::raster::Rasteriser;
use super::{Contents, Fallible, Watched, event_loop, title_bar, viewport, wayland, x11};
use crate::window::Start;
use crate::window::launch::link::Sign;
use crate::window::launch::{Overrides, Server};

const SHORTEST_REST: Duration = Duration::from_millis(10);

enum Event {
    RepaintAt(Instant),
    Reader(accesskit_winit::WindowEvent),
}

impl From<accesskit_winit::Event> for Event {
    fn from(event: accesskit_winit::Event) -> Self {
        Self::Reader(event.window_event)
    }
}

/// Returns when the window has closed and its work has reached a safe state.
pub fn run(server: Server, start: Start, overrides: Overrides) -> Result<(), String> {
    let event_loop = event_loop(server)?;
    let has_drawn = Cell::new(false);
    let mut handler = Handler {
        server,
        proxy: event_loop.create_proxy(),
        contents: Contents::new(start, overrides, &has_drawn),
        open: None,
        due: Some(Instant::now()),
        rested: Instant::now(),
        failure: None,
    };
    let ended = event_loop.run_app(&mut Watched::new(&mut handler, &has_drawn));
    // Once the window has been seen, the loop fails only when the desktop session has ended.
    let lost = ended
        .err()
        .filter(|_| !has_drawn.get())
        .map(|error| error.to_string());
    handler.failure.take().or(lost).map_or(Ok(()), Err)
}

struct Handler<'a> {
    server: Server,
    proxy: EventLoopProxy<Event>,
    contents: Contents<'a>,
    open: Option<Open>,
    due: Option<Instant>,
    /// The next frame waits for this, so an animation takes at most half a core from the tests.
    rested: Instant,
    failure: Option<String>,
}

enum Canvas {
    X11(Box<x11::Canvas>),
    Wayland(wayland::Canvas),
}

/// The window is last, since it must outlive all that holds its handles.
struct Open {
    canvas: Canvas,
    state: State,
    rasteriser: Rasteriser,
    info: ViewportInfo,
    window: Window,
}

impl Handler<'_> {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> Fallible {
        let context = Context::default();
        // Accessibility must be set up before the window is visible.
        let builder = viewport()
            .with_visible(false)
            .with_decorations(self.server == Server::X11);
        let window = egui_winit::create_window(&context, event_loop, &builder)?;
        let canvas = match window.window_handle()?.as_raw() {
            RawWindowHandle::Xlib(handle) => {
                let (connection, _) = x11rb::connect(None)?;
                Canvas::X11(Box::new(x11::Canvas::new(
                    connection,
                    handle.window.try_into()?,
                )?))
            }
            // SAFETY: `Open` drops the canvas before the window, and `exiting` drops both.
            _ => Canvas::Wayland(unsafe { wayland::Canvas::new(&window) }?),
        };
        let scale = Some(window.scale_factor() as f32);
        let mut state = State::new(
            context.clone(),
            ViewportId::ROOT,
            &window,
            scale,
            None,
            None,
        );
        state.init_accesskit(event_loop, &window, self.proxy.clone());
        let proxy = self.proxy.clone();
        context.set_request_repaint_callback(move |request| {
            if let Some(time) = Instant::now().checked_add(request.delay) {
                proxy.send_event(Event::RepaintAt(time)).ok();
            }
        });
        window.set_visible(true);
        self.contents.start(&context);
        let (rasteriser, info) = Default::default();
        self.open = Some(Open {
            canvas,
            state,
            rasteriser,
            info,
            window,
        });
        Ok(())
    }

    fn draw(&mut self, event_loop: &ActiveEventLoop) -> Fallible {
        let Some(Open {
            canvas,
            state,
            rasteriser,
            info,
            window,
        }) = &mut self.open
        else {
            return Ok(());
        };
        let (began, context) = (Instant::now(), state.egui_ctx().clone());
        egui_winit::update_viewport_info(info, &context, window, false);
        let mut input = state.take_egui_input(window);
        input.viewports.insert(ViewportId::ROOT, info.clone());
        let mut output = context.run_ui(input, |ui| {
            if self.server == Server::Wayland {
                title_bar::show(ui);
            }
            self.contents.show(ui);
        });
        rasteriser.update_textures(&mut output.textures_delta);
        state.handle_platform_output(window, output.platform_output);
        let size = window.inner_size();
        if size.width > 0 && size.height > 0 {
            let size = [size.width as usize, size.height as usize];
            let picture = rasteriser.paint(&context, output.shapes, size);
            window.pre_present_notify();
            match canvas {
                Canvas::X11(canvas) => canvas.show(&picture)?,
                Canvas::Wayland(canvas) => canvas.show(&picture)?,
            }
        }
        self.rested = Instant::now() + began.elapsed().max(SHORTEST_REST);
        let Some(asked) = output.viewport_output.remove(&ViewportId::ROOT) else {
            return Ok(());
        };
        state
            .egui_input_mut()
            .events
            .extend(title_bar::lost_release(&context, &asked.commands));
        let mut wishes = Vec::new();
        egui_winit::process_viewport_commands(&context, info, asked.commands, window, &mut wishes);
        if wishes
            .iter()
            .any(|wish| matches!(wish, egui_winit::ActionRequested::Paste))
        {
            let text = state.clipboard_text().filter(|text| !text.is_empty());
            let pasted = text.map(|text| egui::Event::Paste(text.replace("\r\n", "\n")));
            state.egui_input_mut().events.extend(pasted);
        }
        if info
            .events
            .drain(..)
            .any(|event| event == ViewportEvent::Close)
        {
            close(event_loop);
        }
        self.due = began.checked_add(asked.repaint_delay);
        Ok(())
    }

    fn repaint_at(&mut self, time: Instant) {
        self.due = Some(self.due.map_or(time, |due| due.min(time)));
    }

    fn stop_on_failure(&mut self, event_loop: &ActiveEventLoop, result: Fallible) {
        if let Err(error) = result {
            self.failure = Some(error.to_string());
            event_loop.exit();
        }
    }
}

fn close(event_loop: &ActiveEventLoop) {
    Sign::Closed.send();
    event_loop.exit();
}

impl ApplicationHandler<Event> for Handler<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let opened = self.open(event_loop);
        self.stop_on_failure(event_loop, opened);
    }

    fn user_event(&mut self, _: &ActiveEventLoop, event: Event) {
        use accesskit_winit::WindowEvent as Reader;
        let Some(Open { state, .. }) = &mut self.open else {
            return;
        };
        match event {
            Event::RepaintAt(time) => return self.repaint_at(time),
            Event::Reader(Reader::InitialTreeRequested) => state.egui_ctx().enable_accesskit(),
            Event::Reader(Reader::AccessibilityDeactivated) => state.egui_ctx().disable_accesskit(),
            Event::Reader(Reader::ActionRequested(request)) => {
                state.on_accesskit_action_request(request);
            }
        }
        self.repaint_at(Instant::now());
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(Open { state, window, .. }) = &mut self.open else {
            return;
        };
        let wants_frame = state.on_window_event(window, &event).repaint;
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => close(event_loop),
            WindowEvent::RedrawRequested => {
                let drawn = self.draw(event_loop);
                self.stop_on_failure(event_loop, drawn);
            }
            _ if wants_frame => self.repaint_at(Instant::now()),
            _ => {}
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let next = self.due.map(|due| due.max(self.rested));
        let is_due = next.is_some_and(|next| next <= Instant::now());
        if is_due && let Some(open) = &self.open {
            self.due = None;
            open.window.request_redraw();
        }
        let next = next.filter(|_| !is_due);
        event_loop.set_control_flow(next.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.open = None;
    }
}
