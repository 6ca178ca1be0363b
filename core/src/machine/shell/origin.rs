//! The file and line that a bad value came from.

use std::cell::LazyCell;
use std::fs;
use std::path::{Path, PathBuf};

use super::trace::{Line, Step, Trace, trace};
use super::{TerminalKind, User};
use crate::machine::process::Cancel;
use crate::model::snapshot::{Edit, Origin, Resource};

/// At most one for each change. A change that only adds something has none.
pub(crate) fn origins(edits: &[Edit], cancel: &Cancel) -> Vec<Origin> {
    User::current()
        .map(|user| origins_for(&user, edits, cancel))
        .unwrap_or_default()
}

pub(crate) fn origins_for(user: &User, edits: &[Edit], cancel: &Cancel) -> Vec<Origin> {
    let edits: Vec<&Edit> = edits.iter().filter(|edit| has_origin(edit)).collect();
    if edits.is_empty() {
        return Vec::new();
    }
    let mut names: Vec<&str> = edits.iter().filter_map(|edit| edit.variable()).collect();
    names.sort_unstable();
    names.dedup();
    let names = &names;
    let traces =
        TerminalKind::BOTH.map(|kind| LazyCell::new(move || trace(user, kind, names, cancel)));
    let mut origins = Vec::new();
    for edit in edits {
        let line = traces
            .iter()
            .find_map(|trace| match (edit, edit.variable()) {
                (Edit::Limit { resource, .. }, _) => limit_line(trace, *resource),
                (_, name) => (names.iter().position(|other| Some(*other) == name))
                    .and_then(|index| variable_line(user, trace, edit, index)),
            });
        let origin = line.map(|Line { file, number }| Origin {
            setting: edit.setting(),
            file: file.to_string_lossy().into_owned(),
            line: number,
        });
        origins.extend(origin.filter(|origin| !origins.contains(origin)));
    }
    origins
}

fn has_origin(edit: &Edit) -> bool {
    match edit {
        Edit::Set { replaces: None, .. } | Edit::Add { .. } => false,
        Edit::Limit { .. } => true,
        _ => edit.variable().is_some() && edit.has_valid_name(),
    }
}

fn bad_text(edit: &Edit) -> &str {
    match edit {
        Edit::Set {
            replaces: value, ..
        }
        | Edit::Unset { value, .. } => value.as_deref().unwrap_or_default(),
        Edit::Drop { entry, .. } | Edit::Replace { entry, .. } => entry,
        _ => "",
    }
}

fn variable_line(user: &User, trace: &Trace, edit: &Edit, index: usize) -> Option<Line> {
    let (name, bad) = (edit.variable()?, bad_text(edit));
    let last_value = &trace
        .steps
        .last()
        .and_then(|step| step.values[index].clone());
    let is_bad = |step: &Step| {
        let value = step.values[index].as_deref();
        match edit {
            Edit::Unset { value: None, .. } => value.is_some() && value == last_value.as_deref(),
            _ => edit.applied_to(value).as_deref() != value,
        }
    };
    // The start of the last unbroken run of steps that have the bad value.
    let good = trace.steps.iter().rposition(|step| !is_bad(step));
    let position = match good {
        Some(good) => Some(good + 1),
        // A desktop session hands on what the profile exported, so no step changes the value.
        None => trace.steps.iter().position(|step| assigns(step, name, bad)),
    };
    let so_far = position
        .and_then(|position| trace.steps.get(..=position))
        .unwrap_or_default();
    let lines = so_far.last().map_or(&[][..], |step| &step.lines);
    let with = |wanted: &str| lines.iter().find(|line| mentions(line, wanted)).cloned();
    // A helper such as `prepend /some/folder` assigns the variable, but its caller names the entry.
    let caller = || with(bad).or_else(|| fish_caller(user, lines.first()?, bad));
    (bad.len() > 4 && bad.contains(['/', '=']))
        .then(caller)
        .flatten()
        .or_else(|| lines.first().filter(|line| mentions(line, name)).cloned())
        .or_else(|| declared_line(user, trace, name, bad))
        .or_else(|| with(name))
        .or_else(|| indirect_line(so_far, name))
}

fn assigns(step: &Step, name: &str, bad: &str) -> bool {
    let starts_a_word = |before: &str| before.is_empty() || before.ends_with([' ', '\'']);
    (step.command.split_once(&format!("{name}=")))
        .is_some_and(|(before, value)| starts_a_word(before) && value.contains(bad))
        && step.lines.first().is_some_and(|line| mentions(line, bad))
}

