//! One call of a package manager. The same value is shown to the user and run.

use super::size;
use crate::base::quoting::quote;
use crate::model::diagnosis::{Fix, Remedy};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tool {
    Pip,
    Uv,
    /// uv, for someone who has none of their own.
    UvModule,
    Conda,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Install,
    /// Downloads afresh, and leaves every other package alone.
    Reinstall,
    Remove,
    AddPip,
    UpdatePip,
    AddUv,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Operation {
    pub tool: Tool,
    pub action: Action,
    /// What it does, as an instruction.
    pub text: String,
    pub requirements: Vec<String>,
    /// Installed versions that must not move, such as `jax==0.5.3`.
    pub pins: Vec<String>,
    pub options: Vec<String>,
    pub variables: Vec<(String, String)>,
}

/// The operations that mend one fault, which stand or fall together.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Repair {
    pub operations: Vec<Operation>,
}

impl Operation {
    /// Of the words, those that start with a dash are options.
    pub fn new(tool: Tool, action: Action, text: &str, words: &[String]) -> Self {
        let (options, requirements) = words
            .iter()
            .cloned()
            .partition(|word| word.starts_with('-'));
        let (text, pins, variables) = (text.to_owned(), Vec::new(), Vec::new());
        Self {
            tool,
            action,
            text,
            requirements,
            pins,
            options,
            variables,
        }
    }

    pub fn keeping(mut self, pins: impl IntoIterator<Item = String>) -> Self {
        self.pins.extend(pins);
        self
    }

    /// Whether it only readies the package manager.
    pub fn is_preparation(&self) -> bool {
        matches!(
            self.action,
            Action::AddPip | Action::UpdatePip | Action::AddUv
        )
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.requirements
            .iter()
            .map(|requirement| name_of(requirement))
    }

    /// What follows `pip`, `uv` or `conda`.
    pub(crate) fn arguments(&self, tool: Tool, interpreter: &str, prefix: &str) -> Vec<String> {
        let verb = match (self.action, tool) {
            (Action::Remove, Tool::Conda) => "remove",
            (Action::Remove, _) => "uninstall",
            _ => "install",
        };
        let start: &[&str] = match tool {
            Tool::Pip => &[verb],
            Tool::Uv | Tool::UvModule => &["pip", verb, "--python", interpreter],
            Tool::Conda => &[verb, "--prefix", prefix],
        };
        let options: &[&str] = match (self.action, tool) {
            (Action::Remove, Tool::Pip) => &["--yes"],
            (Action::Reinstall, Tool::Conda) => &["--force-reinstall"],
            (Action::Reinstall, _) => &["--force-reinstall", "--no-deps", "--no-cache-dir"],
            (Action::UpdatePip, _) => &["--upgrade"],
            _ => &[],
        };
        let own = self
            .options
            .iter()
            .chain(&self.pins)
            .chain(&self.requirements);
        start
            .iter()
            .chain(options)
            .map(|word| (*word).to_owned())
            .chain(own.cloned())
            .collect()
    }

    /// As a person would type it.
    pub fn command(&self, interpreter: &str, prefix: &str) -> String {
        let python = quote(interpreter);
        let program = match self.tool {
            _ if self.action == Action::AddPip => return format!("{python} -m ensurepip"),
            Tool::Pip => format!("{python} -m pip"),
            Tool::Uv => "uv".to_owned(),
            Tool::UvModule => format!("{python} -m uv"),
            Tool::Conda => "conda".to_owned(),
        };
        let arguments = self.arguments(self.tool, interpreter, prefix);
        (self
            .variables
            .iter()
            .map(|(name, value)| format!("{name}={}", quote(value))))
        .chain([program])
        .chain(arguments.iter().map(|word| quote(word)))
        .collect::<Vec<_>>()
        .join(" ")
    }
}

/// The name in `jax[cuda12]==0.5.3` or `conda-forge::pytorch=*=*cuda*`.
pub(crate) fn name_of(requirement: &str) -> &str {
    let text = requirement.rsplit("::").next().unwrap_or(requirement);
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c))
        .next()
        .unwrap_or(text)
}

impl Repair {
    pub(crate) fn installs(&self) -> impl Iterator<Item = &Operation> {
        let installs = |it: &&Operation| matches!(it.action, Action::Install | Action::Reinstall);
        self.operations.iter().filter(installs)
    }

    pub(crate) fn installed(&self) -> Vec<String> {
        self.installs()
            .flat_map(Operation::names)
            .map(str::to_owned)
            .collect()
    }

    pub(crate) fn download_bytes(&self) -> Option<u64> {
        self.installs().map(size::download).sum()
    }

    /// Each change, in words.
    pub(crate) fn changes(&self) -> Vec<String> {
        let change = |operation: &Operation| {
            let verb = match operation.action {
                Action::Install => "Install",
                Action::Reinstall => "Install again",
                Action::Remove => "Remove",
                _ => return None,
            };
            Some(format!("{verb}: {}", operation.requirements.join(", ")))
        };
        let kept = self.operations.iter().flat_map(|operation| &operation.pins);
        (self.operations.iter().filter_map(change))
            .chain(kept.map(|pin| format!("Keep: {pin}")))
            .collect()
    }
}

impl Fix {
    pub(crate) fn repair(&self) -> Option<&Repair> {
        match &self.remedy {
            Some(Remedy::Packages(repair)) => Some(repair),
            _ => None,
        }
    }

    /// The packages that this fix installs. What they depend on may come with them.
    pub fn packages(&self) -> Vec<String> {
        self.repair().map(Repair::installed).unwrap_or_default()
    }

    /// Such as "about 2.4 GB", where that is known without asking the network.
    pub fn download_size(&self) -> Option<String> {
        self.repair()?.download_bytes().map(size::about)
    }

    /// What to read before accepting a package change.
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
