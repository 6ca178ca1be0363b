//! Reads the machine, and decides what to test.

use std::thread::{self, JoinHandle};

use super::subject::Subject;
use crate::base::{Error, time};
use crate::change::settings;
use crate::judge::other_makers::test_driver;
use crate::machine::apps::InstalledApp;
use crate::machine::environments::Survey;
use crate::machine::options::Options;
use crate::machine::process::{Cancel, Environment, both};
use crate::machine::trial::{Experiment, TestRunner};
use crate::machine::vendors::VENDORS;
use crate::machine::{environments, system};
use crate::model::apps::found::AppCopy;
use crate::model::snapshot;
use crate::model::snapshot::{Fact, Round, Settings, Snapshot, Target};

/// What is found beside the work under test.
#[derive(Default)]
pub(super) struct Surroundings {
    pub environments: Survey,
    pub as_found: Environment,
}

pub(super) fn collect(
    options: &Options,
    cancel: &Cancel,
) -> Result<(Snapshot, TestRunner, JoinHandle<Surroundings>), Error> {
    let launch = Environment::current();
    let Subject {
        source,
        as_found,
        environment,
        interpreter,
        program,
        app,
    } = Subject::find(options, cancel)?;
    let surroundings = start_survey(options, &as_found, cancel);
    let folder_environment = (app.is_none())
        .then(|| environments::left_out_here(options, interpreter.as_deref(), &as_found))
        .flatten();
    let python = if interpreter.is_none() && !options.quick {
        Fact::Absent
    } else {
        Fact::NotCollected
    };
    let mut runner = TestRunner::new(environment, interpreter.filter(|_| !options.quick), program);
    (runner.timeout, runner.compile_tests) = (options.timeout, options.compile_tests);
    runner.app = app.as_ref().map(InstalledApp::test);
    let environment = &runner.environment;
    let known = options.of_app.as_ref().and_then(|it| it.known.as_ref());
    let (snapshot, first_round) = both(
        || {
            known.map_or_else(
                || read_machine(options, environment, cancel),
                |it| it.machine.clone(),
            )
        },
        || {
            if runner.interpreter.is_some() {
                runner.run_ahead(&[Experiment::whole(&Target::Python, &[])], cancel);
            }
            (options.quick && runner.program.is_none()).then(|| driver_alone(&runner, cancel))
        },
    );
    // The early test was of NVIDIA's driver.
    let first_round = first_round.filter(|_| snapshot.maker().is_nvidia());
    if !options.quick && app.is_none() {
        let (maker, platform) = (snapshot.maker(), &snapshot.platform);
        runner.graphics = system::graphics::inspect(maker, platform, environment, cancel);
    }
    let snapshot = Snapshot {
        graphics: runner.graphics.clone(),
        format: snapshot::FORMAT,
        app_version: crate::base::VERSION.to_owned(),
        taken_at: time::now(),
        quick: options.quick,
        app: app.map(|app| AppCopy {
            is_tested: true,
            ..app.copy
        }),
        settings: Settings {
            source,
            variables: environment.recorded(),
            launch_variables: launch.recorded(),
            limits: environment.limits.clone(),
            may_raise_hard_limits: Environment::may_raise_hard_limits(),
            scheduler: system::scheduler::of(environment)
                .or_else(|| system::scheduler::of(&launch)),
            is_worse_terminal: false,
            folder_environment,
        },
        python,
        program: runner
            .program
            .clone()
            .map_or(Fact::NotCollected, Fact::Value),
        rounds: first_round.into_iter().collect(),
        active_fixes: settings::active_fixes(),
        ..snapshot
    };
    runner.fit_width(snapshot.gpus());
    runner.other_card = test_driver(&snapshot).map(|driver| (snapshot.maker(), driver));
    Ok((snapshot, runner, surroundings))
}

fn read_machine(options: &Options, environment: &Environment, cancel: &Cancel) -> Snapshot {
    let platform = system::platform::collect();
    let read_files = || {
        both(
            || system::host::collect(&platform, environment, cancel),
            || system::toolkit::collect(environment, cancel),
        )
    };
    let mut snapshot = Snapshot::default();
    let read_cards = || {
        for vendor in VENDORS {
            vendor.read_cards(&mut snapshot, environment, options.timeout, cancel);
        }
    };
    let ((mut host, toolkit), ()) = both(read_files, read_cards);
    if snapshot.gpus().is_empty() {
        system::host::choose_maker(&mut host, &platform, environment, cancel);
    }
    Snapshot {
        platform,
        host,
        toolkit,
        ..snapshot
    }
}

/// Searching a large home folder takes a while, and only the verdict needs the result.
fn start_survey(
    options: &Options,
    as_found: &Environment,
    cancel: &Cancel,
) -> JoinHandle<Surroundings> {
    let (options, as_found, cancel) = (options.clone(), as_found.clone(), cancel.clone());
    thread::spawn(move || Surroundings {
        environments: match options.quick || options.of_app.is_some() {
            true => Survey::default(),
            false => Survey::for_check(&options, &as_found, &cancel),
        },
        as_found,
    })
}

/// One child needs no plan, so it does not wait for NVML to say how many fit.
fn driver_alone(runner: &TestRunner, cancel: &Cancel) -> Round {
    let (libraries, run) = both(
        || runner.libraries(&[], cancel),
        || runner.run(&Target::Driver, &[], cancel),
    );
    Round {
        libraries,
        runs: vec![run],
        ..Round::default()
    }
}
