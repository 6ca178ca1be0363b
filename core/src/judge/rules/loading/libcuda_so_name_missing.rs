//! `libcuda.so.1` loads and `libcuda.so` does not. This is WSL's stock state, and matters only to
//! programs that ask for that name. See <https://github.com/microsoft/WSL/issues/8587>.

use crate::judge::explain;
use crate::judge::rules::nvidia::steps::Distribution;
use crate::judge::rules::setting_fix::setting_fix;
use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Severity};
use crate::model::snapshot::host::WSL_LIBRARIES;
use crate::model::snapshot::{Edit, Link, List, Round, Scope, Snapshot, StageName, Target};

pub(super) const RULE: Rule = Rule {
    id: "libcuda-so-name-missing",
    propose,
    cured,
    observe,
    prove,
    ..Rule::SILENT
};

const NAME: &str = "libcuda.so";
const SUMMARY: &str = "Add the link to the driver that such programs look for.";

/// The link that supplies the name, where the driver works and the name is missing.
fn link(round: &Round) -> Option<Experiment> {
    let is_missing = round.run(&Target::Driver)?.passed() && round.library(NAME).is_none();
    let target = round
        .library("libcuda.so.1")
        .filter(|_| is_missing)?
        .to_owned();
    Some(vec![Edit::Link {
        links: vec![Link {
            name: NAME.to_owned(),
            target,
        }],
    }])
}

fn has_wsl_file(snapshot: &Snapshot) -> bool {
    snapshot.wsl2().is_some_and(|wsl| wsl.has_library(NAME))
}

/// The linker has a search path of its own, which also lacks WSL's folder.
fn folder_for_linker(failure: &Failure) -> Option<Experiment> {
    let is_needed = has_wsl_file(failure.snapshot)
        && failure.mentions(&["-lcuda"])
        && explain::candidates(&failure.run.error_text()).contains(&RULE.id);
    let (name, entry) = ("LIBRARY_PATH".to_owned(), WSL_LIBRARIES.to_owned());
    is_needed.then(|| {
        vec![Edit::Add {
            name,
            list: List::Paths,
            entry,
        }]
    })
}

fn cause(snapshot: &Snapshot) -> String {
    let found = format!("The loader finds the driver as libcuda.so.1, but not as {NAME}.");
    if has_wsl_file(snapshot) {
        format!(
            "{found} WSL is like this as it comes: {WSL_LIBRARIES} has both files, and the loader's cache lists only the first."
        )
    } else {
        found
    }
}

/// A link inside WSL's own folder would be gone after the next restart.
fn system_link(snapshot: &Snapshot) -> Option<Fix> {
    let commands = ["/usr/lib", "/usr/lib64", "/usr/lib"]
        .map(|folder| format!("sudo ln -s {WSL_LIBRARIES}/libcuda.so.1 {folder}/{NAME}"));
    let step = Distribution::of(snapshot).step(
        "Add the name to the system's libraries.",
        commands.each_ref().map(String::as_str),
    );
    let summary = "If the program is not started from a terminal, add the name for all programs.";
    (has_wsl_file(snapshot) && step.command.is_some()).then(|| Fix::manual(summary, vec![step]))
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    let asks_for_name = failure.run.missing.iter().any(|name| name == NAME);
    let for_loader = link(failure.round).filter(|_| asks_for_name);
    folder_for_linker(failure)
        .into_iter()
        .chain(for_loader)
        .collect()
}

fn cured(cured: &Cured) -> Option<Finding> {
    let title = format!(
        "{} looks for the NVIDIA driver under a name that it doesn't have here",
        cured.name()
    );
    if folder_for_linker(cured).is_some_and(|folder| folder == cured.edits) {
        let cause = format!(
            "The linker needs {NAME} for -lcuda, and does not search {WSL_LIBRARIES}, where WSL keeps it."
        );
        let fix = cured.fix("Tell the compiler where the driver is.");
        return Some(cured.finding(RULE.id, title, cause).with_fix(fix));
    }
    link(cured.round).filter(|link| *link == cured.edits)?;
    let mut finding = cured
        .finding(RULE.id, title, cause(cured.snapshot))
        .with_fix(cured.fix(SUMMARY));
    finding.fixes.extend(system_link(cured.snapshot));
    Some(finding)
}

fn prove(snapshot: &Snapshot) -> Option<(Target, Experiment)> {
    Some((Target::Driver, link(snapshot.rounds.last()?)?))
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let (target, edits) = prove(snapshot)?;
    let is_proven = snapshot
        .last_trial(&target, &edits)
        .is_some_and(|run| run.passed() && run.passed_stage(&StageName::LoadUnversioned));
    let mut finding = Finding::new(
        RULE.id,
        Area::Driver,
        "A few programs won't find the driver",
        cause(snapshot),
    )
    .with_severity(Severity::Note)
    .with_effect("Most programs don't need that name. Some .NET programs and older tools do.");
    finding.fixes.extend(is_proven.then(|| {
        setting_fix(
            SUMMARY.to_owned(),
            vec![Scope::Terminals],
            edits,
            vec![target],
            None,
        )
    }));
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::nvidia::machines::*;
    use crate::model::snapshot::Run;

    const DRIVER: &str = "/usr/lib/wsl/lib/libcuda.so.1";

    #[test]
    fn on_wsl_a_link_step_gets_the_folder_and_a_service_gets_a_command() {
        let error = "/usr/bin/ld: cannot find -lcuda: No such file or directory";
        let told = wsl()
            .with_failing_program(error)
            .cured_by_first_proposal()
            .told(super::RULE.id);
        assert!(
            told.contains("linker") && told.contains("LIBRARY_PATH"),
            "{told}"
        );
        let runtime = wsl().with_failing_program("/usr/bin/ld: cannot find -lcudart");
        assert!(!format!("{:?}", runtime.proposals()).contains(WSL_LIBRARIES));

        let mut program = failing(Target::Program, "start-cuda", None, "");
        program.missing = strings(&["libcuda.so"]);
        let told = wsl()
            .with_run(program)
            .cured_by_first_proposal()
            .told(super::RULE.id);
        assert!(
            told.contains(&format!("sudo ln -s {DRIVER} /usr/lib/libcuda.so")),
            "{told}"
        );
    }

    #[test]
    fn it_is_a_note_until_a_program_needs_the_name() {
        let stock = Snapshot::of(vec![]).with_library("libcuda.so.1", DRIVER);
        assert!(stock.alarms().is_empty() && stock.finding(super::RULE.id).is_some());
        assert!(
            stock
                .with_library("libcuda.so", DRIVER)
                .finding(super::RULE.id)
                .is_none()
        );

        let program = Run {
            missing: strings(&["libcuda.so"]),
            ..failing(Target::Program, "start-cuda", None, "")
        };
        let needed = Snapshot::of(vec![program]).with_library("libcuda.so.1", DRIVER);
        assert_eq!(needed.cured_by_first_proposal().alarms(), [super::RULE.id]);
    }
}
