//! The user's own service, menu entry or script that starts an app.

use std::path::{Path, PathBuf};

use super::option_files::{OptionsFile, position, read_text};
use super::paths::{is_same, matching, name_of};
use crate::base::files::text;
use crate::machine::process::Environment;
use crate::model::apps::App;
use crate::model::apps::habits::{Effect, Format};

/// The likeliest way to be the one in use comes first.
const PLACES: [&str; 5] = [
    "~/.config/systemd/user/*.service",
    "~/.local/share/applications/*.desktop",
    "*.sh",
    "../*.sh",
    "~/*.sh",
];
const MOST_FILES_PER_PLACE: usize = 200;

/// Whoever keeps one script for the processor and one for the card has the choice, so the one
/// for the card counts. `location` is the app's folder or its program.
pub(super) fn find(app: &App, location: &Path, environment: &Environment) -> Option<OptionsFile> {
    let script = app.open.as_ref().and_then(|open| open.script.clone());
    let (folder, entries): (&Path, Vec<String>) = match app.is_folder() {
        true => (
            location,
            app.find.entry.iter().cloned().chain(script).collect(),
        ),
        false if app.find.programs.is_empty() || app.options.is_empty() => return None,
        false => (location.parent()?, vec![name_of(location)]),
    };
    // A script may call the copy that is on the path by its bare name.
    let on_path = environment.which(&name_of(location));
    let is_on_path = !app.is_folder() && on_path.is_some_and(|it| is_same(&it, location));
    let is_about_it = |path: &Path| {
        let contents = read_text(path).unwrap_or_default();
        entries.iter().any(|entry| contents.contains(entry))
            && (path.parent() == Some(folder)
                || is_on_path && mentions(&contents, &entries)
                || mentions(&contents, &names_of(folder, path, environment)))
    };
    let is_the_apps = |path: &Path| {
        let name = name_of(path);
        path.parent() == Some(folder)
            && (entries.contains(&name) || app.options_files.iter().any(|it| it.file == name))
    };
    let place = |pattern: &&str| -> Vec<PathBuf> {
        let paths = matching(pattern, folder, environment).into_iter().rev();
        paths.take(MOST_FILES_PER_PLACE).collect()
    };
    // An app with a start script of its own ships more scripts, which are not the user's.
    let places = PLACES
        .iter()
        .filter(|it| entries.len() == 1 || **it != "*.sh");
    let format = Format::Command {
        entries: entries.clone(),
    };
    let files: Vec<_> = (places.flat_map(place))
        .filter(|path| !is_the_apps(path) && is_about_it(path))
        .map(|path| OptionsFile::new(&path, format.clone(), folder))
        .map(|file| (file.read(), file))
        .filter(|(contents, _)| contents.commands > 0)
        .collect();
    let keeps_cpu = |words: &[String]| {
        let mut options = app
            .options
            .iter()
            .filter(|it| it.effect == Effect::KeepsCpu);
        options.any(|option| position(words, &option.words).is_some())
    };
    let for_card = files
        .iter()
        .find(|(contents, _)| !keeps_cpu(&contents.words));
    for_card.or(files.first()).map(|(_, file)| file.clone())
}

/// How a file can name a folder: by its whole path, from the home folder, or from its own folder.
fn names_of(folder: &Path, file: &Path, environment: &Environment) -> Vec<String> {
    let below = |base: &Path| Some(text(folder.strip_prefix(base).ok()?));
    let in_home = environment.folder("HOME").and_then(|home| below(&home));
    let from_home = |path| ["~", "$HOME", "${HOME}", "%h"].map(|home| format!("{home}/{path}"));
    let beside = file.parent().and_then(below);
    let names = [text(folder)]
        .into_iter()
        .chain(in_home.into_iter().flat_map(from_home));
    let names = names.chain(
        beside
            .into_iter()
            .flat_map(|path| [format!("./{path}"), path]),
    );
    names.collect()
}

fn mentions(contents: &str, names: &[String]) -> bool {
    let names: Vec<String> = names.iter().map(|name| regex::escape(name)).collect();
    let pattern = format!(r#"(?m)(^|[\s"'=])({})($|[\s"'/;])"#, names.join("|"));
    regex::Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(contents))
}

pub(super) fn is_of_terminal(file: &OptionsFile) -> bool {
    name_of(&file.path).ends_with(".sh")
}
