//! Whether a framework's add-ons still load.

use std::time::Duration;

use crate::machine::process::{Cancel, Environment, Job, side_by_side};
use crate::model::packages::table;
use crate::model::snapshot::PythonEnvironment;

const TIMEOUT: Duration = Duration::from_secs(180);
/// Each import loads the whole framework.
const WIDTH: usize = 3;

pub(crate) fn installed(python: &PythonEnvironment) -> Vec<&'static str> {
    let names = table::add_ons().map(|(name, _)| name);
    names
        .filter(|name| python.package(name).is_some())
        .collect()
}

/// Those of the named packages that can be imported.
pub(crate) fn working(
    names: &[&str],
    interpreter: &str,
    environment: &Environment,
    cancel: &Cancel,
) -> Vec<&'static str> {
    let add_ons: Vec<_> = table::add_ons()
        .filter(|(name, _)| names.contains(name))
        .collect();
    let results = side_by_side(&add_ons, WIDTH, |(name, add_on)| {
        let job = Job::new(interpreter, environment, TIMEOUT).arguments([
            "-B",
            "-c",
            &format!("import {}", add_on.module),
        ]);
        job.run(cancel).succeeded().then_some(*name)
    });
    results.into_iter().flatten().collect()
}
