//! Sets a line of `.wslconfig` aside, and brings it back.
//!
//! Each key here is right at its default. So the only edit is a marked comment, which holds the old
//! line and needs no record elsewhere. Every other byte stays as it was, in any encoding.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use crate::Computer;

const MARK: &str = "# Set aside by GPU Ready: ";
const LARGEST_BYTES: u64 = 1 << 20;

/// A key of the section `[wsl2]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    GpuSupport,
    SafeMode,
    Kernel,
    GuiApplications,
}

impl Key {
    pub const ALL: [Self; 4] = [
        Self::GpuSupport,
        Self::SafeMode,
        Self::Kernel,
        Self::GuiApplications,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::GpuSupport => "gpuSupport",
            Self::SafeMode => "safeMode",
            Self::Kernel => "kernel",
            Self::GuiApplications => "guiApplications",
        }
    }

    /// All that is set aside with it. The user's own modules do not fit WSL's own kernel.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let modules = (self == Self::Kernel).then_some("kernelModules");
        [self.name()].into_iter().chain(modules)
    }

    /// A line, as it is once set aside.
    pub fn set_aside_line(line: &str) -> String {
        format!("{MARK}{line}")
    }
}

pub(crate) struct Config {
    path: PathBuf,
    /// The file's byte order mark.
    opening: &'static [u8],
    lines: Vec<Line>,
}

struct Line {
    /// In the file's encoding, with its ending and without [`MARK`].
    bytes: Vec<u8>,
    is_set_aside: bool,
    /// The name and the value that it sets, if it is in `[wsl2]`.
    setting: Option<(String, String)>,
}

const UTF_8: &[u8] = b"\xef\xbb\xbf";
const UTF_16_LITTLE: &[u8] = b"\xff\xfe";
const UTF_16_BIG: &[u8] = b"\xfe\xff";

