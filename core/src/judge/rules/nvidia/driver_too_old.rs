//! The software's CUDA major is above the driver's. A newer minor alone is no fault.

use super::generation::Generation;
use super::steps::update_driver;
use super::symptoms::{driver_finding, probably};
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::Target;
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "driver-too-old",
    uncured,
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
        Target::Library(name) => of_file(name).filter(|_| failure.stage() != "load"),
        Target::Framework(_) => leading_number(failure.run.fact("cuda_build")?),
        // A program can load CUDA and fail for reasons of its own.
        Target::Program
            if failure.stage() == "start-cuda" || failure.program_points_to(RULE.id) =>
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
    let name = failure.name();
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
    let mut finding = driver_finding(RULE.id, title, cause).with_fix(Fix::manual(
        "Use a build that this driver can run.",
        vec![older],
    ));
    if let Some(requirement) = failure
        .variable("NVIDIA_REQUIRE_CUDA")
        .and_then(|value| value.split(' ').next())
    {
        finding = finding.with_evidence(format!("This container's image requires {requirement}."));
    }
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
