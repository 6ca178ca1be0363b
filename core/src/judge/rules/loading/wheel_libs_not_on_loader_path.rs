//! A library that the work asks for is on the machine, where the loader does not look.

use std::path::Path;

use super::paths::link;
use crate::judge::rules::{Cured, Experiment, Failure, Rule, packages};
use crate::model::diagnosis::Finding;
use crate::model::snapshot::{Change, LibraryCopy};
use crate::model::wording;
use crate::model::wording::file_name;

pub(super) const RULE: Rule = Rule {
    id: "wheel-libs-not-on-loader-path",
    propose,
    cured,
    ..Rule::SILENT
};

fn propose(failure: &Failure) -> Vec<Experiment> {
    let missing = failure
        .run
        .missing
        .iter()
        .filter(|name| wording::library_stem(name) != "libcuda");
    // An incomplete environment is better repaired than tied to another one's files.
    let needs_repair = packages::lacks_required_wheels(failure);
    let toolkits = &failure.snapshot.toolkit.folders;
    let may_serve = |copy: &&LibraryCopy| {
        !needs_repair
            || toolkits
                .iter()
                .any(|folder| Path::new(&copy.path).starts_with(folder))
    };
    let copies: Vec<Vec<&LibraryCopy>> = missing
        .map(|name| {
            failure
                .other_copies(name)
                .into_iter()
                .filter(may_serve)
                .collect::<Vec<_>>()
        })
        .filter(|copies| !copies.is_empty())
        .collect();
    let most = copies.iter().map(Vec::len).max().unwrap_or(0);
    // Copies are in order of preference, so the nth of each tend to come from one installation.
    let sets = (0..most).map(|index| {
        copies
            .iter()
            .map(|copies| copies[index.min(copies.len() - 1)])
            .collect::<Vec<_>>()
    });
    sets.flat_map(|set| {
        let paths = set
            .iter()
            .flat_map(|copy| copy.companions.iter().chain([&copy.path]))
            .cloned()
            .collect();
        let preload = failure
            .target()
            .runs_in_python()
            .then(|| vec![Change::Preload { paths }]);
        preload.into_iter().chain([vec![link(&set)]])
    })
    .collect()
}

fn cured(cured: &Cured) -> Option<Finding> {
    let mut found = cured.supplied();
    found.retain(|path| cured.run.missing.iter().any(|name| name == file_name(path)));
    if found.is_empty() {
        return None;
    }
    let names = wording::list(found.iter().map(|path| file_name(path)));
    let cause = format!(
        "The loader does not find {names}, though this computer has {}.",
        wording::list(found)
    );
    let title = format!(
        "{} can't find a library that is already on this computer",
        cured.name()
    );
    Some(
        cured
            .finding(RULE.id, title, cause)
            .with_fix(cured.fix("Show it where that library is.")),
    )
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::loading::paths::copy;
    use crate::judge::rules::testing::{failing, strings};
    use crate::model::snapshot::{Run, Snapshot, Target};

    #[test]
    fn the_same_soname_is_linked_and_another_major_never_is() {
        let with = |path| {
            let program = Run {
                missing: strings(&["libcudnn.so.9"]),
                ..failing(Target::Program, "start", None, "")
            };
            Snapshot {
                library_copies: vec![copy(path)],
                ..Snapshot::of(vec![program])
            }
        };
        assert_eq!(
            with("/env/nvidia/cudnn/lib/libcudnn.so.9")
                .cured_by_first_proposal()
                .alarms(),
            [super::RULE.id]
        );
        assert!(
            with("/env/nvidia/cudnn/lib/libcudnn.so.8")
                .proposals()
                .is_empty()
        );
    }
}
