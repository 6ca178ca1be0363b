//! The apps and the Python environments as their files show them, before any check has finished.

use std::path::PathBuf;

use egui::Context;
use gpu_ready_core::{AppListing, Cancel, EnvironmentChoice, Error, PythonListing};

use super::screens::Page;
use super::task::{Task, finished};

#[derive(Default)]
pub struct Inventory {
    pub apps: Vec<AppListing>,
    pub pythons: Vec<PythonListing>,
    listing_apps: Option<Task<Vec<AppListing>>>,
    listing_pythons: Option<Task<Vec<PythonListing>>>,
    adding: Option<Task<Added>>,
    cancel: Cancel,
}

enum Added {
    App(AppListing),
    Python(PythonListing),
}

impl Inventory {
    pub fn list_apps(&mut self, context: &Context) {
        let cancel = self.cancel.clone();
        let list = move || {
            Ok::<_, Error>(gpu_ready_core::list_apps(
                EnvironmentChoice::Terminal,
                &cancel,
            ))
        };
        self.listing_apps
            .get_or_insert_with(|| Task::start(context, list));
    }

    /// The user may have made or removed one since the last check.
    pub fn list_pythons(&mut self, context: &Context) {
        let cancel = self.cancel.clone();
        let list = move || {
            Ok::<_, Error>(gpu_ready_core::list_environments(
                EnvironmentChoice::Terminal,
                &cancel,
            ))
        };
        self.listing_pythons
            .get_or_insert_with(|| Task::start(context, list));
    }

    pub fn add(&mut self, context: &Context, path: PathBuf) {
        self.adding = Some(Task::start(
            context,
            move || match gpu_ready_core::add_app(&path) {
                Ok(app) => Ok(Added::App(app)),
                Err(error) => gpu_ready_core::add_environment(&path)
                    .map(Added::Python)
                    .or(Err(error)),
            },
        ));
    }

    /// Gives the page of what has just been added, or the reason why it could not be.
    pub fn update(&mut self) -> Option<Result<Page, String>> {
        if let Some(Ok(apps)) = finished(&mut self.listing_apps) {
            self.apps = apps;
        }
        if let Some(Ok(pythons)) = finished(&mut self.listing_pythons) {
            self.pythons = pythons;
        }
        // A search that began earlier would not have the new one.
        if self.listing_apps.is_some() || self.listing_pythons.is_some() {
            return None;
        }
        Some(finished(&mut self.adding)?.map(|added| match added {
            Added::App(app) => {
                let page = Page::App(app.id.clone());
                self.apps.retain(|known| known.id != app.id);
                self.apps.push(app);
                page
            }
            Added::Python(python) => {
                let page = Page::Python(python.interpreter.clone());
                self.pythons
                    .retain(|known| known.interpreter != python.interpreter);
                self.pythons.push(python);
                page
            }
        }))
    }
}

impl Drop for Inventory {
    /// The searches read a new terminal's settings in a child.
    fn drop(&mut self) {
        self.cancel.cancel();
        self.listing_apps.iter().for_each(Task::wait);
        self.listing_pythons.iter().for_each(Task::wait);
    }
}
