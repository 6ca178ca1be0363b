//! A forward-compatibility libcuda is loaded where the GPU or the kernel driver does not allow it.

use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::Library;
use crate::model::snapshot::cuda_status::{COMPAT_NOT_SUPPORTED_ON_DEVICE, SYSTEM_DRIVER_MISMATCH};

pub(super) const RULE: Rule = Rule {
    id: "cuda-compat-misloaded",
    propose,
    cured,
    uncured,
    ..Rule::SILENT
};

fn compat<'a>(failure: &Failure<'a>) -> Option<&'a Library> {
    let is_refused = matches!(
        failure.run.code(),
        Some(SYSTEM_DRIVER_MISMATCH | COMPAT_NOT_SUPPORTED_ON_DEVICE)
    );
    let is_compat = |library: &&Library| {
        library.path.contains("compat") || library.real_path.contains("compat")
    };
    failure
        .resolved("libcuda.so.1")
        .filter(is_compat)
        .filter(|_| failure.is_driver() && is_refused)
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    let Some(compat) = compat(failure) else {
        return Vec::new();
    };
    [failure.without_folder_of(&compat.path)]
        .into_iter()
        .chain(failure.with_other_copies(&compat.name))
        .collect()
}

fn finding(failure: &Failure) -> Option<Finding> {
    let cause = format!(
        "The cuda-compat library {} is loaded, and this GPU or its kernel driver refuses it.",
        compat(failure)?.path
    );
    Some(failure.finding(
        RULE.id,
        "A substitute for the NVIDIA driver is loaded that doesn't suit this computer",
        cause,
    ))
}

fn cured(cured: &Cured) -> Option<Finding> {
    Some(finding(cured)?.with_fix(cured.fix("Load this computer's own driver instead.")))
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let step = Step::linux(
        "Use an image or a toolkit for an older CUDA, or update the NVIDIA driver on the host.",
    );
    Some(finding(failure)?.with_fix(Fix::manual(
        "Use a CUDA version that the driver supports by itself.",
        vec![step],
    )))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::loading::paths::copy;
    use crate::judge::rules::testing::failing;
    use crate::model::snapshot::{Snapshot, Target};

    fn refusing(path: &str) -> Snapshot {
        let mut snapshot = Snapshot::of(vec![failing(Target::Driver, "init", Some(804), "")])
            .with_library("libcuda.so.1", path);
        snapshot.library_copies = vec![copy(path), copy("/usr/lib64/libcuda.so.1")];
        snapshot
    }

    #[test]
    fn the_hosts_driver_is_put_first_when_the_cache_picked_the_compat_one() {
        let finding = refusing("/usr/local/cuda/compat/libcuda.so.1")
            .cured_by_first_proposal()
            .finding(super::RULE.id)
            .unwrap();
        assert!(finding.fixes[0].preview.contains("/usr/lib64/libcuda.so.1"));
    }

    #[test]
    fn the_same_status_from_another_folder_is_something_else() {
        assert!(
            refusing("/usr/lib/libcuda.so.1")
                .finding(super::RULE.id)
                .is_none()
        );
    }
}
