//! The add-ons that failed in a framework's test, and how to install them again.

use super::installation::Installation;
use super::{Installer, compiled_add_ons, package_fix};
use crate::model::diagnosis::{Area, Finding, Fix, Severity, Step};
use crate::model::packages::{name_of, table};
use crate::model::snapshot::cuda_status::{NO_BINARY_FOR_GPU, OUT_OF_MEMORY};
use crate::model::snapshot::{
    Ending, FailureKind, Run, Snapshot, Stage, StageName, StageStatus, Target,
};
use crate::model::wording;

#[derive(Clone, Copy)]
pub(super) struct FailedAddOn<'a> {
    pub installation: Installation<'a>,
    pub name: &'a str,
    pub run: &'a Run,
    pub stage: &'a Stage,
}

/// A full card is no fault of an add-on.
pub(super) fn failed(snapshot: &Snapshot) -> impl Iterator<Item = FailedAddOn<'_>> {
    let runs = snapshot.rounds.last().into_iter().flat_map(|it| &it.runs);
    runs.flat_map(move |run| {
        let failed = run.stages.iter().filter(|stage| {
            stage.status == StageStatus::Failed && stage.code != Some(OUT_OF_MEMORY)
        });
        failed.filter_map(move |stage| {
            Some(FailedAddOn {
                installation: Installation::of(snapshot, run.target.id())?,
                name: stage
                    .add_on
                    .as_deref()
                    .or_else(|| in_first_release(stage))?,
                run,
                stage,
            })
        })
    })
}

/// Reports of release 0.1.0 name the add-on only in the path of its compiled file.
fn in_first_release(stage: &Stage) -> Option<&'static str> {
    named_in(&stage.detail).filter(|_| stage.name == StageName::Extensions)
}

/// The add-on of PyTorch whose file a message names.
pub(super) fn named_in(text: &str) -> Option<&'static str> {
    table::add_ons()
        .find(|(_, add_on)| add_on.of == "torch" && text.contains(&format!("/{}", add_on.module)))
        .map(|(name, _)| name)
}

/// An add-on is there to be used, unless the user's own program has just done without it.
pub(super) fn severity(snapshot: &Snapshot) -> Severity {
    match snapshot.last_run(&Target::Program) {
        Some(program) if program.passed() => Severity::Warning,
        _ => Severity::Error,
    }
}

impl FailedAddOn<'_> {
    pub fn refuses_card(self) -> bool {
        self.stage.kind == Some(FailureKind::UnsupportedCard)
    }

    /// Some add-ons print this, and then end the process.
    pub fn lacks_kernels(self) -> bool {
        self.stage.code == Some(NO_BINARY_FOR_GPU) || self.stage.detail.contains("no kernel image")
    }

    /// On a slow disk, a healthy add-on can use up the framework's time.
    pub fn ran_out_of_time(self) -> bool {
        self.run.ending == Ending::TimedOut && self.run.stages.last() == Some(self.stage)
    }

    /// "torchvision 0.22.1 fails to load: ...".
    pub fn sentence(self) -> String {
        let package = self.installation.python.package(self.name);
        let version = package.map_or(String::new(), |it| format!(" {}", it.version));
        let activity = match self.stage.name {
            StageName::Extensions => "to load",
            _ => "on the GPU",
        };
        let detail = wording::first_sentences(&self.stage.detail);
        format!("{}{version} fails {activity}: {detail}.", self.name)
    }
}

/// One finding for all that belong to the first one's framework.
pub(super) fn finding(id: &str, title: &str, add_ons: &[FailedAddOn]) -> Option<Finding> {
    let installation = add_ons.first()?.installation;
    let sentences: Vec<String> = add_ons.iter().map(|it| it.sentence()).collect();
    let mut finding = Finding::new(id, Area::Python, title, sentences.join(" "))
        .with_severity(severity(installation.snapshot))
        .with_effect(format!(
            "{} itself works, but programs that use {} will fail.",
            installation.framework.name,
            wording::list(add_ons.iter().map(|it| it.name))
        ));
    for add_on in add_ons {
        finding = finding.with_evidence(wording::symptom(add_on.run, add_on.stage));
        let module = add_on.installation.framework.module.to_owned();
        if !finding.targets.contains(&module) {
            finding.targets.push(module);
        }
    }
    Some(finding)
}

/// Each requirement is an add-on's name, perhaps with a limit on its version.
pub(super) fn reinstall(installation: Installation, summary: &str, wanted: &[String]) -> Fix {
    let repair = || {
        let installer = Installer::of(installation.python, name_of(wanted.first()?));
        // pip cannot remove what conda installed, and conda keeps such packages in step itself.
        if installer.is_conda() {
            return None;
        }
        let (compiled, wheels): (Vec<String>, Vec<String>) =
            (wanted.iter().cloned()).partition(|it| table::is_compiled_on_install(name_of(it)));
        let mut operations = Vec::new();
        if !wheels.is_empty() {
            let names: Vec<String> = wheels.iter().map(|it| name_of(it).to_owned()).collect();
            let text = format!(
                "Install it again. {} stays at its version.",
                installation.framework.name
            );
            let install = installer
                .install(&text, &wheels)
                .keeping(installation.pin());
            operations.push(installer.uninstall("Remove the add-on.", &names));
            operations.extend(installer.with_source_of(installation.packages().next()?, install));
        }
        if !compiled.is_empty() {
            let names: Vec<&str> = compiled.iter().map(|it| name_of(it)).collect();
            operations.extend(compiled_add_ons::operations(
                installation,
                installer,
                &names,
            ));
        }
        Some(package_fix(installer, summary, operations))
    };
    repair().unwrap_or_else(|| {
        let text = format!(
            "Install the add-on's wheel for this version of {}, or build it again.",
            installation.framework.name
        );
        Fix::manual(summary, vec![Step::linux(text)])
    })
}
