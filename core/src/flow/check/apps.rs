//! The apps in a check. Each gets a check of its own, inside the larger one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Check;
use super::session::Session;
use crate::base::Error;
use crate::flow::past_checks;
use crate::judge::judge;
use crate::machine::apps::remembered::Remembered;
use crate::machine::apps::{self, AppSubject, InstalledApp, Known};
use crate::machine::options::{EnvironmentChoice, Options};
use crate::machine::process::{Cancel, both, side_by_side};
use crate::machine::system::{host, platform};
use crate::machine::trial::TestRunner;
use crate::model::apps::found::{AppRecord, POOL_FACT};
use crate::model::diagnosis::{Area, Card, CardStatus, Progress};
use crate::model::snapshot::{Round, Run, Snapshot, Target};
use crate::model::wording;

/// For one app, the check around it stops at the driver, and has the settings that the app starts
/// with. A wrong name is refused before anything is tested.
pub(super) fn prepared(options: &Options, cancel: &Cancel) -> Result<Options, Error> {
    let mut options = options.clone();
    let Some(name) = &options.app else {
        return Ok(options);
    };
    if options.python.is_some() || options.program.is_some() {
        return Err(Error::Input(
            "an app is tested with its own Python, and with no other program".to_owned(),
        ));
    }
    let (environment, _) = options.settings(cancel);
    let mut found = apps::discover(&environment, &[], cancel);
    let platform = platform::collect();
    if platform.is_wsl() && apps::named(name, &found, &environment).is_err() {
        found = apps::on_windows(&host::collect(&platform, &environment, cancel));
    }
    let wanted = apps::named(name, &found, &environment)?;
    options.quick = true;
    options.from_menu = wanted.iter().all(|app| app.copy.starts_from_menu);
    if options.from_menu {
        options.environment = EnvironmentChoice::Current;
    }
    Ok(options)
}

