//! Ollama's systemd service: its variables, where they are set, and its journal.

use std::path::Path;
use std::time::Duration;

use super::{Server, log};
use crate::base::files::read_small_file;
use crate::machine::process::{Cancel, Environment, Job};
use crate::model::apps::ollama::{Log, Ollama, Service};
use crate::model::snapshot::{Fact, Origin};

const TIMEOUT: Duration = Duration::from_secs(10);
/// Each unit, with whether it is the user's own.
const UNITS: [(&str, bool); 3] = [
    ("ollama.service", false),
    ("snap.ollama.listener.service", false),
    ("ollama.service", true),
];
const PROPERTIES: &str = "--property=LoadState,ActiveState,InvocationID,ExecStart,Environment,\
                          UnsetEnvironment,\
                          EnvironmentFiles,FragmentPath,DropInPaths";

struct Tools<'a> {
    terminal: &'a Environment,
    cancel: &'a Cancel,
    is_users: bool,
}

impl Tools<'_> {
    /// What a systemd tool prints, if it succeeds. It gets none of the loader's settings.
    fn run(&self, tool: &str, arguments: &[&str]) -> Option<String> {
        let mut environment = self.terminal.clone();
        environment
            .variables
            .retain(|name, _| !name.to_string_lossy().starts_with("LD_"));
        let finished = Job::new(self.terminal.which(tool)?, &environment, TIMEOUT)
            .arguments(self.is_users.then_some("--user"))
            .arguments(["--no-pager"])
            .arguments(arguments)
            .run(self.cancel);
        finished.succeeded().then(|| finished.stdout_text())
    }
}

/// The one that is running, or else the first that exists.
pub(super) fn find(terminal: &Environment, cancel: &Cancel) -> Option<Server> {
    let mut stopped = None;
    for (unit, is_users) in UNITS {
        match read(
            unit,
            &Tools {
                terminal,
                cancel,
                is_users,
            },
        ) {
            Some(server) if server.facts.is_running => return Some(server),
            server => stopped = stopped.or(server),
        }
    }
    stopped
}

/// Reads lines such as `Environment=PATH=/usr/bin "NOTE=two words"` and
/// `ExecStart={ path=/usr/local/bin/ollama ; argv[]=/usr/local/bin/ollama serve ; ... }`.
fn read(unit: &str, tools: &Tools) -> Option<Server> {
    let shown = tools.run("systemctl", &["show", PROPERTIES, unit])?;
    let values = |name: &'static str| {
        shown
            .lines()
            .filter_map(move |line| line.strip_prefix(name)?.strip_prefix('='))
    };
    let value = |name| values(name).next().unwrap_or_default();
    if value("LoadState") != "loaded" {
        return None;
    }
    // `/etc/default/ollama (ignore_errors=yes)`
    let variable_files: Vec<&str> = values("EnvironmentFiles")
        .filter_map(|line| Some(line.rsplit_once(" (")?.0))
        .collect();
    let mut environment = Environment::default();
    let inline = shlex::split(value("Environment")).unwrap_or_default();
    let in_files = variable_files
        .iter()
        .flat_map(|file| assignments_in(Path::new(file)));
    for assignment in inline.into_iter().chain(in_files) {
        if let Some((name, value)) = assignment.split_once('=') {
            environment.set(name, value);
        }
    }
    for name in value("UnsetEnvironment").split(' ') {
        environment.remove(name);
    }
    let drop_ins = shlex::split(value("DropInPaths")).unwrap_or_default();
    let unit_files = [value("FragmentPath")]
        .into_iter()
        .chain(drop_ins.iter().map(String::as_str));
    let files: Vec<&str> = unit_files.chain(variable_files).collect();
    let origins = environment
        .recorded()
        .into_keys()
        .filter_map(|name| origin(name, &files));
    let service = Service {
        unit: unit.to_owned(),
        is_users: tools.is_users,
        origins: origins.collect(),
    };
    let program = value("ExecStart")
        .strip_prefix("{ path=")
        .and_then(|it| it.split(" ; ").next());
    let is_running = value("ActiveState") == "active";
    let facts = Ollama {
        program: program
            .filter(|it| it.ends_with("/ollama"))
            .unwrap_or_default()
            .to_owned(),
        service: Some(service),
        is_running,
        log: if is_running {
            journal(value("InvocationID"), tools)
        } else {
            Fact::Absent
        },
        ..Ollama::default()
    };
    Some(Server { facts, environment })
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['#', ';'])
}

/// Each `NAME=value` of an `EnvironmentFile`, without its quotes.
fn assignments_in(file: &Path) -> Vec<String> {
    let text = read_small_file(file).unwrap_or_default();
    let pairs = text
        .lines()
        .filter(|line| !is_comment(line))
        .filter_map(|it| it.split_once('='));
    pairs
        .map(|(name, value)| format!("{}={}", name.trim(), value.trim().trim_matches(['"', '\''])))
        .collect()
}

/// The last line that sets a variable, which is the one that counts.
fn origin(name: String, files: &[&str]) -> Option<Origin> {
    let sets_it = |line: &str| {
        let mut parts = line.split(['=', '"', '\'', ' ']);
        !is_comment(line) && parts.any(|part| part == name)
    };
    let (file, line) = files.iter().rev().find_map(|file| {
        let text = read_small_file(Path::new(file))?;
        let (line, _) = (1..)
            .zip(text.lines())
            .filter(|(_, line)| sets_it(line))
            .last()?;
        Some(((*file).to_owned(), line))
    })?;
    Some(Origin {
        setting: name,
        file,
        line,
    })
}

/// The log of the service's present run.
fn journal(invocation: &str, tools: &Tools) -> Fact<Log> {
    let this_run = format!("_SYSTEMD_INVOCATION_ID={invocation}");
    let lines = |selection: &str| {
        let text = tools.run(
            "journalctl",
            &["--quiet", "--output=cat", selection, &this_run],
        );
        text.filter(|text| !text.trim().is_empty())
    };
    // Requests can fill the log, and journalctl may have been built without --grep.
    match lines(&format!("--grep={}", log::TELLING_LINES)).or_else(|| lines("--lines=20000")) {
        Some(text) => Fact::Value(log::read(&text)),
        None => Fact::Unreadable("this account may not read the system's journal".to_owned()),
    }
}
