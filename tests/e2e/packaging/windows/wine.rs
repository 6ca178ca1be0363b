//! A fresh Windows 10 under Wine, whose wsl.exe, wslg.exe and shutdown.exe call the test.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::startup::screen::Screen;
use crate::support::{kept, repository, succeed};

pub const PROFILE: &str = "users/user";
pub const VERSION_KEY: &str = r"HKLM\Software\Microsoft\Windows NT\CurrentVersion";
const WSLG: &str = "Program Files/WSL/wslg.exe";

/// Wine takes some seconds and 700 MB to make one, so each test links to the files of this one.
static TEMPLATE: LazyLock<PathBuf> = LazyLock::new(|| {
    let (folder, screen) = (kept("wine"), Screen::new());
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(folder.join("home")).unwrap();
    let wine = || command(&folder, &screen, "wine");
    finish(wine().args(["wineboot", "--init"]));
    finish(wine().args(["winecfg", "-v", "win10"]));
    finish(wine().args(registry_edit(VERSION_KEY, "CurrentBuildNumber", "19045")));
    shut_down(&folder, &screen);
    let system = folder.join("drive_c/windows/system32");
    for (source, options, program) in [
        ("random.c", &["-shared"][..], "bcryptprimitives.dll"),
        ("as-user.c", &["-municode"], "as-user.exe"),
        ("relay.c", &["-municode"], "wsl.exe"),
        ("relay.c", &["-municode"], "shutdown.exe"),
        ("relay.c", &["-municode", "-mwindows"], "../../wslg.exe"),
    ] {
        let source = repository()
            .join("tests/e2e/packaging/windows")
            .join(source);
        let mut compiler = Command::new("x86_64-w64-mingw32-gcc");
        succeed(
            compiler
                .arg(source)
                .args(options)
                .arg("-o")
                .arg(system.join(program)),
        );
    }
    fs::create_dir(folder.join("drive_c/calls")).unwrap();
    folder
});

pub struct Wine {
    prefix: TempDir,
    pub screen: Screen,
}

/// A start of one of the stand-ins, which waits for its answer.
pub struct Call {
    stem: PathBuf,
    pub program: String,
    pub words: Vec<String>,
    /// All that follows the program, with its quotes.
    pub line: String,
    pub folder: String,
    pub wants_utf8: bool,
}

impl Wine {
    pub fn new() -> Self {
        let prefix = TempDir::new_in(TEMPLATE.parent().unwrap()).unwrap();
        let script = r#"cp -al drive_c "$0" && cp -a dosdevices .update-timestamp *.reg "$0""#;
        let mut copy = Command::new("sh");
        succeed(
            copy.args(["-c", script])
                .arg(prefix.path())
                .current_dir(&*TEMPLATE),
        );
        Self {
            prefix,
            screen: Screen::new(),
        }
    }

    pub fn command(&self, words: &[impl AsRef<OsStr>]) -> Command {
        let mut wine = command(self.prefix.path(), &self.screen, "wine");
        wine.args(words).current_dir(self.file(""));
        wine
    }

    /// Where a path on drive C lies for the test itself.
    pub fn file(&self, path: &str) -> PathBuf {
        self.prefix.path().join("drive_c").join(path)
    }

    pub fn install_wslg(&self) {
        fs::create_dir_all(self.file(WSLG).parent().unwrap()).unwrap();
        fs::hard_link(self.file("wslg.exe"), self.file(WSLG)).ok();
    }

    pub fn set_registry(&self, key: &str, name: &str, value: &str) {
        finish(&mut self.command(&registry_edit(key, name, value)));
    }

    pub fn next_call(&self) -> Option<Call> {
        let mut files = fs::read_dir(self.file("calls"))
            .unwrap()
            .flatten()
            .map(|it| it.path());
        let stem = files.find(|file| file.extension() == Some("call".as_ref()))?;
        let bytes = fs::read(&stem).unwrap();
        fs::remove_file(&stem).unwrap();
        let units = bytes.as_chunks().0.iter().map(|it| u16::from_le_bytes(*it));
        let text = String::from_utf16(&Vec::from_iter(units)).unwrap();
        let parts = Vec::from_iter(text.split_terminator('\0').map(str::to_owned));
        let (_, line) = parts[2].split_once(".exe").unwrap();
        Some(Call {
            stem,
            program: parts[3].rsplit('\\').next().unwrap().to_owned(),
            words: parts[4..].into(),
            line: line.trim_start_matches('"').trim().to_owned(),
            folder: parts[1].clone(),
            wants_utf8: parts[0] == "1",
        })
    }

    /// Ends every program of this Windows. The registry is kept.
    pub fn shut_down(&self) {
        shut_down(self.prefix.path(), &self.screen);
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        self.shut_down();
    }
}

impl Call {
    /// `input` exists once all of it has come. `output` and `errors` are printed at the end.
    pub fn file(&self, part: &str) -> PathBuf {
        self.stem.with_extension(part)
    }

    pub fn finish(&self, status: i32) {
        fs::write(self.file("status-draft"), status.to_string()).unwrap();
        fs::rename(self.file("status-draft"), self.file("status")).unwrap();
    }
}

fn command(prefix: &Path, screen: &Screen, program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_clear().stdin(Stdio::null()).envs([
        ("PATH", "/usr/bin:/bin"),
        ("USER", "user"),
        ("LANG", "C.UTF-8"),
        ("DISPLAY", &screen.display),
        ("WINEDEBUG", "-all"),
        (
            "WINEDLLOVERRIDES",
            "mscoree,mshtml=;winemenubuilder.exe=d;shutdown.exe=n",
        ),
    ]);
    command
        .env("WINEPREFIX", prefix)
        .env("HOME", kept("wine/home"));
    command
}

/// With no pipes, which Wine's services would keep open.
fn finish(command: &mut Command) {
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status();
    assert!(
        status.as_ref().is_ok_and(|it| it.success()),
        "{command:?}: {status:?}"
    );
}

/// It fails if that Windows has already stopped.
fn shut_down(prefix: &Path, screen: &Screen) {
    for option in ["--kill", "--wait"] {
        command(prefix, screen, "wineserver")
            .arg(option)
            .status()
            .unwrap();
    }
}

fn registry_edit<'a>(key: &'a str, name: &'a str, value: &'a str) -> [&'a str; 8] {
    ["reg", "add", key, "/v", name, "/d", value, "/f"]
}
