//! One copy of an app, as its files describe it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::option_files::{Contents, OptionsFile, Variable, position, read_text, separated};
use super::paths::{expand, is_closed, matching, name_of, newest};
use super::recognition::Sighting;
use super::{logs, native, start_files};
use crate::base::files::{real_path, text};
use crate::judge::environments::name as environment_name;
use crate::machine::environments::{damage_of, identity, interpreter_of, prefix_of, sites_of};
use crate::machine::process::{Environment, is_executable};
use crate::machine::system::python::installed_frameworks;
use crate::model::apps::App;
use crate::model::apps::found::{
    AppCopy, Damage, FrameworkBuild, OptionEdit, OptionSource, OwnVariable, Reinstalled, SetOption,
    Unchosen,
};
use crate::model::apps::habits::{Choice, Effect, Format, KnownOption, OwnEnvironment};
use crate::model::snapshot::program::MASK;
use crate::model::snapshot::{Origin, is_recorded};

/// With what a snapshot may not keep, such as all its options.
#[derive(Clone, Default)]
pub(crate) struct InstalledApp {
    pub copy: AppCopy,
    pub interpreter: Option<PathBuf>,
    pub(super) sighting: Sighting,
    /// Holds its options and logs.
    pub(super) folder: PathBuf,
    /// In the order in which they take effect.
    pub(super) files: Vec<(OptionsFile, Contents)>,
    /// The user's own service, menu entry or script.
    pub(super) start_file: Option<OptionsFile>,
}

impl InstalledApp {
    pub(super) fn read(sighting: Sighting, environment: &Environment) -> Self {
        let (app, location) = (sighting.app, sighting.location.clone());
        let mut installed = Self {
            copy: AppCopy {
                kind: app.map(|app| app.id.clone()),
                name: match app {
                    Some(app) => app.name.clone(),
                    None if sighting.interpreter.is_some() => environment_name(&location),
                    None => name_of(&location),
                },
                location: text(&location),
                launcher: sighting.launcher.clone(),
                starts_from_menu: sighting.starts_from_menu,
                is_own_program: app.is_none() && sighting.interpreter.is_none(),
                is_running: sighting.process.is_some(),
                is_added: sighting.is_added,
                ..AppCopy::default()
            },
            interpreter: sighting.interpreter.clone(),
            folder: own_folder(&sighting, environment),
            sighting,
            ..Self::default()
        };
        let is_readable = match location.is_dir() {
            true => fs::read_dir(location.join(".")).map(drop),
            false => fs::metadata(&location).map(drop),
        };
        if let Err(error) = is_readable {
            installed.copy.damage = Some(Damage::Unreadable(error.kind().to_string()));
            return installed;
        }
        if let Some(app) = app {
            installed.read_files(app, environment);
        }
        installed.read_python(environment);
        if let Some(app) = app {
            installed.read_habits(app, environment);
        }
        let open = app.and_then(|app| app.open.as_ref());
        let has_way =
            open.is_some_and(|it| !it.command.is_empty() || installed.start_file.is_some());
        let copy = &mut installed.copy;
        let has_means = copy.interpreter.is_some() || copy.native.is_some();
        copy.can_open = copy.is_own_program || has_way && has_means && copy.damage.is_none();
        installed
    }

    pub(super) fn on_windows(app: &'static App) -> Self {
        let copy = AppCopy {
            id: format!("{}-windows", app.id),
            kind: Some(app.id.clone()),
            name: format!("{} on Windows", app.name),
            location: "Windows".to_owned(),
            is_on_windows: true,
            ..AppCopy::default()
        };
        Self {
            copy,
            ..Self::default()
        }
    }

    /// The same copy, as its files are now.
    pub fn read_again(&self, environment: &Environment) -> Self {
        let mut fresh = Self::read(self.sighting.clone(), environment);
        let old = self.copy.clone();
        fresh.copy = AppCopy {
            id: old.id,
            name: old.name,
            is_ignored: old.is_ignored,
            is_wanted: old.is_wanted,
            last_worked: old.last_worked,
            ..fresh.copy
        };
        fresh
    }

    /// What it is remembered by.
    pub fn key(&self) -> String {
        let kind = self.copy.kind.as_deref().unwrap_or_default();
        format!("{kind}:{}", real_path(self.copy.location.as_ref()))
    }

