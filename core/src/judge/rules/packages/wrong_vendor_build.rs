//! The installed build of a framework is for another maker's graphics cards.
//!
//! Launchers choose one when they see an AMD or Intel chip beside the NVIDIA card, as in
//! <https://github.com/AUTOMATIC1111/stable-diffusion-webui/issues/9970>.

use super::installation::Installation;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::Finding;
use crate::model::snapshot::python::BuiltFor;
use crate::model::snapshot::{Snapshot, StageName};

pub(super) const RULE: Rule = Rule {
    id: "wrong-vendor-build",
    uncured,
    observe,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    // Later stages run only once it has found a card that it can use.
    let is_early = matches!(failure.stage(), StageName::Import | StageName::Device);
    finding(Installation::failing(failure)?).filter(|_| is_early)
}

/// Beside a card of another maker, an untested build may be working well on that one.
fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let cards = snapshot.host.cards.value().map_or(0, Vec::len);
    let has_only_nvidia = snapshot.host.nvidia_cards().count() == cards;
    Installation::behind_broken_driver(snapshot)
        .find_map(finding)
        .filter(|_| has_only_nvidia)
}

fn finding(installation: Installation) -> Option<Finding> {
    let Installation {
        python, framework, ..
    } = installation;
    let (maker, platform) = match python.builds.get(framework.module)? {
        BuiltFor::Rocm => ("AMD", "ROCm"),
        BuiltFor::Xpu => ("Intel", "XPU"),
        BuiltFor::Cuda(_) => return None,
    };
    let (name, package) = (framework.name, installation.packages().next()?);
    let title = format!("This copy of {name} was made for {maker} graphics cards");
    let cause = format!(
        "In {}, {} {} is a build for {maker}'s {platform}, which cannot use an NVIDIA card.",
        python.prefix, package.name, package.version
    );
    let fix = installation.suitable_build(&format!(
        "Install the version of {name} for NVIDIA graphics cards."
    ));
    Some(installation.finding(RULE.id, title, cause).with_fix(fix))
}

#[cfg(test)]
mod tests {
    use super::{BuiltFor, RULE, Snapshot};
    use crate::judge::rules::packages::testing::failure;
    use crate::judge::rules::testing::{framework, passing};

    #[test]
    fn a_build_for_amd_is_a_fault_only_where_it_finds_no_card() {
        let machine = |run| {
            Snapshot::of(vec![run])
                .with_package("torch", "2.11.0+rocm7.1", &[])
                .with_package("triton-rocm", "3.6.0", &[])
                .with_python(|python| drop(python.builds.insert("torch".into(), BuiltFor::Rocm)))
        };
        assert!(machine(passing(framework("torch"))).alarms().is_empty());
        let failing = machine(failure("torch", "device", "No HIP GPUs are available"));
        assert_eq!(failing.alarms(), [RULE.id]);
        assert_eq!(
            failing.finding(RULE.id).unwrap().fixes[0].preview,
            "/env/bin/python -m pip uninstall --yes torch triton-rocm\n\
             /env/bin/python -m pip install 'torch==2.11.0'"
        );
    }
}
