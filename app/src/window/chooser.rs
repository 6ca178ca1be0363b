//! Asks the user for a path: with the desktop's dialog where there is one, else with our picker.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use egui::{Context, Ui};

use super::screens::picker::{self, Choice, Entry, Goal, PickerForm};
use super::task::{Task, finished};

/// rfd answers "cancelled" also when it has shown nothing. No person cancels this quickly.
const QUICKEST_CANCEL: Duration = Duration::from_millis(800);
const PORTAL_SERVICE: &str = "/usr/share/dbus-1/services/org.freedesktop.portal.Desktop.service";

#[derive(Clone)]
pub struct Request {
    pub title: &'static str,
    pub goal: Goal,
    /// The name proposed for a new file.
    pub name: String,
    pub starts_in_downloads: bool,
}

pub enum Answer {
    Chosen(PathBuf),
    Cancelled,
}

enum Event {
    Answered(Answer),
    NeedsPicker(PickerForm),
    Entered(PathBuf, Vec<Entry>),
    Exists,
}

pub struct Chooser {
    task: Option<Task<Event>>,
    form: Option<PickerForm>,
}

impl Chooser {
    pub fn start(context: &Context, request: Request) -> Self {
        let task = Task::start(context, move || Ok::<_, String>(ask(request)));
        Self {
            task: Some(task),
            form: None,
        }
    }

    pub fn poll(&mut self) -> Option<Answer> {
        match (finished(&mut self.task)?, &mut self.form) {
            (Ok(Event::Answered(answer)), _) => return Some(answer),
            (Ok(Event::NeedsPicker(form)), place) => *place = Some(form),
            (_, None) => return Some(Answer::Cancelled),
            (Ok(Event::Entered(folder, entries)), Some(form)) => {
                if form.folder.join(form.name.trim()) == folder {
                    form.name.clear();
                }
                (form.folder, form.entries, form.offers_to_replace) = (folder, entries, false);
            }
            (Ok(Event::Exists), Some(form)) => form.offers_to_replace = true,
            (Err(problem), Some(form)) => form.problem = problem,
        }
        None
    }

    /// The picker takes the place of the page while it is open.
    pub fn has_picker(&self) -> bool {
        self.form.is_some()
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let Some(form) = &mut self.form else { return };
        let Some(choice) = picker::show(ui, form) else {
            return;
        };
        form.problem.clear();
        let (goal, may_replace) = (form.goal, form.offers_to_replace);
        if let (Choice::File(path), Goal::NewFile) = (&choice, goal) {
            form.name = path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            form.offers_to_replace = true;
            return;
        }
        let named = form.folder.join(expand_home(form.name.trim()));
        // Even a look at a file can be slow on a Windows or network drive.
        self.task = Some(Task::start(ui.ctx(), move || match choice {
            Choice::Cancel => Ok(Event::Answered(Answer::Cancelled)),
            Choice::Enter(path) => enter(path, goal),
            Choice::File(path) => confirm(path, goal, false),

            Choice::Confirm => confirm(named, goal, may_replace),
        }));
    }
}

/// Reads `~` at the start of a typed path, and quotes round it, as a shell would.
pub fn expand_home(typed: &str) -> PathBuf {
    let unquoted = |quote| typed.strip_prefix(quote)?.strip_suffix(quote);
    let typed = unquoted('"').or(unquoted('\'')).unwrap_or(typed);
    match (Path::new(typed).strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => typed.into(),
    }
}

fn ask(request: Request) -> Event {
    let home = env::home_dir().unwrap_or_else(|| "/".into());
    let downloads = gpu_ready_core::downloads_folder().filter(|folder| *folder != home);
    let folder = downloads
        .clone()
        .filter(|_| request.starts_in_downloads)
        .unwrap_or(home.clone());
    if let Some(answer) = has_dialog()
        .then(|| show_dialog(&request, &folder))
        .flatten()
    {
        return Event::Answered(answer);
    }
    let places = [("Home", Some(home)), ("Downloads", downloads)];
    let (entries, problem) = match list(&folder, request.goal) {
        Ok(entries) => (entries, String::new()),
        Err(problem) => (Vec::new(), problem),
    };
    Event::NeedsPicker(PickerForm {
        title: request.title,
        goal: request.goal,
        places: places
            .into_iter()
            .filter_map(|(name, place)| Some((name, place?)))
            .collect(),
        folder,
        entries,
        name: request.name,
        offers_to_replace: false,
        problem,
    })
}