    pub fn works_in(&self, python: &Path) -> bool {
        self.interpreter.as_deref().map(identity) == Some(identity(python))
    }

    /// What tells it from another copy of the same app.
    pub(super) fn distinction(&self) -> String {
        let location = &self.sighting.location;
        let is_telling = |name: &String| {
            !["app", "bin", "build", "usr"].contains(&name.as_str()) && *name != self.copy.name
        };
        match (&self.sighting.kernel, &self.copy.launcher) {
            (Some((kernel, _)), _) => kernel.clone(),
            (_, Some(launcher)) => launcher.clone(),
            _ if self.sighting.package.is_some() => environment_name(location),
            _ => {
                let folders = location.ancestors().skip(usize::from(location.is_file()));
                let mut names = folders.map(name_of).filter(|name| !name.is_empty());
                names
                    .find(is_telling)
                    .unwrap_or_else(|| "system".to_owned())
            }
        }
    }

    /// Testing runs its code, so something must show that the user trusts it already. `active` is
    /// a Python that the user works in.
    pub fn may_run_unasked(&self, active: Option<&Path>) -> bool {
        let location = &self.sighting.location;
        let prefix = self.interpreter.as_deref().map(prefix_of);
        let is_roots = [location]
            .into_iter()
            .chain(&prefix)
            .all(|path| fs::metadata(path).is_ok_and(|it| it.uid() == 0));
        let is_active = active.is_some_and(|python| self.works_in(python))
            && prefix.is_some_and(|prefix| prefix.starts_with(location));
        let is_trusted = self.sighting.is_registered || self.copy.is_running || is_active;
        // The user's own program would do its real work.
        !self.copy.is_own_program
            && (is_roots || is_trusted && !rustix::process::geteuid().is_root())
    }

    pub fn options_file(&self, path: &str) -> Option<&OptionsFile> {
        self.files
            .iter()
            .map(|(file, _)| file)
            .find(|file| text(&file.path) == path)
    }

    pub(super) fn words(&self) -> Vec<String> {
        self.files
            .iter()
            .flat_map(|(_, contents)| contents.words.clone())
            .collect()
    }

