//! Every app on the machine, from files and the list of processes. None of them is run.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::installed::InstalledApp;
use super::option_files::OptionsFile;
use super::paths::{expand, is_same, name_of};
use super::recognition::{self, Packages, Sighting};
use super::remembered::Remembered;
use super::search::{self, Hit, letters};
use super::{launchers, running};
use crate::base::{Error, fingerprint};
use crate::machine::environments::{self, identity, interpreter_of, kernels, prefix_of};
use crate::machine::process::{Cancel, Environment, both};
use crate::machine::program::Program;
use crate::model::apps::found::AppCopy;
use crate::model::apps::habits::Format;
use crate::model::apps::{self, App};
use crate::model::snapshot::Host;
use crate::model::wording;

/// `more` are Pythons to list as apps of their own, where no app works in them.
pub(crate) fn discover(
    environment: &Environment,
    more: &[PathBuf],
    cancel: &Cancel,
) -> Vec<InstalledApp> {
    let remembered = Remembered::load();
    let (hits, mut sightings) = both(
        || (environment.folder("HOME")).map_or_else(Vec::new, |home| search::under(&home, cancel)),
        || known_places(environment, &remembered),
    );
    let kernels = kernels::find(environment);
    let mut prefixes = environments::managed_prefixes(environment);
    for hit in hits {
        match hit {
            Hit::Folder(folder) => sightings.extend(recognition::in_folder(&folder)),
            Hit::Program(program) => sightings.extend(recognition::as_program(&program)),
            Hit::Environment(prefix) => prefixes.push(prefix),
        }
    }
    prefixes.retain(|prefix| prefix.is_dir());
    sightings.extend(prefixes.iter().flat_map(|it| recognition::programs_in(it)));
    let mut pythons = environments::own_interpreters(environment);
    pythons.extend(kernels.iter().map(|kernel| kernel.interpreter.clone()));
    pythons.extend(prefixes.iter().filter_map(|prefix| interpreter_of(prefix)));
    let mut seen = std::collections::BTreeSet::new();
    pythons.retain(|python| seen.insert(identity(python)));
    sightings.extend(
        pythons
            .iter()
            .flat_map(|it| recognition::in_environment(it, environment)),
    );
    let portable = sightings
        .iter()
        .flat_map(|it| launchers::around(&it.location, environment));
    sightings.extend(portable.collect::<Vec<_>>());
    let mut sightings = merged(sightings);
    add_kernels(&mut sightings, kernels);
    let mut found = read_all(sightings, &pythons, environment);
    for python in more {
        let covers = |app: &InstalledApp| app.copy.can_test() || app.copy.damage.is_some();
        if !found.iter().any(|app| app.works_in(python) && covers(app)) {
            found.push(InstalledApp::read(bare_environment(python), environment));
        }
    }
    // A kernel is of interest only for its work on the card.
    found.retain(|app| app.sighting.kernel.is_none() || app.copy.can_test());
    found.sort_by_cached_key(|app| (app.copy.kind.is_none(), app.copy.kind.clone(), app.key()));
    tell_apart(&mut found);
    for app in &mut found {
        app.copy.is_ignored = remembered.ignored.contains(&app.key());
        app.copy.last_worked = remembered.last_worked.get(&app.key()).cloned();
    }
    found
}

fn known_places(environment: &Environment, remembered: &Remembered) -> Vec<Sighting> {
    let places = apps::all().flat_map(|app| &app.find.places);
    let places = places.map(|place| expand(place, Path::new("/"), environment));
    let programs = apps::all().flat_map(|app| &app.find.programs);
    let added = remembered.added.iter().flat_map(|path| {
        let found = chosen(path, environment).unwrap_or_else(|_| vec![Sighting::of(None, path)]);
        (found.into_iter()).map(|it| Sighting {
            is_added: true,
            is_registered: true,
            ..it
        })
    });
    let is_there = |path: &PathBuf| path.symlink_metadata().is_ok();
    (launchers::sightings(environment).into_iter())
        .chain(running::sightings(environment))
        .chain(added)
        .chain(
            (programs.filter_map(|name| environment.which(name)))
                .chain(places.filter(is_there))
                .flat_map(|path| recognition::at(&path, environment)),
        )
        .collect()
}

