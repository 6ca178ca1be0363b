//! The real binary's window on an X server of its own, with a mouse and a keyboard.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::neighbour::Neighbour;
use super::reader::{Node, Reader};

const DEADLINE: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The window opens at the top left, and fills a screen of this size.
const SCREEN: (i32, i32) = (1040, 760);

/// Ends its process when dropped, also when a test fails.
pub struct Owned(pub Child);

impl Drop for Owned {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            // SAFETY: a system call on a child that has not been reaped, so the id is still its own.
            unsafe { libc::kill(self.0.id().cast_signed(), libc::SIGTERM) };
        }
        self.0.wait().ok();
    }
}

/// Starts a server, and gives the line that it prints once it is listening.
pub fn serve(command: &mut Command) -> (Owned, String) {
    let started = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child = started.unwrap_or_else(|error| panic!("{command:?} is needed: {error}"));
    let mut line = String::new();
    let mut output = BufReader::new(child.stdout.take().expect("a pipe"));
    output
        .read_line(&mut line)
        .expect("the server's first line");
    assert!(!line.is_empty(), "{command:?} did not start");
    (Owned(child), line.trim().to_owned())
}

pub fn wait_until<T>(mut attempt: impl FnMut() -> Option<T>, failure: impl Fn() -> String) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(start.elapsed() < DEADLINE, "{}", failure());
        thread::sleep(POLL_INTERVAL);
    }
}

pub struct Window {
    app: Owned,
    reader: Reader,
    display: String,
    _servers: [Owned; 2],
    _sockets: TempDir,
}

impl Window {
    pub fn open(mut app: Command) -> Self {
        let screen = format!("{}x{}x24", SCREEN.0, SCREEN.1);
        let options = [
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-noreset",
            "-screen",
            "0",
            &screen,
        ];
        let (x_server, number) = serve(Command::new("Xvfb").args(options));
        let sockets = TempDir::new().expect("a scratch folder");
        let (bus, address) = serve(
            Command::new("dbus-daemon")
                .args(["--session", "--nofork", "--print-address"])
                .arg(format!(
                    "--address=unix:path={}/bus",
                    sockets.path().display()
                )),
        );
        let reader = Reader::connect(&address);
        let display = format!(":{number}");
        app.env("DISPLAY", &display)
            .env("DBUS_SESSION_BUS_ADDRESS", &address);
        app.env("WINIT_X11_SCALE_FACTOR", "1");
        let app = Owned(app.stdin(Stdio::null()).spawn().expect("the app starts"));
        let window = Self {
            app,
            reader,
            display,
            _servers: [x_server, bus],
            _sockets: sockets,
        };
        window.wait_for("GPU Ready");
        // No window manager is there to hand the window the keyboard.
        window.xdotool(&[
            "search",
            "--sync",
            "--onlyvisible",
            "--name",
            "GPU Ready",
            "windowfocus",
        ]);
        window
    }

    pub fn texts(&self) -> Vec<String> {
        self.reader
            .nodes()
            .into_iter()
            .map(|node| node.name)
            .collect()
    }

    pub fn shows(&self, part: &str) -> bool {
        self.texts().iter().any(|text| text.contains(part))
    }

    /// It shows no path or variable, and no sentence twice.
    #[track_caller]
    pub fn assert_plain(&self) {
        let mut nodes = self.reader.nodes();
        nodes.retain(|node| !node.is_group);
        let texts: Vec<&str> = nodes.iter().map(|node| node.name.as_str()).collect();
        assert_eq!(texts.iter().find(|it| it.contains(['/', '_', '$'])), None);
        let sentences = texts.iter().flat_map(|text| text.split(". "));
        let mut sentences = sentences.filter(|it| it.split(' ').count() > 5);
        let mut said = HashSet::new();
        assert_eq!(
            sentences.find(|it| !said.insert(it.trim_end_matches('.'))),
            None
        );
    }

