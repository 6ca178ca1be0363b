//! Runs any test in the environment under test, with any changes on top.

use std::collections::BTreeMap;
use std::io;
use std::num::NonZero;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use procfs::Current;

use crate::base::files;
use crate::machine::apps::AppTest;
use crate::machine::process::{Cancel, Environment, ScratchFolder, Slots, side_by_side};
use crate::machine::program::Program;
use crate::machine::{probe, program, system};
use crate::model::snapshot::graphics::Graphics;
use crate::model::snapshot::{
    Edit, Ending, Gpu, LOADER_PATH, Library, Maker, ProgramFacts, Run, StageName, Target,
};

const MOST_CHILDREN: u64 = 8;
/// About what a framework's test takes, of RAM and of GPU memory.
const CHILD_MEMORY_BYTES: u64 = 1500 << 20;
const CHILD_GPU_MEMORY_BYTES: u64 = 1 << 30;

pub(crate) struct TestRunner {
    pub environment: Environment,
    pub interpreter: Option<PathBuf>,
    pub program: Option<ProgramFacts>,
    pub app: Option<AppTest>,
    pub graphics: Graphics,
    pub timeout: Option<Duration>,
    pub compile_tests: bool,
    /// For an AMD or Intel card: its maker, and its driver's test, which no setting can change.
    pub other_card: Option<(Maker, Run)>,
    /// How many children may run at once.
    pub width: usize,
    slots: Slots,
    /// Held while the user's program runs, so that its runs go one at a time.
    pub program_runs: Mutex<usize>,
    /// What Python's own start-up files set, which no outer variable can outlast.
    startup_variables: OnceLock<BTreeMap<String, String>>,
    /// Each is handed out once, in place of a new run.
    made_ahead: Mutex<Vec<(Experiment, Run)>>,
}

/// One run of one test in the environment under test.
#[derive(Clone, PartialEq)]
pub(crate) struct Experiment {
    target: Target,
    edits: Vec<Edit>,
    last_stage: Option<StageName>,
}

impl Experiment {
    pub fn whole(target: &Target, edits: &[Edit]) -> Self {
        Self {
            target: target.clone(),
            edits: edits.to_vec(),
            last_stage: None,
        }
    }

    /// Stops after the stage that failed, unless that comes again for each GPU.
    pub fn to_failure(failed: &Run, edits: &[Edit]) -> Self {
        let stage = failed.failure().filter(|stage| stage.device.is_none());
        Self {
            last_stage: stage.map(|stage| stage.name.clone()),
            ..Self::whole(&failed.target, edits)
        }
    }
}

/// An environment with changes made. Its link folders last as long as it does.
struct EditedEnvironment {
    environment: Environment,
    preload: Vec<String>,
    folders: Vec<ScratchFolder>,
}

impl TestRunner {
    pub fn new(
        environment: Environment,
        interpreter: Option<PathBuf>,
        program: Option<ProgramFacts>,
    ) -> Self {
        Self {
            environment,
            interpreter,
            program,
            app: None,
            graphics: Graphics::default(),
            timeout: None,
            compile_tests: false,
            other_card: None,
            width: 1,
            slots: Slots::default(),
            program_runs: Mutex::new(0),
            startup_variables: OnceLock::new(),
            made_ahead: Mutex::default(),
        }
    }