    pub(super) fn own_environment(&self) -> Option<&'static OwnEnvironment> {
        self.sighting.app?.environment.as_ref()
    }

    /// The file that picks a card with the app's own option, and that card.
    pub(super) fn chosen_card(&self) -> Option<(&OptionsFile, String)> {
        let option = self.own_environment()?.card_option.as_ref()?;
        self.files.iter().rev().find_map(|(file, contents)| {
            let words = separated(&contents.words);
            Some((
                file,
                words
                    .get(words.iter().rposition(|it| it == option)? + 1)?
                    .clone(),
            ))
        })
    }

    fn variable(&self, name: &str) -> Option<(&OptionsFile, &Variable)> {
        let mut files = self.files.iter().rev();
        files.find_map(|(file, contents)| Some((file, contents.variable(name)?)))
    }

    fn read_files(&mut self, app: &App, environment: &Environment) {
        if !self.copy.starts_from_menu {
            let found = start_files::find(app, &self.sighting.location, environment);
            self.start_file = found.filter(|_| self.sighting.record.is_none());
            let start_file = self.start_file.as_ref();
            self.copy.starts_from_menu =
                start_file.is_some_and(|it| !start_files::is_of_terminal(it));
        }
        let own = (app.options_files.iter())
            .map(|it| {
                OptionsFile::new(&self.folder.join(&it.file), it.format.clone(), &self.folder)
            })
            // Only its start script reads such a file, and that launcher starts Python itself.
            .filter(|file| {
                !matches!(file.format, Format::Shell { .. })
                    || self.copy.launcher.as_deref() != Some(super::launchers::STABILITY_MATRIX)
            });
        let files = (self.sighting.record.iter().chain(&self.start_file).cloned()).chain(own);
        let present = files.filter(|file| file.path.is_file());
        self.files = present.map(|file| (file.clone(), file.read())).collect();
    }

    fn read_python(&mut self, environment: &Environment) {
        let own = self.own_environment();
        let moved = own.and_then(|own| {
            self.variable(own.folder_variable.as_ref()?)?
                .1
                .value
                .as_ref()
        });
        let folders = moved
            .into_iter()
            .chain(own.into_iter().flat_map(|own| &own.folders));
        let prefixes: Vec<PathBuf> = folders
            .map(|it| expand(it, &self.folder, environment))
            .collect();
        let in_folder = || prefixes.iter().find_map(|prefix| interpreter_of(prefix));
        self.interpreter = self.interpreter.take().or_else(in_folder);
        let Some(interpreter) = &self.interpreter else {
            self.copy.is_on_windows = prefixes.iter().any(|it| it.join("Scripts").is_dir())
                || own.is_some() && self.folder.with_file_name("python_embeded").is_dir();
            let is_half_made = prefixes.iter().any(|it| it.join("pyvenv.cfg").is_file());
            let lost = (is_half_made && !self.copy.is_on_windows)
                .then(|| Damage::PythonBroken("Its environment has no Python.".to_owned()));
            let parts = prefixes.iter().flat_map(|it| [it.clone(), it.join("bin")]);
            self.copy.damage = closed_among(parts).or(lost);
            return;
        };
        let (version, sites) = sites_of(interpreter, environment);
        let wanted = own.map_or(&[][..], |own| &own.frameworks);
        let mut installed = installed_frameworks(&sites);
        installed.retain(|it| match wanted {
            [] => !it.is_incidental,
            _ => wanted.iter().any(|module| module == it.framework.module),
        });
        let engine = self.sighting.app.and_then(|app| {
            let program = &app.engine.as_ref()?.program;
            let path = sites
                .iter()
                .map(|site| site.join(program))
                .find(|it| is_executable(it))?;
            Some(native::describe(app.engine(), &path))
        });
        let is_unfinished = installed.is_empty() && !wanted.is_empty() && engine.is_none();
        let parts = [prefix_of(interpreter).join("lib")]
            .into_iter()
            .chain(sites);
        self.copy.damage = (closed_among(parts).filter(|_| is_unfinished))
            .or_else(|| damage_of(interpreter, version.as_deref()).map(Damage::PythonBroken))
            .or(is_unfinished.then_some(Damage::Unfinished));
        self.copy.interpreter = Some(text(interpreter));
        self.copy.native = engine;
        self.copy.frameworks = (installed.into_iter())
            .map(|it| FrameworkBuild {
                module: it.framework.module.to_owned(),
                version: it.version,
                cuda_version: it.cuda_version,
                is_cpu_only: it.is_cpu_only,
            })
            .collect();
    }

    fn read_habits(&mut self, app: &'static App, environment: &Environment) {
        if !app.find.programs.is_empty() {
            self.copy.native = Some(native::describe(app, &self.sighting.location));
        }
        self.copy.options = (app.options.iter())
            .flat_map(|option| self.places_of(option, environment))
            .chain(self.launchers_cpu_build())
            .collect();
        self.copy.variables = self.own_variables();
        let addition = app.plain_allocator_option.clone().map(OptionEdit::Add);
        let mut files = self.files.iter().map(|(file, _)| file);
        let takes_option = addition.and_then(|edit| files.find(|file| file.allows(&edit)));
        self.copy.options_file = takes_option.map(|file| text(&file.path));
        self.copy.reinstalls = self.reinstalled(app);
        self.copy.unchosen =
            (app.choice.as_ref()).and_then(|it| unchosen(it, &self.folder, environment));
        self.copy.log = logs::read(app, &self.folder, &self.key(), environment);
    }

    /// Every file that sets it. Only where none does can it come from elsewhere.
    fn places_of(&self, option: &KnownOption, environment: &Environment) -> Vec<SetOption> {
        let (label, sought, edit) = match &option.variable {
            Some((name, value)) => {
                let edit = OptionEdit::Assign(name.clone(), option.replacement.clone());
                (format!("{name}={value}"), value, edit)
            }
            None => {
                let edit = OptionEdit::Remove(option.words.clone());
                (option.words.join(" "), &option.words[0], edit)
            }
        };
        let is_in = |contents: &Contents| match &option.variable {
            Some((name, value)) => contents
                .variable(name)
                .is_some_and(|it| it.value.as_ref() == Some(value)),
            None => position(&contents.words, &option.words).is_some(),
        };
        let mut sources: Vec<OptionSource> = (self.files.iter().filter(|(_, it)| is_in(it)))
            .map(|(file, _)| OptionSource::File {
                file: text(&file.path),
                line: file.line_with(sought),
                cure: Some(edit.clone()).filter(|edit| file.allows(edit)),
            })
            .collect();
        let mut process = self.sighting.process.iter();
        let is_in_terminal = (option.variable.as_ref())
            .is_some_and(|(name, value)| environment.get(name) == Some(value));
        if is_in_terminal && !self.copy.starts_from_menu {
            sources.push(OptionSource::Terminal);
        } else if sources.is_empty()
            && process.any(|it| position(&it.options, &option.words).is_some())
        {
            sources.push(OptionSource::Process);
        }
        let set = |source| SetOption {
            text: label.clone(),
            effect: option.effect,
            source,
        };
        sources.into_iter().map(set).collect()
    }

    fn launchers_cpu_build(&self) -> Option<SetOption> {
        let (file, _) = self
            .files
            .iter()
            .find(|(_, it)| it.build.as_deref() == Some("Cpu"))?;
        Some(SetOption {
            text: "PreferredTorchIndex=Cpu".to_owned(),
            effect: Effect::ReinstallsCpu,
            source: OptionSource::File {
                file: text(&file.path),
                line: None,
                cure: None,
            },
        })
    }

    fn own_variables(&self) -> Vec<OwnVariable> {
        let own = |file: &OptionsFile, name: &str, sought: &str, is_editable| OwnVariable {
            origin: Origin {
                setting: name.to_owned(),
                file: text(&file.path),
                line: file.line_with(sought).unwrap_or(1),
            },
            is_editable,
        };
        let set = self.files.iter().flat_map(|(file, contents)| {
            let recorded = contents.variables.iter().filter(|it| is_recorded(&it.name));
            recorded.filter(|it| it.value.is_some()).map(move |it| {
                let removal = OptionEdit::Assign(it.name.clone(), None);
                own(
                    file,
                    &it.name,
                    &it.name,
                    !it.expands && file.allows(&removal),
                )
            })
        });
        let option = self
            .own_environment()
            .and_then(|it| it.card_option.as_ref());
        let card = self.chosen_card().zip(option);
        set.chain(card.map(|((file, _), option)| own(file, MASK, option, false)))
            .collect()
    }

    fn reinstalled(&self, app: &App) -> Option<Reinstalled> {
        static TAG: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"/whl/(?:nightly/)?(cpu|cu\d+)").expect("the pattern is valid")
        });
        let reinstall = app.reinstall.as_ref()?;
        let (file, _) = self
            .files
            .iter()
            .find(|(it, _)| matches!(it.format, Format::Shell { .. }))?;
        let named = [&reinstall.variable, &reinstall.index_variable]
            .into_iter()
            .find_map(|name| self.variable(name)?.1.value.clone());
        let source = named.or_else(|| read_text(&self.folder.join(&reinstall.source)))?;
        Some(Reinstalled {
            tag: TAG.captures(&source)?[1].to_owned(),
            file: text(&file.path),
            is_editable: file.allows(&OptionEdit::Assign(
                reinstall.variable.clone(),
                Some("-".to_owned()),
            )),
        })
    }
}

