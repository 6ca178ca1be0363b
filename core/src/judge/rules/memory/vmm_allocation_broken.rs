//! Plain allocation works while the driver's virtual memory route does not. XLA takes that route
//! with the RDMA flag whenever the driver offers it, and PyTorch only with expandable segments.
//! See <https://github.com/pytorch/pytorch/issues/192330>.

use crate::base::version;
use crate::judge::rules::nvidia::steps::update_driver;
use crate::judge::rules::nvidia::symptoms::probably;
use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Severity};
use crate::model::snapshot::{Edit, List, Run, Snapshot, Stage, StageName, Target};
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "vmm-allocation-broken",
    propose,
    cured,
    uncured,
    observe,
    ..Rule::SILENT
};

const JAX_ALLOCATOR: &str = "XLA_PYTHON_CLIENT_ALLOCATOR";
const EXPANDABLE: &str = "expandable_segments:True";
const TORCH_VARIABLES: [&str; 2] = ["PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF"];
/// The first Windows driver without the RDMA bug.
const FIXED_IN_WINDOWS: (u32, u32) = (616, 92);

fn broken_route(driver: &Run) -> Option<&Stage> {
    let route = driver
        .failed_stage(&StageName::AllocateVirtual)
        .or_else(|| driver.failed_stage(&StageName::AllocateVirtualRdma));
    route.filter(|_| driver.passed())
}

fn fails_to_allocate(failure: &Failure) -> bool {
    *failure.stage() == StageName::Allocate
        || failure.mentions(&[
            "failed to allocate",
            "RESOURCE_EXHAUSTED",
            "cuMemCreate",
            "cuMemSetAccess",
            "CUDA driver error",
        ])
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    let is_route_broken = failure.driver().and_then(broken_route).is_some();
    // WSL also refuses large exportable allocations, which the small driver test does not meet.
    let is_suspect_on_wsl = failure.snapshot.platform.is_wsl() && fails_to_allocate(failure);
    if !is_route_broken && !is_suspect_on_wsl {
        return Vec::new();
    }
    let for_jax = failure
        .set(JAX_ALLOCATOR, "cuda_async")
        .filter(|_| failure.may_use("jax"));
    let for_torch = (TORCH_VARIABLES.iter())
        .filter(|name| {
            failure.may_use("torch") && failure.entries(name, List::Options).contains(&EXPANDABLE)
        })
        .map(|name| Edit::Replace {
            name: (*name).to_owned(),
            list: List::Options,
            entry: EXPANDABLE.to_owned(),
            with: "expandable_segments:False".to_owned(),
        });
    vec![for_jax.into_iter().collect(), for_torch.collect()]
}

/// Whether the cure only steers a framework away from the virtual memory route.
pub(in crate::judge::rules) fn blames_virtual_memory(cured: &Cured) -> bool {
    propose(cured).contains(&cured.edits)
}

fn cause(snapshot: &Snapshot, route: Option<&Stage>) -> String {
    let side = match snapshot.windows_driver_version() {
        Some(version) => format!("The NVIDIA driver in Windows ({version})"),
        None if snapshot.platform.is_wsl() => "The NVIDIA driver in Windows".to_owned(),
        None => "The NVIDIA driver".to_owned(),
    };
    match route {
        Some(route) if route.name == StageName::AllocateVirtualRdma => format!(
            "{side} offers RDMA-capable virtual memory and then fails it, while plain allocation works. This is a driver bug."
        ),
        Some(_) => format!(
            "{side} fails on its virtual memory route, while plain allocation works. This is a driver bug."
        ),
        None => format!(
            "{side} probably fails on its virtual memory route: the work passes with another allocator."
        ),
    }
}

fn driver_update(snapshot: &Snapshot) -> Fix {
    let route = snapshot.run(&Target::Driver).and_then(broken_route);
    let installed = snapshot
        .windows_driver_version()
        .and_then(version::major_minor);
    let is_known_bug = snapshot.platform.is_wsl()
        && route.is_some_and(|route| route.name == StageName::AllocateVirtualRdma)
        && installed.is_none_or(|installed| installed < FIXED_IN_WINDOWS);
    let (major, minor) = FIXED_IN_WINDOWS;
    let summary = if is_known_bug {
        format!("For a lasting cure, update the driver in Windows to {major}.{minor} or later.")
    } else {
        "A newer NVIDIA driver may cure it for good.".to_owned()
    };
    Fix::manual(summary, update_driver(snapshot))
}

