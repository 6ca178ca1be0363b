//! The apps among this user's running programs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use procfs::process::{Process, all_processes};

use super::paths::name_of;
use super::recognition::{self, Sighting};
use crate::machine::process::{Environment, JOB_VARIABLE};
use crate::model::apps::{self, App};

#[derive(Clone)]
pub(super) struct Running {
    pub id: i32,
    /// What follows the app's own name in its command.
    pub options: Vec<String>,
}

pub(super) fn sightings(environment: &Environment) -> Vec<Sighting> {
    let processes = all_processes().into_iter().flatten().flatten();
    processes
        .filter_map(|it| recognise(&it, environment))
        .collect()
}

fn recognise(process: &Process, environment: &Environment) -> Option<Sighting> {
    let words = process.cmdline().ok()?;
    let (first, is_python) = (
        words.first()?,
        name_of(words.first()?.as_ref()).starts_with("python"),
    );
    // Python's own options come before its script or module.
    let start = match is_python {
        true => 1 + words[1..].iter().position(|word| !word.starts_with('-'))?,
        false => 0,
    };
    let name = name_of(words[start].as_ref());
    let is_named = |app: &App| match is_python {
        true => app.find.entry.as_ref() == Some(&name) || app.find.commands.contains(&name),
        false => app.find.programs.contains(&name),
    };
    apps::all().find(|app| is_named(app))?;
    let own = Environment {
        variables: process.environ().ok()?.into_iter().collect(),
        ..Environment::default()
    };
    // One with another home is another user's or a container's. A job is one of our own tests.
    let home = |of: &Environment| of.variables.get(OsStr::new("HOME")).cloned();
    let is_ours = process.uid().ok()? == rustix::process::geteuid().as_raw();
    if !is_ours || home(&own) != home(environment) || own.contains(JOB_VARIABLE) {
        return None;
    }
    let folder = process.cwd().ok()?;
    let found = if is_python {
        // The kernel's link to the program has lost the venv, which the command still names.
        let interpreter = locate(first, &folder, &own)?;
        let script: PathBuf = folder.join(&words[start]).components().collect();
        let of_folder = recognition::in_folder(script.parent()?);
        let of_packages = || recognition::in_environment(&interpreter, environment);
        let found =
            (of_folder.into_iter().chain(of_packages())).find(|it| it.app.is_some_and(is_named))?;
        Sighting {
            interpreter: Some(interpreter),
            ..found
        }
    } else {
        recognition::as_program(&locate(first, &folder, &own)?)?
    };
    let options = words[start + 1..].to_vec();
    Some(Sighting {
        process: Some(Running {
            id: process.pid,
            options,
        }),
        ..found
    })
}

fn locate(command: &str, folder: &Path, environment: &Environment) -> Option<PathBuf> {
    match command.contains('/') {
        true => Some(folder.join(command).components().collect()),
        false => environment.which(command),
    }
}

/// A process and all that it has started.
pub(super) fn family(id: i32) -> Vec<i32> {
    let processes = all_processes().into_iter().flatten().flatten();
    let stats = processes.filter_map(|it| it.stat().ok());
    let living: Vec<_> = stats.filter(|stat| stat.state != 'Z').collect();
    let leads = living.iter().filter(|it| it.pid == id || it.session == id);
    let mut family: Vec<i32> = leads.map(|it| it.pid).collect();
    while let Some(child) =
        (living.iter()).find(|it| family.contains(&it.ppid) && !family.contains(&it.pid))
    {
        family.push(child.pid);
    }
    family
}
