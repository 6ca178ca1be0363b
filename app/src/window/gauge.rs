//! Reads the cards: once for the home page, and again and again while a page shows them live.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use egui::Context;
use gpu_ready_core::{AppListing, Cancel, Check, Error, LiveCard, Observation};

use super::screens::card::LiveView;
use super::task::{Task, finished};

/// Where the processor draws the window, a frame costs far more than a reading.
const INTERVAL: Duration = Duration::from_secs(2);
/// A watch ends by itself after this many readings of work, or this many in all.
const ENOUGH_WORK: usize = 10;
const LONGEST_WATCH: usize = 90;
/// A hidden window draws nothing, so it takes no readings. The child ends when this many wait.
const MOST_UNSEEN: usize = 3;

#[derive(Default)]
pub struct Gauge {
    /// The newest reading.
    pub cards: Vec<LiveCard>,
    /// What the last watch came to.
    pub observation: Option<Observation>,
    is_watching: bool,
    samples: Vec<Vec<LiveCard>>,
    problem: Option<String>,
    sampling: Option<Sampling>,
    reading: Option<Task<Vec<LiveCard>>>,
    cancel: Cancel,
}

struct Sampling {
    cancel: Cancel,
    samples: Receiver<Vec<LiveCard>>,
    task: Task<()>,
}

impl Gauge {
    pub fn view(&self) -> LiveView<'_> {
        LiveView {
            samples: &self.samples,
            interval: INTERVAL,
            problem: self.problem.as_deref(),
        }
    }

    pub fn is_watching(&self) -> bool {
        self.is_watching
    }

    pub fn read_once(&mut self, context: &Context, check: &Arc<Check>) {
        let (check, cancel) = (Arc::clone(check), self.cancel.clone());
        self.reading.get_or_insert_with(|| {
            Task::start(context, move || Ok::<_, Error>(check.cards_now(&cancel)))
        });
    }

    pub fn take(&mut self, mut cards: Vec<LiveCard>, apps: &[AppListing]) {
        cards.iter_mut().for_each(|card| card.name_apps(apps));
        self.cards = cards;
    }

    /// Ends the readings and any watch. They start afresh if a page still wants them.
    pub fn stop(&mut self) {
        (self.sampling, self.problem, self.is_watching) = (None, None, false);
        self.samples.clear();
    }

    pub fn watch(&mut self) {
        self.stop();
        (self.is_watching, self.observation) = (true, None);
    }

    pub fn end_watch(&mut self) {
        self.observation = Some(Observation::of(&self.samples));
        self.stop();
    }

    /// Tells whether a single reading has just arrived.
    pub fn update(&mut self, context: &Context, is_live: bool, apps: &[AppListing]) -> bool {
        if is_live && self.problem.is_none() {
            self.keep_sampling(context, apps);
        } else if self.sampling.take().is_some() {
            self.samples.clear();
        }
        let read = finished(&mut self.reading).and_then(Result::ok);
        read.map(|cards| self.take(cards, apps)).is_some()
    }

    fn keep_sampling(&mut self, context: &Context, apps: &[AppListing]) {
        // While they are watched, people work in another window, which may hide this one.
        let room = if self.is_watching {
            LONGEST_WATCH
        } else {
            MOST_UNSEEN
        };
        let sampling = self
            .sampling
            .get_or_insert_with(|| Sampling::start(context, room));
        let (ending, arrived) = (
            sampling.task.result(),
            Vec::from_iter(sampling.samples.try_iter()),
        );
        for cards in arrived {
            self.take(cards, apps);
            self.samples.push(self.cards.clone());
        }
        let working = self
            .samples
            .iter()
            .filter(|cards| cards.iter().any(LiveCard::is_working));
        if self.is_watching
            && (working.count() >= ENOUGH_WORK || self.samples.len() >= LONGEST_WATCH)
        {
            return self.end_watch();
        }
        self.samples
            .drain(..self.samples.len().saturating_sub(LONGEST_WATCH));
        if let Some(ending) = ending {
            (self.sampling, self.problem) = (None, ending.err());
            self.samples.clear();
            context.request_repaint();
        }
    }
}

impl Sampling {
    fn start(context: &Context, room: usize) -> Self {
        let (cancel, (sender, samples)) = (Cancel::default(), sync_channel(room));
        let (stop, window) = (cancel.clone(), context.clone());
        let task = Task::start(context, move || {
            LiveCard::sample(INTERVAL, &stop, |cards| {
                sender.try_send(cards).unwrap_or_else(|_| stop.cancel());
                // Asking with no delay would draw two frames.
                window.request_repaint_after(Duration::from_millis(1));
            })
        });
        Self {
            cancel,
            samples,
            task,
        }
    }
}

impl Drop for Sampling {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl Drop for Gauge {
    fn drop(&mut self) {
        self.cancel.cancel();
        self.reading.iter().for_each(Task::wait);
        if let Some(sampling) = &self.sampling {
            sampling.cancel.cancel();
            sampling.task.wait();
        }
    }
}
