//! One check in progress, and its rounds of tests.

use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::JoinHandle;

use super::collect::Surroundings;
use super::{Check, collect};
use crate::base::Error;
use crate::flow::past_checks;
use crate::judge::{cards, rules};
use crate::machine::options::Options;
use crate::machine::probe::several;
use crate::machine::process::{Cancel, Slots, both, side_by_side};
use crate::machine::trial::TestRunner;
use crate::machine::{shell, system};
use crate::model::apps::App;
use crate::model::apps::found::AppCopy;
use crate::model::diagnosis::Progress;
use crate::model::snapshot::compiling::Compiling;
use crate::model::snapshot::graphics::Api;
use crate::model::snapshot::{
    Edit, Fact, PythonEnvironment, Round, Run, Snapshot, StageName, Target,
};
use crate::model::{libraries, wording};

/// The driver starts one program at a time, so more would hold the frameworks up and end no sooner.
const MOST_SIDE_TESTS: usize = 2;

pub(in crate::flow) struct Session<'a> {
    pub options: Options,
    pub snapshot: Snapshot,
    pub runner: TestRunner,
    pub cancel: &'a Cancel,
    /// Every cure so far, with nothing withheld.
    pub cures: Vec<Edit>,
    pub private_edits: Vec<(Edit, Edit)>,
    /// Off just after a fix, which has shown that it is needed.
    pub reviews_fixes: bool,
    surroundings: JoinHandle<Surroundings>,
    progress: &'a (dyn Fn(Progress) + Sync),
}

/// A round's tests, and the extra runs that went side by side with them.
pub(in crate::flow) struct Tested {
    pub round: Round,
    pub python: Fact<PythonEnvironment>,
    pub extra_runs: Vec<Run>,
    compiling: Option<Compiling>,
}

enum Task<'a> {
    Test(&'a Target),
    Repeat(&'a Run, &'a [Edit]),
}

impl<'a> Session<'a> {
    /// Collects, and tests the machine as it is.
    pub fn start(
        options: &Options,
        cancel: &'a Cancel,
        progress: &'a (dyn Fn(Progress) + Sync),
    ) -> Result<Self, Error> {
        let has_program = options.program.is_some();
        progress(Progress::new(
            "Looking at this computer".to_owned(),
            cards::waiting(has_program),
        ));
        let (snapshot, runner, surroundings) = collect::collect(options, cancel)?;
        let mut session = Self {
            options: options.clone(),
            snapshot,
            runner,
            cancel,
            cures: Vec::new(),
            private_edits: Vec::new(),
            reviews_fixes: true,
            surroundings,
            progress,
        };
        if session.snapshot.rounds.is_empty() {
            let tested = session.test(&[], &[]);
            session.accept(tested);
        }
        Ok(session)
    }

    fn investigate_host(&mut self) {
        let snapshot = &mut self.snapshot;
        let nvml_failed = snapshot
            .nvml
            .value()
            .is_some_and(|nvml| nvml.error_code.is_some());
        let has_failed = nvml_failed || snapshot.run(&Target::Driver).is_some_and(Run::failed);
        if has_failed && snapshot.app.is_none() {
            let (host, platform) = (&mut snapshot.host, &snapshot.platform);
            system::host::investigate(host, platform, &self.runner.environment, self.cancel);
            let (environment, timeout) = (&self.runner.environment, self.runner.timeout);
            let lone_cards = several::test_each_alone(snapshot, environment, timeout, self.cancel);
            if let Some(round) = snapshot.rounds.first_mut() {
                round.lone_cards = lone_cards;
            }
        }
    }

