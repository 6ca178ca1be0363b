//! The program stops for a reason that has nothing to do with the GPU, such as a missing module.

use crate::judge::explain::{self, Unrelated, UnrelatedKind};
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::{Ending, Target};

pub(super) const RULE: Rule = Rule {
    id: "program-own-error",
    uncured,
    ..Rule::SILENT
};

fn error(failure: &Failure) -> Option<Unrelated> {
    let run = failure.run;
    let has_stopped = matches!(run.ending, Ending::Exited(1..));
    if run.target != Target::Program || !has_stopped || run.code().is_some() {
        return None;
    }
    let error = explain::unrelated(&run.output)?;
    let others_pass = || {
        failure
            .round
            .runs
            .iter()
            .all(|it| it.target == Target::Program || !it.failed())
    };
    let is_certain = match error.kind {
        // Code that has met the card, or looked for it, may stumble over what it got.
        UnrelatedKind::OwnCode => run.mapped.is_empty() && run.missing.is_empty() && others_pass(),
        // A framework that fails its own test has its own finding.
        _ => !error.is_in_package || others_pass(),
    };
    is_certain.then_some(error)
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let error = error(failure)?;
    let (title, advice) = match error.kind {
        UnrelatedKind::MissingModule => (
            "Your program needs a Python package that isn't installed",
            "Install what the program's instructions list, or start it with the Python that it was made for.",
        ),
        UnrelatedKind::MissingFile => (
            "Your program can't find a file that it needs",
            "Put that file where the program looks for it, or start the program in its own folder.",
        ),
        UnrelatedKind::Usage => (
            "Your program wasn't given the arguments that it expects",
            "Give it the arguments that its message asks for.",
        ),
        UnrelatedKind::Syntax | UnrelatedKind::OwnCode => (
            "Your program stops on an error in its own code",
            "Correct the line that its message names, or send the message to its makers.",
        ),
    };
    let mut cause = format!(
        "It stops with \"{}\". That has nothing to do with the GPU.",
        error.line
    );
    let program = failure.snapshot.program.value();
    if let Some(python) = program.and_then(|program| program.interpreter.as_ref()) {
        cause.push_str(&format!(" It ran in {python}."));
    }
    let steps = vec![Step::linux(advice), Step::linux("Test the program again.")];
    Some(
        failure
            .finding(RULE.id, title, cause)
            .with_effect("It can't finish, with or without a graphics card.")
            .with_fix(Fix::manual("Put that right in the program.", steps)),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::testing::{failing, strings};
    use crate::model::snapshot::{Run, Snapshot, Target};

    #[test]
    fn an_error_is_the_programs_own_only_if_the_card_had_no_part_in_it() {
        let is_own = |error: &str, code, mapped: &[&str]| {
            let run = Run {
                output: format!("  File \"a.py\", line 1, in <module>\n    work()\n{error}\n"),
                mapped: strings(mapped),
                ..failing(Target::Program, "start-cuda", code, "")
            };
            Snapshot::of(vec![run]).alarms() == [RULE.id]
        };
        let (module, index) = (
            "ModuleNotFoundError: No module named 'yaml'",
            "IndexError: out of range",
        );
        let driver = &["/lib/libcuda.so.1"];
        assert!(is_own(module, None, driver) && is_own(index, None, &[]));
        assert!(!is_own(module, Some(100), driver) && !is_own(index, None, driver));
    }
}