/// What the user means by a path: a known app, a Python environment or a program of their own.
fn chosen(path: &Path, environment: &Environment) -> Result<Vec<Sighting>, Error> {
    path.metadata().map_err(Error::file("find", path))?;
    let is_entry = apps::all().any(|app| {
        let script = app.open.as_ref().and_then(|open| open.script.as_ref());
        app.find
            .entry
            .iter()
            .chain(script)
            .any(|it| *it == name_of(path))
    });
    let around = path
        .parent()
        .filter(|_| is_entry)
        .and_then(recognition::in_folder);
    let mut found = around.map_or_else(|| recognition::at(path, environment), |it| vec![it]);
    if found.is_empty() && path.is_dir() {
        let below = search::under(path, &Cancel::default()).into_iter();
        found.extend(below.filter_map(|hit| match hit {
            Hit::Folder(folder) => recognition::in_folder(&folder),
            Hit::Program(program) => recognition::as_program(&program),
            Hit::Environment(_) => None,
        }));
    }
    if !found.is_empty() {
        Ok(merged(found))
    } else if path.is_dir() {
        Ok(vec![bare_environment(&environments::interpreter_under(
            path,
            environment,
        )?)])
    } else if name_of(path).starts_with("python") && path.extension() != Some("py".as_ref()) {
        Ok(vec![bare_environment(path)])
    } else {
        let python = environments::default_interpreter(environment);
        Program::from_file(path, "", None)?.resolve(environment, python.as_deref())?;
        Ok(vec![Sighting::of(None, path)])
    }
}

fn bare_environment(python: &Path) -> Sighting {
    Sighting {
        interpreter: Some(python.to_owned()),
        ..Sighting::of(None, &prefix_of(python))
    }
}

fn kind(app: Option<&App>) -> Option<&str> {
    app.map(|app| app.id.as_str())
}

fn merged(sightings: Vec<Sighting>) -> Vec<Sighting> {
    let mut copies: Vec<Sighting> = Vec::new();
    for sighting in sightings {
        let is_same_copy = |copy: &&mut Sighting| {
            kind(copy.app) == kind(sighting.app)
                && (copy.app.is_some_and(|app| app.has_own_judge)
                    || is_same(&copy.location, &sighting.location)
                    || copy.package.is_some() && copy.package == sighting.package)
        };
        match copies.iter_mut().find(is_same_copy) {
            Some(copy) => copy.merge(sighting),
            None => copies.push(sighting),
        }
    }
    copies
}

/// Any copy of the notebook app runs every kernel. Registering one is the user's own doing.
fn add_kernels(sightings: &mut Vec<Sighting>, kernels: Vec<kernels::Kernel>) -> Option<()> {
    let (app, _) = apps::for_notebooks()?;
    let is_host = |it: &&Sighting| kind(it.app) == Some(&app.id);
    let hosts = sightings.iter().filter(is_host);
    let host = hosts.min_by_key(|it| it.process.is_none())?.clone();
    for kernel in kernels {
        let prefix = prefix_of(&kernel.interpreter);
        let found = Sighting {
            record: Some(OptionsFile::new(&kernel.file, Format::Kernel, &prefix)),
            interpreter: Some(kernel.interpreter),
            kernel: Some((kernel.name, host.interpreter.clone()?)),
            process: host.process.clone(),
            is_registered: true,
            ..Sighting::of(Some(app), &prefix)
        };
        let is_its_own = |it: &&mut Sighting| is_host(&&**it) && is_same(&it.location, &prefix);
        match sightings.iter_mut().find(is_its_own) {
            Some(own) => own.merge(Sighting {
                process: None,
                ..found
            }),
            None => sightings.push(found),
        }
    }
    Some(())
}

