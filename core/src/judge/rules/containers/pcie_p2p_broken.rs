//! The user's own program passes once NCCL stops using direct transfers between GPUs. GPU Ready
//! has no test of its own for this, since one can hang the machine.

use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::Finding;
use crate::model::snapshot::{Ending, Target};

pub(super) const RULE: Rule = Rule {
    id: "pcie-p2p-broken",
    propose,
    cured,
    ..Rule::SILENT
};

const SWITCH: &str = "NCCL_P2P_DISABLE";

fn propose(failure: &Failure) -> Vec<Experiment> {
    let is_suspect = *failure.target() == Target::Program
        && failure.snapshot.gpus().len() > 1
        && (failure.run.ending == Ending::TimedOut || failure.mentions(&["nccl", "peer access"]));
    failure
        .set(SWITCH, "1")
        .filter(|_| is_suspect)
        .map(|change| vec![change])
        .into_iter()
        .collect()
}

fn cured(cured: &Cured) -> Option<Finding> {
    if !propose(cured).contains(&cured.changes) {
        return None;
    }
    let cause = format!(
        "Your program fails with direct (P2P) transfers between the GPUs, and passes with {SWITCH}=1."
    );
    let finding = cured.finding(
        RULE.id,
        "Your graphics cards can't talk to each other directly",
        cause,
    );
    Some(
        finding.with_fix(
            cured.fix("Send data between the cards through main memory, which is slower."),
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    #[test]
    fn it_needs_several_gpus_and_a_passing_trial() {
        let failing = |count| {
            desktop()
                .with_gpus(count)
                .with_failing_program("NCCL timeout in allreduce")
        };
        assert!(
            failing(2)
                .cured_by_first_proposal()
                .told(RULE.id)
                .contains("NCCL_P2P_DISABLE")
        );
        failing(2).spares(RULE.id);
        assert!(!format!("{:?}", failing(1).proposals()).contains("NCCL_P2P_DISABLE"));
    }
}
