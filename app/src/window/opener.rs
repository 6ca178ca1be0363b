//! Opens the user's apps, and sees whether they then use the card.

use egui::Context;
use gpu_ready_core::{AppActivity, Cancel, Error};

use super::task::{Task, finished};
use super::widgets::Mark;

/// An app's id, what it is doing, and what to tell the user, if anything.
type News = (String, AppActivity, Option<String>);

#[derive(Default)]
pub struct Opener {
    /// The ids of the apps that it opened and that still run, with what each was last seen doing.
    opened: Vec<(String, AppActivity)>,
    errand: Option<Task<News>>,
    looking: Option<Task<Vec<News>>>,
    cancel: Cancel,
}

impl Opener {
    pub fn has_opened(&self, id: &str) -> bool {
        self.opened.iter().any(|(opened, _)| opened == id)
    }

    pub fn is_busy(&self) -> bool {
        self.errand.is_some()
    }

    pub fn app_on_processor(&self) -> Option<&str> {
        let found = self
            .opened
            .iter()
            .find(|(_, it)| *it == AppActivity::OnProcessor);
        found.map(|(id, _)| id.as_str())
    }

    pub fn open(&mut self, context: &Context, id: String) {
        let cancel = self.cancel.clone();
        self.errand = Some(Task::start(context, move || {
            let app = gpu_ready_core::open_app(&id, &cancel, &|_| {})?;
            Ok::<_, Error>((id, app.activity, Some(app.summary)))
        }));
    }

    pub fn close(&mut self, context: &Context, id: String, name: String) {
        self.errand = Some(Task::start(context, move || {
            gpu_ready_core::close_app(&id)?;
            Ok::<_, Error>((
                id,
                AppActivity::NotRunning,
                Some(format!("{name} is closed")),
            ))
        }));
    }

    pub fn look_again(&mut self, context: &Context) {
        let (opened, cancel) = (self.opened.clone(), self.cancel.clone());
        if !opened.is_empty() && self.looking.is_none() {
            let look = move |(id, _): (String, _)| {
                (id.clone(), gpu_ready_core::app_activity(&id, &cancel), None)
            };
            self.looking = Some(Task::start(context, || {
                Ok::<_, Error>(opened.into_iter().map(look).collect())
            }));
        }
    }

    /// Gives what came of opening or closing an app.
    pub fn update(&mut self) -> Option<(Mark, String)> {
        for news in finished(&mut self.looking).into_iter().flatten().flatten() {
            self.note(news);
        }
        finished(&mut self.errand)?.map_or_else(
            |reason| Some((Mark::ATTENTION, reason)),
            |news| self.note(news),
        )
    }

    fn note(&mut self, (id, activity, message): News) -> Option<(Mark, String)> {
        self.opened.retain(|(opened, _)| *opened != id);
        self.opened
            .extend((activity != AppActivity::NotRunning).then_some((id, activity)));
        let mark = match activity {
            AppActivity::OnCard => Mark::WORKING,
            AppActivity::OnProcessor => Mark::ATTENTION,
            _ => Mark::INFORMATION,
        };
        Some((mark, message?))
    }
}

impl Drop for Opener {
    fn drop(&mut self) {
        self.cancel.cancel();
        self.errand.iter().for_each(Task::wait);
        self.looking.iter().for_each(Task::wait);
    }
}