    /// Looks for cures, and judges.
    pub fn finish(mut self) -> Check {
        self.investigate_host();
        self.try_plain_allocator();
        self.review_fixes();
        self.find_cures();
        let suspects = rules::compiler_suspects(&self.snapshot);
        if !suspects.is_empty() {
            self.snapshot.compiling.origins = shell::origins(&suspects, self.cancel);
        }
        let Surroundings {
            environments: mut survey,
            as_found,
        } = self.surroundings.join().unwrap_or_default();
        self.snapshot.cancelled = self.cancel.is_cancelled();
        let is_of_app = self.snapshot.app.is_some();
        if !is_of_app
            || self
                .snapshot
                .runs()
                .iter()
                .any(|run| run.target.runs_in_python() && run.failed())
        {
            self.snapshot.since_last_pass = past_checks::since_last_pass(&self.snapshot);
        }
        if !is_of_app {
            self.snapshot.other_environments = survey.others(&self.snapshot, &self.runner);
        }
        let mut check = Check::of(
            self.options,
            self.snapshot,
            self.runner.environment,
            as_found,
        );
        if !is_of_app {
            survey.record(&check.snapshot, &check.diagnosis);
            past_checks::record_check(&check.snapshot, check.diagnosis.verdict);
        }
        let findings = check.diagnosis.findings.iter();
        let findings: Vec<&str> = findings.map(|finding| finding.id.as_str()).collect();
        tracing::info!(verdict = ?check.diagnosis.verdict, ?findings, is_of_app, "check finished");
        (check.private_edits, check.environments) = (self.private_edits, survey.listings());
        check
    }

    pub fn announce(&self, step: impl Into<String>) {
        (self.progress)(Progress::new(
            step.into(),
            cards::so_far(&self.snapshot, &[]),
        ));
    }

    pub fn accept(&mut self, tested: Tested) {
        // The first description is of the machine as found.
        if self.snapshot.python.value().is_none() && tested.python != Fact::NotCollected {
            self.snapshot.python = tested.python;
        }
        match tested.compiling {
            Some(found) if self.snapshot.rounds.is_empty() => self.snapshot.compiling = found,
            Some(later) => self.snapshot.compiling.forget_cleared(&later),
            None => {}
        }
        self.snapshot.rounds.push(tested.round);
    }

    /// Runs every test with `changes` made, beside repeats of failed runs with changes of their own.
    pub fn test(&self, edits: &[Edit], repeats: &[(&Run, Vec<Edit>)]) -> Tested {
        let (runner, cancel) = (&self.runner, self.cancel);
        let (libraries, interpreter) = both(
            || runner.libraries(edits, cancel),
            || {
                runner
                    .interpreter
                    .is_some()
                    .then(|| runner.run(&Target::Python, edits, cancel))
            },
        );
        let python = interpreter
            .as_ref()
            .map_or(Fact::NotCollected, system::python::describe);
        let mut round = Round {
            libraries,
            runs: Vec::from_iter(interpreter),
            ..Round::default()
        };
        let app = self.snapshot.app.as_ref();
        let frameworks = python
            .value()
            .into_iter()
            .flat_map(|python| &python.frameworks)
            .cloned()
            .map(Target::Framework)
            // Where an environment is shared, a fix for the app must not break the other work.
            .filter(|target| {
                app.is_none_or(|app| app.does(target) || !app.app().is_some_and(App::is_folder))
            })
            .chain(app.and_then(AppCopy::native_target));
        let libraries = libraries::LIBRARIES
            .iter()
            .filter(|name| !self.options.quick && app.is_none() && round.library(name).is_some());
        let libraries = libraries.map(|name| Target::Library((*name).to_owned()));
        let mut pending: Vec<Target> = [Target::Driver]
            .into_iter()
            .chain(frameworks)
            .chain(libraries)
            .chain(self.graphics_targets())
            .collect();
        // Only when asked for, since a broken link between cards can hang the machine.
        if self.options.compile_tests && several::has_several_cards(&self.snapshot) {
            pending.extend(several::tests_together(&round, python.value()));
        }
        // Repeats queue behind the side tests, which should then end soon.
        let lets_frameworks_lead = repeats.is_empty() && pending.iter().any(Target::is_workload);
        let side_tests = Slots::default();
        let repeats = repeats
            .iter()
            .map(|(failed, edits)| Task::Repeat(failed, edits));
        let tasks: Vec<Task> = pending.iter().map(Task::Test).chain(repeats).collect();
        let program = self.runner.program.is_some().then_some(Target::Program);
        let partial = Mutex::new((
            round,
            [pending.clone(), program.clone().into_iter().collect()].concat(),
        ));
        let arrive = |run: Option<Run>| {
            let (round, pending) = &mut *partial.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(run) = run {
                pending.retain(|target| *target != run.target);
                round.runs.push(run);
            }
            self.show_partial(round, &python, pending);
        };
        arrive(None);
        // Once the driver has failed, the tests above it could only fail or hang too.
        let above_driver = self.cancel.child();
        let driver_passed = OnceLock::new();
        let may_try_ahead = self.snapshot.rounds.is_empty() && app.is_none();
        let are_idle_cores_taken = AtomicBool::new(false);
        let try_ahead = |failed: &Run| {
            let round = partial
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .0
                .clone();
            let so_far = self.snapshot_with(round, &python);
            self.try_ahead(&so_far, failed, &pending, &are_idle_cores_taken);
        };
        let perform = |task: &Task| match task {
            Task::Repeat(failed, edits) => runner.run_to_failure(failed, edits, cancel),
            Task::Test(target) => {
                let is_side_test = matches!(target, Target::Library(_) | Target::Graphics(_));
                let _slot = (is_side_test && lets_frameworks_lead)
                    .then(|| side_tests.take(MOST_SIDE_TESTS));
                let run = runner.run(target, edits, &above_driver);
                if run.target == Target::Driver
                    && run
                        .failure()
                        .is_some_and(|stage| stage.name != StageName::Compile)
                {
                    above_driver.cancel();
                }
                arrive(Some(run.clone()));
                if run.target == Target::Driver {
                    driver_passed.get_or_init(|| run.passed());
                }
                // The driver's test is the first task, so it has begun by now.
                else if run.target.is_workload()
                    && run.failed()
                    && may_try_ahead
                    && *driver_passed.wait()
                {
                    try_ahead(&run);
                }
                run
            }
        };
        let (compiling, mut runs) = both(
            || self.inspect_compilers(edits, &python),
            || side_by_side(&tasks, runner.width, perform),
        );
        let extra_runs = runs.split_off(pending.len());
        // Alone, since it may want the whole GPU.
        if let Some(program) = program {
            arrive(Some(self.runner.run(&program, edits, self.cancel)));
        }
        (round, pending) = partial.into_inner().unwrap_or_else(PoisonError::into_inner);
        debug_assert!(pending.is_empty());
        round.runs.sort_by(|a, b| a.target.cmp(&b.target));
        Tested {
            round,
            python,
            extra_runs,
            compiling,
        }
    }