fn alarm(failure: &Failure) -> Finding {
    let route = failure.driver().and_then(broken_route);
    let title = format!(
        "A fault in the NVIDIA driver {}keeps programs from the card's memory",
        probably(route.is_some())
    );
    let mut finding = Finding::new(RULE.id, Area::Driver, title, cause(failure.snapshot, route));
    if let Some((driver, route)) = failure.driver().zip(route) {
        finding = finding.with_evidence(wording::symptom(driver, route));
    }
    finding
}

fn cured(cured: &Cured) -> Option<Finding> {
    let fix = || cured.fix("Turn on a memory setting that avoids the driver's fault.");
    blames_virtual_memory(cured).then(|| {
        alarm(cured)
            .with_fix(fix())
            .with_fix(driver_update(cured.snapshot))
    })
}

fn uncured(failure: &Failure) -> Option<Finding> {
    failure
        .driver()
        .and_then(broken_route)
        .filter(|_| fails_to_allocate(failure) && failure.may_use("jax"))?;
    Some(alarm(failure).with_fix(driver_update(failure.snapshot)))
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let driver = snapshot.last_run(&Target::Driver)?;
    let route = broken_route(driver)?;
    let title = "The NVIDIA driver has a memory fault that some programs run into";
    let finding = Finding::new(RULE.id, Area::Driver, title, cause(snapshot, Some(route)))
        .with_severity(Severity::Note)
        .with_effect(
            "None of the work that was tested runs into it. JAX in another environment would.",
        )
        .with_evidence(wording::symptom(driver, route));
    Some(finding.with_fix(driver_update(snapshot)))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::nvidia::machines::*;
    use crate::model::snapshot::{Run, Stage};

    fn buggy_driver() -> Run {
        let mut driver = passing(Target::Driver);
        let route = failing(
            Target::Driver,
            "allocate-virtual-rdma",
            Some(999),
            "unknown",
        )
        .stages
        .remove(0);
        driver.stages.push(Stage {
            optional: true,
            ..route
        });
        driver
    }

    fn told(machine: Snapshot) -> String {
        let machine = machine.with_run(failing(framework("jax"), "allocate", None, ""));
        machine.cured_by_first_proposal().told(super::RULE.id)
    }

    #[test]
    fn the_update_is_the_one_for_this_machine() {
        let on_wsl = told(wsl().with_run(buggy_driver()));
        for words in [
            "cuda_async",
            "in Windows (581.42)",
            "616.92",
            "nvidia.com/drivers",
        ] {
            assert!(on_wsl.contains(words), "{on_wsl}");
        }
        let on_ubuntu = told(desktop().with_run(buggy_driver()));
        assert!(on_ubuntu.contains("ubuntu-drivers install") && !on_ubuntu.contains("616.92"));
    }

    #[test]
    fn no_version_is_promised_for_another_fault() {
        let updated = wsl().with_run(buggy_driver()).with_wsl(|wsl| {
            wsl.driver_store.as_mut().unwrap().windows_version = Some("617.05".to_owned());
        });
        assert!(!told(updated).contains("616.92"));
        let unseen_by_the_drivers_test = told(wsl());
        assert!(unseen_by_the_drivers_test.contains("probably keeps"));
        assert!(!unseen_by_the_drivers_test.contains("616.92"));
    }

    #[test]
    fn expandable_segments_are_the_drivers_fault_and_no_typo() {
        let snapshot = Snapshot::of(vec![
            buggy_driver(),
            failing(framework("torch"), "allocate", None, ""),
        ]);
        let snapshot = snapshot.with_variable("PYTORCH_CUDA_ALLOC_CONF", super::EXPANDABLE);
        assert_eq!(
            snapshot.cured_by_first_proposal().alarms(),
            [super::RULE.id]
        );
    }

    #[test]
    fn a_route_that_no_workload_takes_is_a_note() {
        let snapshot = Snapshot::of(vec![buggy_driver(), passing(framework("torch"))]);
        assert!(snapshot.alarms().is_empty() && snapshot.finding(super::RULE.id).is_some());
    }
}
