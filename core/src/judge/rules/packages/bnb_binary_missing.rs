//! bitsandbytes ships one library for each CUDA version, and has none for PyTorch's.

use super::add_ons::{self, FailedAddOn};
use super::installation::Installation;
use super::{Installer, package_fix};
use crate::base::version;
use crate::judge::rules::setting_fix::setting_fix;
use crate::judge::rules::{Experiment, Rule};
use crate::model::diagnosis::{Area, Finding};
use crate::model::snapshot::{Edit, Snapshot, StageName, Target};
use crate::model::wording::file_name;

pub(super) const RULE: Rule = Rule {
    id: "bnb-binary-missing",
    observe,
    prove,
    ..Rule::SILENT
};

const PACKAGE: &str = "bitsandbytes";
const VARIABLE: &str = "BNB_CUDA_VERSION";

/// The CUDA version of each `libbitsandbytes_cuda126.so`.
fn shipped(torch: Installation) -> Vec<u32> {
    let version = |name: &str| {
        name.strip_prefix("libbitsandbytes_cuda")?
            .strip_suffix(".so")?
            .parse()
            .ok()
    };
    torch
        .python
        .libraries
        .iter()
        .filter_map(|library| version(file_name(&library.path)))
        .collect()
}

/// PyTorch's CUDA version, and the one that bitsandbytes asked for in vain.
fn versions(torch: Installation) -> Option<(u32, u32)> {
    let fails_to_load = add_ons::failed(torch.snapshot).any(|add_on| add_on.name == PACKAGE);
    let run = torch
        .run()
        .filter(|run| fails_to_load || run.failed_stage(&StageName::Bitsandbytes).is_some())?;
    let (major, minor) = version::major_minor(run.fact("cuda_build")?)?;
    let own = major.checked_mul(10)?.checked_add(minor)?;
    let forced = torch
        .snapshot
        .settings
        .variables
        .get(VARIABLE)
        .and_then(|value| value.parse().ok());
    Some((own, forced.unwrap_or(own))).filter(|(_, wanted)| !shipped(torch).contains(wanted))
}

pub(super) fn explains(add_on: FailedAddOn) -> bool {
    add_on.name == PACKAGE && versions(add_on.installation).is_some()
}

fn prove(snapshot: &Snapshot) -> Option<(Target, Experiment)> {
    let torch = Installation::of(snapshot, "torch")?;
    let (own, _) = versions(torch)?;
    let fitting = shipped(torch)
        .into_iter()
        .filter(|other| other / 10 == own / 10 && *other <= own);
    let edit = Edit::Set {
        name: VARIABLE.to_owned(),
        value: fitting.max()?.to_string(),
        replaces: snapshot.settings.variables.get(VARIABLE).cloned(),
    };
    Some((Target::Framework("torch".to_owned()), vec![edit]))
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let torch = Installation::of(snapshot, "torch")?;
    let (own, wanted) = versions(torch)?;
    let python = torch.python;
    let reason = if own == wanted {
        "PyTorch's CUDA version"
    } else {
        VARIABLE
    };
    let cause = format!(
        "{reason} calls for libbitsandbytes_cuda{wanted}.so, which bitsandbytes does not have."
    );
    let title = "The bitsandbytes add-on has no part for this version of CUDA";
    let mut finding = Finding::new(RULE.id, Area::Python, title, cause)
        .with_severity(add_ons::severity(snapshot))
        .with_effect("PyTorch itself works, but 4-bit and 8-bit models will not load.");
    finding.targets.push("torch".to_owned());
    let is_proven = |(target, edits): &(Target, Experiment)| {
        snapshot
            .last_trial(target, edits)
            .is_some_and(|run| run.passed_stage(&StageName::Bitsandbytes))
    };
    if let Some((target, edits)) = prove(snapshot).filter(is_proven) {
        let scope = python.scope();
        let summary = "Use the part for the nearest version of CUDA.".to_owned();
        finding
            .fixes
            .push(setting_fix(summary, vec![scope], edits, vec![target], None));
    }
    let installer = Installer::of(python, PACKAGE);
    let words = ["--upgrade", "--no-deps", PACKAGE].map(str::to_owned);
    let step = installer.install("Download the newest bitsandbytes.", &words);
    Some(finding.with_fix(package_fix(installer, "Update bitsandbytes.", vec![step])))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::packages::testing::failure;
    use crate::model::snapshot::Snapshot;
    use crate::model::snapshot::python::WheelLibrary;

    fn shipping(versions: &[u32]) -> Snapshot {
        let mut run = failure("torch", "bitsandbytes", "").with_fact("cuda_build", "12.9");
        run.stages[0].optional = true;
        let library = |version| WheelLibrary {
            path: format!("/env/libbitsandbytes_cuda{version}.so"),
            ..WheelLibrary::default()
        };
        Snapshot::of(vec![run])
            .with_python(|python| python.libraries.extend(versions.iter().map(library)))
    }

    #[test]
    fn the_nearest_lower_version_of_the_same_major_is_tried() {
        let snapshot = shipping(&[118, 124, 128, 130]);
        let finding = snapshot.finding(super::RULE.id).unwrap();
        assert!(finding.cause.contains("cuda129.so") && !finding.fixes[0].proven);
        assert_eq!(
            super::prove(&snapshot).unwrap().1[0]
                .applied_to(None)
                .unwrap(),
            "128"
        );
        assert!(super::prove(&shipping(&[118, 130])).is_none());
        assert!(shipping(&[129]).finding(super::RULE.id).is_none());
    }
}