/// fish does not say who called the function that assigned a variable.
fn fish_caller(user: &User, assignment: &Line, bad: &str) -> Option<Line> {
    let files = [
        assignment.file.clone(),
        user.config_home().join("fish/config.fish"),
    ];
    let mut files = files.into_iter().filter(|_| mentions(assignment, "$argv"));
    files.find_map(|file| last_line(file, |line| line.contains(bad)))
}

/// `export $(cat .env)`, or an `eval`, inside which the line numbers are not the file's.
fn indirect_line(steps: &[Step], name: &str) -> Option<Line> {
    let own_line = |step: &Step, command: &str| {
        let line = step
            .lines
            .first()
            .filter(|_| step.command.starts_with(command))?;
        mentions(line, command).then(|| line.clone())
    };
    let last = steps.last().filter(|step| step.command.contains(name))?;
    // bash reports each assignment of an `export` as one more step.
    let mut same_line = steps
        .iter()
        .rev()
        .take_while(|step| step.lines == last.lines);
    let export = same_line.find_map(|step| own_line(step, "export"));
    export.or_else(|| steps.iter().rev().find_map(|step| own_line(step, "eval")))
}

/// The last `ulimit -v 4000000` or `ulimit -Sv 4000000`, or zsh's `limit addressspace 4g`.
fn limit_line(trace: &Trace, resource: Resource) -> Option<Line> {
    let zsh_name = match resource {
        Resource::AddressSpace => "addressspace",
        Resource::Data => "datasize",
        Resource::Stack => "stacksize",
        Resource::OpenFiles => "descriptors",
        Resource::Processes => "maxproc",
        Resource::LockedMemory => "memorylocked",
        Resource::FileSize => "filesize",
        Resource::CpuTime => "cputime",
    };
    let sets_it = |step: &&Step| {
        let words: Vec<&str> = step.command.split_whitespace().collect();
        let is_option = |word: &str| {
            word.starts_with('-') && !word.starts_with("--") && word.contains(resource.option())
        };
        match words.as_slice() {
            ["ulimit", rest @ .., value] if !value.starts_with('-') => {
                rest.iter().any(|word| is_option(word))
                    || resource == Resource::FileSize
                        && rest.iter().all(|word| ["-S", "-H"].contains(word))
            }
            ["limit", .., name, _] => zsh_name.starts_with(name),
            _ => false,
        }
    };
    trace.steps.iter().rfind(sets_it)?.lines.first().cloned()
}

/// Searches the files that set variables without a shell running them.
fn declared_line(user: &User, trace: &Trace, name: &str, bad: &str) -> Option<Line> {
    let conda = trace
        .environment
        .as_ref()
        .and_then(|terminal| terminal.get("CONDA_PREFIX"));
    let mut files = Vec::new();
    for prefix in conda
        .into_iter()
        .chain(std::env::var("CONDA_PREFIX").as_deref().ok())
    {
        files.push(Path::new(prefix).join("conda-meta/state"));
        files.extend(last_first(&Path::new(prefix).join("etc/conda/env_vars.d")));
        files.extend(last_first(&Path::new(prefix).join("etc/conda/activate.d")));
    }
    let venv = std::env::var_os("VIRTUAL_ENV");
    files.extend(venv.map(|prefix| Path::new(&prefix).join("bin/activate")));
    files.push(user.config_home().join("fish/fish_variables"));
    files.extend(last_first(&user.config_home().join("environment.d")));
    files.push(user.home().join(".pam_environment"));
    files.extend(last_first(Path::new("/etc/environment.d")));
    files.push("/etc/environment".into());
    files.into_iter().find_map(|file| {
        // fish writes most punctuation as `\x2d`.
        let is_escaped = file.ends_with("fish_variables");
        last_line(file, |line| {
            let mut words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            words.any(|word| word == name) && (is_escaped || line.contains(bad))
        })
    })
}

fn last_line(file: PathBuf, is_wanted: impl Fn(&str) -> bool) -> Option<Line> {
    let text = read(&file)?;
    let is_code = |line: &str| !line.trim_start().starts_with('#');
    let found = (1..)
        .zip(text.lines())
        .filter(|(_, line)| is_code(line) && is_wanted(line));
    found.last().map(|(number, _)| Line { file, number })
}

/// Of a folder that is read in the order of its names, the last file wins.
fn last_first(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.sort_by(|first, second| second.cmp(first));
    files
}

fn mentions(line: &Line, wanted: &str) -> bool {
    let text = read(&line.file).unwrap_or_default();
    (1..)
        .zip(text.lines())
        .any(|(number, text)| number == line.number && text.contains(wanted))
}

/// A shell can also read from a pipe or a device, which would block here.
fn read(file: &Path) -> Option<String> {
    let bytes = file.is_file().then(|| fs::read(file).ok())??;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
