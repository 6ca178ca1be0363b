//! The apps that GPU Ready knows, each from its file in resources/apps.

pub(crate) mod ollama;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use super::catalogue::Cause;
use super::snapshot::Fact;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct App {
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

/// In the order of their files' names.
pub(crate) fn all() -> impl Iterator<Item = &'static App> + Clone {
    static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../resources/apps");
    static APPS: LazyLock<Vec<App>> = LazyLock::new(|| {
        let apps = FILES.files().map(|file| toml::from_slice(file.contents()));
        apps.collect::<Result<_, _>>()
            .expect("the embedded apps are valid")
    });
    APPS.iter()
}
