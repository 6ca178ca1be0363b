//! The failures that the environment's files explain, and that no trial could cure.

use super::{
    companion_version_skew, cpu_only_build, cuda_wheels_missing, cudnn_in_the_way, package_missing,
};
use crate::judge::rules::{Failure, loading, proposals, same_cause};
use crate::model::snapshot::python::{EnvironmentKind, Package};
use crate::model::snapshot::{Edit, List, Target};

/// Ask once the machine has been searched for other copies of the missing libraries.
pub(crate) fn is_settled_by_files(failure: &Failure) -> bool {
    let is_shown = match failure.target() {
        Target::Framework(_) => files_show_fault(failure),
        Target::Program => failure.round.runs.iter().any(|run| {
            matches!(run.target, Target::Framework(_))
                && run.failed()
                && same_cause::meets(failure.run, run)
                && is_settled_by_files(&Failure::new(failure.snapshot, failure.round_index, run))
        }),
        _ => false,
    };
    is_shown && !another_copy_may_serve(failure) && !python_path_may_shadow(failure)
}

fn files_show_fault(failure: &Failure) -> bool {
    let always_from_files = [
        cpu_only_build::RULE,
        package_missing::RULE,
        cudnn_in_the_way::RULE,
        super::wrong_vendor_build::RULE,
    ];
    (always_from_files.iter()).any(|rule| (rule.uncured)(failure).is_some())
        || cuda_wheels_missing::leaves_library_missing(failure)
        || companion_version_skew::shows_in_files(failure)
        || loading::stops_at_damaged_wheel(failure)
}

fn another_copy_may_serve(failure: &Failure) -> bool {
    let mut edits = proposals(failure).into_iter().flatten();
    edits.any(|edit| matches!(edit, Edit::Link { .. } | Edit::Preload { .. }))
}

/// The faulty package may then hide a sound one.
fn python_path_may_shadow(failure: &Failure) -> bool {
    let entries = failure.entries("PYTHONPATH", List::Paths);
    let is_borrowed = |package: &Package| package.borrowed_from.is_some();
    entries.iter().any(|entry| !entry.is_empty())
        && failure.python().is_some_and(|python| {
            python.kind == EnvironmentKind::System || python.packages.iter().any(is_borrowed)
        })
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::Failure;
    use crate::judge::rules::loading::paths::copy;
    use crate::judge::rules::packages::testing::failure;
    use crate::judge::rules::testing::strings;
    use crate::model::snapshot::{Run, Snapshot};

    fn is_settled(snapshot: &Snapshot) -> bool {
        super::is_settled_by_files(&Failure::new(snapshot, 0, &snapshot.runs()[1]))
    }

    #[test]
    fn trials_are_kept_where_a_toolkit_has_the_missing_library() {
        let run = Run {
            missing: strings(&["libcublas.so.12"]),
            ..failure(
                "ctranslate2",
                "load",
                "libcublas.so.12: cannot open shared object file",
            )
        };
        let mut snapshot = Snapshot::of(vec![run]).with_package("ctranslate2", "4.9.5", &[]);
        snapshot.toolkit.folders = strings(&["/opt/cuda"]);
        snapshot.library_copies = vec![copy("/opt/cuda/lib64/libcublas.so.13")];
        assert!(is_settled(&snapshot));
        snapshot
            .library_copies
            .push(copy("/opt/cuda/lib64/libcublas.so.12"));
        assert!(!is_settled(&snapshot));
    }

    #[test]
    fn trials_are_kept_where_a_setting_may_put_the_faulty_package_first() {
        let run = failure("torch", "device", "").with_fact("cpu_only_build", "true");
        let own = Snapshot::of(vec![run])
            .with_package("torch", "2.11.0+cpu", &[])
            .with_variable("PYTHONPATH", "/old");
        assert!(is_settled(&own));
        let borrowed = own.with_python(|it| it.packages[1].borrowed_from = Some("/old".to_owned()));
        assert!(!is_settled(&borrowed));
    }
}
