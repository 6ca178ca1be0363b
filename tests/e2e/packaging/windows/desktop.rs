//! Someone at a Windows with WSL. Calls of wsl.exe are answered whenever the test waits, and their
//! Linux commands really run.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use super::computer::Computer;
use super::wine::{Call, PROFILE, Wine};
use super::wsl::{Edition, Reply, Wsl};
use crate::packaging::{copy_program, printed};
use crate::startup::screen::Screen;
use crate::support::{kept, repository, succeed};
use crate::window::desktop::{Owned, wait_until};

pub const DOWNLOAD: &str = "users/user/Zoë & Co (1)";
pub const PROGRAM: &str = "Start GPU Ready.exe";
pub const BATCH: &str = "If Windows blocks it.cmd";

/// The files of the zip, around the debug build of the Linux app, which spares a release build.
static FILES: LazyLock<PathBuf> = LazyLock::new(|| {
    let (folder, sources) = (kept("windows-download"), repository().join("packaging"));
    fs::remove_dir_all(&folder).ok();
    let program = printed(Command::new(sources.join("build")).arg("--only-exe"));
    copy_program(program.trim(), &folder.join(PROGRAM));
    let batch = fs::read_to_string(sources.join("windows/launcher.cmd")).unwrap();
    fs::write(folder.join(BATCH), batch.replace('\n', "\r\n")).unwrap();
    copy_program(
        sources.join("windows/install.sh"),
        &folder.join("files/install.sh"),
    );
    let app = folder.join("gpu-ready/bin/gpu-ready");
    copy_program(env!("CARGO_BIN_EXE_gpu-ready"), &app);
    let script = "mkdir gpu-ready/lib gpu-ready/share; ln -s bin/gpu-ready gpu-ready
        tar -c gpu-ready --remove-files | gzip -1 >files/gpu-ready.tar.gz";
    succeed(
        Command::new("sh")
            .args(["-ec", script])
            .current_dir(&folder),
    );
    folder
});

pub struct Desktop {
    /// What wslg.exe started, and in which distribution.
    windows: Vec<(usize, Owned)>,
    pub wsl: Wsl,
    pub computer: Computer,
    pub wine: Wine,
    /// Where Linux windows appear.
    pub wslg: Screen,
    /// The command line of each start of wslg.exe.
    pub opened: Vec<String>,
    pub restarts_of_windows: u32,
    program: Option<Owned>,
    dialogs_seen: usize,
}

impl Desktop {
    pub fn new(wsl: Wsl) -> Self {
        let desktop = Self {
            windows: Vec::new(),
            wsl,
            computer: Computer::new(),
            wine: Wine::new(),
            wslg: Screen::new(),
            opened: Vec::new(),
            restarts_of_windows: 0,
            program: None,
            dialogs_seen: 0,
        };
        if desktop.wsl.edition == Edition::Current {
            desktop.wine.install_wslg();
        }
        let download = desktop.wine.file(DOWNLOAD);
        succeed(Command::new("cp").arg("-al").arg(&*FILES).arg(download));
        desktop
    }

    pub fn double_click(&mut self) {
        self.start(&[&downloaded(PROGRAM)]);
    }

    pub fn start(&mut self, words: &[&str]) {
        self.start_elevated(&[&["as-user.exe"], words].concat());
    }

