//! One value in an app's own options file, which is the only line of a user's that is ever edited.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ownership::ensure_not_anothers;
use super::{Change, Context, Description, Journal, Record, Records};
use crate::base::files::text;
use crate::base::{Error, Folders, Replacement, discard_replacement, fingerprint};
use crate::machine::apps::InstalledApp;
use crate::machine::apps::option_edits::TextFile;
use crate::model::apps::found::FileEdit;
use crate::model::setting_words::restart_app;

/// The lines above a change, which tell it from an equal line elsewhere.
const CONTEXT_LINES: usize = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct AppOptionChange {
    app: String,
    /// With every link followed.
    file: PathBuf,
    /// Such as "take out --cpu".
    what: String,
    /// Where the changed lines start, in bytes.
    start: usize,
    context: String,
    /// Whole lines, with their ends.
    before: String,
    after: String,
    /// Fingerprints of the whole text.
    original: String,
    edited: String,
}

impl AppOptionChange {
    pub fn plan(app: &InstalledApp, FileEdit { file, edit }: &FileEdit) -> Result<Self, Error> {
        ensure_not_anothers(file)?;
        let path = Path::new(file)
            .canonicalize()
            .map_err(Error::file("find", file))?;
        let old = read(&path)?.text;
        let new = app.options_file(file).and_then(|it| it.edited(&old, edit));
        let new = new.ok_or_else(|| has_changed(&path))?;
        let (old_lines, new_lines) = (lines(&old), lines(&new));
        let first = old_lines
            .iter()
            .zip(&new_lines)
            .take_while(|(old, new)| old == new)
            .count();
        let (old_rest, new_rest) = (&old_lines[first..], &new_lines[first..]);
        let same_end = (old_rest.iter().rev().zip(new_rest.iter().rev()))
            .take_while(|(old, new)| old == new)
            .count();
        Ok(Self {
            app: app.copy.name.clone(),
            file: path,
            what: edit.describe(),
            start: old_lines[..first].concat().len(),
            context: old_lines[first.saturating_sub(CONTEXT_LINES)..first].concat(),
            before: old_rest[..old_rest.len() - same_end].concat(),
            after: new_rest[..new_rest.len() - same_end].concat(),
            original: fingerprint(old.as_bytes()),
            edited: fingerprint(new.as_bytes()),
        })
    }

    /// The exact lines. They may hold a password, so this is shown and never saved in a report.
    pub fn preview(&self) -> String {
        let marked = |mark: char, lines: &str| -> String {
            lines
                .lines()
                .map(|line| format!("\n{mark} {line}"))
                .collect()
        };
        format!(
            "In {}:{}{}",
            self.file.display(),
            marked('-', &self.before),
            marked('+', &self.after)
        )
    }

    pub fn reopen(&self) -> Vec<String> {
        let is_service = self.file.extension() == Some("service".as_ref());
        let reload = "Have its service read the change: systemctl --user daemon-reload";
        let restart = restart_app(&self.app);
        Vec::from_iter((is_service.then(|| reload.to_owned()).into_iter()).chain([restart]))
    }

    /// The text without the change, which keeps whatever else has been edited since.
    fn restored(&self, now: &str) -> Option<String> {
        let only_place = |context: &str| {
            let sought = format!("{context}{}", self.after);
            let is_whole = |at: &usize| {
                (*at == 0 || now[..*at].ends_with('\n'))
                    && (sought.ends_with('\n') || at + sought.len() == now.len())
            };
            let places: Vec<usize> = now
                .match_indices(&sought)
                .map(|(at, _)| at)
                .filter(is_whole)
                .collect();
            (places.len() == 1 && !sought.trim().is_empty()).then(|| places[0] + context.len())
        };
        let start = match fingerprint(now.as_bytes()) {
            same if same == self.original => return Some(now.to_owned()),
            same if same == self.edited => self.start,
            _ => only_place(&self.context)
                .or_else(|| only_place("").filter(|_| self.is_telling()))?,
        };
        Some(
            [
                now.get(..start)?,
                &self.before,
                now.get(start + self.after.len()..)?,
            ]
            .concat(),
        )
    }

    /// A line such as `"OptionValue": false` could be any option's.
    fn is_telling(&self) -> bool {
        self.file.extension() != Some("json".as_ref())
    }

    fn write(&self, file: &TextFile, text: &str) -> Result<(), Error> {
        (Replacement::prepare(&self.file, &file.encode(text), 0o600).and_then(Replacement::commit))
            .map_err(Error::file("write", &self.file))
    }
}

impl Change for AppOptionChange {
    fn describe(&self, record: &Record, _: &Records, _: &Folders) -> Description {
        let lapse = self.obstacle().filter(|_| record.state.is_active());
        Description {
            scope: format!("{} alone", self.app),
            steps: vec![format!("In {}, {}", self.file.display(), self.what)],
            reopen: self.reopen(),
            notes: (lapse.iter())
                .map(|reason| format!("It can't be undone, as {reason}."))
                .collect(),
            can_be_undone: record.state.is_active() && lapse.is_none(),
            lapse: None,
        }
    }

    fn apply(&self, _: &mut Journal, _: &Context) -> Result<Option<String>, Error> {
        let file = read(&self.file)?;
        if fingerprint(file.text.as_bytes()) != self.original {
            return Err(has_changed(&self.file));
        }
        let (head, rest) = file.text.split_at(self.start);
        self.write(
            &file,
            &[head, &self.after, &rest[self.before.len()..]].concat(),
        )?;
        Ok(None)
    }

    fn undo(&self, _: &str, _: &mut Journal) -> Result<Option<String>, Error> {
        discard_replacement(&self.file).map_err(Error::file("write", &self.file))?;
        let file = TextFile::read(&self.file);
        let restored = file.as_ref().and_then(|file| self.restored(&file.text));
        match file.zip(restored) {
            Some((file, text)) if text != file.text => self.write(&file, &text).map(|()| None),
            Some(_) => Ok(None),
            None => Ok(Some(format!(
                "{} had been changed since, and was left as it is.",
                text(&self.file)
            ))),
        }
    }

    fn obstacle(&self) -> Option<String> {
        let restored = TextFile::read(&self.file).and_then(|file| self.restored(&file.text));
        restored.is_none().then(|| {
            format!(
                "that line of {} has been changed or removed since",
                self.file.display()
            )
        })
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

fn read(file: &Path) -> Result<TextFile, Error> {
    TextFile::read(file)
        .ok_or_else(|| Error::Refused(format!("{} cannot be read as text", file.display())))
}

fn has_changed(file: &Path) -> Error {
    Error::Refused(format!(
        "{} has changed since the check; check again",
        file.display()
    ))
}
