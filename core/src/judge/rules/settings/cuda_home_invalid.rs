//! `CUDA_HOME` or one of its twins points at no toolkit. PyTorch then builds no extension, though
//! another toolkit is installed. Where nothing would build anyway, it is only a note.

use crate::judge::rules::compilers::hazard;
use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Severity};
use crate::model::snapshot::{Snapshot, TOOLKIT_VARIABLES};
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "cuda-home-invalid",
    propose,
    cured: |it| hazard::cured(it).or_else(|| cured(it)),
    uncured: |failure| hazard::uncured(failure, RULE.id),
    observe: |snapshot| hazard::warning(snapshot, RULE.id).or_else(|| note(snapshot)),
    ..Rule::SILENT
};

fn propose(failure: &Failure) -> Vec<Experiment> {
    let toolkit = &failure.snapshot.toolkit;
    let is_suspect = |name: &&&str| {
        failure
            .variable(name)
            .is_some_and(|value| !toolkit.folders.iter().any(|folder| folder == value))
    };
    let suspects = TOOLKIT_VARIABLES
        .iter()
        .filter(is_suspect)
        .filter(|_| failure.target().is_workload());
    suspects
        .flat_map(|name| {
            [
                failure.unset(name),
                toolkit
                    .folders
                    .first()
                    .and_then(|folder| failure.set(name, folder)),
            ]
        })
        .map(|edit| edit.into_iter().collect())
        .chain(hazard::propose(failure, RULE.id))
        .collect()
}

fn cured(cured: &Cured) -> Option<Finding> {
    let (name, value) = cured.edited_variable(TOOLKIT_VARIABLES)?;
    let title = format!(
        "A setting sends {} to the wrong place for CUDA",
        cured.name()
    );
    let cause = format!("{name} is {value:?}, which is not a CUDA toolkit that works here.");
    Some(
        cured
            .finding(RULE.id, title, cause)
            .with_fix(cured.fix("Correct where CUDA is looked for.")),
    )
}

fn note(snapshot: &Snapshot) -> Option<Finding> {
    let dangling = &snapshot.toolkit.dangling_variables;
    let cause = format!(
        "No folder exists at the value of {}.",
        wording::list(dangling)
    );
    let finding = Finding::new(
        RULE.id,
        Area::Cuda,
        "A setting points to a CUDA toolkit that isn't there",
        cause,
    );
    let effect = "This matters only when you build CUDA programs yourself.";
    (!dangling.is_empty()).then(|| finding.with_severity(Severity::Note).with_effect(effect))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::{failing, framework, strings};
    use crate::model::snapshot::Snapshot;

    #[test]
    fn it_is_an_error_only_when_it_breaks_a_test() {
        let broken = Snapshot::of(vec![failing(framework("cupy"), "elementwise", None, "")])
            .with_variable("CUDA_PATH", "/gone");
        assert_eq!(broken.cured_by_first_proposal().alarms(), [super::RULE.id]);

        let mut working = Snapshot::of(vec![]);
        working.toolkit.dangling_variables = strings(&["CUDA_HOME"]);
        assert!(working.alarms().is_empty());
        assert!(
            working
                .finding(super::RULE.id)
                .unwrap()
                .cause
                .contains("CUDA_HOME")
        );
    }
}
