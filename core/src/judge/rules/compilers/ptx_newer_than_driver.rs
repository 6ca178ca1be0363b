//! The driver cannot compile PTX from a newer toolkit. A newer toolkit alone is no fault.

use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::cuda_status::UNSUPPORTED_PTX_VERSION;

pub(super) const RULE: Rule = Rule {
    id: "ptx-newer-than-driver",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let is_rejected = failure.run.code() == Some(UNSUPPORTED_PTX_VERSION)
        || failure.mentions(&[
            "UNSUPPORTED_PTX_VERSION",
            "compiled with an unsupported toolchain",
        ]);
    if failure.is_driver() || !is_rejected {
        return None;
    }
    let limit = failure.snapshot.driver_cuda();
    let limit = limit.map_or("the driver's version of CUDA".to_owned(), |version| {
        format!("CUDA {version}")
    });
    let cause = format!(
        "The driver rejects its PTX code (error 222), which was made by a toolkit newer than {limit}."
    );
    let update = if failure.snapshot.platform.is_wsl() {
        Step::windows("Update the NVIDIA driver in Windows, then restart WSL.")
    } else {
        Step::linux(
            "Update the NVIDIA driver with your system's package manager, then restart the computer.",
        )
    };
    let older = Step::linux(format!(
        "Install a build that was made for {limit} or older."
    ));
    let title = format!(
        "{} was built with newer tools than the NVIDIA driver understands",
        failure.name()
    );
    let finding = failure.finding(RULE.id, title, cause);
    Some(
        finding
            .with_fix(Fix::manual("Update the driver.", vec![update]))
            .with_fix(Fix::manual("Use an older build.", vec![older])),
    )
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::{failing, framework};
    use crate::model::snapshot::Snapshot;

    #[test]
    fn only_the_drivers_rejection_counts() {
        let with = |code, detail| {
            Snapshot::of(vec![failing(
                framework("numba"),
                "elementwise",
                code,
                detail,
            )])
        };
        let rejected = with(
            Some(222),
            "ptxas application ptx input: Unsupported .version 8.8",
        );
        assert_eq!(rejected.alarms(), [super::RULE.id]);
        assert!(
            with(Some(218), "CUDA_ERROR_INVALID_PTX")
                .finding(super::RULE.id)
                .is_none()
        );
    }
}