/// WSL, a remote X display and a bare window manager name no desktop, and seldom have a dialog.
fn has_dialog() -> bool {
    let has_zenity = env::var_os("PATH")
        .is_some_and(|path| env::split_paths(&path).any(|folder| folder.join("zenity").is_file()));
    env::var_os("XDG_CURRENT_DESKTOP").is_some_and(|desktop| !desktop.is_empty())
        && (has_zenity || Path::new(PORTAL_SERVICE).exists())
}

/// `None` when no dialog appeared.
fn show_dialog(request: &Request, folder: &Path) -> Option<Answer> {
    let dialog = rfd::FileDialog::new()
        .set_title(request.title)
        .set_directory(folder);
    let start = Instant::now();
    let path = match request.goal {
        Goal::File => dialog.pick_file(),
        Goal::Folder => dialog.pick_folder(),
        Goal::NewFile => dialog.set_file_name(&request.name).save_file(),
    };
    path.map(Answer::Chosen)
        .or((start.elapsed() > QUICKEST_CANCEL).then_some(Answer::Cancelled))
}

fn confirm(path: PathBuf, goal: Goal, may_replace: bool) -> Result<Event, String> {
    match (path.exists(), goal) {
        (_, Goal::Folder) if path.is_dir() => {
            Ok(Event::Answered(Answer::Chosen(path.components().collect())))
        }
        (_, Goal::Folder) => Err(format!("There is no folder at {}.", path.display())),
        _ if path.is_dir() => enter(path, goal),
        (false, Goal::File) => Err(format!("There is no file at {}.", path.display())),
        (true, Goal::NewFile) if !may_replace => Ok(Event::Exists),
        _ => Ok(Event::Answered(Answer::Chosen(path))),
    }
}

fn enter(folder: PathBuf, goal: Goal) -> Result<Event, String> {
    list(&folder, goal).map(|entries| Event::Entered(folder, entries))
}

/// Folders first, and nothing hidden. A hidden folder opens when its name is typed.
fn list(folder: &Path, goal: Goal) -> Result<Vec<Entry>, String> {
    let describe = |error: io::Error| format!("Could not open {}: {error}.", folder.display());
    let mut entries = Vec::new();
    for item in fs::read_dir(folder).map_err(describe)? {
        let item = item.map_err(describe)?;
        let (name, path) = (item.file_name().to_string_lossy().into_owned(), item.path());
        let is_folder = path.is_dir();
        if !name.starts_with('.') && (is_folder || goal != Goal::Folder) {
            entries.push(Entry {
                name,
                path,
                is_folder,
            });
        }
    }
    entries.sort_by_cached_key(|entry| (!entry.is_folder, entry.name.to_lowercase()));
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_come_first_and_hidden_files_stay_out() {
        let folder = tempfile::tempdir().unwrap();
        for file in ["B.log", "a.log", ".secret"] {
            fs::write(folder.path().join(file), "").unwrap();
        }
        fs::create_dir(folder.path().join("zoé")).unwrap();
        let names = |goal| -> Vec<String> {
            list(folder.path(), goal)
                .unwrap()
                .into_iter()
                .map(|entry| entry.name)
                .collect()
        };
        assert_eq!(names(Goal::File), ["zoé", "a.log", "B.log"]);
        assert_eq!(names(Goal::Folder), ["zoé"]);
    }

    #[test]
    fn a_typed_path_may_be_quoted_or_start_at_home() {
        assert_eq!(
            expand_home("\"/my work/l'été\""),
            Path::new("/my work/l'été")
        );
        assert_eq!(expand_home("~/a"), env::home_dir().unwrap().join("a"));
    }

    #[test]
    fn a_file_is_replaced_only_after_asking_and_a_missing_one_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report.md");
        let problem = confirm(path.clone(), Goal::File, false).err().unwrap();
        assert!(problem.contains("report.md"), "{problem}");
        fs::write(&path, "").unwrap();
        assert!(matches!(
            confirm(path.clone(), Goal::NewFile, false),
            Ok(Event::Exists)
        ));
        assert!(matches!(
            confirm(path, Goal::NewFile, true),
            Ok(Event::Answered(Answer::Chosen(_)))
        ));
    }
}
