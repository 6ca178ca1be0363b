//! An add-on fails to load or to compute, and no other rule knows why.

use super::add_ons::{self, FailedAddOn};
use super::{bnb_binary_missing, torch_extension_abi};
use crate::judge::rules::Rule;
use crate::model::diagnosis::{Finding, Severity};
use crate::model::snapshot::Snapshot;
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "add-on-broken",
    observe,
    ..Rule::SILENT
};

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let is_explained = |add_on: &FailedAddOn| {
        add_on.refuses_card()
            || add_on.lacks_kernels()
            || torch_extension_abi::explains(*add_on)
            || bnb_binary_missing::explains(*add_on)
    };
    let broken: Vec<FailedAddOn> = add_ons::failed(snapshot)
        .filter(|add_on| !is_explained(add_on))
        .collect();
    let frameworks = wording::list(broken.iter().map(|it| it.installation.framework.name));
    let title = format!("An add-on for {frameworks} doesn't work");
    let mut finding = add_ons::finding(RULE.id, &title, &broken)?;
    if broken.iter().all(|add_on| add_on.ran_out_of_time()) {
        let effect = "It may only be slow to load. A second check is usually quicker.";
        return Some(finding.with_severity(Severity::Warning).with_effect(effect));
    }
    for group in broken.chunk_by(|a, b| a.run.target == b.run.target) {
        let names: Vec<String> = group.iter().map(|it| it.name.to_owned()).collect();
        let summary = format!("Install {} again.", wording::list(&names));
        finding = finding.with_fix(add_ons::reinstall(group[0].installation, &summary, &names));
    }
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::packages::testing::add_on_failure;
    use crate::judge::rules::testing::passing;
    use crate::model::diagnosis::Severity;
    use crate::model::snapshot::{Ending, FailureKind, Run, Snapshot, Target};

    fn severities(runs: Vec<Run>) -> Vec<(String, Severity)> {
        let snapshot = Snapshot::of(runs).with_package("torch", "2.8.0", &[]);
        let findings = crate::judge::rules::findings(&snapshot).into_iter();
        findings.map(|it| (it.id, it.severity)).collect()
    }

    #[test]
    fn a_failing_add_on_is_an_error_only_where_it_is_broken_and_may_be_needed() {
        let failing = |detail| add_on_failure("xformers", "xformers", detail);
        let (mut refusing, mut full, mut slow) = (failing(""), failing(""), failing(""));
        refusing.stages[1].kind = Some(FailureKind::UnsupportedCard);
        full.stages[1].code = Some(2);
        slow.ending = Ending::TimedOut;
        let (broken, card) = (super::RULE.id, "no-kernels-for-gpu");
        for (runs, id, severity) in [
            (vec![failing("it broke")], broken, Severity::Error),
            (
                vec![failing("it broke"), passing(Target::Program)],
                broken,
                Severity::Warning,
            ),
            (vec![slow], broken, Severity::Warning),
            (
                vec![failing("no kernel image is available")],
                card,
                Severity::Warning,
            ),
            (vec![refusing], card, Severity::Note),
        ] {
            assert_eq!(severities(runs), [(id.to_owned(), severity)]);
        }
        assert_eq!(severities(vec![full]), []);
    }
}
