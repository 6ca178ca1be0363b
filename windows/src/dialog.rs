//! One window of words and choices, as plain data.

use crate::{Computer, Stop};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dialog {
    pub tone: Tone,
    pub heading: String,
    pub text: String,
    /// What a program said, behind a click.
    pub details: String,
    pub choices: Vec<Choice>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Question,
    /// A choice closes the user's programs, so the Enter key declines.
    Caution,
    Problem,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub label: String,
    pub note: String,
}

impl Dialog {
    pub(crate) fn question(heading: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            tone: Tone::Question,
            heading: heading.into(),
            text: text.into(),
            details: String::new(),
            choices: Vec::new(),
        }
    }

    pub(crate) fn caution(heading: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            tone: Tone::Caution,
            ..Self::question(heading, text)
        }
    }

    pub(crate) fn problem(heading: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            tone: Tone::Problem,
            ..Self::question(heading, text)
        }
    }

    pub(crate) fn with_details(mut self, details: impl ToString) -> Self {
        self.details = details.to_string();
        self
    }

    pub(crate) fn with_choice(mut self, label: impl Into<String>, note: impl Into<String>) -> Self {
        self.choices.push(Choice {
            label: label.into(),
            note: note.into(),
        });
        self
    }

    /// The index of the user's choice.
    pub(crate) fn ask(&self, computer: &dyn Computer) -> Result<usize, Stop> {
        computer.ask(self).ok_or_else(|| match self.tone {
            Tone::Problem => self.failure(),
            Tone::Question | Tone::Caution => Stop::Declined,
        })
    }

    pub(crate) fn fail(&self, computer: &dyn Computer) -> Stop {
        computer.ask(self);
        self.failure()
    }

    fn failure(&self) -> Stop {
        let told = format!("{}. {}\n{}", self.heading, self.text, self.details);
        Stop::Failed(told.trim_end().to_owned())
    }
}

/// `page` is an address that Windows opens.
pub(crate) fn open_page(computer: &dyn Computer, page: &'static str) -> Stop {
    match computer.start(crate::Start::Page(page)) {
        Ok(()) => Stop::Declined,
        Err(error) => Dialog::problem(
            "Windows could not open it",
            format!("Open {page} yourself."),
        )
        .with_details(error)
        .fail(computer),
    }
}
