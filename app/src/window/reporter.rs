//! Keeps the report's preview in step with the check and the form, and delivers the report.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::Context;
use gpu_ready_core::{Check, Error, Report, ReportFormat, ReportNotes, forums_for};

use super::screens::help::{Delivery, Preview, ReportForm, ReportView};
use super::task::{Task, finished};

const PREVIEW_COLUMNS: usize = 86;

/// Everything that a report is made from.
struct Source {
    check: Arc<Check>,
    form: ReportForm,
    error_text: String,
}

pub struct Reporter {
    pub view: ReportView,
    /// What the newest preview was, or is being, made from.
    source: Option<Source>,
    report: Option<Arc<Report>>,
    previewing: Option<Task<(Arc<Report>, Preview)>>,
    delivering: Option<Task<Delivery>>,
}

impl Reporter {
    pub fn new(is_wsl: bool) -> Self {
        let (description, hidden_words) = Default::default();
        let view = ReportView {
            form: ReportForm {
                description,
                hidden_words,
                format: ReportFormat::Zip,
            },
            preview: None,
            delivery: None,
            is_waiting: false,
            is_wsl,
            forums: Vec::new(),
        };
        Self {
            view,
            source: None,
            report: None,
            previewing: None,
            delivering: None,
        }
    }

    /// `check` is `None` while there is no finished one.
    pub fn update(&mut self, context: &Context, check: Option<&Arc<Check>>, error_text: &str) {
        self.view.forums = forums_for(check.map(|it| it.diagnosis()), self.view.is_wsl);
        let is_same = |source: &Source| check.is_some_and(|it| Arc::ptr_eq(it, &source.check));
        if !self.source.as_ref().is_some_and(is_same) {
            (self.source, self.report, self.previewing) = (None, None, None);
            (self.view.preview, self.view.delivery) = (None, None);
        }
        if let Some(result) = finished(&mut self.previewing) {
            self.view.preview = Some(result.map(|(report, preview)| {
                self.report = Some(report);
                preview
            }));
        }
        let is_current = |it: &Source| it.form == self.view.form && it.error_text == error_text;
        if let Some(check) = check
            && self.previewing.is_none()
            && !self.source.as_ref().is_some_and(is_current)
        {
            let (check, form) = (Arc::clone(check), self.view.form.clone());
            self.source = Some(Source {
                check,
                form,
                error_text: error_text.to_owned(),
            });
            let format = self.view.form.format;
            self.previewing = self.start(context, move |report| {
                let preview = preview(&report, format);
                Ok((Arc::new(report), preview))
            });
        }
    }

    /// Has the next report read the machine again.
    pub fn forget(&mut self) {
        self.source = None;
    }

    /// Why a report could not be delivered.
    pub fn failure(&mut self) -> Option<String> {
        finished(&mut self.delivering)?
            .map(|delivery| self.view.delivery = Some(delivery))
            .err()
    }

    pub fn file_name(&self) -> String {
        self.report
            .as_ref()
            .map(|it| it.file_name(self.view.form.format))
            .unwrap_or_default()
    }

    pub fn save(&mut self, context: &Context, path: PathBuf) {
        self.view.delivery = None;
        let format = self.view.form.format;
        self.delivering = self.start(context, move |report| {
            let path = with_extension(path, format)?;
            report.save(&path).map(|()| Delivery::Saved(path))
        });
    }

    /// Where a browser would put it.
    pub fn save_in_downloads(&mut self, context: &Context) {
        self.view.delivery = None;
        let format = self.view.form.format;
        self.delivering = self.start(context, move |report| {
            let folder = gpu_ready_core::downloads_folder().or_else(std::env::home_dir);
            let path = unused(&folder.unwrap_or_default().join(report.file_name(format)));
            report.save(&path).map(|()| Delivery::Saved(path))
        });
    }

    pub fn copy(&mut self, context: &Context) {
        let clipboard = context.clone();
        self.delivering = self.start(context, move |report| {
            clipboard.copy_text(report.bug_report());
            Ok(Delivery::Copied)
        });
    }

    /// Always from the form as it is now, so a word typed a moment ago is hidden too.
    fn start<T: Send + 'static>(
        &self,
        context: &Context,
        work: impl FnOnce(Report) -> Result<T, Error> + Send + 'static,
    ) -> Option<Task<T>> {
        let source = self.source.as_ref()?;
        let mut notes = ReportNotes::default();
        notes.description.clone_from(&self.view.form.description);
        notes.error_text.clone_from(&source.error_text);
        let words = self.view.form.hidden_words.split(',').map(str::trim);
        notes.hidden_words = words
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect();
        let (check, earlier) = (Arc::clone(&source.check), self.report.clone());
        Some(Task::start(context, move || {
            work(match earlier {
                Some(report) => report.with_notes(&notes)?,
                None => Report::new(&check, &notes)?,
            })
        }))
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        if let Some(task) = &self.delivering {
            task.wait();
        }
    }
}

/// This path, or the first with a number that no file has.
fn unused(path: &Path) -> PathBuf {
    let [stem, ending] =
        [path.file_stem(), path.extension()].map(|it| it.unwrap_or_default().display());
    let numbered = (2_u32..).map(|number| path.with_file_name(format!("{stem}-{number}.{ending}")));
    let mut paths = [path.to_owned()].into_iter().chain(numbered);
    paths
        .find(|path| path.symlink_metadata().is_err())
        .unwrap_or_default()
}

/// A name typed with no ending gets that of the chosen kind, but replaces no file unasked.
fn with_extension(path: PathBuf, format: ReportFormat) -> Result<PathBuf, Error> {
    if ReportFormat::of(&path).is_ok() {
        return Ok(path);
    }
    match path.with_added_extension(format.extension()) {
        path if path.exists() => Err(Error::Refused(format!(
            "the file {} exists; choose another name",
            path.display()
        ))),
        path => Ok(path),
    }
}

fn preview(report: &Report, format: ReportFormat) -> Preview {
    let options =
        textwrap::Options::new(PREVIEW_COLUMNS).wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    let lines = textwrap::wrap(&report.preview(format), options)
        .into_iter()
        .map(String::from)
        .collect();
    Preview {
        lines,
        hidden: report.hidden_summary(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_no_ending_gets_one_and_replaces_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let named = |name| with_extension(folder.path().join(name), ReportFormat::Zip);
        assert_eq!(named("mine.MD").unwrap(), folder.path().join("mine.MD"));
        assert_eq!(named("try 1.2").unwrap(), folder.path().join("try 1.2.zip"));
        std::fs::write(folder.path().join("photos.zip"), "").unwrap();
        assert!(
            named("photos")
                .unwrap_err()
                .to_string()
                .contains("photos.zip exists")
        );
    }
}
