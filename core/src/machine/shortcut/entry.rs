//! The user's own desktop entry: https://specifications.freedesktop.org/desktop-entry/latest/

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::ICON;
use crate::base::{Error, write_atomically};

const TEMPLATE: &str = include_str!("../../../../resources/gpu-ready.desktop");
/// An entry without this key is the user's own.
const MARK: &str = "X-GPU-Ready-Format=";

pub(super) struct Entry {
    file: PathBuf,
    icon: PathBuf,
}

impl Entry {
    pub fn under(data_folder: &Path) -> Self {
        Self {
            file: data_folder.join("applications/gpu-ready.desktop"),
            icon: data_folder.join("icons/hicolor/128x128/apps/gpu-ready.png"),
        }
    }

    pub fn install(&self, program: &str) -> Result<(), Error> {
        if self.is_foreign() {
            return Err(Error::Refused(format!(
                "{} was not made by GPU Ready, so it was left alone",
                self.file.display()
            )));
        }
        // An icon cache would hide a new icon that is given by name.
        let icon = format!("Icon={}", escaped(&self.icon.to_string_lossy()));
        let line = |line: &str| match line.split_once('=') {
            Some(("Exec", _)) => exec_line(program) + "\n",
            Some(("Icon", _)) => format!("{icon}\n"),
            _ => format!("{line}\n"),
        };
        let text = TEMPLATE.lines().map(line).collect::<String>() + MARK + "1\n";
        write(&self.icon, ICON)?;
        write(&self.file, text.as_bytes())
    }

    /// Tells whether there was one.
    pub fn remove(&self) -> Result<bool, Error> {
        if self.is_foreign() {
            return Ok(false);
        }
        delete(&self.icon)?;
        delete(&self.file)
    }

    pub fn starts(&self, program: &str) -> bool {
        self.is_foreign() || self.text().lines().any(|line| line == exec_line(program))
    }

    fn is_foreign(&self) -> bool {
        self.file.symlink_metadata().is_ok()
            && !self.text().lines().any(|line| line.starts_with(MARK))
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.file).unwrap_or_default()
    }
}

pub(super) fn write_resuming(file: &Path, program: &str) -> Result<(), Error> {
    let exec = exec_line(program);
    let text = format!("[Desktop Entry]\nType=Application\nName=GPU Ready\n{exec} --resume\n");
    write(file, text.as_bytes())
}

fn write(path: &Path, contents: &[u8]) -> Result<(), Error> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
    write_atomically(path, contents)
}

/// Tells whether it was there.
pub(super) fn delete(path: &Path) -> Result<bool, Error> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        result => result.map(|()| true).map_err(Error::file("remove", path)),
    }
}

/// The value is unescaped twice: once as a string, and once as a command.
fn exec_line(program: &str) -> String {
    let quote = |letter| match letter {
        '"' | '`' | '$' | '\\' => format!("\\{letter}"),
        '%' => "%%".to_owned(),
        _ => letter.to_string(),
    };
    // GLib looks for the program before it turns %% back, and hides the entry if there is none.
    let starter = if program.contains('%') { "env -- " } else { "" };
    format!(
        "Exec={starter}\"{}\"",
        escaped(&program.chars().map(quote).collect::<String>())
    )
}

fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('\n', "\\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_one_word_whatever_it_holds() {
        assert_eq!(exec_line("/home/Zoë M/app"), r#"Exec="/home/Zoë M/app""#);
        assert_eq!(
            exec_line(r#"/a$b"c\d%f"#),
            r#"Exec=env -- "/a\\$b\\"c\\\\d%%f""#
        );
    }

    #[test]
    fn the_first_format_is_ours_and_an_entry_of_the_users_own_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let entry = Entry::under(folder.path());
        entry.install("/old").unwrap();
        entry.install("/new").unwrap();
        assert!(entry.starts("/new") && !entry.starts("/old"));
        fs::write(&entry.file, "[Desktop Entry]\r\nX-GPU-Ready-Format=1\r\n").unwrap();
        assert!(entry.remove().unwrap());

        fs::write(&entry.file, "[Desktop Entry]\nName=Mine\n").unwrap();
        assert!(entry.install("/new").is_err());
        assert!(!entry.remove().unwrap());
        assert_eq!(entry.text(), "[Desktop Entry]\nName=Mine\n");
    }
}
