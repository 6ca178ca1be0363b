//! What an app's newest log tells.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use regex::Regex;

use super::paths::{matching, newest};
use crate::base::files::text;
use crate::base::{Folders, fingerprint};
use crate::machine::process::Environment;
use crate::model::apps::App;
use crate::model::apps::found::Log;
use crate::model::apps::habits::Meaning;

/// Of a longer log, this much of the start and of the end is read.
const PART_BYTES: u64 = 256 << 10;
const LONGEST_LINE_BYTES: usize = 1000;

/// Takes the output of an app that GPU Ready opens.
pub(super) fn own_file(folders: &Folders, key: &str) -> PathBuf {
    folders
        .state
        .join(format!("apps/{}.log", fingerprint(key.as_bytes())))
}

pub(super) fn read(app: &App, folder: &Path, key: &str, environment: &Environment) -> Option<Log> {
    let own = Folders::of_changes()
        .ok()
        .map(|folders| own_file(&folders, key));
    let kept = app
        .logs
        .iter()
        .flat_map(|it| matching(it, folder, environment));
    let file = newest(kept.chain(own)).filter(|_| !app.log_lines.is_empty())?;
    let patterns: Vec<(Regex, Meaning)> = (app.log_lines.iter())
        .map(|it| {
            (
                Regex::new(&it.pattern).expect("the embedded apps are valid"),
                it.means,
            )
        })
        .collect();
    let mut log = Log {
        file: text(&file),
        ..Log::default()
    };
    for line in both_ends(&file)?
        .lines()
        .filter(|line| line.len() <= LONGEST_LINE_BYTES)
    {
        for (_, meaning) in patterns.iter().filter(|(it, _)| it.is_match(line)) {
            // It names its device as it starts, so what came before is of an earlier run.
            if matches!(meaning, Meaning::OnCard | Meaning::OnProcessor) {
                log.lines.clear();
            }
            log.lines.insert(*meaning, line.trim().to_owned());
        }
    }
    Some(log)
}

pub(super) fn both_ends(path: &Path) -> Option<String> {
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    let end = file
        .metadata()
        .ok()?
        .len()
        .saturating_sub(PART_BYTES)
        .max(PART_BYTES);
    (&file).take(PART_BYTES).read_to_end(&mut bytes).ok()?;
    file.seek(SeekFrom::Start(end)).ok()?;
    file.take(PART_BYTES).read_to_end(&mut bytes).ok()?;
    Some(strip_ansi_escapes::strip_str(String::from_utf8_lossy(
        &bytes,
    )))
}
