//! One call of a package manager. The same value is shown to the user and run.

use pep440_rs::{Operator, Version, VersionSpecifiers};

use super::table;
use crate::base::quoting::quote;

/// With a tag such as `cu126`, the address of one of PyTorch's own indexes.
pub(crate) const TORCH_INDEXES: &str = "https://download.pytorch.org/whl/";
/// Tells conda's tools which CUDA the driver runs.
pub(crate) const CUDA_FOR_CONDA: &str = "CONDA_OVERRIDE_CUDA";
const TORCH_BACKEND: &str = "--torch-backend=";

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
    /// Compiles the installed version afresh, against the environment's own packages.
    Build,
    /// Has conda put a CUDA compiler in [`toolkit_folder`].
    AddToolkit,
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
    /// What later installs must keep to, or they would bring the fault back.
    pub holds: Vec<String>,
}

impl Operation {
    /// Of the words, those that start with a dash are options.
    pub fn new(tool: Tool, action: Action, text: &str, words: &[String]) -> Self {
        let (options, requirements) = words
            .iter()
            .cloned()
            .partition(|word| word.starts_with('-'));
        Self {
            tool,
            action,
            text: text.to_owned(),
            requirements,
            pins: Vec::new(),
            options,
            variables: Vec::new(),
            holds: Vec::new(),
        }
    }

    pub fn keeping(mut self, pins: impl IntoIterator<Item = String>) -> Self {
        self.pins.extend(pins);
        self
    }

    pub fn holding(mut self, holds: impl IntoIterator<Item = String>) -> Self {
        self.holds.extend(holds);
        self
    }

    /// An installer would pair an older framework with an add-on's newest release, if that one
    /// states no limit.
    pub fn with_add_ons_in_step(mut self) -> Self {
        for (name, add_on) in table::add_ons() {
            let first = add_on.unbound_from.as_ref();
            let Some(first) = first.filter(|it| self.stays_below(&add_on.of, it)) else {
                continue;
            };
            for own in self
                .requirements
                .iter_mut()
                .filter(|it| name_of(it) == name)
            {
                *own = format!("{name}<{first}");
            }
        }
        self
    }

    fn stays_below(&self, package: &str, release: &Version) -> bool {
        let all = self.requirements.iter().chain(&self.pins);
        all.filter_map(|it| it.strip_prefix(package)?.parse::<VersionSpecifiers>().ok())
            .flatten()
            .any(|limit| match limit.operator() {
                Operator::Equal => limit.version() < release,
                Operator::LessThan => limit.version() <= release,
                _ => false,
            })
    }

    pub fn with_variable(mut self, name: &str, value: impl Into<String>) -> Self {
        self.variables.push((name.to_owned(), value.into()));
        self
    }

    pub fn with_torch_backend(mut self, tag: &str) -> Self {
        self.options.push(format!("{TORCH_BACKEND}{tag}"));
        self
    }

    /// The tag of the PyTorch index that it takes its packages from.
    pub fn torch_backend(&self) -> Option<&str> {
        self.options
            .iter()
            .find_map(|it| it.strip_prefix(TORCH_BACKEND))
    }

    pub fn installs(&self) -> bool {
        matches!(
            self.action,
            Action::Install | Action::Reinstall | Action::Build
        )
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
            (Action::AddToolkit, _) => "create",
            _ => "install",
        };
        let toolkit = toolkit_folder(prefix);
        let start: &[&str] = match tool {
            _ if self.action == Action::AddToolkit => &[verb, "--prefix", &toolkit],
            Tool::Pip => &[verb],
            Tool::Uv | Tool::UvModule => &["pip", verb, "--python", interpreter],
            Tool::Conda => &[verb, "--prefix", prefix],
        };
        let options: &[&str] = match (self.action, tool) {
            (Action::Remove, Tool::Pip) => &["--yes"],
            // Otherwise conda also removes whatever depends on them.
            (Action::Remove, Tool::Conda) => &["--force"],
            (Action::Reinstall, Tool::Conda) => &["--force-reinstall"],
            (Action::Reinstall | Action::Build, _) => {
                &["--force-reinstall", "--no-deps", "--no-cache-dir"]
            }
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

/// Inside the environment, so that undoing the repair removes it.
pub(crate) fn toolkit_folder(prefix: &str) -> String {
    format!("{prefix}/share/gpu-ready-cuda")
}
