//! Runs the health test beside the window.

use std::sync::mpsc::{Receiver, channel};

use egui::Context;
use gpu_ready_core::{Cancel, EnvironmentChoice, Health, HealthProgress};

use super::screens::health::HealthView;
use super::task::Task;

struct Running {
    cancel: Cancel,
    progress: Receiver<HealthProgress>,
    task: Task<Health>,
}

#[derive(Default)]
pub struct HealthTester {
    pub view: HealthView,
    running: Option<Running>,
}

impl HealthTester {
    pub fn start(&mut self, context: &Context) {
        if self.running.is_some() {
            return;
        }
        let (cancel, (sender, progress)) = (Cancel::default(), channel());
        let (stop, window) = (cancel.clone(), context.clone());
        let task = Task::start(context, move || {
            Ok::<_, String>(Health::run(
                EnvironmentChoice::Terminal,
                &stop,
                &|progress| {
                    sender.send(progress).ok();
                    window.request_repaint();
                },
            ))
        });
        self.running = Some(Running {
            cancel,
            progress,
            task,
        });
        self.view = HealthView::Running {
            step: String::new(),
            readings: Vec::new(),
        };
    }

    pub fn stop(&self) {
        self.running
            .iter()
            .for_each(|running| running.cancel.cancel());
    }

    /// Tells whether a test has just ended.
    pub fn update(&mut self) -> bool {
        let Some(running) = &self.running else {
            return false;
        };
        if let Some(HealthProgress { step, readings, .. }) = running.progress.try_iter().last() {
            self.view = HealthView::Running { step, readings };
        }
        let Some(result) = running.task.result() else {
            return false;
        };
        self.view = result.map_or_else(HealthView::Failed, HealthView::Finished);
        self.running = None;
        true
    }
}

impl Drop for HealthTester {
    fn drop(&mut self) {
        self.stop();
    }
}
