//! The software's CUDA major is above the driver's. A newer minor alone is no fault.

use super::generation::Generation;
use super::steps::update_driver;
use super::symptoms::{driver_finding, probably};
use crate::judge::rules::{Failure, Rule, packages};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::{Snapshot, StageName, Target};
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "driver-too-old",
    uncured,
    observe,
    ..Rule::SILENT
};

/// The libraries whose soname has CUDA's own major.
const VERSIONED: [&str; 2] = ["libcudart.so.", "libcublas.so."];
/// The first CUDA that cannot build for cards before Turing.
const DROPS_OLD_CARDS: u32 = 13;

fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

fn built_for(failure: &Failure) -> Option<u32> {
    let of_file = |file: &str| {
        let name = wording::file_name(file);
        leading_number(
            VERSIONED
                .iter()
                .find_map(|start| name.strip_prefix(start))?,
        )
    };
    match failure.target() {
        Target::Library(name) => of_file(name).filter(|_| *failure.stage() != StageName::Load),
        Target::Framework(_) => leading_number(failure.run.fact("cuda_build")?),
        // A program can load CUDA and fail for reasons of its own.
        Target::Program
            if *failure.stage() == StageName::StartCuda || failure.program_points_to(RULE.id) =>
        {
            failure
                .run
                .mapped
                .iter()
                .filter_map(|file| of_file(file))
                .max()
        }
        _ => None,
    }
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let snapshot = failure.snapshot;
    let driver = snapshot.driver_cuda().filter(|_| !failure.is_driver())?;
    let needed = built_for(failure).filter(|major| *major > driver.major());
    if needed.is_none() && !failure.program_points_to(RULE.id) {
        return None;
    }
    let finding = finding(snapshot, failure.target(), needed)?;
    let requirement = failure
        .variable("NVIDIA_REQUIRE_CUDA")
        .and_then(|it| it.split(' ').next());
    Some(match requirement {
        Some(it) => finding.with_evidence(format!("This container's image requires {it}.")),
        None => finding,
    })
}

/// Mending the driver would only uncover this.
fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let driver = snapshot.driver_cuda()?.major();
    let (module, needed) = packages::untested_cuda_builds(snapshot).find(|(_, it)| *it > driver)?;
    let target = Target::Framework(module.to_owned());
    let mut finding = finding(snapshot, &target, Some(needed))?;
    finding.add_stopped_work([wording::target_name(&target)]);
    finding.targets.push(module.to_owned());
    Some(finding)
}

fn finding(snapshot: &Snapshot, target: &Target, needed: Option<u32>) -> Option<Finding> {
    let (driver, name) = (snapshot.driver_cuda()?, wording::target_name(target));
    let built = needed.map_or("asks for a newer CUDA".to_owned(), |major| {
        format!("was built for CUDA {major}")
    });
    let cause = wording::capitalised(&format!(
        "{name} {built}, and the driver runs CUDA up to {driver}."
    ));
    let title = format!(
        "The NVIDIA driver is {}too old for {name}",
        probably(needed.is_some())
    );
    let older = Step::linux(format!(
        "Install a build of {name}, or use a container image, made for CUDA {driver} or an earlier {}.x.",
        driver.major()
    ));
    let summary = format!("Install the version of {name} that your driver can run.");
    let repair = match target {
        Target::Framework(module) => packages::suitable_build(snapshot, module, &summary),
        _ => None,
    };
    let by_hand = || Fix::manual("Use a build that this driver can run.", vec![older]);
    let finding = driver_finding(RULE.id, title, cause).with_fix(repair.unwrap_or_else(by_hand));
    let is_old_card =
        Generation::newest(snapshot).is_some_and(|generation| generation.last_branch().is_some());
    Some(
        if is_old_card && needed.is_some_and(|major| major >= DROPS_OLD_CARDS) {
            finding.with_evidence(
                "A newer driver would not help: that CUDA no longer supports this card.",
            )
        } else {
            finding.with_fix(Fix::manual(
                "Or update the NVIDIA driver.",
                update_driver(snapshot),
            ))
        },
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    fn torch_built_for(cuda: &str) -> Snapshot {
        let mut run = failing(framework("torch"), "device", None, "no device");
        run.facts.insert("cuda_build".to_owned(), cuda.to_owned());
        desktop().with_run(run)
    }

    #[test]
    fn only_a_newer_major_is_a_fault() {
        let told = torch_built_for("13.0").told(RULE.id);
        assert!(told.contains("built for CUDA 13, and the driver runs CUDA up to 12.4"));
        assert!(told.contains("ubuntu-drivers"));
        torch_built_for("12.8").spares(RULE.id);
    }

    #[test]
    fn an_older_build_is_the_repair_and_the_driver_the_other_way() {
        let machine = torch_built_for("13.0").with_package("torch", "2.14.1", &[]);
        let fixes = machine.finding(RULE.id).unwrap().fixes;
        assert!(fixes[0].repair().is_some() && fixes[0].preview.contains("--torch-backend=cu126"));
        assert_eq!(fixes[1].summary, "Or update the NVIDIA driver.");
    }

    #[test]
    fn no_update_is_offered_that_would_not_help_the_card() {
        assert!(
            !torch_built_for("13.0")
                .with_card(GTX_1060)
                .told(RULE.id)
                .contains("sudo")
        );
    }

    #[test]
    fn an_images_requirement_is_read_from_the_programs_output() {
        let machine =
            desktop().with_failing_program("requirement error: unsatisfied condition: cuda>=12.8");
        assert!(machine.told(RULE.id).contains("probably"));
    }
}
