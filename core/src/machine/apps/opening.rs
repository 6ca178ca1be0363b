//! Starts an app as the user would, and watches where it runs.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use procfs::process::{FDTarget, Process};
use regex::Regex;
use rustix::process::{Pid, Signal, kill_process_group};

use super::option_files::{ini_value, position, read_text, split};
use super::paths::name_of;
use super::recognition::Packages;
use super::remembered::{Opened, Remembered};
use super::{InstalledApp, logs, running};
use crate::base::files::text;
use crate::base::{Error, Folders};
use crate::machine::environments::{default_interpreter, prefix_of};
use crate::machine::process::{Cancel, Environment, Job};
use crate::machine::vendors::VENDORS;
use crate::model::apps::habits::{Effect, Meaning};
use crate::model::diagnosis::AppActivity;
use crate::model::snapshot::Snapshot;

/// A page that an app serves on this computer.
pub(crate) struct Page {
    pub port: u16,
    /// Without the first slash. It may hold a token.
    pub path: String,
}

struct Start {
    words: Vec<String>,
    folder: PathBuf,
    environment: Environment,
}

impl InstalledApp {
    pub fn has_page(&self) -> bool {
        self.sighting
            .app
            .and_then(|app| app.open.as_ref())
            .is_some_and(|open| open.has_page)
    }

    /// Takes the output of a copy that GPU Ready opens.
    pub fn own_log(&self) -> Result<PathBuf, Error> {
        Ok(logs::own_file(&Folders::of_changes()?, &self.server_key()))
    }

    /// A kernel is served by the copy that runs its notebooks.
    fn server_key(&self) -> String {
        let mut server = self.clone();
        if let Some((_, host)) = &self.sighting.kernel {
            server.copy.location = text(&prefix_of(host));
        }
        server.key()
    }