/// An app without an environment in its folder works in the one that has its signature package.
fn read_all(
    sightings: Vec<Sighting>,
    pythons: &[PathBuf],
    environment: &Environment,
) -> Vec<InstalledApp> {
    let packages = LazyCell::new(|| {
        Vec::from_iter(
            pythons
                .iter()
                .map(|python| (python, Packages::of(python, environment))),
        )
    });
    let read = |sighting: Sighting| {
        let app = InstalledApp::read(sighting.clone(), environment);
        let own = sighting.app.and_then(|app| app.environment.as_ref());
        let signature = own.and_then(|it| it.signature.as_ref());
        let elsewhere = signature
            .filter(|_| app.interpreter.is_none())
            .and_then(|signature| {
                let mut marked = packages
                    .iter()
                    .filter(|(_, it)| it.find(signature).is_some());
                marked.next().map(|(python, _)| (*python).clone())
            });
        match elsewhere {
            None => app,
            interpreter => InstalledApp::read(
                Sighting {
                    interpreter,
                    ..sighting
                },
                environment,
            ),
        }
    };
    sightings.into_iter().map(read).collect()
}

/// Only one of several copies needs more than the app's name. No id holds a private name.
fn tell_apart(found: &mut [InstalledApp]) {
    let kinds: Vec<Option<String>> = found.iter().map(|app| app.copy.kind.clone()).collect();
    for app in found {
        let mark = fingerprint(app.key().as_bytes())[..6].to_owned();
        let copies = kinds.iter().filter(|kind| **kind == app.copy.kind).count();
        app.copy.id = match &app.copy.kind {
            Some(kind) if copies == 1 => kind.clone(),
            Some(kind) => format!("{kind}-{mark}"),
            None => format!("own-{mark}"),
        };
        if copies > 1 && app.copy.kind.is_some() {
            app.copy.name = format!("{} ({})", app.copy.name, app.distinction());
        }
    }
}

/// The apps that an id, a name or a path means. A path need not be among those found.
pub(crate) fn named(
    name: &str,
    found: &[InstalledApp],
    environment: &Environment,
) -> Result<Vec<InstalledApp>, Error> {
    let all_with = |test: &dyn Fn(&AppCopy) -> bool| -> Vec<InstalledApp> {
        found
            .iter()
            .filter(|app| test(&app.copy))
            .cloned()
            .collect()
    };
    let is_called = |copy: &AppCopy| {
        let names = [
            Some(&copy.id),
            Some(&copy.name),
            copy.kind.as_ref(),
            copy.app().map(|it| &it.name),
        ];
        !name.contains('/')
            && names
                .iter()
                .flatten()
                .any(|it| letters(it) == letters(name))
    };
    let called = all_with(&is_called);
    if !called.is_empty() {
        return Ok(called);
    } else if name.contains('/') || Path::new(name).exists() {
        return pick(Path::new(name), found, environment);
    }
    let others = match wording::list(found.iter().map(|app| &app.copy.id)) {
        ids if ids.is_empty() => String::new(),
        ids => format!(", only {ids}"),
    };
    Err(Error::Input(format!(
        "no app called {name:?} was found{others}; to name one elsewhere, give its folder"
    )))
}

pub(crate) fn pick(
    path: &Path,
    found: &[InstalledApp],
    environment: &Environment,
) -> Result<Vec<InstalledApp>, Error> {
    let path = std::path::absolute(path).map_err(Error::file("find", path))?;
    let read = |sighting: Sighting| {
        let mut fresh = [InstalledApp::read(sighting, environment)];
        tell_apart(&mut fresh);
        let [fresh] = fresh;
        found
            .iter()
            .find(|app| app.key() == fresh.key())
            .cloned()
            .unwrap_or(fresh)
    };
    Ok(chosen(&path, environment)?.into_iter().map(read).collect())
}

/// On WSL, the known apps that are installed on Windows itself.
pub(crate) fn on_windows(host: &Host) -> Vec<InstalledApp> {
    let names = host
        .wsl
        .value()
        .map_or(&[][..], |wsl| &wsl.windows_applications);
    let installed = apps::all().filter(|app| names.contains(&app.name));
    installed.map(InstalledApp::on_windows).collect()
}
