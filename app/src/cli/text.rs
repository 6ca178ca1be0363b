//! A diagnosis as text: the window's verdict, cards and problems.

use anstyle::{AnsiColor, Style};
use gpu_ready_core::{Card, CardStatus, Diagnosis, Finding, Fix, FixKind, Place, Severity};

use super::terminal::{print, print_styled};

const WIDTH: usize = 92;
const LABEL_WIDTH: usize = 14;

pub(super) fn print_diagnosis(diagnosis: &Diagnosis) {
    print_styled(Style::new().bold(), &diagnosis.headline, "");
    print(&format!("{}\n", wrapped(&diagnosis.coverage, 0)));
    diagnosis.cards.iter().for_each(print_card);
    diagnosis.findings.iter().for_each(print_finding);
}

/// Wraps text that starts at a column. A path is never broken, so that it can be copied.
pub(super) fn wrapped(text: &str, column: usize) -> String {
    let options = textwrap::Options::new(WIDTH - column)
        .break_words(false)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(text, options).join(&format!("\n{:column$}", ""))
}

fn print_card(card: &Card) {
    print_status(card.status, &card.title, &card.summary);
}

pub(super) fn print_status(status: CardStatus, title: &str, summary: &str) {
    let (shape, style) = match status {
        CardStatus::Working => ('✓', AnsiColor::Green.on_default()),
        CardStatus::NeedsAttention => ('!', AnsiColor::Yellow.on_default()),
        CardStatus::NotWorking => ('✗', AnsiColor::Red.on_default()),
        CardStatus::Checking | CardStatus::NotChecked => ('-', Style::new()),
    };
    let start = format!("  {shape} {:<16}", status.word());
    let gap = match title.chars().count() {
        0..=14 => " ".to_owned(),
        _ => format!("\n{:35}", ""),
    };
    print_styled(
        style,
        &start,
        &format!("{title:<14}{gap}{}", wrapped(summary, 35)),
    );
}

pub(super) fn field(label: &str, text: &str) {
    if !text.is_empty() {
        print(&format!(
            "  {label:<width$}{}",
            wrapped(text, LABEL_WIDTH),
            width = LABEL_WIDTH - 2
        ));
    }
}

/// Commands and exact changes are never wrapped.
pub(super) fn verbatim(text: &str) {
    if !text.is_empty() {
        print(textwrap::indent(text, &" ".repeat(LABEL_WIDTH + 3)).trim_end());
    }
}

pub(super) fn print_finding(finding: &Finding) {
    let style = match finding.severity {
        Severity::Error => AnsiColor::Red.on_default(),
        Severity::Warning => AnsiColor::Yellow.on_default(),
        Severity::Note => Style::new(),
    };
    print("");
    print_styled(
        style.bold(),
        &format!("{}: {}", finding.severity.word(), finding.title),
        &format!(" [{}]", finding.id),
    );
    field("Affects", &finding.effect);
    field("Cause", &finding.cause);
    if finding.severity != Severity::Note {
        for (index, evidence) in finding.evidence.iter().enumerate() {
            let place = match (&evidence.file, evidence.line) {
                (Some(file), Some(line)) => format!(": {file}, line {line}"),
                (Some(file), None) => format!(": {file}"),
                (None, _) => String::new(),
            };
            field(
                if index == 0 { "Evidence" } else { "" },
                &format!("{}{place}", evidence.text),
            );
        }
    }
    finding.fixes.iter().for_each(print_fix);
}

fn print_fix(fix: &Fix) {
    field(
        if fix.proven {
            "Proven fix"
        } else {
            "What to do"
        },
        &fix.summary,
    );
    if matches!(fix.kind, FixKind::Setting | FixKind::Package) {
        verbatim(&fix.preview);
        field("Reaches", &fix.scope);
    }
    let names_places = fix.steps.iter().any(|step| step.place == Place::Windows);
    for (index, step) in fix.steps.iter().enumerate() {
        let place = match step.place {
            Place::Windows => "(in Windows) ",
            Place::Linux if names_places || step.command.is_some() => "(in Linux) ",
            Place::Linux => "",
        };
        let text = wrapped(&format!("{place}{}", step.text), LABEL_WIDTH + 3);
        print(&format!("{:LABEL_WIDTH$}{}. {text}", "", index + 1));
        step.command
            .iter()
            .chain(&step.link)
            .for_each(|line| verbatim(line));
    }
}
