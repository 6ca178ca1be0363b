//! Explains an error beside the window, and keeps the answer in step with the latest check.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::{Context, Event, ViewportCommand};
use gpu_ready_core::{Diagnosis, Error, Explanation};

use super::screens::explain::ExplainView;
use super::task::{Task, finished};

/// Laying out more than this in a text field would make every frame slow.
const LONGEST_SHOWN_BYTES: usize = 50_000;
/// An empty clipboard sends no answer at all.
const CLIPBOARD_PATIENCE: Duration = Duration::from_secs(1);
const NO_TEXT: &str = "the clipboard has no text. Select the error's text and copy it; in a \
                       terminal, copy with Ctrl+Shift+C. A screenshot cannot be read";

#[derive(Default)]
pub struct Explainer {
    pub view: ExplainView,
    task: Option<Task<(Explanation, Option<PathBuf>)>>,
    /// The answer from the text alone.
    explanation: Option<Explanation>,
    /// When the clipboard was asked for its text.
    asked_to_paste: Option<Instant>,
}

impl Explainer {
    pub fn paste(&mut self, context: &Context) {
        context.send_viewport_cmd(ViewportCommand::RequestPaste);
        self.asked_to_paste = Some(Instant::now());
    }

    /// Takes a paste anywhere on the page. Only a short one is left to the field, to edit with.
    pub fn take_paste(&mut self, context: &Context) {
        let is_editing = context.text_edit_focused() && self.asked_to_paste.is_none();
        let is_ours = |event: &mut Event| match event {
            Event::Paste(text) => !is_editing || text.len() > LONGEST_SHOWN_BYTES,
            other => matches!(other, Event::PasteImage(_)),
        };
        let pasted = context.input_mut(|input| input.events.extract_if(.., is_ours).last());
        match (pasted, self.asked_to_paste) {
            (Some(Event::Paste(text)), _) => {
                self.view.text = text;
                self.explain_text(context);
            }
            (None, None) => {}
            (None, Some(asked)) if asked.elapsed() < CLIPBOARD_PATIENCE => {
                return context.request_repaint_after(CLIPBOARD_PATIENCE / 10);
            }
            _ => (self.explanation, self.view.answer) = (None, Some(Err(NO_TEXT.to_owned()))),
        }
        self.asked_to_paste = None;
    }

    pub fn explain_text(&mut self, context: &Context) {
        self.view.file_name = None;
        let text = self.view.text.clone();
        if text.trim().is_empty() {
            (self.task, self.explanation, self.view.answer) = (None, None, None);
            return;
        }
        // The whole text is explained; the field keeps its end, where errors are.
        let excess = text.ceil_char_boundary(text.len().saturating_sub(LONGEST_SHOWN_BYTES));
        self.view.text.drain(..excess);
        self.start(context, move || Explanation::of_text(&text));
    }

    pub fn explain_file(&mut self, context: &Context, path: PathBuf) {
        let file_name = path
            .file_name()
            .map(|name| name.to_string_lossy().into_owned());
        (self.view, self.explanation) = (
            ExplainView {
                file_name,
                ..Default::default()
            },
            None,
        );
        self.start(context, move || Explanation::of_file(&path));
    }

    /// What a report quotes as the user's error.
    pub fn error_text(&self) -> &str {
        let line = self
            .explanation
            .as_ref()
            .and_then(|explanation| explanation.line.as_deref());
        if self.view.file_name.is_some() {
            line.unwrap_or_default()
        } else {
            &self.view.text
        }
    }

    pub fn update(&mut self, diagnosis: Option<&Diagnosis>, is_checking: bool) {
        match finished(&mut self.task) {
            Some(Ok((explanation, interpreter))) => {
                (self.explanation, self.view.interpreter) = (Some(explanation), interpreter);
            }
            Some(Err(problem)) => (self.explanation, self.view.answer) = (None, Some(Err(problem))),
            None => {}
        }
        if let Some(mut explanation) = self.explanation.clone() {
            if let Some(diagnosis) = diagnosis {
                explanation.compare_with(diagnosis);
            }
            self.view.answer = Some(Ok(explanation));
        }
        (self.view.is_reading, self.view.is_checking) = (self.task.is_some(), is_checking);
    }

    fn start(
        &mut self,
        context: &Context,
        explain: impl FnOnce() -> Result<Explanation, Error> + Send + 'static,
    ) {
        self.task = Some(Task::start(context, || {
            let explanation = explain()?;
            let interpreter = explanation.interpreter_here();
            Ok::<_, Error>((explanation, interpreter))
        }));
    }
}
