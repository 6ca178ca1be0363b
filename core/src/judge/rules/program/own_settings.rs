//! The program itself sets a variable that hides the card, or that selects the CPU.

use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Evidence, Finding, Fix, Severity, Step};
use crate::model::snapshot::cuda_status::{INVALID_DEVICE, NO_DEVICE};
use crate::model::snapshot::program::{CPU_SWITCHES, MASK, OwnSetting};
use crate::model::snapshot::{Ending, Run, Snapshot, StageName, Target};

pub(super) const MASK_RULE: Rule = Rule {
    id: "visible-devices-mask",
    uncured: hidden,
    ..Rule::SILENT
};

pub(super) const SWITCH_RULE: Rule = Rule {
    id: "forced-to-cpu",
    uncured: switched,
    observe: switched_after_opening,
    ..Rule::SILENT
};

fn ends_without_asking(run: &Run) -> bool {
    run.ending == Ending::Exited(0)
        && run.code().is_none()
        && run.failed_stage(&StageName::StartCuda).is_some()
}

fn hidden(failure: &Failure) -> Option<Finding> {
    let run = failure.run;
    let setting = run.own_setting(MASK)?;
    let finds_none =
        matches!(run.code(), Some(NO_DEVICE | INVALID_DEVICE)) || ends_without_asking(run);
    let is_pythons = failure.snapshot.python_startup_variables().get(MASK) == Some(&setting.value);
    if !finds_none || is_pythons {
        return None;
    }
    let meaning = match (setting.value.as_str(), failure.snapshot.gpus().len()) {
        ("" | "-1", _) => "That hides every GPU, which may be deliberate.".to_owned(),
        (_, 0) => "That does not select the GPU that it asks for.".to_owned(),
        (_, 1) => "This computer's only GPU has the number 0.".to_owned(),
        (_, count) => format!("This computer's GPUs have the numbers 0 to {}.", count - 1),
    };
    Some(finding(
        MASK_RULE.id,
        "Your program hides the graphics card from itself",
        setting,
        &meaning,
    ))
}

fn switch(run: &Run) -> Option<Finding> {
    let setting = CPU_SWITCHES.iter().find_map(|name| run.own_setting(name))?;
    let title = "Your program chooses the processor instead of the graphics card";
    Some(finding(
        SWITCH_RULE.id,
        title,
        setting,
        "That selects the CPU, which may be deliberate.",
    ))
}

fn switched(failure: &Failure) -> Option<Finding> {
    switch(failure.run).filter(|_| ends_without_asking(failure.run))
}

/// JAX opens the card even when it is told to compute on the CPU.
fn switched_after_opening(snapshot: &Snapshot) -> Option<Finding> {
    let run = snapshot
        .last_run(&Target::Program)
        .filter(|run| run.passed())?;
    let mut finding = switch(run)?
        .with_severity(Severity::Warning)
        .with_effect("It reaches the graphics card, but was not seen to compute on it.");
    finding.targets.push(run.target.id().to_owned());
    Some(finding)
}

fn finding(
    id: &str,
    title: &str,
    OwnSetting { name, value, place }: OwnSetting,
    meaning: &str,
) -> Finding {
    let (subject, step) = match &place {
        Some((file, line)) => (
            format!("Line {line} of {file}"),
            Step::edit_line(
                file,
                *line,
                &format!("take {name} out of line {line}"),
                false,
            ),
        ),
        None => (
            "The program, or the command that starts it,".to_owned(),
            Step::linux(format!(
                "Look for {name} in the program's command, options and files, and take it out."
            )),
        ),
    };
    let cause = format!("{subject} sets {name} to {value:?}. {meaning}");
    let summary = "Take that setting out of the program. Skip this if it is there on purpose.";
    let steps = vec![step, Step::linux("Test the program again.")];
    let mut finding =
        Finding::new(id, Area::Program, title, cause).with_fix(Fix::manual(summary, steps));
    finding.evidence.extend(place.map(|(file, line)| Evidence {
        text: format!("{name} is set here"),
        file: Some(file),
        line: Some(line),
    }));
    finding
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::rules::testing::{failing, passing};

    fn setting(mut run: Run, name: &'static str, value: &str) -> Snapshot {
        let (value, place) = (value.to_owned(), Some(("/home/al/a.py".to_owned(), 2)));
        run.add_own_setting(OwnSetting { name, value, place });
        Snapshot::of(vec![run])
    }

    #[test]
    fn a_mask_is_blamed_only_for_a_card_that_is_not_found() {
        let with = |code| {
            setting(
                failing(Target::Program, "start-cuda", Some(code), ""),
                MASK,
                "3",
            )
        };
        let finding = with(NO_DEVICE).finding(MASK_RULE.id).unwrap();
        assert!(
            finding
                .cause
                .starts_with("Line 2 of /home/al/a.py sets CUDA_VISIBLE_DEVICES to \"3\"")
        );
        assert!(finding.automatic_fix().is_none());
        assert!(with(999).finding(MASK_RULE.id).is_none());
    }

    #[test]
    fn a_switch_is_a_warning_where_the_card_was_reached_and_not_the_cause_of_an_error() {
        let severity = |run| {
            Some(
                setting(run, "JAX_PLATFORMS", "cpu")
                    .finding(SWITCH_RULE.id)?
                    .severity,
            )
        };
        let stops = failing(Target::Program, "start-cuda", None, "");
        let finishes = Run {
            ending: Ending::Exited(0),
            ..stops.clone()
        };
        assert_eq!(severity(passing(Target::Program)), Some(Severity::Warning));
        assert_eq!(severity(finishes), Some(Severity::Error));
        assert_eq!(severity(stops), None);
    }
}