    /// It outlives GPU Ready. `start` has the settings of a terminal or of a menu.
    pub fn open(&self, start: &Environment, cancel: &Cancel) -> Result<(), Error> {
        let Start {
            words,
            folder,
            mut environment,
        } = self.way_to_start(start, cancel)?;
        if self.has_page() {
            // Its address must reach the log at once, and only GPU Ready knows the browser on WSL.
            environment.set("PYTHONUNBUFFERED", "1");
            environment.set("BROWSER", "true");
        }
        let (folders, path) = (Folders::of_changes()?, self.own_log()?);
        folders.create(path.parent().unwrap_or(&folders.state))?;
        let log = File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o600)
            .open(&path);
        let job = Job::new(&words[0], &environment, Duration::MAX).arguments(&words[1..]);
        let id = (job
            .folder(&folder)
            .detach_into(log.map_err(Error::file("write", &path))?))
        .map_err(Error::file("start", &words[0]))?;
        let opened = identify(id.cast_signed());
        Remembered::update(|it| {
            it.opened
                .extend(opened.map(|opened| (self.server_key(), opened)))
        })
    }

    fn way_to_start(&self, start: &Environment, cancel: &Cancel) -> Result<Start, Error> {
        let name = &self.copy.name;
        let cannot = || Error::Refused(format!("GPU Ready does not know how to open {name}"));
        let in_folder = |words: Vec<String>, environment| Start {
            words,
            folder: self.folder.clone(),
            environment,
        };
        if let Some(program) = self.own_program() {
            let beside = crate::machine::environments::interpreter_under(&self.folder, start).ok();
            let facts = program.resolve(
                start,
                beside.or_else(|| default_interpreter(start)).as_deref(),
            )?;
            return Ok(in_folder(facts.command, start.clone()));
        }
        let app = self
            .sighting
            .app
            .filter(|_| self.copy.can_open)
            .ok_or_else(cannot)?;
        let open = app.open.as_ref().ok_or_else(cannot)?;
        if let Some(file) = &self.start_file {
            let (words, folder) = command_of(&file.path, start).ok_or_else(cannot)?;
            // Such a script often counts on an environment that the user has activated.
            let environment = self.activated(start, cancel);
            return Ok(Start {
                words,
                folder,
                environment,
            });
        }
        let script = open.script.as_ref().map(|script| self.folder.join(script));
        if let Some(script) = script.filter(|it| it.is_file() && self.copy.launcher.is_none()) {
            return Ok(in_folder(vec![shell(start), text(&script)], start.clone()));
        }
        let host = self.sighting.kernel.as_ref().map(|(_, host)| host);
        let python = host
            .or(self.interpreter.as_ref())
            .cloned()
            .unwrap_or_default();
        let packages = Packages::of(&python, start);
        let package = app
            .find
            .packages
            .iter()
            .find(|it| packages.find(it).is_some());
        let word = |word: &String| match word.as_str() {
            "{python}" => text(&python),
            "{program}" => self.copy.location.clone(),
            "{package}" => package.cloned().unwrap_or_default(),
            _ => word.replace("{prefix}", &text(&prefix_of(&python))),
        };
        let words = open.command.iter().map(word).chain(self.words()).collect();
        // A kernel gets its own variables from the app, and the other kernels must not.
        let environment = match app.notebooks {
            Some(_) => crate::machine::environments::activated(&python, start, cancel),
            None => self.environment(start, cancel),
        };
        let home = start.folder("HOME").filter(|_| open.in_home);
        Ok(Start {
            words,
            folder: home.unwrap_or_else(|| self.folder.clone()),
            environment,
        })
    }

    fn opened(&self) -> Option<Opened> {
        let opened = *Remembered::load().opened.get(&self.server_key())?;
        // Its session outlasts a start script that has ended, and no new process gets that id.
        identify(opened.id)
            .is_none_or(|now| now == opened)
            .then_some(opened)
    }

    /// Its processes, whoever started it.
    pub fn processes(&self, environment: &Environment) -> Vec<i32> {
        let by_name = self.running_now(environment).map(|it| it.id);
        let leaders = self.opened().map(|it| it.id).into_iter().chain(by_name);
        leaders.flat_map(running::family).collect()
    }

    fn running_now(&self, environment: &Environment) -> Option<running::Running> {
        let key = self.server_key();
        let is_this = |found: &super::recognition::Sighting| {
            let kind = found.app.map_or("", |app| &app.id);
            key == format!("{kind}:{}", crate::base::files::real_path(&found.location))
        };
        running::sightings(environment)
            .into_iter()
            .find(is_this)?
            .process
    }

    pub fn is_a_service(&self) -> bool {
        self.start_file
            .as_ref()
            .is_some_and(|it| name_of(&it.path).ends_with(".service"))
    }

    /// The address in its output, or else the port that it listens on.
    pub fn page(&self, processes: &[i32]) -> Option<Page> {
        static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"http://(?:127\.0\.0\.1|localhost|0\.0\.0\.0):(\d+)/?([\w/?=&.-]*)")
                .expect("the pattern is valid")
        });
        let ports = listening_ports(processes);
        let is_ours = self
            .opened()
            .is_some_and(|it| !running::family(it.id).is_empty());
        let output = logs::both_ends(&self.own_log().ok()?)
            .filter(|_| is_ours)
            .unwrap_or_default();
        let announced = ADDRESS.captures_iter(&output).find_map(|found| {
            let port = found[1].parse().ok().filter(|port| ports.contains(port))?;
            Some(Page {
                port,
                path: found[2].to_owned(),
            })
        });
        // Its output may still be to come, with a token that the page needs.
        let needs_output = is_ours && self.sighting.app.is_some_and(|app| app.notebooks.is_some());
        let port = ports.first().filter(|_| !needs_output);
        announced.or(port.map(|port| Page {
            port: *port,
            path: String::new(),
        }))
    }

    pub fn last_output(&self) -> String {
        let output = self.own_log().ok().and_then(|log| logs::both_ends(&log));
        crate::model::snapshot::Run::end_of(output.unwrap_or_default().trim(), 600).to_owned()
    }

    pub fn activity(&self, environment: &Environment, cancel: &Cancel) -> AppActivity {
        let processes = self.processes(environment);
        let Some(first) = processes.first() else {
            return AppActivity::NotRunning;
        };
        let options = self
            .running_now(environment)
            .map(|it| it.options)
            .unwrap_or_default();
        let known = self.sighting.app.into_iter().flat_map(|app| &app.options);
        let is_told_to = (known.filter(|it| it.effect == Effect::KeepsCpu))
            .any(|option| position(&options, &option.words).is_some());
        let log = self
            .sighting
            .app
            .and_then(|app| logs::read(app, &self.folder, &self.key(), environment));
        let log =
            log.filter(|log| is_written_since_start(Path::new(&log.file), *first) == Some(true));
        let says = |meaning| {
            log.as_ref()
                .is_some_and(|log| log.lines.contains_key(&meaning))
        };
        // Such an app may still open the card, only to read its name.
        if is_told_to || says(Meaning::OnProcessor) {
            return AppActivity::OnProcessor;
        }
        let mut cards = Snapshot::default();
        for vendor in VENDORS {
            vendor.read_cards(&mut cards, environment, None, cancel);
        }
        let mut holders = cards.gpus().iter().flat_map(|gpu| &gpu.processes);
        let frameworks = &self.copy.frameworks;
        // WSL lists no processes, so there only the log can tell.
        if says(Meaning::OnCard)
            || self.copy.unchosen.is_none()
                && holders.any(|it| processes.contains(&it.id.cast_signed()))
        {
            AppActivity::OnCard
        } else if !frameworks.is_empty()
            && frameworks.iter().all(|it| it.is_cpu_only)
            && self.copy.native.is_none()
        {
            AppActivity::OnProcessor
        } else {
            AppActivity::Running
        }
    }

    /// Asks a copy that GPU Ready opened to end. Tells whether there was one.
    pub fn close(&self) -> bool {
        let group = self.opened().and_then(|opened| Pid::from_raw(opened.id));
        group.is_some_and(|group| kill_process_group(group, Signal::TERM).is_ok())
    }
}

