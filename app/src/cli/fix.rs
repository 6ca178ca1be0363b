//! `fix`: check, ask, apply and verify.

use std::process::ExitCode;

use clap::Args;
use gpu_ready_core::{
    Check, Consent, EnvironmentChoice, Error, Finding, FixOutcome, FixResult, Severity,
};

use super::check::{CheckOptions, exit_code};
use super::{system, terminal, text};

/// Taking back a harmful fix can bring back the fault that it was for, which then gets a new one.
/// And only a repaired app can lose an option that hid its fault, or be made to keep its repair.
const MOST_PASSES: usize = 2;

#[derive(Args)]
pub struct Arguments {
    /// Apply every proven fix without asking
    #[arg(long, short)]
    pub(super) yes: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub(super) dry_run: bool,
    /// Also allow changes to Python packages, which download and have not been tried
    #[arg(long)]
    packages: bool,
    /// Also allow changes that need root or Windows, each with its own confirmation
    #[arg(long)]
    pub(super) system: bool,
    /// Print the final result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: CheckOptions,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let mut check = arguments.options.check(EnvironmentChoice::Terminal)?;
    let mut findings = check.diagnosis().findings.iter();
    let mut is_shown = findings
        .any(|it| it.system_fix().is_some() && (arguments.system || it.severity != Severity::Note));
    if is_shown && !arguments.json {
        text::print_diagnosis(check.diagnosis());
    }
    // These come first, since they cure for every program what a setting only works round.
    is_shown &= !system::fix(&mut check, &arguments)?;
    let mut offered = check.diagnosis().fixable();
    for _ in 0..MOST_PASSES {
        if offered.is_empty() {
            break;
        }
        if !arguments.json && !is_shown {
            text::print_diagnosis(check.diagnosis());
        }
        let chosen = arguments.choose(&check, &offered)?;
        is_shown = chosen.is_empty();
        if is_shown {
            break;
        }
        let fixed =
            terminal::interruptible(|cancel, progress| check.fix(&chosen, cancel, progress))?;
        fixed
            .outcomes
            .iter()
            .for_each(|outcome| arguments.say(&describe(outcome)));
        let earlier = std::mem::replace(&mut check, fixed.check);
        offered = check.diagnosis().fixable();
        if !fixed
            .outcomes
            .iter()
            .any(|outcome| matches!(outcome.result, FixResult::Removed))
        {
            offered.retain(|index| is_new_in_app(&check.diagnosis().findings[*index], &earlier));
        }
    }
    if arguments.json {
        terminal::print_json(check.diagnosis())?;
    } else if !is_shown {
        text::print_diagnosis(check.diagnosis());
    }
    Ok(exit_code(check.diagnosis()))
}

fn is_new_in_app(finding: &Finding, earlier: &Check) -> bool {
    let was_offered = |it: &Finding| {
        (&it.id, &it.app, &it.cause) == (&finding.id, &finding.app, &finding.cause)
            && it.automatic_fix().is_some()
    };
    finding.app.is_some() && !earlier.diagnosis().findings.iter().any(was_offered)
}

impl Arguments {
    /// With `--json`, standard output holds only the JSON.
    pub(super) fn say(&self, text: &str) {
        if self.json {
            terminal::note(text)
        } else {
            terminal::print(text)
        }
    }

    pub(super) fn say_preview(&self, title: &str, preview: &str) {
        let preview = textwrap::indent(preview.trim_end(), "  ");
        self.say(&format!("\nThe change for \"{title}\":\n{preview}\n"));
    }

    pub(super) fn say_unchanged(&self, title: &str, error: &Error) {
        let reason = error.to_string().replace('\n', "\n    ");
        self.say(&format!(
            "\nNot fixed: {title}\n  Nothing was changed: {reason}"
        ));
    }

    fn choose(&self, check: &Check, offered: &[usize]) -> Result<Vec<usize>, Error> {
        let mut chosen = Vec::new();
        for &index in offered {
            let finding = &check.diagnosis().findings[index];
            let Some(fix) = finding.automatic_fix() else {
                continue;
            };
            if fix.consent() == Consent::Download && self.packages {
                let solved = terminal::interruptible(|cancel, progress| {
                    match check.solve(index, cancel, progress) {
                        Err(error) if cancel.is_cancelled() => Err(error),
                        solved => Ok(solved),
                    }
                })?;
                if let Err(error) = solved {
                    self.say_unchanged(&finding.title, &error);
                    continue;
                }
            }
            self.say_preview(&finding.title, &check.preview(&[index]));

            if self.dry_run {
                self.say("Nothing was changed, as this is a dry run.");
            } else if fix.consent() == Consent::Download && !self.packages {
                self.say("This changes Python packages, so it needs --packages.");
            } else if self.yes && fix.consent() == Consent::Untried {
                self.say("This fix is not proven, so it is applied only when you confirm it, without --yes.");
            } else if self.yes
                && fix.consent() == Consent::Deliberate
                && finding.severity != Severity::Error
                && check.options().app.is_none()
            {
                self.say(
                    "You may have meant this option, so --yes changes it only together with --app.",
                );
            } else if self.yes || terminal::confirm("Apply it?")? {
                chosen.push(index);
            }
        }
        Ok(chosen)
    }
}

pub(super) fn describe(outcome: &FixOutcome) -> String {
    let (label, title) = (outcome.result.label(), &outcome.finding.title);
    let way_back = |id: &str| match id {
        "" => String::new(),
        id => format!("  To take it back: gpu-ready undo {id}\n"),
    };
    match &outcome.result {
        FixResult::Applied {
            id, scope, reopen, ..
        } => {
            let reopen: String = reopen.iter().map(|line| format!("  {line}\n")).collect();
            format!(
                "{label}: {title}\n  Reaches: {scope}\n{reopen}{}",
                way_back(id)
            )
        }
        FixResult::NotEnough { id, scope, caveat } => format!(
            "{label}: {title}\n  {caveat}\n  Reaches: {scope}\n{}",
            way_back(id)
        ),
        FixResult::AwaitsRestart { id, advice } => {
            format!("{label}: {title}\n  {advice}\n{}", way_back(id))
        }
        FixResult::NeedsAdministrator { reason, note } => format!(
            "{label}: {title}\n  {}\n  You can hand this note to an administrator:\n\n{}\n",
            reason.replace('\n', "\n    "),
            textwrap::indent(note, "    ")
        ),
        FixResult::NotApplied {
            reason,
            line_to_copy,
        } => {
            let line = line_to_copy.as_ref().map(|line| {
                format!(
                    "  To add it yourself:\n{}\n",
                    textwrap::indent(line, "    ")
                )
            });
            let reason = reason.replace('\n', "\n    ");
            format!("{label}: {title}\n  {reason}\n{}", line.unwrap_or_default())
        }
        FixResult::NotNeeded => format!("{label}: {title}\n  Another fix has cured it.\n"),
        _ => format!("{label}.\n"),
    }
}
