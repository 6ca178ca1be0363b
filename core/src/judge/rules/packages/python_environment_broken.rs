//! The Python that an environment was made from has been removed or upgraded away.

use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};

pub(super) const RULE: Rule = Rule {
    id: "python-environment-broken",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let lost = failure.run.fact("lost_python")?;
    let cause = format!("The environment was made from {lost}, which no longer exists.");
    let steps = vec![
        Step::linux(
            "GPU Ready can set one up for PyTorch, JAX or TensorFlow. Keep the old one: the names \
             of its .dist-info folders list what it had.",
        )
        .with_command("gpu-ready setup pytorch"),
    ];
    let finding = failure.finding(
        RULE.id,
        "This Python environment has lost its Python",
        cause,
    );
    let same = Step::linux("Install the same version of Python again, where it was before.");
    Some(
        finding
            .with_fix(Fix::manual("Make a new environment.", steps))
            .with_fix(Fix::manual("Bring that Python back.", vec![same])),
    )
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::failing;
    use crate::model::snapshot::{Snapshot, Target};

    #[test]
    fn a_python_that_fails_is_lost_only_when_its_files_are_gone() {
        let run = failing(
            Target::Python,
            "start",
            None,
            "the test exited with status 1",
        );
        assert_eq!(
            Snapshot::of(vec![run.clone()]).alarms(),
            ["unexplained-failure"]
        );
        let lost = Snapshot::of(vec![run.with_fact("lost_python", "/usr/bin/python3.10")]);
        assert!(
            lost.finding(super::RULE.id)
                .unwrap()
                .cause
                .contains("/usr/bin/python3.10")
        );
    }
}