    /// A check must not cause the shortage that it would then report.
    pub fn fit_width(&mut self, gpus: &[Gpu]) {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get) as u64;
        let memory = procfs::Meminfo::current()
            .ok()
            .and_then(|memory| memory.mem_available);
        let gpu_memory = gpus.iter().filter_map(|gpu| gpu.memory_free_bytes).min();
        let limits = [
            Some(cores),
            memory.map(|bytes| bytes / CHILD_MEMORY_BYTES),
            gpu_memory.map(|bytes| bytes / CHILD_GPU_MEMORY_BYTES),
        ];
        self.width = limits
            .into_iter()
            .flatten()
            .fold(MOST_CHILDREN, u64::min)
            .max(1) as usize;
        if gpus.iter().any(|gpu| gpu.is_exclusive) {
            self.width = 1;
        }
    }

    pub fn program_runs_left(&self) -> usize {
        Program::MOST_RUNS
            - *self
                .program_runs
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
    }

    pub fn run(&self, target: &Target, edits: &[Edit], cancel: &Cancel) -> Run {
        self.perform(&Experiment::whole(target, edits), cancel)
    }

    pub fn run_all(&self, jobs: &[(Target, Vec<Edit>)], cancel: &Cancel) -> Vec<Run> {
        side_by_side(jobs, self.width, |(target, edits)| {
            self.run(target, edits, cancel)
        })
    }

    pub fn run_to_failure(&self, failed: &Run, edits: &[Edit], cancel: &Cancel) -> Run {
        self.perform(&Experiment::to_failure(failed, edits), cancel)
    }

    /// Makes runs that will probably be asked for, on cores that would be idle meanwhile.
    pub fn run_ahead(&self, experiments: &[Experiment], cancel: &Cancel) {
        let runs = side_by_side(experiments, self.width, |experiment| {
            (experiment.clone(), self.perform(experiment, cancel))
        });
        self.made_ahead
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(runs);
    }

    /// Whether that trial was made ahead, and passed.
    pub fn has_passed_ahead(&self, target: &Target, edits: &[Edit]) -> bool {
        let wanted = Experiment::whole(target, edits);
        (self.made_ahead.lock())
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .any(|(made, run)| *made == wanted && run.passed())
    }

    fn perform(&self, experiment: &Experiment, cancel: &Cancel) -> Run {
        let mut made_ahead = self
            .made_ahead
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(index) = made_ahead.iter().position(|(made, _)| made == experiment) {
            return made_ahead.remove(index).1;
        }
        drop(made_ahead);
        let _slot = self.slots.take(self.width);
        let Experiment {
            target,
            edits,
            last_stage,
        } = experiment;
        self.run_until(
            &self.environment,
            target,
            edits,
            last_stage.as_ref(),
            cancel,
        )
    }

    pub fn run_in(
        &self,
        environment: &Environment,
        target: &Target,
        edits: &[Edit],
        cancel: &Cancel,
    ) -> Run {
        self.run_until(environment, target, edits, None, cancel)
    }

    fn run_until(
        &self,
        environment: &Environment,
        target: &Target,
        edits: &[Edit],
        last_stage: Option<&StageName>,
        cancel: &Cancel,
    ) -> Run {
        let maker = match &self.other_card {
            Some((_, driver)) if *target == Target::Driver => return driver.clone(),
            Some((maker, _)) => *maker,
            None => Maker::Nvidia,
        };
        let not_run = |reason| Run {
            target: target.clone(),
            ending: Ending::NotStarted(reason),
            ..Run::default()
        };
        let edited = match EditedEnvironment::new(environment, edits) {
            Ok(edited) => edited,
            Err(error) => return not_run(format!("a temporary folder could not be made: {error}")),
        };
        if let (Target::Program, Some(facts)) = (target, &self.program) {
            let mut runs = self
                .program_runs
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            if *runs == Program::MOST_RUNS {
                return not_run("it has been run as often as allowed".to_owned());
            }
            *runs += 1;
            return program::run(facts, maker, &edited.environment, self.timeout, cancel);
        }
        if let (Target::App(_), Some(app)) = (target, &self.app) {
            return app.run_native(target, maker, &edited.environment, self.timeout, cancel);
        }
        let setup = probe::Setup {
            app: self.app.as_ref(),
            maker,
            graphics: Some(&self.graphics),
            interpreter: self.interpreter.as_deref(),
            preload: &edited.preload,
            timeout: self.timeout,
            last_stage,
            compile_tests: self.compile_tests,
            variables: &self.edited_startup_variables(edits),
        };
        let run = probe::run(target, &edited.environment, &setup, cancel);
        if *target == Target::Python && run.passed() {
            self.startup_variables
                .get_or_init(|| run.startup_variables());
        }
        run
    }

    fn edited_startup_variables(&self, edits: &[Edit]) -> Vec<(String, Option<String>)> {
        let edited = |(name, value): (&String, &String)| {
            let mut edited = Some(value.clone());
            for edit in edits.iter().filter(|edit| edit.variable() == Some(name)) {
                edited = edit.applied_to(edited.as_deref());
            }
            (edited.as_ref() != Some(value)).then(|| (name.clone(), edited))
        };
        self.startup_variables
            .get()
            .into_iter()
            .flatten()
            .filter_map(edited)
            .collect()
    }

    /// NVIDIA's, so none for another maker's card.
    pub fn libraries(&self, edits: &[Edit], cancel: &Cancel) -> Vec<Library> {
        let edited = EditedEnvironment::new(&self.environment, edits);
        let (Ok(edited), None) = (edited, &self.other_card) else {
            return Vec::new();
        };
        let mut libraries = system::loader::resolve_all(&edited.environment, cancel);
        for library in &mut libraries {
            // A trial's link folder is gone by the time that anyone reads the path.
            if edited
                .folders
                .iter()
                .any(|folder| std::path::Path::new(&library.path).starts_with(folder.path()))
            {
                library.path.clone_from(&library.real_path);
            }
        }
        libraries
    }
}

impl EditedEnvironment {
    fn new(environment: &Environment, edits: &[Edit]) -> io::Result<Self> {
        let mut edited = Self {
            environment: environment.clone(),
            preload: Vec::new(),
            folders: Vec::new(),
        };
        for edit in edits {
            match edit {
                Edit::Preload { paths } => edited.preload.extend_from_slice(paths),
                Edit::Link { links } => {
                    let folder = ScratchFolder::new()?;
                    for link in links {
                        symlink(&link.target, folder.path().join(&link.name))?;
                    }
                    let entry = files::text(folder.path());
                    edited
                        .environment
                        .apply(&Edit::put_first(LOADER_PATH, entry));
                    edited.folders.push(folder);
                }
                _ => edited.environment.apply(edit),
            }
        }
        let caches = system::compiling::caches::set_aside(&mut edited.environment, edits)?;
        edited.folders.extend(caches);
        Ok(edited)
    }
}