    fn graphics_targets(&self) -> impl Iterator<Item = Target> {
        let interpreter = self.runner.interpreter.as_deref();
        let in_python = interpreter.is_some_and(system::graphics::brings_libstdcxx);
        (Api::ALL.into_iter())
            .chain(in_python.then_some(Api::PythonEgl))
            .filter(|api| self.snapshot.graphics.can_test(*api))
            .map(Target::Graphics)
    }

    /// As it stands while the first round is under way.
    fn snapshot_with(&self, round: Round, python: &Fact<PythonEnvironment>) -> Snapshot {
        let python = if *python == Fact::NotCollected {
            &self.snapshot.python
        } else {
            python
        };
        Snapshot {
            rounds: vec![round],
            python: python.clone(),
            ..self.snapshot.clone()
        }
    }

    fn inspect_compilers(
        &self,
        edits: &[Edit],
        python: &Fact<PythonEnvironment>,
    ) -> Option<Compiling> {
        let is_due =
            self.snapshot.rounds.is_empty() || self.snapshot.compiling.may_clear_with_a_cure();
        (is_due && !self.options.quick && self.snapshot.app.is_none()).then(|| {
            let mut environment = self.runner.environment.clone();
            edits.iter().for_each(|edit| environment.apply(edit));
            system::compiling::inspect(&environment, python.value(), self.cancel)
        })
    }

    /// Only the first round is what the user has; later ones are trials.
    fn show_partial(&self, round: &Round, python: &Fact<PythonEnvironment>, pending: &[Target]) {
        if self.snapshot.rounds.is_empty() && !pending.is_empty() {
            let snapshot = self.snapshot_with(round.clone(), python);
            let shown: Vec<&Target> = match pending.first() {
                Some(Target::Framework(_)) => pending
                    .iter()
                    .filter(|target| matches!(target, Target::Framework(_)))
                    .collect(),
                first => first.into_iter().collect(),
            };
            let step = format!(
                "Testing {}",
                wording::list(shown.into_iter().map(|it| snapshot.name_of(it)))
            );
            (self.progress)(Progress::new(step, cards::so_far(&snapshot, pending)));
        }
    }
}
