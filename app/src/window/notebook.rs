//! Hands out the notebook's test cell, and watches for its result.

use std::thread;
use std::time::Duration;

use egui::Context;
use gpu_ready_core::{Cancel, Error, NotebookResult};

use super::screens::notebook::NotebookView;
use super::task::{Task, finished};

const POLL_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Notebook {
    pub view: NotebookView,
    copying: Option<Task<String>>,
    watching: Option<Task<Option<NotebookResult>>>,
    cancel: Cancel,
}

impl Notebook {
    pub fn copy_cell(&mut self, context: &Context) {
        self.copying = Some(Task::start(context, gpu_ready_core::notebook_cell));
    }

    /// Tells whether a result has just arrived.
    pub fn update(&mut self, context: &Context) -> bool {
        if let Some(cell) = finished(&mut self.copying) {
            cell.iter().for_each(|cell| context.copy_text(cell.clone()));
            self.view = NotebookView {
                cell: Some(cell),
                result: None,
            };
        }
        let result = finished(&mut self.watching).and_then(Result::ok).flatten();
        let has_arrived = result.is_some();
        if let Some(result) = result {
            self.view.result = Some((result.interpreter, result.diagnosis));
        }
        // The watch goes on after a result, since people run the cell again after a fix.
        if self.watching.is_none() && matches!(self.view.cell, Some(Ok(_))) {
            let cancel = self.cancel.clone();
            self.watching = Some(Task::start(context, move || Ok::<_, Error>(watch(&cancel))));
        }
        has_arrived
    }
}

impl Drop for Notebook {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

fn watch(cancel: &Cancel) -> Option<NotebookResult> {
    while !cancel.is_cancelled() {
        if let Some(result) = gpu_ready_core::take_notebook_result() {
            return Some(result);
        }
        thread::sleep(POLL_INTERVAL);
    }
    None
}
