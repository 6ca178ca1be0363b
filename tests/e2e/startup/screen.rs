//! An X server to start the app on, and what can be seen on it.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use image::{Rgb, RgbImage};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};

use crate::window::desktop::{Owned, serve, wait_until};

const SIZE: (u16, u16) = (1280, 900);
const PAGE: Rgb<u8> = Rgb([0xF5, 0xF6, 0xF8]);
const CARD: Rgb<u8> = Rgb([0xFF, 0xFF, 0xFF]);
const NARROWEST_CARD: usize = 300;
const LOWEST_CARD: usize = 40;

pub struct Screen {
    pub display: String,
    _server: Owned,
}

impl Screen {
    pub fn new() -> Self {
        let size = format!("{}x{}x24", SIZE.0, SIZE.1);
        let options = [
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-noreset",
            "-screen",
            "0",
            &size,
        ];
        let (server, number) = serve(Command::new("Xvfb").args(options));
        Self {
            display: format!(":{number}"),
            _server: server,
        }
    }

    pub fn start(&self, app: &mut Command) -> Owned {
        app.env("DISPLAY", &self.display)
            .env("WINIT_X11_SCALE_FACTOR", "1");
        Owned(app.spawn().expect("the app starts"))
    }

    /// Fills the screen with a compositor, whose socket is `wayland` in `folder`.
    pub fn start_weston(&self, folder: &Path) -> Owned {
        let mut weston = Command::new("weston");
        weston.args([
            "--backend=x11-backend.so",
            "--use-pixman",
            "--socket=wayland",
            "--no-config",
        ]);
        weston.args([
            format!("--width={}", SIZE.0),
            format!("--height={}", SIZE.1),
        ]);
        weston
            .arg("--idle-time=0")
            .env("XDG_RUNTIME_DIR", folder)
            .env("HOME", folder);
        let weston = self.start(weston.stderr(Stdio::null()));
        wait_until(
            || folder.join("wayland").exists().then_some(()),
            || "no Weston".to_owned(),
        );
        weston
    }

    pub fn picture(&self) -> RgbImage {
        let (connection, _) = x11rb::connect(Some(&self.display)).expect("the X server answers");
        let root = connection.setup().roots[0].root;
        let request = connection.get_image(ImageFormat::Z_PIXMAP, root, 0, 0, SIZE.0, SIZE.1, !0);
        let mut bytes = request
            .expect("a request")
            .reply()
            .expect("a screenshot")
            .data;
        for index in 0..bytes.len() / 4 {
            let [blue, green, red] = [bytes[index * 4], bytes[index * 4 + 1], bytes[index * 4 + 2]];
            (bytes[index * 3], bytes[index * 3 + 1], bytes[index * 3 + 2]) = (red, green, blue);
        }
        bytes.truncate(bytes.len() / 4 * 3);
        RgbImage::from_raw(SIZE.0.into(), SIZE.1.into(), bytes).expect("a whole screen")
    }

    /// Keeps the last screenshot as target/tmp/screenshots/NAME.png.
    pub fn wait_for(
        &self,
        name: &str,
        is_right: impl Fn(&RgbImage) -> bool,
        log: impl Fn() -> String,
    ) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots");
        fs::create_dir_all(&folder).expect("a folder for screenshots");
        let file = folder.join(format!("{name}.png"));
        let keep = |picture: RgbImage| picture.save(&file).expect("the screenshot is saved");
        let failure = || {
            keep(self.picture());
            format!("see {}\n{}", file.display(), log())
        };
        keep(wait_until(
            || Some(self.picture()).filter(&is_right),
            failure,
        ));
    }

    pub fn wait_for_cards(&self, name: &str, log: impl Fn() -> String) {
        self.wait_for(name, |picture| cards_with_text(picture) > 0, log);
    }

    /// Gives the keyboard to the window of this name, which no window manager is there to do.
    pub fn press(&self, window: &str, keys: &str) {
        let find = ["search", "--sync", "--onlyvisible", "--name", window];
        let mut xdotool = Command::new("xdotool");
        xdotool
            .args(find)
            .args(["windowfocus", "--sync"])
            .env("DISPLAY", &self.display);
        crate::support::succeed(&mut xdotool);
        self.xdotool(&["key", keys]);
    }

    pub fn xdotool(&self, arguments: &[&str]) {
        crate::support::succeed(
            Command::new("xdotool")
                .args(arguments)
                .env("DISPLAY", &self.display),
        );
    }
}

pub fn is_ink(pixel: &Rgb<u8>) -> bool {
    pixel.0.iter().all(|part| (0x10..0x70).contains(part))
}

/// A card is a run of rows that each have a wide white stretch, with the page on both sides.
pub fn cards_with_text(picture: &RgbImage) -> usize {
    let ink_in_card = |row: image::buffer::Pixels<'_, Rgb<u8>>| {
        let row: Vec<Rgb<u8>> = row.copied().collect();
        let is_page = |at: &usize| row[*at] == PAGE && row[*at + 1] == PAGE;
        let pages: Vec<usize> = (0..row.len() - 1).filter(is_page).collect();
        let card = (pages.windows(2).map(|ends| &row[ends[0]..ends[1]]))
            .find(|stretch| stretch.len() > NARROWEST_CARD && stretch.contains(&CARD))?;
        Some(card.iter().filter(|pixel| is_ink(pixel)).count())
    };
    let rows: Vec<Option<usize>> = picture.rows().map(ink_in_card).collect();
    (rows.split(Option::is_none))
        .filter(|card| card.len() > LOWEST_CARD && card.iter().flatten().sum::<usize>() > 200)
        .count()
}
