//! The words for what came of a fix, an undo, a set-up or a run.

use gpu_ready_core::{
    AppListing, Diagnosis, Finding, FixOutcome, FixResult, Framework, HistoryEntry, LiveCard,
    NewEnvironment, SetupPlan, Severity, Verdict,
};

use super::screens::notice::Notice;
use super::screens::{Action, Page};
use super::widgets::Mark;
use super::wording::Plain;

/// Fixes in one scope share their advice, which is given once.
pub fn outcomes(
    outcomes: &[FixOutcome],
    history: &[HistoryEntry],
    apps: &[AppListing],
) -> Vec<Notice> {
    let mut advised: Vec<String> = Vec::new();
    let notice = |outcome: &FixOutcome| {
        let mut notice = outcome_notice(outcome, history);
        let app = apps
            .iter()
            .find(|app| outcome.finding.app.as_ref() == Some(&app.id));
        if let Some(app) = app.filter(|app| app.can_open && outcome.result.is_fixed()) {
            if app.is_running {
                notice.reopen = vec![format!("Restart {}.", app.name)];
            } else {
                notice.reopen.clear();
                notice.next = Some(open_button(&app.id, &app.name));
            }
        }
        notice.reopen.retain(|step| !advised.contains(step));
        advised.extend(notice.reopen.clone());
        notice
    };
    outcomes.iter().map(notice).collect()
}

fn open_button(id: &str, name: &str) -> (String, Action) {
    (format!("Open {name}"), Action::OpenApp(id.to_owned()))
}

fn help_button() -> (String, Action) {
    ("Ask someone for help".to_owned(), Action::Go(Page::Help))
}

fn outcome_notice(outcome: &FixOutcome, history: &[HistoryEntry]) -> Notice {
    let deed = |id: &String| {
        history
            .iter()
            .find(|entry| entry.id == *id)
            .map_or(String::new(), |entry| entry.deed() + ".")
    };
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
            ..Notice::new(mark, headline, vec![deed(id)])
        },
        FixResult::NotEnough { id, scope, caveat } => Notice {
            fix: Some(id.clone()),
            details: format!("This fix reaches {scope}."),
            ..Notice::new(mark, headline, vec![deed(id), caveat.clone()])
        },
        FixResult::NotApplied {
            reason,
            line_to_copy,
        } => {
            let mut notice = Notice::failure(headline, reason);
            let advice = "You can run this line in a terminal before your program:";
            notice
                .paragraphs
                .extend(line_to_copy.iter().map(|_| advice.to_owned()));
            Notice {
                line_to_copy: line_to_copy.clone(),
                next: Some(help_button()),
                ..notice
            }
        }
        FixResult::Removed => undone(None),
        _ => Notice::new(
            Mark::INFORMATION,
            &outcome.finding.title,
            vec![outcome.summary.clone()],
        ),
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

pub fn room_made(cards: &[LiveCard]) -> (Mark, String) {
    match cards
        .iter()
        .filter_map(|card| card.memory)
        .max_by_key(|memory| memory.free_bytes)
    {
        Some(it) if it.is_nearly_full() => (
            Mark::ATTENTION,
            format!(
                "only {} is free, so something else still holds the memory",
                it.free_of_total()
            ),
        ),
        Some(it) => (
            Mark::WORKING,
            format!("that made room: {} is free", it.free_of_total()),
        ),
        None => (
            Mark::ATTENTION,
            "the card's memory could not be read".to_owned(),
        ),
    }
}

pub fn removed() -> Notice {
    Notice::new(Mark::UNDONE, "The environment is deleted", Vec::new())
}

/// What a step by hand has changed about the finding at this place of `before`.
pub fn after_step(
    before: &Diagnosis,
    finding: usize,
    is_last: bool,
    after: &Diagnosis,
) -> Option<Notice> {
    let old = before.findings.get(finding)?;
    let is_same = |one: &Finding, other: &Finding| one.id == other.id && one.app == other.app;
    let is_known = |new: &Finding| before.findings.iter().any(|old| is_same(old, new));
    let changed = after.cards.iter().filter(|new| {
        before
            .cards
            .iter()
            .any(|old| old.title == new.title && old.summary != new.summary)
    });
    let mut paragraphs: Vec<String> = changed
        .map(|card| format!("What changed, under “{}”: {}", card.title, card.summary))
        .collect();
    let (mark, title) = match after.findings.iter().find(|new| is_same(old, new)) {
        // A test that did not run has found nothing.
        None if after.verdict == Verdict::Incomplete => {
            (Mark::UNKNOWN, "It is not known yet whether that helped")
        }
        None if after
            .findings
            .iter()
            .any(|new| new.severity == Severity::Error && !is_known(new)) =>
        {
            paragraphs
                .push("The check now stops at something else, which is shown below.".to_owned());
            (Mark::INFORMATION, "That changed something")
        }
        None => {
            paragraphs.insert(
                0,
                format!("The check no longer finds this: “{}”.", old.title),
            );
            (Mark::WORKING, "That worked")
        }
        Some(_) if !is_last => {
            paragraphs
                .push("That is normal before the last step. The next one is below.".to_owned());
            (Mark::INFORMATION, "The problem is still there")
        }
        Some(still) => {
            if paragraphs.is_empty() {
                paragraphs.push("Nothing that GPU Ready can see has changed.".to_owned());
            }
            let Plain { text, details } = Plain::of(&still.cause);
            paragraphs.push(format!("What is still wrong: {text}"));
            let notice = Notice::new(Mark::ATTENTION, "That did not cure it", paragraphs);
            return Some(Notice {
                details,
                next: Some(help_button()),
                ..notice
            });
        }
    };
    Some(Notice::new(mark, title, paragraphs))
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
        next: made
            .app
            .as_ref()
            .map(|id| open_button(id, SetupPlan::notebook_app_name())),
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
