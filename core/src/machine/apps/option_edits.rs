//! Changes one option or variable in an app's file, and no other byte of it.
//!
//! Each way of writing the change is tried on the text, and the one that reads back as exactly
//! the wanted change is taken. So a comment, or another app's entry, is never mistaken for it.

use std::fs;
use std::ops::Range;
use std::path::Path;

use encoding_rs::{UTF_16BE, UTF_16LE};
use regex::{Regex, escape};

use super::option_files::{Contents, OptionsFile, key_pattern, position, read_text, separated};
use crate::base::files::encoding_of;
use crate::base::quoting::quote;
use crate::model::apps::found::OptionEdit;
use crate::model::apps::habits::Format;

/// Each is read back in full, so this bounds the time.
const MOST_CANDIDATES: usize = 200;
const VALUE: &str = r#"(?:"[^"\r\n]*"|'[^'\r\n]*'|[^\s"';])*"#;

/// A file's text, which can be saved again as it was encoded.
pub(crate) struct TextFile {
    pub text: String,
    encoding: &'static encoding_rs::Encoding,
}

impl TextFile {
    /// `None` also where saving it unchanged would change it.
    pub fn read(path: &Path) -> Option<Self> {
        let (text, bytes) = (read_text(path)?, fs::read(path).ok()?);
        let file = Self {
            text,
            encoding: encoding_of(&bytes),
        };
        (file.encode(&file.text) == bytes).then_some(file)
    }

    pub fn encode(&self, text: &str) -> Vec<u8> {
        match self.encoding {
            it if it == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            it if it == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.as_bytes().to_vec(),
        }
    }
}

impl OptionsFile {
    pub(super) fn allows(&self, edit: &OptionEdit) -> bool {
        let is_writable = rustix::fs::access(&self.path, rustix::fs::Access::WRITE_OK).is_ok();
        is_writable
            && TextFile::read(&self.path).is_some_and(|it| self.edited(&it.text, edit).is_some())
    }

    pub fn edited(&self, text: &str, edit: &OptionEdit) -> Option<String> {
        let before = self.parse(text);
        let replaced = |(range, with): (Range<usize>, String)| {
            [&text[..range.start], &with, &text[range.end..]].concat()
        };
        let candidates = self
            .candidates(text, edit)
            .into_iter()
            .take(MOST_CANDIDATES);
        let edited = (candidates.map(replaced)).find(|edited| {
            before.commands <= 1 && is_exactly(edit, &before, &self.parse(edited))
        })?;
        match edit {
            OptionEdit::Remove(words) if position(&self.parse(&edited).words, words).is_some() => {
                self.edited(&edited, edit)
            }
            _ => Some(edited),
        }
    }

    fn candidates(&self, text: &str, edit: &OptionEdit) -> Vec<(Range<usize>, String)> {
        // Each pattern's last group is what gets replaced.
        let patterns: Vec<(String, String)> = match edit {
            OptionEdit::Remove(words) => removals(words),
            OptionEdit::Add(word) => self.additions(word),
            OptionEdit::Assign(name, value) => self.assignments(text, name, value.as_deref()),
        };
        let mut candidates = Vec::new();
        for (pattern, with) in patterns {
            let pattern = Regex::new(&pattern).expect("the user's text is escaped");
            let places = pattern
                .captures_iter(text)
                .filter_map(|it| it.iter().flatten().last());
            candidates.extend(places.map(|place| (place.range(), with.clone())));
        }
        candidates
    }

    fn additions(&self, word: &str) -> Vec<(String, String)> {
        let after = |start: String| vec![(format!("{start}()"), format!(" {word}"))];
        match &self.format {
            Format::Command { entries } => {
                let entry =
                    |it: &String| [r#"["']?"#, ""].map(|end| after(escape(it) + end)).concat();
                entries.iter().flat_map(entry).collect()
            }
            Format::Ini { options, .. } => after(format!(r"{}[ \t]*=", escape(options))),
            Format::List { options, .. } => {
                vec![(
                    format!(r#""{}"\s*:\s*"()"#, escape(options)),
                    format!("{word} "),
                )]
            }
            Format::StabilityMatrix => {
                let option =
                    format!(r#"{{"Name": "{word}", "Type": "Bool", "OptionValue": true}}"#);
                let start = r#""LaunchArgs"\s*:\s*\[()"#.to_owned();
                let switch = format!(r#""{}"[^{{}}]*?\b(false|null)\b"#, escape(word));
                vec![
                    (switch, "true".to_owned()),
                    (start.clone(), format!("{option},")),
                    (start, option),
                ]
            }
            _ => Vec::new(),
        }
    }

    fn assignments(&self, text: &str, name: &str, value: Option<&str>) -> Vec<(String, String)> {
        let own = format!("{}={VALUE}", escape(name));
        let exported = format!(r"(?m)^\x{{feff}}?[ \t]*(export[ \t]+{own})");
        match (&self.format, value) {
            (Format::Keys(keys), Some(value)) => (keys.iter().filter(|(_, it)| *it == name))
                .map(|(key, _)| (key_pattern(key).to_string(), value.to_owned()))
                .collect(),
            (Format::Shell { .. } | Format::Command { .. }, None) => vec![
                // A comment in its place could leave an `if` with no body.
                (exported, format!("unset {name}")),
                (
                    format!(r#"(?m)^()Environment="?{}="#, escape(name)),
                    "#".to_owned(),
                ),
                (format!(r"\b({own}[ \t]+)"), String::new()),
            ],
            (Format::Shell { .. } | Format::Command { .. }, Some(value)) => {
                let new = format!("{name}={}", quote(value));
                let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
                let start = if text.is_empty() || text.ends_with('\n') {
                    ""
                } else {
                    end
                };
                let appended = format!("{start}export {new}{end}");
                vec![(format!(r"\b({own})"), new), (r"()\z".to_owned(), appended)]
            }
            _ => Vec::new(),
        }
    }
}

fn removals(words: &[String]) -> Vec<(String, String)> {
    let escaped: Vec<String> = words.iter().map(|word| escape(word)).collect();
    let own = escaped.join(r"[ \t=]+");
    vec![
        (format!(r#""{own}"[^{{}}]*?\b(true)\b"#), "false".to_owned()),
        (format!(r"([ \t]+{own})"), String::new()),
        (format!(r"({own}[ \t]*)"), String::new()),
    ]
}

fn is_exactly(edit: &OptionEdit, before: &Contents, after: &Contents) -> bool {
    let without = |contents: &Contents, words: &[String]| {
        let (mut all, start) = (
            separated(&contents.words),
            position(&contents.words, words)?,
        );
        all.drain(start..start + words.len());
        Some(all)
    };
    let other_variables = |contents: &Contents| {
        let mut variables = contents.variables.clone();
        variables.retain(|it| !matches!(edit, OptionEdit::Assign(name, _) if *name == it.name));
        variables
    };
    let is_changed = match edit {
        OptionEdit::Remove(words) => without(before, words) == Some(separated(&after.words)),
        OptionEdit::Add(word) => {
            without(after, std::slice::from_ref(word)) == Some(separated(&before.words))
        }
        OptionEdit::Assign(name, value) => {
            let value_in = |contents: &Contents| contents.variable(name)?.value.clone();
            before.words == after.words && value_in(before) != *value && value_in(after) == *value
        }
    };
    is_changed
        && (before.commands, &before.build) == (after.commands, &after.build)
        && other_variables(before) == other_variables(after)
}

#[cfg(test)]
mod tests;
