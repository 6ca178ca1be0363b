//! The apps that GPU Ready knows, each from its file in resources/apps.

pub(crate) mod found;
pub(crate) mod habits;
pub(crate) mod ollama;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use habits::{
    Backends, Choice, Engine, Find, KnownOption, Launcher, LogLine, Notebooks, Open, OptionsFile,
    OwnEnvironment, Reinstall, TestStep,
};
use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use super::catalogue::Cause;
use super::snapshot::Fact;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct App {
    /// The name of its file.
    #[serde(skip)]
    pub id: String,
    /// The name that people know.
    pub name: String,
    /// Its commands. A report gives their versions.
    #[serde(default)]
    pub programs: Vec<String>,
    /// Starts the names of its own settings, which reports may then record.
    pub variable_prefix: Option<String>,
    /// Would send its commands to another computer, so it is unset for them.
    pub server_variable: Option<String>,
    /// The folder below `lib` in which it keeps CUDA libraries of its own.
    pub library_folder: Option<String>,
    /// Turns off the asynchronous allocator, which it otherwise chooses for itself.
    pub plain_allocator_option: Option<String>,
    /// How a person gets the card's memory back from it, if not by closing a window.
    pub freeing_memory: Option<String>,
    /// The name and the address of the place where its users ask for help.
    pub forum: Option<(String, String)>,
    /// Its test, its card and its rules are code of its own.
    #[serde(default)]
    pub has_own_judge: bool,
    /// Words that only its errors have.
    #[serde(default)]
    pub signs: Vec<String>,
    #[serde(default)]
    pub find: Find,
    pub environment: Option<OwnEnvironment>,
    pub engine: Option<Engine>,
    pub backends: Option<Backends>,
    #[serde(default, rename = "test")]
    pub tests: Vec<TestStep>,
    #[serde(default, rename = "launcher")]
    pub launchers: Vec<Launcher>,
    #[serde(default, rename = "options_file")]
    pub options_files: Vec<OptionsFile>,
    #[serde(default, rename = "option")]
    pub options: Vec<KnownOption>,
    pub choice: Option<Choice>,
    pub reinstall: Option<Reinstall>,
    /// From its folder or from `~`. A `*` stands for any part of one name.
    #[serde(default)]
    pub logs: Vec<String>,
    #[serde(default, rename = "log_line")]
    pub log_lines: Vec<LogLine>,
    pub open: Option<Open>,
    pub notebooks: Option<Notebooks>,
    pub python: Option<PythonApp>,
    pub windows: Option<WindowsApp>,
    /// The faults that only this app has.
    #[serde(default, rename = "cause")]
    pub causes: Vec<Cause>,
}

/// An app that is a Python package.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PythonApp {
    pub package: String,
    /// The module of the framework that it computes with.
    pub framework: String,
    /// What it sets for itself at start, so a fix must hold under these too.
    pub variables: BTreeMap<String, String>,
}

/// How to recognise a copy that is installed on Windows, beside WSL.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WindowsApp {
    /// How its folder's name can start, in lower case.
    pub folder_starts: Vec<String>,
    /// People also name their own folders after apps, so the folder must hold one of these.
    pub markers: Vec<String>,
}

/// The part of a snapshot that the apps with a test of their own fill in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AppFacts {
    pub ollama: Fact<ollama::Ollama>,
}

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../resources/apps");

/// In the order of their files' names.
pub(crate) fn all() -> impl Iterator<Item = &'static App> + Clone {
    static APPS: LazyLock<Vec<App>> = LazyLock::new(|| {
        let read = |file: &include_dir::File| {
            let id = file.path().to_str()?.strip_suffix(".toml")?.to_owned();
            let app = toml::from_slice(file.contents()).expect("the embedded apps are valid");
            Some(App { id, ..app })
        };
        FILES.files().filter_map(read).collect()
    });
    APPS.iter()
}

pub(crate) fn by_id(id: &str) -> Option<&'static App> {
    all().find(|app| app.id == id)
}

/// The one that a set-up can bring along, with its package.
pub(crate) fn for_notebooks() -> Option<(&'static App, &'static Notebooks)> {
    all().find_map(|app| Some((app, app.notebooks.as_ref()?)))
}

impl App {
    /// The Python file beside its data, which its test runs.
    pub fn script(&self) -> Option<&'static str> {
        FILES.get_file(format!("{}.py", self.id))?.contents_utf8()
    }

    /// It has a folder of its own, and so an environment that nothing else uses.
    pub fn is_folder(&self) -> bool {
        !self.find.markers.is_empty()
    }

    /// The app whose native program it computes with, which is mostly itself.
    pub fn engine(&'static self) -> &'static Self {
        let other = self.engine.as_ref().and_then(|engine| by_id(&engine.app));
        other.unwrap_or(self)
    }
}
