//! A finished check, with the fixes that it offers and the question that one of them is asking.

use std::sync::Arc;

use egui::Context;
use gpu_ready_core::{Cancel, Check, Consent, Error, Finding};

use super::screens::offer::{Download, Offer, Question};
use super::task::Task;

pub struct Checked {
    pub check: Arc<Check>,
    pub offers: Vec<Offer>,
    solving: Option<Solving>,
}

struct Solving {
    finding: usize,
    /// The user has said yes to the estimate.
    is_agreed: bool,
    cancel: Cancel,
    /// Also gives the offer's new preview.
    task: Task<(Download, String)>,
}

impl Checked {
    pub fn new(check: Check) -> Self {
        let diagnosis = check.diagnosis();
        let offer = |(index, finding): (usize, &Finding)| {
            let fix = finding.automatic_fix()?.clone();
            let app = diagnosis
                .apps
                .iter()
                .find(|app| finding.app.as_ref() == Some(&app.id));
            Some(Offer {
                finding: index,
                preview: check.preview(&[index]),
                app: app.map(|app| app.name.clone()),
                size: fix.download_size(),
                question: None,
                fix,
            })
        };
        let offers = diagnosis
            .findings
            .iter()
            .enumerate()
            .filter_map(offer)
            .collect();
        Self {
            check: Arc::new(check),
            offers,
            solving: None,
        }
    }

    /// Opens the question of a repair of the worst problem, without using the network.
    pub fn ask_from_estimate(&mut self) {
        let is_repair = |offer: &&mut Offer| {
            offer.finding == 0 && offer.app.is_none() && offer.fix.consent() == Consent::Download
        };
        if let Some(offer) = self.offers.iter_mut().find(is_repair) {
            offer.question = Some(Question::Estimate(offer.fix.packages()));
        }
    }

    pub fn ask(&mut self, context: &Context, finding: usize, is_agreed: bool) {
        self.withdraw();
        let Some(offer) = self
            .offers
            .iter_mut()
            .find(|offer| offer.finding == finding)
        else {
            return;
        };
        if offer.fix.consent() != Consent::Download {
            offer.question = Some(Question::Option);
            return;
        }
        offer.question = Some(Question::Solving);
        let (check, cancel) = (Arc::clone(&self.check), Cancel::default());
        let stop = cancel.clone();
        let task = Task::start(context, move || {
            let solution = check.solve(finding, &stop, &|_| {})?;
            let download = Download {
                summary: solution.summary,
                installs: solution.installs,
                removals: solution.removals,
                notes: solution.notes,
            };
            Ok::<_, Error>((download, check.preview(&[finding])))
        });
        self.solving = Some(Solving {
            finding,
            is_agreed,
            cancel,
            task,
        });
    }

    pub fn withdraw(&mut self) {
        self.solving = None;
        self.offers
            .iter_mut()
            .for_each(|offer| offer.question = None);
    }

    /// Gives the finding whose repair was agreed to, once it is known to hold no surprise.
    pub fn update(&mut self) -> Option<usize> {
        let result = self.solving.as_ref()?.task.result()?;
        let solving = self.solving.take()?;
        let offer = self
            .offers
            .iter_mut()
            .find(|offer| offer.finding == solving.finding)?;
        let is_plain = result
            .as_ref()
            .is_ok_and(|(it, _)| it.removals.is_empty() && it.notes.is_empty());
        offer.question = Some(
            result.map_or_else(Question::Unsolved, |(download, preview)| {
                offer.preview = preview;
                Question::Solved(download)
            }),
        );
        (solving.is_agreed && is_plain).then_some(solving.finding)
    }

    /// Returns when the installer's dry run has stopped.
    pub fn finish(&self) {
        if let Some(solving) = &self.solving {
            solving.cancel.cancel();
            solving.task.wait();
        }
    }
}

impl Drop for Solving {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}
