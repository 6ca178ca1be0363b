//! The faults that any app may have, judged in the snapshot of one app.

mod app_damaged;
mod app_option_hides_error;
mod app_option_keeps_cpu;
mod app_reinstalls_wrong_build;
mod log_lines;
mod native_cpu_build;
mod own_files;
mod pool_refused;

pub(crate) use own_files::fix_where_it_looks;

use super::{Failure, Rule};
use crate::model::apps::found::AppCopy;
use crate::model::diagnosis::{Area, Finding, Severity};
use crate::model::snapshot::{Run, Snapshot};

pub(super) const RULES: &[Rule] = &[
    app_damaged::RULE,
    native_cpu_build::RULE,
    pool_refused::RULE,
    app_option_keeps_cpu::RULE,
    app_option_hides_error::RULE,
    app_reinstalls_wrong_build::RULE,
    log_lines::ADD_ON_BROKEN,
    log_lines::MODEL_TOO_LARGE,
    log_lines::RAN_ON_CPU,
];

/// The cause is known, or lies in work that the app never does.
pub(super) fn needs_no_trials(failure: &Failure) -> bool {
    failure.snapshot.app.as_ref().is_some_and(|app| {
        let is_others_work = failure.target().is_workload() && !app.does(failure.target());
        is_others_work
            || app.needs_plain_allocator
            || (native_cpu_build::RULE.uncured)(failure).is_some()
    })
}

/// Its own tests as it was found.
fn workloads<'a>(snapshot: &'a Snapshot, app: &'a AppCopy) -> impl Iterator<Item = &'a Run> {
    snapshot.runs().iter().filter(|run| app.does(&run.target))
}

/// By its test or by its files, whatever its options say.
fn cannot_use_card(snapshot: &Snapshot, app: &AppCopy) -> bool {
    workloads(snapshot, app).any(Run::failed) || app.frameworks.iter().any(|it| it.is_cpu_only)
}

fn has_passed(snapshot: &Snapshot, app: &AppCopy) -> bool {
    workloads(snapshot, app).next().is_some() && workloads(snapshot, app).all(Run::passed)
}

fn warning(id: &str, title: String, cause: String) -> Finding {
    Finding::new(id, Area::App, title, cause).with_severity(Severity::Warning)
}