fn closed_among(mut folders: impl Iterator<Item = PathBuf>) -> Option<Damage> {
    let closed = folders.find(|it| is_closed(it))?;
    Some(Damage::Unreadable(format!(
        "{} is closed to you",
        closed.display()
    )))
}

/// A package keeps its own files beside its environment, and a program beside itself.
fn own_folder(sighting: &Sighting, environment: &Environment) -> PathBuf {
    let (app, location) = (sighting.app, &sighting.location);
    if app.is_some_and(App::is_folder) {
        return location.clone();
    }
    let moved = app.and_then(|app| environment.folder(app.find.root_variable.as_ref()?));
    moved.unwrap_or_else(|| location.parent().unwrap_or(location).to_owned())
}

/// `None` also where the file is compressed, since nothing is known then.
fn unchosen(choice: &Choice, folder: &Path, environment: &Environment) -> Option<Unchosen> {
    let files = choice.files.iter();
    let Some(file) = newest(files.flat_map(|it| matching(it, folder, environment))) else {
        return Some(Unchosen::NoPreferences);
    };
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut crate::base::files::open(&file)?, &mut bytes).ok()?;
    let mark = regex::bytes::Regex::new(&choice.holds).expect("the embedded apps are valid");
    (bytes.starts_with(choice.is_readable_if.as_bytes()) && !mark.is_match(&bytes))
        .then(|| Unchosen::In(text(&file)))
}
