//! A message in a bare X11 window, for when no library that the real window needs can be loaded.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::Duration;

use egui::{Context, Frame, Pos2, RawInput, Rect, RichText, vec2};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt, CreateWindowAux, EventMask, PropMode, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use super::raster::{Picture, Rasteriser};
use super::{Fallible, x11};
use crate::window::theme::{self, PAGE_PADDING, Palette, Type};

const SIZE: [u16; 2] = [760, 440];
/// The key codes of Escape and Enter, which no layout moves.
const CLOSING_KEYS: [u8; 2] = [9, 36];
/// The server may be what has hung.
const PATIENCE: Duration = Duration::from_secs(20);

/// Returns when the user has closed it.
pub fn show(title: &'static str, advice: &str, details: &str) -> Fallible {
    let picture = paint(title, advice, details);
    let (connected, wait) = channel();
    let window = thread::spawn(move || display(title, &picture, &connected));
    if wait.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
        return Err("the X server does not answer".into());
    }
    window
        .join()
        .unwrap_or_else(|_| Err("the notice crashed".into()))
}

fn paint(title: &str, advice: &str, details: &str) -> Picture {
    let (context, mut rasteriser) = (Context::default(), Rasteriser::default());
    theme::install(&context);
    let screen = Rect::from_min_size(Pos2::ZERO, vec2(SIZE[0].into(), SIZE[1].into()));
    let input = RawInput {
        screen_rect: Some(screen),
        ..RawInput::default()
    };
    let mut output = context.run_ui(input, |ui| {
        let palette = Palette::of(ui);
        Frame::new().inner_margin(PAGE_PADDING).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = PAGE_PADDING;
            ui.label(RichText::new(title).font(Type::Verdict.font()));
            ui.label(format!("{advice}\n\nPress Enter to close this message."));
            ui.label(
                RichText::new(details)
                    .font(Type::Small.font())
                    .color(palette.secondary),
            );
        });
    });
    rasteriser.update_textures(&mut output.textures_delta);
    rasteriser.paint(&context, output.shapes, SIZE.map(usize::from))
}

fn display(title: &str, picture: &Picture, connected: &Sender<()>) -> Fallible {
    let (connection, screen) = x11rb::connect(None)?;
    connected.send(()).ok();
    let (window, screen) = (connection.generate_id()?, &connection.setup().roots[screen]);
    let settings = CreateWindowAux::new()
        .background_pixel(screen.white_pixel)
        .event_mask(EventMask::EXPOSURE | EventMask::KEY_PRESS);
    let ([width, height], class) = (SIZE, WindowClass::INPUT_OUTPUT);
    connection.create_window(
        0,
        window,
        screen.root,
        0,
        0,
        width,
        height,
        0,
        class,
        0,
        &settings,
    )?;
    let atom =
        |name: &[u8]| -> Fallible<u32> { Ok(connection.intern_atom(false, name)?.reply()?.atom) };
    let (protocols, close) = (atom(b"WM_PROTOCOLS")?, atom(b"WM_DELETE_WINDOW")?);
    connection.change_property32(
        PropMode::REPLACE,
        window,
        protocols,
        AtomEnum::ATOM,
        &[close],
    )?;
    let (name, text) = (AtomEnum::WM_NAME, AtomEnum::STRING);
    connection.change_property8(PropMode::REPLACE, window, name, text, title.as_bytes())?;
    connection.map_window(window)?;
    let canvas = x11::Canvas::new(connection, window)?;
    canvas.connection.flush()?;
    loop {
        match canvas.connection.wait_for_event()? {
            Event::Expose(_) => canvas.show(picture)?,
            Event::ClientMessage(_) => return Ok(()),
            Event::KeyPress(key) if CLOSING_KEYS.contains(&key.detail) => return Ok(()),
            _ => {}
        }
    }
}
