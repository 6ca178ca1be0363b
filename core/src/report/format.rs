use std::path::Path;

use crate::base::Error;

/// The kinds of file that a report is saved as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReportFormat {
    Markdown,
    Html,
    Json,
    /// The other three, with logs and lists.
    Zip,
}

impl ReportFormat {
    /// The most complete first.
    pub const ALL: &[Self] = &[Self::Zip, Self::Html, Self::Markdown, Self::Json];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Markdown => "md",
            Self::Html => "html",
            Self::Json => "json",
            Self::Zip => "zip",
        }
    }

    /// What it is for, in plain words.
    pub fn label(self) -> &'static str {
        match self {
            Self::Markdown => "Text for a forum or GitHub",
            Self::Html => "Web page",
            Self::Json => "Data for scripts",
            Self::Zip => "Everything, for a helper",
        }
    }

    /// The format that a file's name asks for.
    pub fn of(path: &Path) -> Result<Self, Error> {
        let extension = path
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        match extension.as_str() {
            "md" | "markdown" => Ok(Self::Markdown),
            "html" | "htm" => Ok(Self::Html),
            "json" => Ok(Self::Json),
            "zip" => Ok(Self::Zip),
            _ => Err(Error::Input(format!(
                "cannot tell what kind of report {} should be: end its name in .zip, .html, .md or .json",
                path.display()
            ))),
        }
    }
}
