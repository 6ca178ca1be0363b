//! The zip: every format, and the lists and logs behind them.

use std::io::{self, Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::contents::{Contents, Document};
use super::{bug_report, details, html, markdown};
use crate::base::text::visible;

/// The only entry that is read back.
pub(super) const JSON_ENTRY: &str = "report.json";

fn files(contents: &Contents) -> Vec<(String, String)> {
    let Document {
        diagnosis,
        snapshot,
        ..
    } = &contents.document;
    let sections = details::sections(diagnosis, snapshot).into_iter();
    let attachments = contents.attachments.iter();
    let mut files = vec![
        ("report.md".to_owned(), markdown::report(contents)),
        ("bug-report.md".to_owned(), bug_report::text(contents)),
    ];
    files.extend(sections.map(|section| (format!("details/{}", section.file), section.text)));
    files.extend(attachments.map(|attachment| {
        (
            format!("logs/{}", attachment.file),
            visible(&attachment.text),
        )
    }));
    files.push(("report.html".to_owned(), html::page(contents)));
    files.push((JSON_ENTRY.to_owned(), contents.document.json()));
    files
}

pub(super) fn preview(contents: &Contents) -> String {
    files(contents)
        .iter()
        .map(|(name, text)| format!("==> {name} <==\n{text}\n"))
        .collect()
}

pub(super) fn zip(contents: &Contents) -> io::Result<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .unix_permissions(0o644)
        .last_modified_time(zip_time(&contents.document.snapshot.taken_at).unwrap_or_default());
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files(contents) {
        archive.start_file(name, options)?;
        archive.write_all(text.as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}

/// A zip has no time zones.
fn zip_time(time: &str) -> Option<DateTime> {
    let local = time
        .parse::<jiff::Timestamp>()
        .ok()?
        .to_zoned_datetime(jiff::tz::TimeZone::system());
    let [month, day, hour, minute] =
        [local.month(), local.day(), local.hour(), local.minute()].map(i8::unsigned_abs);
    DateTime::from_date_and_time(local.year().unsigned_abs(), month, day, hour, minute, 0).ok()
}