    pub fn wait_for(&self, part: &str) {
        let failure = || format!("the window never showed {part:?}: {:#?}", self.texts());
        wait_until(|| self.shows(part).then_some(()), failure);
    }

    pub fn wait_for_focus(&self, name: &str) {
        let is_it = |node: &Node| node.is_focused && node.name == name;
        wait_until(
            || self.reader.nodes().into_iter().find(is_it),
            || format!("{name:?} never had the keyboard"),
        );
    }

    pub fn wait_for_choice(&self, name: &str) {
        let is_it = |node: &Node| node.is_chosen && node.name == name;
        wait_until(
            || self.reader.nodes().into_iter().find(is_it),
            || format!("{name:?} is not chosen"),
        );
    }

    /// Clicks the first control of this name, once it is enabled, in view and at rest.
    pub fn click(&self, name: &str) {
        let mut previous = None;
        let find = || {
            let nodes = self.reader.nodes();
            let node = nodes
                .iter()
                .find(|node| node.is_clickable && node.name == name)?;
            let centre = self.reader.centre(node)?;
            if previous.replace(centre) != Some(centre) {
                return None;
            }
            let wheel = match centre.1 {
                ..0 => "4",
                y if y >= SCREEN.1 => "5",
                _ => return Some(centre),
            };
            self.xdotool(&["mousemove", "1030", "400", "click", "--repeat", "3", wheel]);
            None
        };
        let (x, y) = wait_until(find, || {
            format!("no control {name:?} in {:#?}", self.texts())
        });
        self.xdotool(&["mousemove", &x.to_string(), &y.to_string(), "click", "1"]);
    }

    /// Replaces what the field holds.
    pub fn type_into(&self, field: &str, text: &str) {
        self.click(field);
        self.wait_for_focus(field);
        self.press("ctrl+a");
        self.xdotool(&["type", "--", text]);
        // On a busy machine, the next click could arrive in the same frame and take the keyboard.
        let typed = || {
            self.reader
                .nodes()
                .iter()
                .find(|node| node.is_focused)
                .and_then(|node| self.reader.text(node))
        };
        wait_until(
            || typed().filter(|typed| typed == text),
            || format!("{field:?} holds {:?}", typed()),
        );
    }

    pub fn neighbour(&self) -> Neighbour {
        Neighbour::connect(&self.display).expect("the display answers")
    }

    /// With `UPDATE_DOCS=1`, takes one of the guide's pictures.
    pub fn photograph(&self, name: &str) {
        if std::env::var_os("UPDATE_DOCS").is_some() {
            self.xdotool(&["mousemove", "100", "500"]);
            // The window is drawn a frame after the screen reader hears of a change.
            thread::sleep(Duration::from_secs(3));
            let path = crate::support::repository().join(format!("docs/images/{name}.png"));
            self.neighbour().save_screenshot(&path).unwrap();
        }
    }

    pub fn wait_for_clipboard(&self, part: &str) -> String {
        let copied = || {
            self.neighbour()
                .paste()
                .ok()
                .filter(|text| text.contains(part))
        };
        wait_until(copied, || {
            format!("{part:?} was never copied: {:?}", self.neighbour().paste())
        })
    }

    pub fn press(&self, keys: &str) {
        self.xdotool(&["key", keys]);
    }

    /// Closes the window as a user would, and waits for the process to end.
    pub fn close(mut self) -> ExitStatus {
        self.press("ctrl+q");
        let ended = || self.app.0.try_wait().expect("the app's status");
        wait_until(ended, || "the app outlived its window".to_owned())
    }

    fn xdotool(&self, arguments: &[&str]) {
        let status = Command::new("xdotool")
            .args(arguments)
            .env("DISPLAY", &self.display)
            .status();
        assert!(
            status.expect("xdotool is needed").success(),
            "xdotool {arguments:?}"
        );
    }
}
