//! The ways to fix one fault in an environment's packages, before any installer has been asked.

use super::{Action, Operation, size};
use crate::model::diagnosis::{Automatic, Fix};
use crate::model::snapshot::PythonEnvironment;
use crate::model::snapshot::python::Lock;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Repair {
    pub site: Site,
    /// The preferred one first. The operations of each stand or fall together.
    pub plans: Vec<Vec<Operation>>,
    /// The framework does not look in the wheels that this installs, so a setting must follow.
    pub needs_loader_setting: bool,
}

/// The environment that a repair changes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Site {
    pub prefix: String,
    /// Empty for a conda environment without Python, as is `site_packages`.
    pub interpreter: String,
    pub site_packages: String,
    pub lock: Option<Lock>,
}

impl Site {
    pub fn of(python: &PythonEnvironment) -> Self {
        Self {
            prefix: python.prefix.clone(),
            interpreter: python.interpreter.clone(),
            site_packages: python.site_packages.clone(),
            lock: python.lock.clone(),
        }
    }
}

impl Repair {
    pub fn preferred(&self) -> &[Operation] {
        self.plans.first().map_or(&[], Vec::as_slice)
    }

    fn installs(&self) -> impl Iterator<Item = &Operation> {
        self.preferred().iter().filter(|it| it.installs())
    }

    /// Each change of the preferred plan, in words.
    fn changes(&self) -> Vec<String> {
        let change = |operation: &Operation| {
            let verb = match operation.action {
                Action::Install | Action::AddToolkit => "Install",
                Action::Reinstall => "Install again",
                Action::Build => "Build again",
                Action::Remove => "Remove",
                _ => return None,
            };
            Some(format!("{verb}: {}", operation.requirements.join(", ")))
        };
        let kept = self.preferred().iter().flat_map(|it| &it.pins);
        (self.preferred().iter().filter_map(change))
            .chain(kept.map(|pin| format!("Keep: {pin}")))
            .collect()
    }
}

impl Fix {
    pub(crate) fn repair(&self) -> Option<&Repair> {
        match &self.automatic {
            Some(Automatic::Packages(repair)) => Some(repair),
            _ => None,
        }
    }

    /// The packages that this fix installs. What they depend on may come with them.
    pub fn packages(&self) -> Vec<String> {
        let installs = self.repair().into_iter().flat_map(Repair::installs);
        installs
            .flat_map(Operation::names)
            .map(Into::into)
            .collect()
    }

    /// Such as "about 2.4 GB", where that is known without asking the network.
    pub fn download_size(&self) -> Option<String> {
        let sizes = self.repair()?.installs().map(size::download);
        sizes.sum::<Option<u64>>().map(size::about)
    }

    /// What is known of a package change before the installer has been asked.
    pub(crate) fn repair_preview(&self) -> Option<String> {
        Some(format!(
            "{}\nDownload: {}\nThis has not been tried. It is retested, and taken back if it does \
             not help.\n\n{}",
            self.repair()?.changes().join("\n"),
            self.download_size()
                .unwrap_or_else(|| "size not known".to_owned()),
            self.preview
        ))
    }
}
