//! Runs the test: one child for each GPU in turn.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crate::base::{files, time};
use crate::judge::health::judge_health;
use crate::machine::health::cublas_copies;
use crate::machine::health::messages::Received;
use crate::machine::options::EnvironmentChoice;
use crate::machine::process::{CHILD_ARGUMENT, Cancel, Environment, Job, own_binary};
use crate::machine::system;
use crate::model::health::{Health, HealthProgress, NormalReadings, Reading};
use crate::model::snapshot::Ending;
use crate::model::snapshot::health::{End, HealthTest, Phase};
use crate::model::wording::health_step;

const TIMEOUT: Duration = Duration::from_secs(90);

impl Health {
    /// Works each GPU hard for about ten seconds, so ask the user first. A GPU that is busy or
    /// nearly full is left alone. Later reports include the result.
    ///
    /// The calling program must start with [`crate::flow::check::serve_child`].
    pub fn run(
        settings: EnvironmentChoice,
        cancel: &Cancel,
        progress: &(dyn Fn(HealthProgress) + Sync),
    ) -> Self {
        progress(HealthProgress {
            step: health_step(Phase::Start).to_owned(),
            ..HealthProgress::default()
        });
        let (mut environment, _) = settings.read(cancel);
        // This debugging aid would be measured in place of the GPU.
        environment.remove("CUDA_LAUNCH_BLOCKING");
        let copies = cublas_copies::find(settings, &environment, cancel);
        let children = Children {
            environment,
            copies,
            cancel,
            progress,
        };
        let mut test = HealthTest {
            taken_at: time::now(),
            is_wsl: system::platform::collect().is_wsl(),
            has_battery: !files::entries("/sys/class/power_supply", "BAT").is_empty(),
            gpus: Vec::new(),
        };
        for ordinal in 0.. {
            let received = children.test(ordinal);
            let was_cancelled = received.test.end == End::Cancelled;
            test.gpus.push(received.test);
            if ordinal + 1 >= received.device_count || was_cancelled {
                break;
            }
        }
        super::last_test::save(&test);
        judge_health(&test)
    }
}

struct Children<'a> {
    environment: Environment,
    /// Of cuBLAS.
    copies: Vec<String>,
    cancel: &'a Cancel,
    progress: &'a (dyn Fn(HealthProgress) + Sync),
}

impl Children<'_> {
    /// A cuBLAS that crashes or hangs says nothing about the GPU, so the test is repeated without.
    fn test(&self, ordinal: u32) -> Received {
        let first = self.run(ordinal, &self.copies);
        let End::Failed {
            phase: Phase::Matrices,
            code: None,
            detail,
        } = &first.test.end
        else {
            return first;
        };
        let mut second = self.run(ordinal, &[]);
        second.test.matrix_failure = Some(detail.clone());
        second
    }

    fn run(&self, ordinal: u32, copies: &[String]) -> Received {
        let so_far = Mutex::new(Received::default());
        let watcher = |line: &str| {
            let mut so_far = so_far.lock().unwrap_or_else(PoisonError::into_inner);
            if so_far.read(line) {
                (self.progress)(progress_of(&so_far, ordinal));
            }
        };
        let finished = Job::new(own_binary(), &self.environment, TIMEOUT)
            .arguments([CHILD_ARGUMENT, "health", &ordinal.to_string()])
            .arguments(copies)
            .watching(&watcher)
            .run(self.cancel);
        // A watcher can miss the last lines.
        let mut received = Received::default();
        for line in finished.stdout_text().lines() {
            received.read(line);
        }
        if received.test.end == End::Unfinished {
            received.test.end = match finished.ending {
                Ending::Cancelled => End::Cancelled,
                ending => {
                    let detail = format!("the test {ending}");
                    End::Failed {
                        phase: received.phase,
                        code: None,
                        detail,
                    }
                }
            };
        }
        received
    }
}

fn progress_of(received: &Received, ordinal: u32) -> HealthProgress {
    let step = match received.device_count {
        0 | 1 => health_step(received.phase).to_owned(),
        count => format!(
            "{} (card {} of {count})",
            health_step(received.phase),
            ordinal + 1
        ),
    };
    HealthProgress {
        step,
        readings: received.test.samples.iter().map(Reading::of).collect(),
        normal: NormalReadings::of(&received.test),
    }
}
