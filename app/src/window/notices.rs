//! The words for what came of a fix, an undo, a set-up or a run.

use gpu_ready_core::{FixOutcome, FixResult, Framework, HistoryEntry, NewEnvironment, Verdict};

use super::screens::notice::Notice;
use super::widgets::Mark;
use super::wording::Plain;

/// Fixes in one scope share their advice, which is given once.
pub fn outcomes(outcomes: &[FixOutcome]) -> Vec<Notice> {
    let mut advised: Vec<String> = Vec::new();
    let notice = |outcome: &FixOutcome| {
        let mut notice = outcome_notice(outcome);
        notice.reopen.retain(|step| !advised.contains(step));
        advised.extend(notice.reopen.clone());
        notice
    };
    outcomes.iter().map(notice).collect()
}

fn outcome_notice(outcome: &FixOutcome) -> Notice {
    let summary = format!("The fix: {}", outcome.summary);
    let headline = outcome.result.headline();
    let mark = if outcome.result.is_fixed() {
        Mark::WORKING
    } else {
        Mark::ATTENTION
    };
    match &outcome.result {
        FixResult::Applied {
            id, scope, reopen, ..
        } => Notice {
            fix: Some(id.clone()),
            reopen: reopen.clone(),
            details: format!("This fix reaches {scope}."),
            ..Notice::new(mark, headline, vec![summary])
        },
        FixResult::NotEnough { id, scope, caveat } => Notice {
            fix: Some(id.clone()),
            details: format!("This fix reaches {scope}."),
            ..Notice::new(mark, headline, vec![summary, caveat.clone()])
        },
        FixResult::NotApplied {
            reason,
            line_to_copy,
        } => {
            let mut notice = Notice::failure(headline, reason);
            notice.paragraphs.insert(0, summary);
            let advice = "You can run this line in a terminal before your program:";
            notice
                .paragraphs
                .extend(line_to_copy.iter().map(|_| advice.to_owned()));
            Notice {
                line_to_copy: line_to_copy.clone(),
                ..notice
            }
        }
        FixResult::Removed => undone(None),
        _ => Notice::new(Mark::INFORMATION, &outcome.finding.title, vec![summary]),
    }
}

pub fn undone(entry: Option<HistoryEntry>) -> Notice {
    let reopen = "Programs that are already open keep it until you reopen them.";
    let mut notice = Notice::new(
        Mark::UNDONE,
        FixResult::Removed.headline(),
        vec![reopen.to_owned()],
    );
    if let Some(notes) = entry
        .map(|entry| entry.notes.join(" "))
        .filter(|it| !it.is_empty())
    {
        let Plain { text, details } = Plain::of(&notes);
        notice.paragraphs.push(text);
        notice.details = details;
    }
    notice
}

pub fn set_up(framework: Framework, made: &NewEnvironment) -> Notice {
    let name = framework.name();
    let (mark, title) = match made.check.diagnosis().verdict {
        Verdict::Ready => (
            Mark::WORKING,
            format!("{name} is set up, and passed its test"),
        ),
        _ => (
            Mark::ATTENTION,
            format!("{name} is installed, but has not passed its test"),
        ),
    };
    let lines: Vec<&str> = made
        .usage
        .iter()
        .filter_map(|way| way.command.as_deref())
        .collect();
    let remembered = "GPU Ready checks this environment from now on.".to_owned();
    Notice {
        usage: made.usage.clone(),
        details: lines.join("\n"),
        ..Notice::new(mark, &title, vec![remembered])
    }
}

pub fn program_ended(ending: Result<String, String>) -> Notice {
    let reason = ending.unwrap_or_else(|reason| reason);
    Notice {
        mark: Mark::INFORMATION,
        ..Notice::failure("Your program has ended", &reason)
    }
}
