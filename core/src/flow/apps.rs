//! Listing, adding and opening the user's apps, which need no check.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use crate::base::Error;
use crate::judge::judge;
use crate::machine::apps::remembered::Remembered;
use crate::machine::apps::{self, InstalledApp};
use crate::machine::options::EnvironmentChoice;
use crate::machine::process::{Cancel, Environment};
use crate::machine::system::{host, platform};
use crate::machine::{desktop, shell};
use crate::model::apps::found::AppRecord;
use crate::model::diagnosis::{AppActivity, AppListing, Progress};
use crate::model::snapshot::Snapshot;

/// A first start may compile or download for longer, and is then left to go on.
const LONGEST_START: Duration = Duration::from_secs(180);
/// An app that cannot start mostly ends within this time.
const SETTLING: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// An app that is running, and goes on after GPU Ready has ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpenedApp {
    pub name: String,
    /// Of its page. It may hold a token.
    pub address: Option<String>,
    pub activity: AppActivity,
    /// In plain sentences.
    pub summary: String,
    /// Takes its output, where GPU Ready started it.
    pub log: Option<PathBuf>,
}

/// Every app that can be found, judged from its files alone. None of them is run.
pub fn list_apps(settings: EnvironmentChoice, cancel: &Cancel) -> Vec<AppListing> {
    listings(&everywhere(&settings.read(cancel).0, cancel))
}

/// Keeps an app in the list, and lets checks test it. `path` is its folder or its program, or a
/// Python environment.
pub fn add_app(path: &Path) -> Result<AppListing, Error> {
    let path = std::path::absolute(path).map_err(Error::file("find", path))?;
    if path.to_str().is_none() {
        let reason = "cannot be remembered, because its name is not valid UTF-8";
        return Err(Error::Input(format!("{} {reason}", path.display())));
    }
    let environment = Environment::current();
    let keys = Vec::from_iter(
        apps::pick(&path, &[], &environment)?
            .iter()
            .map(InstalledApp::key),
    );
    Remembered::update(|remembered| {
        remembered.added.insert(path.components().collect());
        remembered.ignored.retain(|key| !keys.contains(key));
    })?;
    let found = apps::discover(&environment, &[], &Cancel::default());
    let added = listings(&apps::pick(&path, &found, &environment)?);
    added
        .into_iter()
        .next()
        .ok_or_else(|| Error::Input(format!("{} is no app", path.display())))
}

/// Takes back [`add_app`]. The app itself stays, and may still be found at its usual place.
pub fn forget_app(name: &str) -> Result<(), Error> {
    let (apps, environment) = named(name, &Cancel::default())?;
    if apps.iter().all(|app| !app.copy.is_added) {
        return Err(Error::Input(format!(
            "{name} was found, not added, so it can only be marked as not used"
        )));
    }
    let leads_there = |path: &PathBuf| {
        let picked = apps::pick(path, &[], &environment).unwrap_or_default();
        let is_it = |app: &InstalledApp| {
            Path::new(&app.copy.location) == path || picked.iter().any(|it| it.key() == app.key())
        };
        apps.iter().any(is_it)
    };
    Remembered::update(|remembered| remembered.added.retain(|path| !leads_there(path)))
}

/// Marks an app as not used, so that it no longer counts in a check, or as used again.
pub fn ignore_app(name: &str, is_ignored: bool) -> Result<(), Error> {
    let keys = Vec::from_iter(
        named(name, &Cancel::default())?
            .0
            .iter()
            .map(InstalledApp::key),
    );
    Remembered::update(|remembered| {
        remembered.ignored.retain(|key| !keys.contains(key));
        remembered
            .ignored
            .extend(keys.into_iter().filter(|_| is_ignored));
    })
}

