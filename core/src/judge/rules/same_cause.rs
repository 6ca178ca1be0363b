//! The user's program often fails for a reason that a framework's test has already shown.

use crate::model::diagnosis::{Finding, Severity};
use crate::model::snapshot::{Ending, Run, Snapshot, StageName, StageStatus, Target};
use crate::model::wording;

const UNEXPLAINED: &str = "unexplained-failure";
/// What is said of a program for want of anything better.
const VAGUE_IDS: [&str; 2] = [UNEXPLAINED, "cuda-major-mismatch"];

/// Whether the program's failure leads to what failed in the framework's test.
pub(super) fn meets(program: &Run, framework: &Run) -> bool {
    let text = program.error_text();
    let is_in_traceback =
        |module: &str| text.contains(&format!("-packages/{}/", module.replace('-', "_")));
    if !framework.failed() {
        let failed = (framework.stages.iter()).filter(|stage| stage.status == StageStatus::Failed);
        return failed
            .filter_map(|it| it.add_on.as_deref())
            .any(is_in_traceback);
    }
    let stayed_on_cpu = program.ending == Ending::Exited(0)
        && program.failed_stage(&StageName::StartCuda).is_some();
    is_in_traceback(framework.target.id())
        || (framework.missing.iter()).any(|name| text.contains(name))
        || (stayed_on_cpu && framework.fact("on_cpu").is_some())
}

pub(super) fn is_met_by_program(snapshot: &Snapshot, finding: &Finding) -> bool {
    // A native program shares no Python's packages. A shell script may start either kind.
    let is_native = (snapshot.program.value())
        .is_some_and(|program| program.interpreter.is_none() && !program.needed.is_empty());
    let program = snapshot.last_run(&Target::Program);
    let is_met = |module: &String| {
        let framework = snapshot.last_run(&Target::Framework(module.clone()));
        (program.zip(framework)).is_some_and(|(program, it)| program.failed() && meets(program, it))
    };
    !is_native && finding.severity == Severity::Error && finding.targets.iter().any(is_met)
}

/// Moves the program's finding into that of the framework whose fault it met.
pub(super) fn fold(snapshot: &Snapshot, findings: &mut Vec<Finding>) -> Option<()> {
    let (program, name) = (snapshot.last_run(&Target::Program)?, Target::Program.id());
    // The program still fails in the last round, so no fault that was cured is its cause.
    let is_uncured = |finding: &Finding| finding.fixes.iter().all(|fix| !fix.proven);
    let own = (findings.iter()).position(|it| it.targets == [name] && is_uncured(it))?;
    let id = findings[own].id.as_str();
    let says_more =
        |other: &Finding| other.id != UNEXPLAINED && (VAGUE_IDS.contains(&id) || id == other.id);
    let cause = (findings.iter())
        .position(|it| says_more(it) && is_uncured(it) && is_met_by_program(snapshot, it))?;
    let symptom = wording::symptom(program, program.failure()?);
    let mut finding = findings[cause].clone().with_evidence(symptom);
    finding.targets.push(name.to_owned());
    finding.set_effect(format!("{} This also stops your program.", finding.effect));
    findings[cause] = finding;
    findings.remove(own);
    Some(())
}
