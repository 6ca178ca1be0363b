//! Which app a folder, an environment or a program is.

use std::path::{Path, PathBuf};

use super::option_files::OptionsFile;
use super::paths::{is_closed, name_of};
use super::running::Running;
use super::search::letters;
use crate::base::files::entries;
use crate::machine::environments::{interpreter_of, prefix_of, sites_of};
use crate::machine::process::{Environment, is_executable};
use crate::model::apps::{self, App};

/// One sign of an app. Several may be of the same copy.
#[derive(Clone, Default)]
pub(super) struct Sighting {
    /// `None` for the user's own program or environment.
    pub app: Option<&'static App>,
    /// Its folder, its environment's folder or its program.
    pub location: PathBuf,
    /// Where it is known without a look at the app's folder.
    pub interpreter: Option<PathBuf>,
    /// The metadata of its package, which several Pythons may share.
    pub package: Option<PathBuf>,
    pub launcher: Option<String>,
    /// The launcher's file with its options.
    pub record: Option<OptionsFile>,
    pub starts_from_menu: bool,
    /// By a launcher or by the user.
    pub is_registered: bool,
    pub is_added: bool,
    pub process: Option<Running>,
    /// It is a kernel of this name, and that Python runs its notebooks.
    pub kernel: Option<(String, PathBuf)>,
}

impl Sighting {
    pub fn of(app: Option<&'static App>, location: &Path) -> Self {
        Self {
            app,
            location: location.to_owned(),
            ..Self::default()
        }
    }

    /// Adds what another sign of the same copy tells.
    pub fn merge(&mut self, other: Self) {
        self.interpreter = self.interpreter.take().or(other.interpreter);
        self.process = self.process.take().or(other.process);
        if self.launcher.is_none() && other.launcher.is_some() {
            (self.launcher, self.starts_from_menu) = (other.launcher, other.starts_from_menu);
        }
        self.record = self.record.take().or(other.record);
        self.is_registered |= other.is_registered;
        self.is_added |= other.is_added;
    }
}

/// A fork has its parent's markers and more, so the longest list wins.
pub(super) fn folder_app(has: impl Fn(&str) -> bool) -> Option<&'static App> {
    let lists = apps::all().flat_map(|app| app.find.markers.iter().map(move |list| (app, list)));
    let met = lists.filter(|(_, list)| list.iter().all(|name| has(name)));
    met.max_by_key(|(_, list)| list.len()).map(|(app, _)| app)
}

/// A folder that is closed to this user is taken for the app that it is named after.
pub(super) fn in_folder(folder: &Path) -> Option<Sighting> {
    let is_named_after = |app: &&App| {
        let places = app.find.places.iter().map(|it| name_of(it.as_ref()));
        app.is_folder()
            && places
                .map(|it| letters(&it))
                .any(|it| it == letters(&name_of(folder)))
    };
    let app = folder_app(|name| folder.join(name).exists()).or_else(|| {
        apps::all()
            .find(is_named_after)
            .filter(|_| is_closed(folder))
    })?;
    Some(Sighting::of(Some(app), folder))
}

/// The apps that are packages of a Python's environment.
pub(super) fn in_environment(interpreter: &Path, environment: &Environment) -> Vec<Sighting> {
    let (prefix, packages) = (
        prefix_of(interpreter),
        Packages::of(interpreter, environment),
    );
    let of_package = |app: &'static App| {
        let package = app
            .find
            .packages
            .iter()
            .find_map(|name| packages.find(name))?;
        Some(Sighting {
            interpreter: Some(interpreter.to_owned()),
            package: Some(package.to_owned()),
            ..Sighting::of(Some(app), &prefix)
        })
    };
    apps::all().filter_map(of_package).collect()
}

/// The apps that are programs of an environment, which with conda need not have a Python.
pub(super) fn programs_in(prefix: &Path) -> Vec<Sighting> {
    let searched = apps::all().filter(|app| !app.find.only_at_places);
    (searched.flat_map(|app| &app.find.programs))
        .filter_map(|name| as_program(&prefix.join("bin").join(name)))
        .collect()
}

pub(super) fn as_program(path: &Path) -> Option<Sighting> {
    let name = name_of(path);
    let app = apps::all().find(|app| app.find.programs.contains(&name))?;
    let real = path.canonicalize().ok().filter(|_| is_executable(path))?;
    let is_below = |folder: &str| real.iter().any(|part| part == folder);
    let others = apps::all().filter(|other| other.id != app.id);
    let is_part_of_another =
        is_below("site-packages") || others.flat_map(|it| &it.find.owns).any(|it| is_below(it));
    // A snap's command is a link to snap itself, which goes by the name that it was called by.
    let program = if name_of(&real) == name { &real } else { path };
    let mut beside = app
        .find
        .programs
        .iter()
        .map(|it| program.with_file_name(it));
    let program = beside.find(|it| is_executable(it))?;
    (!is_part_of_another).then(|| Sighting::of(Some(app), &program))
}

/// Whatever a place, a launcher's record or the user's choice leads to.
pub(super) fn at(path: &Path, environment: &Environment) -> Vec<Sighting> {
    if let Some(found) = in_folder(path).or_else(|| as_program(path)) {
        return vec![found];
    }
    let mut prefixes = ["", ".venv", "venv", "env"].iter().map(|it| path.join(it));
    let interpreter = prefixes.find_map(|prefix| interpreter_of(&prefix));
    let packages = interpreter.map_or_else(Vec::new, |it| in_environment(&it, environment));
    [packages, programs_in(path)].concat()
}

/// The metadata folders of an environment's packages.
pub(super) struct Packages(Vec<(String, PathBuf)>);

impl Packages {
    pub fn of(interpreter: &Path, environment: &Environment) -> Self {
        let named = |path: PathBuf| {
            let name = name_of(&path);
            let stem = name
                .strip_suffix(".dist-info")
                .or(name.strip_suffix(".egg-info"))?;
            Some((
                letters(stem.split('-').next().filter(|it| !it.starts_with('~'))?),
                path,
            ))
        };
        let sites = sites_of(interpreter, environment).1;
        Self(
            sites
                .iter()
                .flat_map(|site| entries(site, ""))
                .filter_map(named)
                .collect(),
        )
    }

    pub fn find(&self, package: &str) -> Option<&Path> {
        let wanted = letters(package);
        let found = self.0.iter().find(|(name, _)| *name == wanted);
        found.map(|(_, path)| path.as_path())
    }
}
