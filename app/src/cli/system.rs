//! `fix --system` and `--resume`.

use std::process::ExitCode;

use gpu_ready_core::{Check, EnvironmentChoice, Error, FixResult, Severity};

use super::check::{CheckOptions, exit_code};
use super::fix::{Arguments, describe};
use super::{terminal, text};

/// Previews, confirms and makes each change on its own. Tells whether any was attempted.
pub(super) fn fix(check: &mut Check, arguments: &Arguments) -> Result<bool, Error> {
    let (mut offered, mut has_acted) = (Vec::new(), false);
    while let Some(index) = (check.diagnosis().findings.iter())
        .position(|it| it.system_fix().is_some() && !offered.contains(&it.id))
    {
        let finding = check.diagnosis().findings[index].clone();
        offered.push(finding.id);
        let title = finding.title;
        if !arguments.system {
            if finding.severity != Severity::Note {
                arguments.say(&format!(
                    "\nThe fix for \"{title}\" changes the system, so it needs --system."
                ));
            }
            continue;
        }
        let planned =
            terminal::interruptible(|cancel, _| match check.plan_system(index, cancel) {
                Err(error) if cancel.is_cancelled() => Err(error),
                planned => Ok(planned),
            })?;
        let plan = match planned {
            Ok(plan) => plan,
            Err(error) => {
                arguments.say_unchanged(&title, &error);
                continue;
            }
        };
        arguments.say_preview(&title, &plan.to_string());
        if arguments.dry_run {
            arguments.say("Nothing was changed, as this is a dry run.");
        } else if arguments.yes && finding.severity == Severity::Note {
            arguments.say("Nothing that was tested needs this, so it is applied only when you confirm it, without --yes.");
        } else if arguments.yes || terminal::confirm("Change the system?")? {
            let mended = terminal::interruptible(|cancel, progress| {
                check.fix_system(&plan, None, cancel, progress)
            })?;
            (*check, has_acted) = (mended.check, true);
            for outcome in mended.outcomes {
                arguments.say(&describe(&outcome));
                // Until the restart every other fix would be tested on the old state.
                if matches!(
                    outcome.result,
                    FixResult::AwaitsRestart { .. } | FixResult::NeedsAdministrator { .. }
                ) {
                    return Ok(true);
                }
            }
        }
    }
    Ok(has_acted)
}

pub(super) fn resume() -> Result<ExitCode, Error> {
    let check = CheckOptions::default().check(EnvironmentChoice::Terminal)?;
    check
        .resume()?
        .iter()
        .for_each(|outcome| terminal::print(&describe(outcome)));
    text::print_diagnosis(check.diagnosis());
    Ok(exit_code(check.diagnosis()))
}