impl Config {
    /// A file that does not exist is empty.
    pub fn of(computer: &dyn Computer) -> Result<Self, String> {
        let path = computer.profile().join(".wslconfig");
        let mut bytes = Vec::new();
        let read =
            File::open(&path).and_then(|file| file.take(LARGEST_BYTES + 1).read_to_end(&mut bytes));
        match read {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(format!("could not read {}: {error}", path.display()))
            }
            Ok(length) if length as u64 > LARGEST_BYTES => {
                Err(format!("{} is larger than 1 MB", path.display()))
            }
            _ => Ok(Self::parse(path, &bytes)),
        }
    }

    fn parse(path: PathBuf, bytes: &[u8]) -> Self {
        let opening = [UTF_8, UTF_16_LITTLE, UTF_16_BIG]
            .into_iter()
            .find(|opening| bytes.starts_with(opening))
            .unwrap_or_default();
        let (newline, mark) = (encode("\n", opening), encode(MARK, opening));
        let units: Vec<&[u8]> = bytes[opening.len()..].chunks(newline.len()).collect();
        let (mut lines, mut is_in_section, mut continued) = (Vec::new(), false, None);
        for units in units.split_inclusive(|unit| *unit == newline) {
            let whole = units.concat();
            let bytes = whole.strip_prefix(&*mark).unwrap_or(&whole).to_vec();
            let text = ascii_of(&bytes, opening);
            let entry = text.split('#').next().unwrap_or_default().trim();
            let setting = continued.take().unwrap_or_else(|| {
                if entry.starts_with('[') {
                    is_in_section = entry.eq_ignore_ascii_case("[wsl2]");
                }
                let (name, value) = entry.split_once('=').filter(|_| is_in_section)?;
                let value = value.trim().trim_matches('"');
                Some((name.trim().to_owned(), value.to_lowercase()))
            });
            // A backslash that is not itself escaped joins the next line to this one.
            let content = text.trim_end_matches(['\r', '\n']);
            let backslashes = content.len() - content.trim_end_matches('\\').len();
            if backslashes % 2 == 1 && !content.contains('#') {
                continued = Some(setting.clone());
            }
            lines.push(Line {
                is_set_aside: bytes.len() < whole.len(),
                bytes,
                setting,
            });
        }
        Self {
            path,
            opening,
            lines,
        }
    }

    /// Whether the key is in force with this truth value. WSL obeys the first line that sets it.
    pub fn says(&self, key: Key, state: bool) -> bool {
        let words = if state { ["true", "1"] } else { ["false", "0"] };
        let first = self.lines_of(key).find(|line| !line.is_set_aside);
        let setting = first.and_then(|line| line.setting.as_ref());
        setting.is_some_and(|(_, value)| words.contains(&value.as_str()))
    }

    pub fn has_set_aside(&self, key: Key) -> bool {
        self.lines_of(key).any(|line| line.is_set_aside)
    }

    pub fn set_aside(&mut self, key: Key) -> Result<(), String> {
        if self.lines_of(key).next().is_none() {
            let (path, name) = (self.path.display(), key.name());
            return Err(format!("{path} no longer sets {name}"));
        }
        self.mark(key, true)
    }

    pub fn restore(&mut self, key: Key) -> Result<(), String> {
        if self.has_set_aside(key) && self.lines_of(key).any(|line| !line.is_set_aside) {
            let (path, name) = (self.path.display(), key.name());
            return Err(format!(
                "{name} has been set anew in {path}, so that file was left alone"
            ));
        }
        self.mark(key, false)
    }

    fn lines_of(&self, key: Key) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(move |line| line.sets(key))
    }

    fn mark(&mut self, key: Key, is_set_aside: bool) -> Result<(), String> {
        let before = self.bytes();
        for line in self.lines.iter_mut().filter(|line| line.sets(key)) {
            line.is_set_aside = is_set_aside;
        }
        let after = self.bytes();
        if after == before {
            return Ok(());
        }
        replace(&self.path, &after)
            .map_err(|error| format!("could not write {}: {error}", self.path.display()))
    }

    fn bytes(&self) -> Vec<u8> {
        let (mark, mut bytes) = (encode(MARK, self.opening), self.opening.to_vec());
        for line in &self.lines {
            if line.is_set_aside {
                bytes.extend(&mark);
            }
            bytes.extend(&line.bytes);
        }
        bytes
    }
}

impl Line {
    fn sets(&self, key: Key) -> bool {
        let is_covered = |name| key.names().any(|it| it.eq_ignore_ascii_case(name));
        (self.setting.as_ref()).is_some_and(|(name, _)| is_covered(name))
    }
}

fn encode(ascii: &str, opening: &[u8]) -> Vec<u8> {
    match opening {
        UTF_16_LITTLE => ascii.bytes().flat_map(|byte| [byte, 0]).collect(),
        UTF_16_BIG => ascii.bytes().flat_map(|byte| [0, byte]).collect(),
        _ => ascii.into(),
    }
}

/// WSL's grammar is ASCII, so any other character can stand for the rest.
fn ascii_of(bytes: &[u8], opening: &[u8]) -> String {
    let character = |unit: &[u8]| match (opening, unit) {
        (UTF_16_LITTLE, &[byte, 0]) | (UTF_16_BIG, &[0, byte]) | (_, &[byte])
            if byte.is_ascii() =>
        {
            char::from(byte)
        }
        _ => '?',
    };
    let width = encode("\n", opening).len();
    bytes.chunks(width).map(character).collect()
}

/// All at once, and through a link.
fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let target = fs::canonicalize(path)?;
    if fs::metadata(&target)?.permissions().readonly() {
        return Err(io::Error::other("it is marked as read-only"));
    }
    let draft = target.with_file_name(".wslconfig.gpu-ready-draft");
    let written = File::create(&draft)
        .and_then(|mut file| file.write_all(contents).and_then(|()| file.sync_all()))
        .and_then(|()| fs::rename(&draft, &target));
    if written.is_err() {
        fs::remove_file(&draft).ok();
    }
    written
}
