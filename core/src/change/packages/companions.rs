//! The packages that are compiled for one build of a framework, and whether they still load.

use std::time::Duration;

use crate::machine::process::{Cancel, Environment, Job, side_by_side};
use crate::model::snapshot::PythonEnvironment;

/// Each package and its module.
const COMPANIONS: &[(&str, &str)] = &[
    ("torchvision", "torchvision"),
    ("torchaudio", "torchaudio"),
    ("xformers", "xformers"),
    ("flash-attn", "flash_attn"),
    ("flax", "flax"),
];
const TIMEOUT: Duration = Duration::from_secs(180);
/// Each import loads the whole framework.
const WIDTH: usize = 3;

pub(crate) type Companion = (&'static str, &'static str);

pub(crate) fn installed(python: &PythonEnvironment) -> Vec<Companion> {
    COMPANIONS
        .iter()
        .copied()
        .filter(|(name, _)| python.package(name).is_some())
        .collect()
}

/// Those of the companions that can be imported.
pub(crate) fn working(
    companions: &[Companion],
    interpreter: &str,
    environment: &Environment,
    cancel: &Cancel,
) -> Vec<Companion> {
    let results = side_by_side(companions, WIDTH, |companion @ (_, module)| {
        let job = Job::new(interpreter, environment, TIMEOUT);
        let job = job.arguments(["-B", "-c", &format!("import {module}")]);
        job.run(cancel).succeeded().then_some(*companion)
    });
    results.into_iter().flatten().collect()
}
