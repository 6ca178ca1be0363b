//! An app's native program was compiled without code for this graphics card.

use crate::judge::rules::{Failure, Rule};
use crate::model::apps::found::AppCopy;
use crate::model::diagnosis::{Area, Finding, Fix, Step};
use crate::model::snapshot::{Snapshot, Target};

pub(super) const RULE: Rule = Rule {
    id: "cpu-only-build",
    uncured,
    observe,
    ..Rule::SILENT
};

/// A library for CUDA that cannot be loaded is skipped in silence, so its file is the proof.
fn uncured(failure: &Failure) -> Option<Finding> {
    let app = failure.snapshot.app.as_ref()?;
    let native = app
        .native
        .as_ref()
        .filter(|_| matches!(failure.target(), Target::App(_)))?;
    let says_so = failure.run.fact("cpu_only_build").is_some() && !native.has_cuda;
    finding(app).filter(|_| says_so || native.is_cpu_only)
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let app = snapshot.app.as_ref().filter(|app| !app.is_tested)?;
    finding(app).filter(|_| app.native.as_ref().is_some_and(|it| it.is_cpu_only))
}

fn finding(app: &AppCopy) -> Option<Finding> {
    let (known, native) = (app.app()?, app.native.as_ref()?);
    let (engine, backends) = (&known.engine().name, known.engine().backends.as_ref()?);
    let step = match known.engine {
        Some(_) => Step::linux(format!(
            "Install {} again, and choose its build for NVIDIA cards.",
            known.name
        )),
        None => Step::linux(&backends.advice).with_link(&backends.link),
    };
    // Where only its test tells, it may have code for other makers' cards.
    let (support, code) = match native.is_cpu_only {
        true => ("graphics card support", "a graphics card"),
        false => (
            "support for your graphics card",
            "CUDA, and lists no NVIDIA card",
        ),
    };
    let title = format!("This copy of {engine} was made without {support}");
    let cause = format!(
        "{} has no code for {code}, so it does not compute on your card.",
        native.path
    );
    let fix = Fix::manual(
        format!("Get the version of {engine} that uses the graphics card."),
        vec![step],
    );
    Some(Finding::new(RULE.id, Area::App, title, cause).with_fix(fix))
}
