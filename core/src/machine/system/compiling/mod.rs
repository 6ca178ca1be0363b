//! Asks each tool that compiling depends on whether it would work, and compiles nothing.
//! docs/reference/compiling.md says which software reads which variable.

pub(crate) mod caches;
mod host_compiler;
mod named_tools;
mod nvcc;
mod triton;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::files::text;
use crate::machine::process::{Cancel, Environment, Finished, Job};
use crate::model::snapshot::PythonEnvironment;
use crate::model::snapshot::compiling::{
    CMAKE_ARCHITECTURES, CompileJob, Compiling, CudaTool, Obstacle, ObstacleKind,
    TORCH_ARCHITECTURES,
};

const TIMEOUT: Duration = Duration::from_secs(10);
const PYTHON_SCRIPT: &str = include_str!("../../../../../resources/probes/compiling.py");

struct Inspection<'a> {
    /// A variable is taken out once it is found at fault, so that it gives one obstacle and
    /// hides no other.
    environment: Environment,
    cancel: &'a Cancel,
    found: Compiling,
}

pub(crate) fn inspect(
    environment: &Environment,
    python: Option<&PythonEnvironment>,
    cancel: &Cancel,
) -> Compiling {
    let uses_gpu = |module: &str| {
        let lists = |modules: &[String]| modules.iter().any(|it| it == module);
        python.is_some_and(|python| lists(&python.frameworks) && !lists(&python.cpu_only))
    };
    let (has_torch, has_cupy) = (uses_gpu("torch"), uses_gpu("cupy"));
    let (headers, environment) = python
        .filter(|_| has_torch || has_cupy)
        .and_then(|python| ask_python(&python.interpreter, environment, cancel))
        .map_or_else(|| (None, environment.clone()), |(it, own)| (Some(it), own));
    let mut inspection = Inspection {
        environment,
        cancel,
        found: Compiling::default(),
    };
    // Otherwise a compiler answers in the user's language.
    inspection.environment.set("LC_ALL", "C");
    let triton = python.filter(|_| has_torch).and_then(triton::folder);
    inspection.choose_nvcc(has_torch);
    let has_nvcc = inspection.found.nvcc.is_some();
    let jobs = [
        (CompileJob::Triton, triton.is_some()),
        (CompileJob::Extension, has_torch && has_nvcc),
        (CompileJob::Cupy, has_cupy),
        (CompileJob::Build, has_nvcc),
    ];
    let installed = jobs.into_iter().filter(|(_, is_installed)| *is_installed);
    inspection.found.jobs = installed.map(|(job, _)| job).collect();
    inspection.check_named_tools();
    inspection.check_caches();
    if let Some(headers) = headers {
        inspection.check_c_compiler(&headers);
    }
    inspection.check_nvcc();
    if let Some(folder) = triton {
        inspection.read_triton(&folder);
    }
    inspection.read_architecture_lists();
    inspection.found
}

/// Its header folder, and the variables as its own start-up leaves them.
fn ask_python(
    interpreter: &str,
    environment: &Environment,
    cancel: &Cancel,
) -> Option<(PathBuf, Environment)> {
    let job = Job::new(interpreter, environment, TIMEOUT).arguments(["-B", "-c", PYTHON_SCRIPT]);
    let finished = Some(job.run(cancel)).filter(Finished::succeeded)?;
    let fields: Vec<&[u8]> = finished.stdout.split(|byte| *byte == 0).collect();
    let [_, headers, variables @ .., _] = fields.as_slice() else {
        return None;
    };
    let variable = |field: &&[u8]| {
        let (name, value) = field.split_at(field.iter().position(|byte| *byte == b'=')?);
        let own = |bytes| OsStr::from_bytes(bytes).to_owned();
        Some((own(name), own(&value[1..])))
    };
    let environment = Environment {
        variables: variables.iter().filter_map(variable).collect(),
        limits: environment.limits.clone(),
    };
    Some((OsStr::from_bytes(headers).into(), environment))
}

impl Inspection<'_> {
    /// Those of them whose software is installed.
    fn installed(&self, jobs: &[CompileJob]) -> Vec<CompileJob> {
        let jobs = jobs.iter().copied();
        jobs.filter(|job| self.found.jobs.contains(job)).collect()
    }

    fn has(&self, job: CompileJob) -> bool {
        self.found.jobs.contains(&job)
    }

    /// `None` also for an empty one.
    fn value(&self, name: &str) -> Option<&str> {
        self.environment.get(name).filter(|value| !value.is_empty())
    }

    /// Keeps an obstacle, with the value that its variable has.
    fn add(&mut self, mut obstacle: Obstacle) {
        if let Some(name) = &obstacle.variable {
            obstacle.value = self.environment.get(name).map(str::to_owned);
            self.environment.remove(name);
        }
        self.found.obstacles.push(obstacle);
    }

    fn add_faulty_variable(&mut self, kind: ObstacleKind, jobs: Vec<CompileJob>, name: &str) {
        self.add(Obstacle {
            kind,
            jobs,
            path: self.environment.get(name).unwrap_or_default().to_owned(),
            variable: Some(name.to_owned()),
            ..Obstacle::default()
        });
    }

    /// `listing` is the option with which it prints its architectures.
    fn describe_tool(&self, path: &Path, listing: &str) -> Option<CudaTool> {
        // With a bad option in one of these, nvcc would not even tell its version.
        let mut environment = self.environment.clone();
        environment.remove("NVCC_PREPEND_FLAGS");
        environment.remove("NVCC_APPEND_FLAGS");
        let ask = |option| {
            let job = Job::new(path, &environment, TIMEOUT).arguments([option]);
            let finished = job.run(self.cancel);
            finished.succeeded().then(|| finished.stdout_text())
        };
        // Cuda compilation tools, release 12.8, V12.8.93
        let banner = ask("--version")?;
        let version = banner.split_once("release ")?.1.split([',', '\n']).next()?;
        // nvcc prints one to a line. ptxas quotes them, and names others in its prose.
        let listed = ask(listing).unwrap_or_default();
        let mut architectures: Vec<String> = (listed.split(['\'', '\n']))
            .filter_map(|word| Some(word.strip_prefix("sm_")?.to_owned()))
            .collect();
        architectures.sort();
        architectures.dedup();
        Some(CudaTool {
            path: text(path),
            chosen_by: None,
            version: version.to_owned(),
            architectures,
        })
    }

    fn setting(&self, name: &str) -> Option<(String, String)> {
        Some((name.to_owned(), self.value(name)?.to_owned()))
    }

    fn read_architecture_lists(&mut self) {
        let lists = [
            (TORCH_ARCHITECTURES, CompileJob::Extension),
            (CMAKE_ARCHITECTURES, CompileJob::Build),
        ];
        let read = lists.into_iter().filter(|(_, job)| self.has(*job));
        self.found.architecture_lists = read.filter_map(|(name, _)| self.setting(name)).collect();
    }
}
