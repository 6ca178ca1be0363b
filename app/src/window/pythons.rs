//! The list of Python environments, which is there before the first check has finished.

use std::path::PathBuf;

use egui::Context;
use gpu_ready_core::{Cancel, EnvironmentChoice, Error, PythonListing};

use super::screens::notice::Notice;
use super::task::{Task, finished};
use super::widgets::Mark;

#[derive(Default)]
pub struct Pythons {
    pub listings: Option<Vec<PythonListing>>,
    /// What came of the last folder that was added.
    pub notice: Option<Notice>,
    listing: Option<Task<Vec<PythonListing>>>,
    adding: Option<Task<PythonListing>>,
    cancel: Cancel,
}

impl Pythons {
    /// The user may have made or removed one since the last check.
    pub fn refresh(&mut self, context: &Context) {
        if self.listing.is_none() {
            let cancel = self.cancel.clone();
            let list =
                move || gpu_ready_core::list_environments(EnvironmentChoice::Terminal, &cancel);
            self.listing = Some(Task::start(context, move || Ok::<_, Error>(list())));
        }
    }

    pub fn add(&mut self, context: &Context, path: PathBuf) {
        self.adding = Some(Task::start(context, move || {
            gpu_ready_core::add_environment(&path)
        }));
    }

    pub fn update(&mut self, context: &Context) {
        match finished(&mut self.listing) {
            Some(Ok(listings)) => self.listings = Some(listings),
            Some(Err(reason)) => {
                self.listings.get_or_insert_default();
                self.notice = Some(Notice::failure("The search did not finish", &reason));
            }
            None => {}
        }
        // A search that began earlier would not have the new one.
        if self.listing.is_none()
            && let Some(added) = finished(&mut self.adding)
        {
            self.notice = Some(match added {
                Ok(python) => {
                    let title = format!("{} is on the list", python.name);
                    Notice::new(Mark::INFORMATION, &title, Vec::new())
                }
                Err(reason) => Notice::failure("That folder could not be added", &reason),
            });
            self.refresh(context);
        }
    }
}

impl Drop for Pythons {
    /// The search reads a new terminal's settings in a child.
    fn drop(&mut self) {
        self.cancel.cancel();
        self.listing.iter().for_each(Task::wait);
    }
}