impl Check {
    /// The same check, with one of its apps tested now.
    pub fn test_app(
        &self,
        id: &str,
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Self, Error> {
        let app = self.of_app(id).and_then(Self::installed_app);
        let app = app.ok_or_else(|| Error::Input(format!("this check has no app {id:?}")))?;
        let app = app.read_again(&self.as_found);
        let mut check = self.duplicate();
        check.announce_apps(&[&app], progress);
        if app.copy.has_own_judge() {
            check.snapshot.apps = self.test_own_judges(&[app], cancel).apps;
            return Ok(check.judged_again());
        }
        let own = self.check_app(&app, true, cancel);
        Ok(self.with_app(own))
    }

    /// Finds the apps, and tests those that may be run. `asked` are ids that the user has had tested.
    pub(in crate::flow) fn cover_apps(
        mut self,
        asked: &[String],
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Self, Error> {
        if !self.options.covers_apps() {
            return Ok(self);
        }
        let found = self.find_apps(cancel)?;
        let active = self
            .snapshot
            .python
            .value()
            .map(|it| Path::new(&it.interpreter));
        let may_run = |app: &InstalledApp| {
            app.copy.counts()
                && (app.copy.is_wanted
                    || self.options.all
                    || asked.contains(&app.copy.id)
                    || app.may_run_unasked(active))
        };
        let running: Vec<&InstalledApp> = found
            .iter()
            .filter(|app| may_run(app) && app.copy.can_test())
            .collect();
        self.announce_apps(&running, progress);
        let mut runner = TestRunner::new(self.as_found.clone(), None, None);
        runner.fit_width(self.snapshot.gpus());
        let (own_judges, checks) = both(
            || self.test_own_judges(&found, cancel),
            || {
                side_by_side(&found, runner.width, |app| {
                    self.check_app(app, may_run(app), cancel)
                })
            },
        );
        self.snapshot.apps = own_judges.apps;
        self.snapshot.cancelled |= cancel.is_cancelled();
        self.leave_out_environments_of(&found);
        self.apps = checks.into_iter().map(Arc::new).collect();
        let mut check = self.judged_again();
        check.remember_passes(&check.apps.clone());
        Ok(check)
    }

    pub(in crate::flow) fn of_app(&self, id: &str) -> Option<&Self> {
        let is_it =
            |check: &&Arc<Self>| check.snapshot.app.as_ref().is_some_and(|app| app.id == id);
        self.apps.iter().find(is_it).map(AsRef::as_ref)
    }

    pub(in crate::flow) fn installed_app(&self) -> Option<&InstalledApp> {
        Some(&self.options.of_app.as_ref()?.app)
    }

    /// The same check, with a newer one of one app.
    pub(in crate::flow) fn with_app(&self, own: Self) -> Self {
        let id = |check: &Self| check.snapshot.app.as_ref().map(|app| app.id.clone());
        let (own, mut check) = (Arc::new(own), self.duplicate());
        for earlier in check.apps.iter_mut().filter(|it| id(it) == id(&own)) {
            *earlier = Arc::clone(&own);
        }
        let mut check = check.judged_again();
        check.remember_passes(&[own]);
        check
    }

    pub(in crate::flow) fn duplicate(&self) -> Self {
        Self {
            private_edits: self.private_edits.clone(),
            environments: self.environments.clone(),
            apps: self.apps.clone(),
            ..Self::of(
                self.options.clone(),
                self.snapshot.clone(),
                self.environment.clone(),
                self.as_found.clone(),
            )
        }
    }

    fn judged_again(mut self) -> Self {
        let records = self
            .apps
            .iter()
            .filter_map(|app| AppRecord::of(&app.snapshot));
        self.snapshot.found_apps = records.collect();
        self.diagnosis = judge(&self.snapshot);
        self
    }

    fn find_apps(&self, cancel: &Cancel) -> Result<Vec<InstalledApp>, Error> {
        let bare = self
            .environments
            .iter()
            .filter(|it| self.options.all && !it.frameworks.is_empty());
        let tested = self.snapshot.python.value().map(|it| Path::new(&it.prefix));
        let bare = bare.filter(|it| Some(it.folder.as_path()) != tested);
        let bare: Vec<PathBuf> = bare.map(|it| it.interpreter.clone()).collect();
        let mut found = apps::discover(&self.as_found, &bare, cancel);
        let on_windows = apps::on_windows(&self.snapshot.host);
        let Some(name) = &self.options.app else {
            found.extend(on_windows);
            return Ok(found);
        };
        let mut wanted = apps::named(name, &found, &self.as_found)
            .or_else(|error| apps::named(name, &on_windows, &self.as_found).or(Err(error)))?;
        wanted.iter_mut().for_each(|app| app.copy.is_wanted = true);
        Ok(wanted)
    }

    fn announce_apps(&self, apps: &[&InstalledApp], progress: &(dyn Fn(Progress) + Sync)) {
        let card = |app: &&InstalledApp| Card {
            title: app.copy.name.clone(),
            app: Some(app.copy.id.clone()),
            ..Card::new(
                Area::App,
                CardStatus::Checking,
                "Waiting for the result.",
                Vec::new(),
            )
        };
        let mut cards = self.diagnosis.cards.clone();
        cards.retain(|card| {
            apps.iter()
                .all(|app| card.app.as_ref() != Some(&app.copy.id))
        });
        cards.extend(apps.iter().map(card));
        if !apps.is_empty() {
            let step = format!(
                "Testing {}",
                wording::list(apps.iter().map(|app| &app.copy.name))
            );
            progress(Progress::new(step, cards));
        }
    }

    fn test_own_judges(&self, found: &[InstalledApp], cancel: &Cancel) -> Snapshot {
        let mut snapshot = self.snapshot.clone();
        for app in apps::with_own_tests(&self.as_found, cancel) {
            let listed = found
                .iter()
                .find(|it| it.copy.has_own_judge() && it.copy.name == app.name());
            if listed.map_or(self.options.app.is_none(), |it| it.copy.counts()) {
                app.test(&mut snapshot, self.options.timeout, cancel);
            }
        }
        snapshot
    }

    /// Whatever goes wrong with one app stays with that app.
    fn check_app(&self, app: &InstalledApp, may_run: bool, cancel: &Cancel) -> Self {
        let known = Known {
            terminal: self.as_found.clone(),
            source: self.snapshot.settings.source.clone(),
            machine: AppRecord::default().snapshot(&self.snapshot),
        };
        let options = |known| Options {
            python: app.interpreter.clone(),
            program: app.own_program(),
            of_app: Some(Arc::new(AppSubject {
                app: app.clone(),
                known,
            })),
            environment: self.options.environment,
            terminal: self.options.terminal,
            timeout: self.options.timeout,
            compile_tests: self.options.compile_tests,
            ..Options::default()
        };
        // A fault of the terminal's does not reach an app that a menu starts.
        let driver = match app.copy.starts_from_menu && !self.options.from_menu {
            true => self.snapshot.last_run(&Target::Driver),
            false => self.snapshot.run(&Target::Driver),
        };
        let is_due = may_run
            && app.copy.can_test()
            && !app.copy.has_own_judge()
            && driver.is_some_and(|it| !it.failed());
        let session = is_due.then(|| Session::start(&options(Some(known)), cancel, &drop));
        let mut check = match session {
            Some(Ok(session)) => session.finish(),
            _ => self.read_app(app, options(None)),
        };
        check.options = options(None);
        check
    }

    /// The check of an app whose code is not run, which takes the machine's test of the driver.
    fn read_app(&self, app: &InstalledApp, options: Options) -> Self {
        let driver = self.snapshot.last_run(&Target::Driver).cloned();
        let record = AppRecord {
            copy: app.copy.clone(),
            python: app.describe_python(&self.as_found),
            rounds: vec![Round {
                runs: Vec::from_iter(driver.filter(|_| app.copy.can_test())),
                ..Round::default()
            }],
            ..AppRecord::default()
        };
        Self::of(
            options,
            record.snapshot(&self.snapshot),
            self.as_found.clone(),
            self.as_found.clone(),
        )
    }

    /// Nobody needs to be asked whether they work in an app's own environment.
    fn leave_out_environments_of(&mut self, found: &[InstalledApp]) -> Option<()> {
        let tested = self
            .snapshot
            .python
            .value()
            .map(|it| PathBuf::from(&it.prefix));
        let others = self.snapshot.other_environments.as_mut()?;
        for listing in self
            .environments
            .iter()
            .filter(|it| Some(&it.folder) != tested.as_ref())
        {
            if found
                .iter()
                .any(|app| app.works_in(&listing.interpreter) && !app.copy.frameworks.is_empty())
            {
                let count = match listing.status() {
                    CardStatus::Working => &mut others.passed_earlier,
                    CardStatus::NotWorking => &mut others.failing,
                    _ => &mut others.untested,
                };
                *count = count.saturating_sub(1);
            }
        }
        Some(())
    }

    /// One after another, since they share their files.
    fn remember_passes(&mut self, checks: &[Arc<Self>]) {
        let mut keys = Vec::new();
        for (check, app) in checks
            .iter()
            .filter_map(|it| Some((it, it.installed_app()?)))
        {
            let mut listings = self.diagnosis.apps.iter_mut();
            let Some(listing) = listings.find(|it| it.id == app.copy.id && it.is_tested) else {
                continue;
            };
            if listing.status == CardStatus::Working && !check.snapshot.cancelled {
                listing.last_worked = Some(check.snapshot.taken_at.clone());
                keys.push((app.key(), check.snapshot.taken_at.clone()));
            }
            if check.snapshot.python.value().is_some() {
                past_checks::record_check(&check.snapshot, check.diagnosis.verdict);
            }
        }
        for (record, listing) in self
            .snapshot
            .found_apps
            .iter_mut()
            .zip(&self.diagnosis.apps)
        {
            record.copy.last_worked.clone_from(&listing.last_worked);
        }
        if !keys.is_empty()
            && let Err(error) = Remembered::update(|it| it.last_worked.extend(keys))
        {
            tracing::warn!(%error, "the apps' results were not kept");
        }
    }
}

impl Session<'_> {
    /// An app's own choice of allocator is no setting, so no other trial would vary it.
    pub(super) fn try_plain_allocator(&mut self) -> Option<()> {
        let is_suspect = |run: &&Run| {
            run.failed() && run.fact(POOL_FACT).is_some() && run.fact("on_cpu").is_none()
        };
        let target = &self.snapshot.runs().iter().find(is_suspect)?.target;
        let mut plain = TestRunner::new(
            self.runner.environment.clone(),
            self.runner.interpreter.clone(),
            None,
        );
        (plain.app, plain.timeout) = (
            Some(self.runner.app.as_ref()?.with_plain_allocator()),
            self.runner.timeout,
        );
        let is_the_cause = plain.run(target, &[], self.cancel).passed()
            && self.runner.run(target, &[], self.cancel).failed();
        self.snapshot.app.as_mut()?.needs_plain_allocator = is_the_cause;
        Some(())
    }
}