    /// What it prints is kept for [`Self::printed`].
    pub fn start_elevated(&mut self, words: &[&str]) {
        let output = File::create(self.wine.file("printed")).unwrap();
        let mut command = self.wine.command(words);
        let started = command.stdout(output).stderr(Stdio::null()).spawn();
        self.program = Some(Owned(started.unwrap()));
    }

    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.wine.file("printed")).unwrap()).into_owned()
    }

    pub fn exit_status(&mut self) -> i32 {
        let ended = self.wait(|it| it.program.as_mut().unwrap().0.try_wait().unwrap());
        ended.code().unwrap()
    }

    /// Waits for the next dialog, keeps a screenshot under this name, and presses the keys.
    #[track_caller]
    pub fn answer(&mut self, name: &str, heading: &str, keys: &[&str]) {
        let shown = self.wait(|it| it.dialogs().into_iter().nth(it.dialogs_seen));
        assert!(shown.contains(heading), "{}", self.log());
        self.dialogs_seen += 1;
        self.photograph(name);
        for key in keys {
            self.wine.screen.press("^GPU Ready$", key);
        }
    }

    pub fn click_first_choice(&self) {
        let words = "search --onlyvisible --name ^GPU.Ready$ mousemove --window %1 200 95 click 1";
        self.wine.screen.xdotool(&Vec::from_iter(words.split(' ')));
    }

    pub fn photograph(&self, name: &str) {
        let screen = &self.wine.screen;
        screen.xdotool(&["search", "--sync", "--onlyvisible", "--name", "^GPU Ready$"]);
        // Its parts are drawn one by one.
        thread::sleep(Duration::from_millis(700));
        let is_drawn = |picture: &image::RgbImage| picture.pixels().any(|it| it.0 == [0xff; 3]);
        screen.wait_for(&format!("windows-{name}"), is_drawn, || self.log());
    }

    pub fn dialogs(&self) -> Vec<String> {
        let log = self.log();
        let shown = log.lines().filter_map(|line| line.strip_prefix("Shown: "));
        shown.map(str::to_owned).collect()
    }

    /// The command line of the Linux window with this number, once it has been opened.
    pub fn window(&mut self, number: usize) -> String {
        self.wait(|it| it.opened.get(number - 1).cloned())
    }

    /// Signs in again afterwards.
    pub fn restart_windows(&mut self) {
        self.wine.shut_down();
        self.windows.clear();
        self.wsl.restart_windows();
        self.start(&[]);
    }

    pub fn wait<T>(&mut self, attempt: impl Fn(&mut Self) -> Option<T>) -> T {
        let log = self.log_file();
        let serve_and_attempt = || {
            while let Some(call) = self.wine.next_call() {
                let status = self.serve(&call);
                call.finish(status);
            }
            attempt(self)
        };
        wait_until(serve_and_attempt, || read(&log))
    }

    fn serve(&mut self, call: &Call) -> i32 {
        let mut words = Vec::from_iter(call.words.iter().map(String::as_str));
        match call.program.as_str() {
            "shutdown.exe" => {
                assert_eq!(call.line, "/r /t 0");
                self.restarts_of_windows += 1;
                return 0;
            }
            // It hands the rest of its command line to a login shell as it stands.
            "wslg.exe" => {
                words.truncate(if words[0] == "-d" { 2 } else { 0 });
                let (_, command) = call.line.split_once(" -- ").unwrap();
                words.extend(["--exec", "bash", "-lc", command]);
                self.opened.push(call.line.clone());
            }
            _ => {}
        }
        // WSL strips no quotes from a name.
        assert!(!call.line.starts_with("-d \""), "{}", call.line);
        let reply = self.wsl.call(&words, call.wants_utf8);
        (self.windows).retain(|(index, _)| self.wsl.distributions[*index].is_running);
        if self.wsl.edition == Edition::Current {
            self.wine.install_wslg();
        }
        match reply {
            Reply::Own(status, output) => {
                fs::write(call.file("output"), output).unwrap();
                status
            }
            Reply::Linux(index, words) => self.run_in_linux(index, words, call),
        }
    }

    fn run_in_linux(&mut self, index: usize, mut words: Vec<String>, call: &Call) -> i32 {
        let distribution = &self.wsl.distributions[index];
        if distribution.has_account {
            let as_user = ["unshare", "--map-user=1000", "--map-group=1000"];
            words.splice(..0, as_user.map(String::from));
        }
        let mut command = self.computer.command(&words);
        command.env("WSL_DISTRO_NAME", &distribution.name);
        if !read(&self.config()).contains("\nguiApplications=false") {
            command.env("DISPLAY", &self.wslg.display);
        }
        let file = |part| File::create(call.file(part)).unwrap();
        command.stdout(file("output")).stderr(file("errors"));
        if call.program == "wslg.exe" {
            self.windows.push((index, self.wslg.start(&mut command)));
            return 0;
        }
        // WSL starts it in the folder of the Windows program that asked.
        if call.folder.contains(&DOWNLOAD.replace('/', "\\")) {
            let (_, path) = call.folder.split_once(":\\").unwrap();
            command.current_dir(self.wine.file(&path.replace('\\', "/")));
        }
        let mut child = Owned(command.stdin(Stdio::piped()).spawn().unwrap());
        let feed_and_look = || {
            if let Some(mut pipe) = child.0.stdin.take_if(|_| call.file("input").exists()) {
                pipe.write_all(&fs::read(call.file("input")).unwrap()).ok();
            }
            child.0.try_wait().unwrap()
        };
        wait_until(feed_and_look, || call.line.clone())
            .code()
            .unwrap()
    }

    pub fn config(&self) -> PathBuf {
        self.wine.file(PROFILE).join(".wslconfig")
    }

    fn log(&self) -> String {
        read(&self.log_file())
    }

    /// Wine 8 and later ones differ in where they keep temporary files.
    fn log_file(&self) -> PathBuf {
        let profile = self.wine.file(PROFILE);
        let folders = ["Temp", "AppData/Local/Temp"].map(|folder| profile.join(folder));
        let folder = folders.iter().find(|folder| folder.exists()).unwrap();
        folder.join("gpu-ready-windows.log")
    }
}

pub fn downloaded(file: &str) -> String {
    format!("C:/{DOWNLOAD}/{file}").replace('/', "\\")
}

pub fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_default()
}
