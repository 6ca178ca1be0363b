//! "It's slow", "Out of memory" and "It crashes". Each ends in something to do.

use egui::Ui;
use gpu_ready_core::{CardMemory, LiveCard, Observation, Pace, Severity, Source};

use super::card::{LiveView, choose};
use super::check::CheckView;
use super::finding::FindingCard;
use super::{Action, Page, Purpose, apps, heading_with, memory, page_heading};
use crate::window::theme::{BADGE_SIZE, GAP};
use crate::window::widgets::{Button, Icon, Mark, beside, button_row, card, pair, text};

pub fn show_watch(ui: &mut Ui, live: LiveView, check: &CheckView, actions: &mut Vec<Action>) {
    let cards = live.cards();
    let working = cards.iter().position(LiveCard::is_working);
    let lead = match working {
        _ if check.activity.is_some() => "This begins when the tests have finished.",
        Some(_) => "The card is working. Let it go on for twenty seconds.",
        None => "Leave this page open, and start the work that is slow.",
    };
    // A spinner would draw ten frames a second beside the work that is being measured.
    heading_with(
        ui,
        Some(Mark::WATCHING),
        "Watching your graphics card…",
        lead,
        |ui| {
            Button::filled("Show the result")
                .enabled(!cards.is_empty())
                .asks(ui, actions, Action::EndWatch);
        },
    );
    let index = working.unwrap_or(0);
    match cards.get(index) {
        Some(shown) => {
            live.show_charts(ui, index);
            card(ui, |ui| memory::show(ui, shown));
        }
        None if check.activity.is_some() => {}
        None => live.show_absence(ui, actions),
    }
}

pub fn show_observation(
    ui: &mut Ui,
    seen: &Observation,
    check: &CheckView,
    actions: &mut Vec<Action>,
) {
    let mark = match seen.pace {
        Pace::FullyBusy => Mark::WORKING,
        Pace::Unknown => Mark::UNKNOWN,
        _ => Mark::ATTENTION,
    };
    heading_with(ui, Some(mark), &seen.headline, &seen.summary, |ui| {
        Button::outlined("Watch again")
            .icon(Icon::Repeat)
            .asks(ui, actions, Action::Watch);
    });
    let has_main = match &seen.finding {
        Some(finding) => {
            FindingCard {
                finding,
                source: Source::Watch,
                offer: None,
                machine: check.machine,
                is_main: true,
            }
            .show(ui, actions);
            true
        }
        None => seen.pace != Pace::FullyBusy && show_known_problem(ui, check, actions),
    };
    if matches!(seen.pace, Pace::NotUsed | Pace::Unknown) {
        return apps::show_suspects(ui, check, "Which one is slow?", Action::Test, actions);
    }
    card(ui, |ui| {
        text::title(ui, "What to try next");
        text::secondary(
            ui,
            "A smaller model runs faster. The speed test shows whether the card is as fast as it should be.",
        );
        button_row(ui, GAP, |ui| {
            Button::filled_if(!has_main, "See what fits").asks(ui, actions, Action::Go(Page::Card));
            Button::outlined("Test its speed…").asks(ui, actions, Action::Go(Page::Speed));
        });
    });
}

/// The worst that the check found. Tells whether there is one.
fn show_known_problem(ui: &mut Ui, check: &CheckView, actions: &mut Vec<Action>) -> bool {
    let Some(worst) = check
        .card_at(0, true)
        .filter(|it| it.finding.severity != Severity::Note)
    else {
        return false;
    };
    text::section(ui, "The check found a likely reason");
    worst.show(ui, actions);
    true
}

pub fn show_out_of_memory(
    ui: &mut Ui,
    live: LiveView,
    check: &CheckView,
    actions: &mut Vec<Action>,
) {
    if live.cards().is_empty() {
        page_heading(ui, "Out of memory", "");
        return live.show_absence(ui, actions);
    }
    let index = choose(ui, live.cards());
    let shown = &live.cards()[index];
    let is_large = |bytes: &u64| {
        shown
            .memory
            .is_some_and(|memory| *bytes >= memory.total_bytes / 4)
    };
    let largest = shown
        .holders
        .first()
        .and_then(|it| Some((&it.name, it.bytes.filter(is_large)?)));
    let mut shortage = shown.shortage();
    // The headline names the program.
    if let Some(finding) = shortage.as_mut().filter(|_| largest.is_some()) {
        finding.effect.clear();
    }
    let (headline, lead) = match (largest, &shortage) {
        (Some((name, bytes)), _) => (
            format!(
                "{name} holds {} of the card's memory",
                CardMemory::size(bytes)
            ),
            "Other work can use only what is left.",
        ),
        (None, Some(_)) => (
            "The card's memory is in use".to_owned(),
            "Each open program keeps its share until it is closed.",
        ),
        (None, None) => (
            "The card has room right now".to_owned(),
            "So the job itself may be too large. Choose a model that fits, or watch the card while it runs.",
        ),
    };
    let mark = if shortage.is_some() {
        Mark::ATTENTION
    } else {
        Mark::INFORMATION
    };
    heading_with(ui, Some(mark), &headline, lead, |ui| {
        Button::filled_if(shortage.is_none(), "Watch while it runs").asks(
            ui,
            actions,
            Action::Watch,
        );
    });
    pair(ui, |ui, is_first| {
        if is_first {
            memory::show(ui, shown)
        } else {
            memory::show_fits(ui, shown)
        }
    });
    if let Some(finding) = &shortage {
        FindingCard {
            finding,
            source: Source::Memory,
            offer: None,
            machine: check.machine,
            is_main: true,
        }
        .show(ui, actions);
    }
}

pub fn show_crashes(ui: &mut Ui, check: &CheckView, actions: &mut Vec<Action>) {
    page_heading(
        ui,
        "It crashes",
        "Its error message, or a test, usually shows why.",
    );
    let has_main = show_known_problem(ui, check, actions);
    pair(ui, |ui, is_first| {
        let (icon, title, about) = if is_first {
            (
                Icon::Message,
                "It printed an error",
                "Copy the whole message first, or choose its log.",
            )
        } else {
            (
                Icon::Pulse,
                "The whole computer freezes",
                "The speed test looks for heat, weak power and faulty memory.",
            )
        };
        beside(
            ui,
            Mark::Still(icon, Mark::INFORMATION.tone()),
            BADGE_SIZE,
            |ui| {
                text::strong(ui, title);
                text::secondary(ui, about);
                button_row(ui, GAP, |ui| {
                    if is_first {
                        Button::filled_if(!has_main, "Paste the error").asks(
                            ui,
                            actions,
                            Action::Paste,
                        );
                        Button::outlined("Choose a log…").asks(
                            ui,
                            actions,
                            Action::Choose(Purpose::ErrorLog),
                        );
                    } else {
                        Button::outlined("Test the card…").asks(
                            ui,
                            actions,
                            Action::Go(Page::Speed),
                        );
                    }
                });
            },
        );
    });
    apps::show_suspects(
        ui,
        check,
        "Or test the one that crashes",
        Action::Test,
        actions,
    );
}