/// Starts an app as the user would, unless it is running, and shows its page in their browser.
pub fn open_app(
    name: &str,
    cancel: &Cancel,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<OpenedApp, Error> {
    let (app, terminal) = only(name, cancel)?;
    let name = app.copy.name.clone();
    let is_new = app.processes(&terminal).is_empty();
    if is_new {
        progress(Progress::new(format!("Starting {name}"), Vec::new()));
        let start = if app.copy.starts_from_menu {
            shell::without_terminal()
        } else {
            terminal.clone()
        };
        app.open(&start, cancel)?;
    }
    let started = Instant::now();
    let page = loop {
        let processes = app.processes(&terminal);
        let is_settled = !is_new || started.elapsed() >= SETTLING;
        let page = app.has_page().then(|| app.page(&processes)).flatten();
        if cancel.is_cancelled() {
            if is_new {
                app.close();
            }
            return Err(Error::Refused(format!("opening {name} was cancelled")));
        } else if processes.is_empty()
            && (is_settled || !app.is_a_service())
            && !app.copy.is_own_program
        {
            return Err(Error::Refused(format!(
                "{name} stopped as it started.\n{}",
                app.last_output()
            )));
        } else if page.is_some()
            || is_settled && !app.has_page()
            || started.elapsed() >= LONGEST_START
        {
            break page;
        }
        thread::sleep(POLL_INTERVAL);
    };
    let activity = app.activity(&terminal, cancel);
    let mut summary = activity.summary(&name);
    match page
        .as_ref()
        .map(|page| desktop::open_local_page(page.port, &page.path))
    {
        Some(Ok(())) => summary += " Its page is opening in your browser.",
        Some(Err(error)) => summary += &format!(" GPU Ready {error}"),
        None if app.has_page() => summary += " Its page is not ready yet.",
        None => {}
    }
    Ok(OpenedApp {
        name,
        address: page.map(|page| format!("http://127.0.0.1:{}/{}", page.port, page.path)),
        activity,
        summary,
        log: app.own_log().ok().filter(|_| is_new),
    })
}

/// Whether an app is running at this moment, and where its work goes.
pub fn app_activity(name: &str, cancel: &Cancel) -> AppActivity {
    only(name, cancel).map_or(AppActivity::NotRunning, |(app, terminal)| {
        app.activity(&terminal, cancel)
    })
}

/// Asks an app that [`open_app`] started to end.
pub fn close_app(name: &str) -> Result<(), Error> {
    let (app, _) = only(name, &Cancel::default())?;
    let refusal = || {
        Error::Refused(format!(
            "GPU Ready has no {} open, so close it where it was started",
            app.copy.name
        ))
    };
    app.close().then_some(()).ok_or_else(refusal)
}

/// The app that printed an error: the one whose folder it names, or else whose own words it has.
pub fn app_behind_error<'a>(text: &str, apps: &'a [AppListing]) -> Option<&'a AppListing> {
    let evidence = |app: &AppListing| {
        let known = app.kind.as_deref().and_then(crate::model::apps::by_id);
        let signs = known
            .iter()
            .flat_map(|it| &it.signs)
            .filter(|sign| text.contains(*sign))
            .count();
        // Every traceback of a system's Python names /usr.
        let is_named =
            app.location.matches('/').count() > 2 && text.contains(&format!("{}/", app.location));
        (is_named, signs)
    };
    let candidates = apps
        .iter()
        .filter(|app| !app.is_on_windows && evidence(app) > (false, 0));
    candidates.rev().max_by_key(|app| evidence(app))
}

/// The app that opens notebooks in a new environment.
pub(super) fn in_new_environment(
    interpreter: &Path,
    environment: &Environment,
    cancel: &Cancel,
) -> Option<String> {
    let found = apps::discover(environment, &[], cancel).into_iter();
    let mut own = found.filter(|app| app.works_in(interpreter) && app.copy.can_open);
    own.next().map(|app| app.copy.id)
}

fn everywhere(environment: &Environment, cancel: &Cancel) -> Vec<InstalledApp> {
    let (mut found, platform) = (
        apps::discover(environment, &[], cancel),
        platform::collect(),
    );
    if platform.is_wsl() {
        found.extend(apps::on_windows(&host::collect(
            &platform,
            environment,
            cancel,
        )));
    }
    found
}

fn listings(found: &[InstalledApp]) -> Vec<AppListing> {
    let record = |app: &InstalledApp| AppRecord {
        copy: app.copy.clone(),
        ..AppRecord::default()
    };
    let snapshot = Snapshot {
        found_apps: found.iter().map(record).collect(),
        ..Snapshot::default()
    };
    let listings = judge(&snapshot).apps.into_iter();
    listings
        .map(|listing| AppListing {
            findings: Vec::new(),
            ..listing
        })
        .collect()
}

/// With a new terminal's settings, from which most apps are started.
fn named(name: &str, cancel: &Cancel) -> Result<(Vec<InstalledApp>, Environment), Error> {
    let (terminal, _) = EnvironmentChoice::Terminal.read(cancel);
    let found = apps::named(name, &apps::discover(&terminal, &[], cancel), &terminal)?;
    Ok((found, terminal))
}

fn only(name: &str, cancel: &Cancel) -> Result<(InstalledApp, Environment), Error> {
    let (mut found, terminal) = named(name, cancel)?;
    let ids = crate::model::wording::list(found.iter().map(|app| &app.copy.id));
    let only = found.pop().filter(|_| found.is_empty());
    let only =
        only.ok_or_else(|| Error::Input(format!("{name} has several copies; name one of {ids}")))?;
    Ok((only, terminal))
}
