//! A setting selects the CPU, which may be deliberate.

use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::Finding;
use crate::model::snapshot::Target;
use crate::model::snapshot::program::{CPU_SWITCHES, selects_cpu};

pub(super) const RULE: Rule = Rule {
    id: "forced-to-cpu",
    propose,
    cured,
    ..Rule::SILENT
};

fn propose(failure: &Failure) -> Vec<Experiment> {
    let is_read = |name: &str| match failure.target() {
        Target::Framework(module) => name.to_lowercase().starts_with(module),
        target => *target == Target::Program,
    };
    let is_on = |name: &str| {
        failure
            .variable(name)
            .is_some_and(|value| selects_cpu(name, value))
    };
    vec![
        CPU_SWITCHES
            .iter()
            .filter(|name| is_read(name) && is_on(name))
            .filter_map(|name| failure.unset(name))
            .collect(),
    ]
}

fn cured(cured: &Cured) -> Option<Finding> {
    let (name, value) = cured
        .edited_variable(CPU_SWITCHES)
        .filter(|(name, value)| selects_cpu(name, value))?;
    let title = format!(
        "A setting tells {} to use the processor instead of the graphics card",
        cured.name()
    );
    let cause = format!(
        "{name}={value} selects the CPU, which may be deliberate. Without it the work runs on the GPU."
    );
    let fix = cured
        .fix("Switch back to the graphics card. Skip this if the processor was chosen on purpose.");
    Some(cured.finding(RULE.id, title, cause).with_fix(fix))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::{failing, framework};
    use crate::model::snapshot::Snapshot;

    #[test]
    fn cpu_first_is_a_choice_and_a_wrong_name_is_a_mistake() {
        for (value, id) in [
            ("cpu", "forced-to-cpu"),
            ("cpu,cuda", "forced-to-cpu"),
            ("gpu", "jax-platforms-invalid"),
        ] {
            let snapshot = Snapshot::of(vec![failing(framework("jax"), "device", None, "")])
                .with_variable("JAX_PLATFORMS", value);
            assert_eq!(snapshot.cured_by_first_proposal().alarms(), [id], "{value}");
        }
    }

    #[test]
    fn another_frameworks_switch_is_not_tried() {
        let snapshot = Snapshot::of(vec![failing(framework("torch"), "device", None, "")])
            .with_variable("JAX_PLATFORMS", "cpu");
        assert!(snapshot.proposals().is_empty());
    }
}