fn identify(id: i32) -> Option<Opened> {
    Some(Opened {
        id,
        start_ticks: Process::new(id).ok()?.stat().ok()?.starttime,
    })
}

fn shell(environment: &Environment) -> String {
    text(
        &environment
            .which("bash")
            .unwrap_or_else(|| "/bin/sh".into()),
    )
}

/// The words that start a service, a menu entry or a script, and the folder to run them in.
fn command_of(file: &Path, environment: &Environment) -> Option<(Vec<String>, PathBuf)> {
    let beside = file.parent()?.to_owned();
    match file.extension()?.to_str()? {
        "service" => {
            // Until it reloads, systemd starts a service as its file was before a fix.
            let words = [
                "/bin/sh".into(),
                "-c".into(),
                r#""$0" --user daemon-reload && exec "$0" --user start -- "$1""#.into(),
                text(&environment.which("systemctl")?),
                name_of(file),
            ];
            Some((words.into(), beside))
        }
        "desktop" => {
            let entry = read_text(file)?;
            let mut words = split(&ini_value(&entry, "Exec")?);
            words.retain(|word| !word.starts_with('%'));
            let folder = ini_value(&entry, "Path")
                .map(PathBuf::from)
                .filter(|it| it.is_dir());
            Some((words, folder.or(environment.folder("HOME"))?))
                .filter(|(words, _)| !words.is_empty())
        }
        _ => Some((vec![shell(environment), text(file)], beside)),
    }
}

/// Those of the first process come first, since its children may listen too, as kernels do.
fn listening_ports(processes: &[i32]) -> Vec<u16> {
    let tables = [procfs::net::tcp(), procfs::net::tcp6()];
    let mut sockets: Vec<_> = tables.into_iter().flatten().flatten().collect();
    sockets.retain(|socket| socket.state == procfs::net::TcpState::Listen);
    let files = processes
        .iter()
        .filter_map(|id| Process::new(*id).ok()?.fd().ok());
    let port = |target| {
        let socket = sockets
            .iter()
            .find(|it| matches!(target, FDTarget::Socket(inode) if inode == it.inode))?;
        Some(socket.local_address.port())
    };
    files
        .flatten()
        .flatten()
        .filter_map(|file| port(file.target))
        .collect()
}

fn is_written_since_start(file: &Path, process: i32) -> Option<bool> {
    let started = procfs::boot_time_secs().ok()?
        + identify(process)?.start_ticks / procfs::ticks_per_second();
    let written = fs::metadata(file)
        .ok()?
        .modified()
        .ok()?
        .duration_since(UNIX_EPOCH)
        .ok()?;
    Some(written.as_secs() >= started)
}
