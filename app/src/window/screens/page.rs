//! The pages that the sidebar lists.

use std::path::Path;

use super::Purpose;
use crate::window::widgets::Icon;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Page {
    Check,
    Program,
    Explain,
    Health,
    History,
    Environments,
    Notebook,
    Setup,
    Report,
    Opened,
}

impl Page {
    /// In the sidebar's order, each group under its heading.
    pub const GROUPS: [(&str, &[Self]); 3] = [
        (
            "",
            &[
                Self::Check,
                Self::Program,
                Self::Explain,
                Self::Health,
                Self::History,
            ],
        ),
        ("Python", &[Self::Environments, Self::Notebook, Self::Setup]),
        ("Get help", &[Self::Report, Self::Opened]),
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::GROUPS
            .into_iter()
            .flat_map(|(_, pages)| pages)
            .copied()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Check => "This computer",
            Self::Program => "Test my program",
            Self::Explain => "Paste an error",
            Self::Health => "Health",
            Self::History => "History",
            Self::Environments => "Environments",
            Self::Notebook => "Check my notebook",
            Self::Setup => "Set up",
            Self::Report => "Make a report",
            Self::Opened => "Open a report",
        }
    }

    pub fn icon(self) -> Icon {
        match self {
            Self::Check => Icon::Chip,
            Self::Program => Icon::Play,
            Self::Explain => Icon::Message,
            Self::Health => Icon::Pulse,
            Self::History => Icon::Clock,
            Self::Environments => Icon::Layers,
            Self::Notebook => Icon::Book,
            Self::Setup => Icon::Download,
            Self::Report => Icon::Document,
            Self::Opened => Icon::Folder,
        }
    }

    /// What a file that is dropped on this page is meant as.
    pub fn purpose_of(self, dropped: &Path) -> Purpose {
        let extension = dropped.extension().unwrap_or_default().to_ascii_lowercase();
        match (self, extension.to_str()) {
            (Self::Program, _) => Purpose::Program,
            (Self::Opened, _) | (_, Some("zip")) => Purpose::OpenReport,
            (Self::Explain, _) => Purpose::ErrorLog,
            (Self::Environments, _) => Purpose::Environment,
            (_, Some("json" | "html" | "md")) => Purpose::OpenReport,
            (_, Some("py" | "sh" | "dll")) => Purpose::Program,
            _ => Purpose::ErrorLog,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_file_is_read_as_its_page_and_its_name_suggest() {
        for (page, name, purpose) in [
            (Page::Check, "Report.ZIP", Purpose::OpenReport),
            (Page::Check, "train.py", Purpose::Program),
            (Page::Check, "train.ipynb", Purpose::ErrorLog),
            (Page::Explain, "log.json", Purpose::ErrorLog),
            (Page::Explain, "report.zip", Purpose::OpenReport),
            (Page::Program, "server", Purpose::Program),
            (Page::Environments, "ComfyUI", Purpose::Environment),
        ] {
            assert_eq!(
                page.purpose_of(Path::new(name)),
                purpose,
                "{name} on {page:?}"
            );
        }
    }
}
