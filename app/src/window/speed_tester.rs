//! Runs the speed test beside the window.

use std::sync::mpsc::{Receiver, channel};

use egui::Context;
use gpu_ready_core::{Cancel, EnvironmentChoice, Health, HealthProgress};

use super::screens::speed::SpeedView;
use super::task::{Task, finished};

struct Running {
    cancel: Cancel,
    progress: Receiver<HealthProgress>,
    task: Task<Health>,
}

pub struct SpeedTester {
    pub view: SpeedView,
    /// The last result, also from an earlier start, for as long as it counts in the verdict.
    pub recent: Option<Health>,
    remembering: Option<Task<Option<Health>>>,
    running: Option<Running>,
}

impl SpeedTester {
    pub fn new(context: &Context) -> Self {
        let mut tester = Self {
            view: SpeedView::Untested,
            recent: None,
            remembering: None,
            running: None,
        };
        tester.remember(context);
        tester
    }

    pub fn remember(&mut self, context: &Context) {
        self.remembering = Some(Task::start(context, || Ok::<_, String>(Health::recent())));
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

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
        self.view = SpeedView::Running {
            step: String::new(),
            readings: Vec::new(),
            normal: Default::default(),
        };
    }

    pub fn stop(&self) {
        self.running
            .iter()
            .for_each(|running| running.cancel.cancel());
    }

    /// Tells whether a test has just ended.
    pub fn update(&mut self) -> bool {
        if let Some(Ok(recent)) = finished(&mut self.remembering) {
            if let (Some(health), SpeedView::Untested) = (&recent, &self.view) {
                self.view = SpeedView::Finished(health.clone());
            }
            self.recent = recent;
        }
        let Some(running) = &self.running else {
            return false;
        };
        if let Some(HealthProgress {
            step,
            readings,
            normal,
            ..
        }) = running.progress.try_iter().last()
        {
            self.view = SpeedView::Running {
                step,
                readings,
                normal,
            };
        }
        let Some(result) = running.task.result() else {
            return false;
        };
        self.view = result.map_or_else(SpeedView::Failed, SpeedView::Finished);
        self.running = None;
        true
    }
}

impl Drop for SpeedTester {
    fn drop(&mut self) {
        self.stop();
    }
}
