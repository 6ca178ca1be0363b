//! The one state that Ollama is in.

use crate::model::apps::ollama::{Log, Model, Ollama, Placement};
use crate::model::snapshot::{Run, Snapshot, Target};

pub(super) const LIBRARY_VARIABLE: &str = "OLLAMA_LLM_LIBRARY";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State<'a> {
    /// The driver's own finding explains it.
    WaitingForDriver,
    Ran(Model),
    HiddenBy(&'a str),
    /// It turned the card down, and asks for this version of the driver.
    NeedsDriver(u32),
    LibrariesFail,
    NoCudaBuild,
    FoundNoGpu,
    /// It found the GPU, and has loaded no model yet.
    Idle,
    Stopped,
    /// It is running, and its log tells nothing.
    Unknown,
}

pub(super) fn of(snapshot: &Snapshot) -> Option<(&Ollama, State<'_>)> {
    let ollama = snapshot.apps.ollama.value()?;
    let driver = snapshot.last_run(&Target::Driver);
    let log = ollama.log.value().cloned().unwrap_or_default();
    let Log {
        found_gpu,
        last_model,
        required_driver,
        ..
    } = log;
    let is_on_cpu = last_model.is_some_and(|model| model.placement == Placement::Cpu);
    // The log is what really happened. A loaded model may also leave no room for our own test.
    let is_known_good = found_gpu == Some(true) && !is_on_cpu;
    let selects_cpu = ollama
        .variables
        .get(LIBRARY_VARIABLE)
        .is_some_and(|it| it.starts_with("cpu"));
    let required_driver = required_driver.filter(|_| found_gpu != Some(true));
    let is_conda_cpu_build =
        (ollama.from_conda.as_ref()).is_some_and(|it| it.package.build.starts_with("cpu"));
    let state = match (last_model, &ollama.culprit) {
        _ if !driver.is_some_and(Run::passed) => State::WaitingForDriver,
        (Some(model), _) if !is_on_cpu || (model.was_requested && found_gpu == Some(true)) => {
            State::Ran(model)
        }
        _ if is_conda_cpu_build => State::NoCudaBuild,
        _ if selects_cpu => State::HiddenBy(LIBRARY_VARIABLE),
        _ if required_driver.is_some() => State::NeedsDriver(required_driver?),
        (_, Some(name)) if !is_known_good => State::HiddenBy(name),
        _ if ollama.libraries_fail() && !is_known_good => State::LibrariesFail,
        _ if found_gpu == Some(false) => {
            let lacks_cuda = ollama.library_folder.is_some() && ollama.builds.is_empty();
            if lacks_cuda {
                State::NoCudaBuild
            } else {
                State::FoundNoGpu
            }
        }
        (Some(model), _) => State::Ran(model),
        _ if !ollama.is_running => State::Stopped,
        _ if is_known_good => State::Idle,
        _ => State::Unknown,
    };
    Some((ollama, state))
}
