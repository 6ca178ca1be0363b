//! cuDNN's parts are mapped from two folders, and so from two releases.

use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::Change;
use crate::model::wording;
use crate::model::wording::{file_name, folder_of};

pub(super) const RULE: Rule = Rule {
    id: "cudnn-sublibrary-mix",
    propose,
    cured,
    uncured,
    ..Rule::SILENT
};

/// The folders, where there are several and the failure is cuDNN's.
fn folders<'a>(failure: &Failure<'a>) -> Option<Vec<&'a str>> {
    let parts = failure
        .run
        .mapped
        .iter()
        .filter(|path| file_name(path).starts_with("libcudnn"));
    let mut folders: Vec<&str> = parts.map(|path| folder_of(path)).collect();
    folders.sort_unstable();
    folders.dedup();
    (folders.len() > 1 && (failure.stage() == "convolution" || failure.mentions(&["cudnn"])))
        .then_some(folders)
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    let Some(python) = folders(failure)
        .and(failure.python())
        .filter(|_| failure.target().runs_in_python())
    else {
        return Vec::new();
    };
    let on_path = failure
        .round
        .libraries
        .iter()
        .filter(|library| library.name.starts_with("libcudnn"));
    let drops = on_path.map(|library| failure.without_folder_of(&library.path));
    let in_wheel = python.libraries.iter().map(|library| library.path.clone());
    let paths: Vec<String> = in_wheel
        .filter(|path| file_name(path).starts_with("libcudnn"))
        .collect();
    drops
        .chain((!paths.is_empty()).then(|| vec![Change::Preload { paths }]))
        .collect()
}

fn finding(failure: &Failure) -> Option<Finding> {
    let cause = format!(
        "Parts of cuDNN are loaded from {}, and they do not work together.",
        wording::list(folders(failure)?)
    );
    Some(failure.finding(
        RULE.id,
        format!(
            "{} mixes two copies of the neural network library",
            failure.name()
        ),
        cause,
    ))
}

fn cured(cured: &Cured) -> Option<Finding> {
    let changes_loading = cured
        .variable_name()
        .map_or(!cured.supplied().is_empty(), |name| name.starts_with("LD_"));
    Some(
        finding(cured)
            .filter(|_| changes_loading)?
            .with_fix(cured.fix("Use only one of the copies.")),
    )
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let step = Step::linux(
        "Remove the cuDNN that was installed for the whole computer, or update the one in this Python environment so that it has every part.",
    );
    Some(finding(failure)?.with_fix(Fix::manual(
        "Keep only one copy of that library.",
        vec![step],
    )))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::{failing, framework, strings};
    use crate::model::snapshot::{Run, Snapshot};

    #[test]
    fn two_folders_matter_only_when_cudnn_is_what_fails() {
        let mapped = strings(&[
            "/env/nvidia/cudnn/lib/libcudnn.so.9",
            "/usr/lib/libcudnn_engines_tensor_ir.so.9",
        ]);
        let at = |stage| {
            Snapshot::of(vec![Run {
                mapped: mapped.clone(),
                ..failing(framework("torch"), stage, None, "")
            }])
        };
        assert_eq!(at("convolution").alarms(), [super::RULE.id]);
        assert_eq!(at("solver").alarms(), ["unexplained-failure"]);
    }
}
