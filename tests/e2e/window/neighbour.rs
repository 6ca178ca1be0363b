//! Another program on the same display: it copies, pastes, drops files and takes screenshots.

use std::error::Error;
use std::path::Path;
use std::thread;

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    AtomEnum, ClientMessageEvent, ConnectionExt, CreateWindowAux, EventMask, ImageFormat, PropMode,
    SELECTION_NOTIFY_EVENT, SelectionNotifyEvent, SelectionRequestEvent, WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub struct Neighbour {
    connection: RustConnection,
    root: u32,
    window: u32,
}

impl Neighbour {
    pub fn connect(display: &str) -> Result<Self> {
        let (connection, screen) = RustConnection::connect(Some(display))?;
        let (root, window) = (
            connection.setup().roots[screen].root,
            connection.generate_id()?,
        );
        let (class, options) = (WindowClass::INPUT_ONLY, CreateWindowAux::new());
        connection
            .create_window(0, window, root, 0, 0, 1, 1, 0, class, 0, &options)?
            .check()?;
        Ok(Self {
            connection,
            root,
            window,
        })
    }

    /// Serves the text until the display is gone.
    pub fn copy(self, text: String) -> Result<()> {
        self.own("CLIPBOARD")?;
        thread::spawn(move || while self.answer(&text).is_ok() {});
        Ok(())
    }

    /// Empty while nothing has been copied.
    pub fn paste(&self) -> Result<String> {
        let (clipboard, kind) = (self.atom("CLIPBOARD")?, self.atom("UTF8_STRING")?);
        self.connection
            .convert_selection(self.window, clipboard, kind, kind, CURRENT_TIME)?
            .check()?;
        while !matches!(self.connection.wait_for_event()?, Event::SelectionNotify(_)) {}
        let text =
            self.connection
                .get_property(true, self.window, kind, AtomEnum::ANY, 0, 1 << 20)?;
        Ok(String::from_utf8(text.reply()?.value)?)
    }

    /// As https://www.freedesktop.org/wiki/Specifications/XDND/ says, on the window with the keyboard.
    pub fn drop_file(&self, path: &Path) -> Result<()> {
        const VERSION: u32 = 5 << 24;
        let target = self.connection.get_input_focus()?.reply()?.focus;
        let send = |name, data: [u32; 5]| -> Result<()> {
            let message = ClientMessageEvent::new(32, target, self.atom(name)?, data);
            Ok(self
                .connection
                .send_event(false, target, EventMask::NO_EVENT, message)?
                .check()?)
        };
        self.own("XdndSelection")?;
        send(
            "XdndEnter",
            [
                self.window,
                VERSION,
                self.atom("text/uri-list")?,
                NONE,
                NONE,
            ],
        )?;
        send(
            "XdndPosition",
            [
                self.window,
                0,
                0,
                CURRENT_TIME,
                self.atom("XdndActionCopy")?,
            ],
        )?;
        self.answer(&format!("file://{}\r\n", path.display()).replace(' ', "%20"))?;
        send("XdndDrop", [self.window, 0, CURRENT_TIME, 0, 0])?;
        // The app gives up if this window is gone before it has answered.
        let finished = self.atom("XdndFinished")?;
        while !matches!(self.connection.wait_for_event()?, Event::ClientMessage(it) if it.type_ == finished)
        {
        }
        Ok(())
    }

    pub fn save_screenshot(&self, path: &Path) -> Result<()> {
        let size = self.connection.get_geometry(self.root)?.reply()?;
        let (width, height) = (size.width, size.height);
        let picture =
            self.connection
                .get_image(ImageFormat::Z_PIXMAP, self.root, 0, 0, width, height, !0)?;
        let pixels = picture.reply()?.data;
        let pixels: Vec<_> = pixels.chunks(4).map(|it| [it[2], it[1], it[0]]).collect();
        super::palette::save(path, [width.into(), height.into()], &pixels);
        Ok(())
    }

    fn atom(&self, name: &str) -> Result<u32> {
        Ok(self
            .connection
            .intern_atom(false, name.as_bytes())?
            .reply()?
            .atom)
    }

    fn own(&self, selection: &str) -> Result<()> {
        let selection = self.atom(selection)?;
        Ok(self
            .connection
            .set_selection_owner(self.window, selection, CURRENT_TIME)?
            .check()?)
    }

    /// Waits for the next request for the selection.
    fn answer(&self, text: &str) -> Result<()> {
        let SelectionRequestEvent {
            time,
            requestor,
            selection,
            target,
            property,
            ..
        } = loop {
            if let Event::SelectionRequest(request) = self.connection.wait_for_event()? {
                break request;
            }
        };
        let connection = &self.connection;
        connection.change_property8(
            PropMode::REPLACE,
            requestor,
            property,
            target,
            text.as_bytes(),
        )?;
        let (response_type, sequence) = (SELECTION_NOTIFY_EVENT, 0);
        let notice = SelectionNotifyEvent {
            response_type,
            sequence,
            time,
            requestor,
            selection,
            target,
            property,
        };
        Ok(connection
            .send_event(false, requestor, EventMask::NO_EVENT, notice)?
            .check()?)
    }
}
