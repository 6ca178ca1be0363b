//! A soname resolves nowhere, while another major version of the same library is installed.

use crate::judge::rules::{Failure, Rule, packages};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::wording::library_stem;

pub(super) const RULE: Rule = Rule {
    id: "cuda-major-mismatch",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let copies = &failure.snapshot.library_copies;
    // Programs often try several names in turn, so only one that the error names counts.
    let is_needed = |name: &&String| {
        failure.mentions(&[name]) && name.contains(".so.") && library_stem(name) != "libcuda"
    };
    let (needed, installed) = failure
        .run
        .missing
        .iter()
        .filter(is_needed)
        .find_map(|name| {
            let other = copies
                .iter()
                .find(|copy| library_stem(&copy.name) == library_stem(name))?;
            copies
                .iter()
                .all(|copy| copy.name != *name)
                .then_some((name, other))
        })?;
    let title = format!(
        "{} was built for another version of CUDA than the one installed",
        failure.name()
    );
    let cause = format!(
        "It needs {needed}, which is nowhere on this computer. What is installed is {}.",
        installed.path
    );
    let steps = vec![
        Step::linux(format!(
            "Install the build of the software that uses {}, or add the package that has {needed}.",
            installed.name
        )),
        Step::linux("Don't rename or link one version as the other: they are not compatible."),
    ];
    let fix = packages::missing_library_fix(failure)
        .unwrap_or_else(|| Fix::manual("Use builds that are made for the same version.", steps));
    Some(failure.finding(RULE.id, title, cause).with_fix(fix))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::loading::paths::copy;
    use crate::judge::rules::testing::{failing, strings};
    use crate::model::snapshot::{Run, Snapshot, Target};

    #[test]
    fn it_takes_another_major_and_an_error_that_names_the_missing_one() {
        let saying = |error| {
            let program = Run {
                missing: strings(&["libcublas.so.12"]),
                ..failing(Target::Program, "start", None, error)
            };
            Snapshot {
                library_copies: vec![copy("/opt/cuda/lib64/libcublas.so.13")],
                ..Snapshot::of(vec![program])
            }
        };
        assert_eq!(
            saying("libcublas.so.12: cannot open shared object file").alarms(),
            [super::RULE.id]
        );
        assert_eq!(saying("missing argument").alarms(), ["unexplained-failure"]);
    }
}
