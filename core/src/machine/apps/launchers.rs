//! The copies that launchers have installed, from their records.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::option_files::{OptionsFile, ini_value, read_text};
use super::paths::{expand, name_of};
use super::recognition::{self, Sighting};
use crate::base::files::entries;
use crate::machine::process::Environment;
use crate::model::apps::habits::{Format, Launcher};
use crate::model::apps::{self};

pub(super) const STABILITY_MATRIX: &str = "Stability Matrix";
const PINOKIO: &str = "Pinokio";

pub(super) fn sightings(environment: &Environment) -> Vec<Sighting> {
    let path = |path: &str| expand(path, Path::new("/"), environment);
    let named_in = |file: &str, key: &str| Some(PathBuf::from(json(&path(file))[key].as_str()?));
    let libraries = named_in("~/.config/StabilityMatrix/library.json", "LibraryPath")
        .into_iter()
        .chain([path("~/StabilityMatrix")]);
    let pinokio = (named_in("~/.pinokio/config.json", "home"))
        .or_else(|| environment.folder("PINOKIO_HOME"))
        .unwrap_or_else(|| path("~/pinokio"));
    let own = apps::all().flat_map(|app| &app.launchers);
    (own.flat_map(|launcher| of_one_app(launcher, environment)))
        .chain(libraries.flat_map(|library| in_library(&library, environment)))
        .chain(in_pinokio(&pinokio, environment))
        .map(|found| Sighting {
            is_registered: true,
            ..found
        })
        .collect()
}

/// A portable library is wherever its program was put, so only its packages lead to it. Anyone
/// can pack one into a download, so it registers nothing.
pub(super) fn around(folder: &Path, environment: &Environment) -> Vec<Sighting> {
    let packages = (folder.ancestors().take(3)).find(|it| name_of(it) == "Packages");
    let library = packages.and_then(Path::parent);
    library.map_or_else(Vec::new, |it| in_library(it, environment))
}

fn json(file: &Path) -> Value {
    let text = read_text(file).unwrap_or_default();
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

fn launched_by(name: &str, record: OptionsFile, environment: &Environment) -> Vec<Sighting> {
    let launched = |found| Sighting {
        launcher: Some(name.to_owned()),
        record: Some(record.clone()),
        starts_from_menu: true,
        ..found
    };
    recognition::at(&record.folder, environment)
        .into_iter()
        .map(launched)
        .collect()
}

fn of_one_app(launcher: &Launcher, environment: &Environment) -> Vec<Sighting> {
    let file = expand(&launcher.file, Path::new("/"), environment);
    let folders: Vec<PathBuf> = match &launcher.format {
        Format::Ini { folder, .. } => {
            let text = read_text(&file).unwrap_or_default();
            Vec::from_iter(ini_value(&text, folder).map(PathBuf::from))
        }
        Format::List { folder, below, .. } => (json(&file).as_array().into_iter().flatten())
            .filter_map(|it| Some(Path::new(it[folder].as_str()?).join(below)))
            .collect(),
        _ => Vec::new(),
    };
    let record = |folder: &PathBuf| OptionsFile::new(&file, launcher.format.clone(), folder);
    (folders.iter().filter(|folder| folder.is_absolute()))
        .flat_map(|folder| launched_by(&launcher.name, record(folder), environment))
        .map(|found| Sighting {
            starts_from_menu: !launcher.in_terminal,
            ..found
        })
        .collect()
}

fn in_library(library: &Path, environment: &Environment) -> Vec<Sighting> {
    let file = library.join("settings.json");
    (json(&file)["InstalledPackages"]
        .as_array()
        .into_iter()
        .flatten())
    .filter_map(|package| Some(library.join(package["LibraryPath"].as_str()?)))
    .map(|folder| OptionsFile::new(&file, Format::StabilityMatrix, &folder))
    .flat_map(|record| launched_by(STABILITY_MATRIX, record, environment))
    .collect()
}

/// Each project keeps its app in `app`, and the command that starts it in `start.js`.
fn in_pinokio(home: &Path, environment: &Environment) -> Vec<Sighting> {
    let entries_of_apps = apps::all().flat_map(|app| {
        let script = app.open.as_ref().and_then(|open| open.script.clone());
        app.find.entry.clone().into_iter().chain(script)
    });
    let format = Format::Command {
        entries: entries_of_apps.collect(),
    };
    let record =
        |it: &PathBuf| OptionsFile::new(&it.join("start.js"), format.clone(), &it.join("app"));
    (entries(home.join("api"), "").iter())
        .flat_map(|project| launched_by(PINOKIO, record(project), environment))
        .collect()
}
