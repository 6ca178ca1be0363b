//! pixi's workspaces.

use std::env::consts::ARCH;
use std::path::Path;

use serde::Deserialize;

use super::{Edit, Keeper, Project, declares, words};
use crate::base::Error;
use crate::change::packages::dry_run::unreadable;
use crate::change::packages::installed;
use crate::change::packages::managers::Managers;
use crate::machine::process::Environment;
use crate::machine::system::python::normalise;
use crate::model::packages::{
    Action, CUDA_FOR_CONDA, Download, Outcome, TORCH_INDEXES, Tool, size,
};

pub(super) struct Pixi;

/// One entry of `pixi list --json`.
#[derive(Deserialize)]
struct Listed {
    name: String,
    version: Option<String>,
    /// Only a conda package has one.
    build: Option<String>,
    size_bytes: Option<u64>,
}

impl Keeper for Pixi {
    fn name(&self) -> &'static str {
        "pixi"
    }

    fn files(&self, folder: &Path) -> [&'static str; 2] {
        [
            if folder.join("pixi.toml").exists() {
                "pixi.toml"
            } else {
                "pyproject.toml"
            },
            "pixi.lock",
        ]
    }

    fn edits(&self, project: &Project) -> Vec<Edit> {
        let has = |list: &str, name: &str| {
            [list.to_owned(), format!("tool.pixi.{list}")]
                .iter()
                .any(|path| declares(project.setting(path), name))
        };
        let mut edits = Vec::new();
        for name in project.names(Action::Remove) {
            if has("dependencies", name) {
                edits.push(words(&["remove", "--no-install", name]));
            } else if has("pypi-dependencies", name)
                || declares(project.setting("project.dependencies"), name)
            {
                edits.push(words(&["remove", "--no-install", "--pypi", name]));
            }
        }
        let platform = if ARCH == "x86_64" {
            "linux-64"
        } else {
            "linux-aarch64"
        };
        for operation in project.with_action(Action::Install) {
            // pixi solves for the machine that the manifest describes, and not for this one.
            let cuda = operation
                .variables
                .iter()
                .find(|(name, _)| name == CUDA_FOR_CONDA);
            if let Some((_, version)) = cuda.filter(|_| !has("system-requirements", "cuda")) {
                edits.push(words(&[
                    "workspace",
                    "system-requirements",
                    "add",
                    "cuda",
                    version,
                ]));
            }
            let mut add = words(&["add", "--no-install", "--platform", platform]);
            add.extend((operation.tool != Tool::Conda).then(|| "--pypi".to_owned()));
            add.extend(
                operation
                    .torch_backend()
                    .map(|tag| format!("--index={TORCH_INDEXES}{tag}")),
            );
            // The workspace has its own channels.
            add.extend(
                operation
                    .requirements
                    .iter()
                    .filter_map(|it| it.rsplit("::").next())
                    .map(Into::into),
            );
            edits.push(add);
        }
        edits.into_iter().map(Edit::Command).collect()
    }

    fn outcome(
        &self,
        project: &Project,
        folder: &Path,
        managers: &mut Managers,
    ) -> Result<Outcome, Error> {
        let (before, after) = (
            list(project, &project.folder, managers)?,
            list(project, folder, managers)?,
        );
        let mut present = installed(project.site, Tool::Conda);
        let wheels = installed(project.site, Tool::Pip).into_iter();
        let is_locked_wheel = |name: &str| {
            before
                .iter()
                .any(|(it, is_conda, _)| it == name && !is_conda)
        };
        present.extend(wheels.filter(|(name, _)| is_locked_wheel(name)));
        let afresh = project.names(Action::Reinstall);
        let mut outcome = Outcome::default();
        outcome.removals.extend(
            present
                .clone()
                .into_iter()
                .filter(|(name, _)| !after.iter().any(|(it, ..)| it == name)),
        );
        let installs = after
            .into_iter()
            .map(|(name, _, download)| (name, download));
        let is_new = |(name, new): &(String, Download)| {
            present.get(name) != Some(&new.version) || afresh.contains(&name.as_str())
        };
        outcome.add(installs.filter(is_new).collect(), &present);
        Ok(outcome)
    }

    fn sync(&self, project: &Project, managers: &mut Managers) -> Result<(), Error> {
        (managers.announce)("Downloading and installing the packages".to_owned());
        let afresh = project.names(Action::Reinstall);
        let verb = if afresh.is_empty() {
            "install"
        } else {
            "reinstall"
        };
        let start = [verb, "--frozen", "--environment", environment_name(project)];
        project
            .run(&[&start[..], &afresh].concat(), &project.folder, managers)
            .map(drop)
    }

    fn sync_command(&self) -> &'static str {
        "pixi install"
    }

    /// pixi, too, finds the driver through `nvidia-smi`.
    fn prepare(&self, project: &Project, environment: &mut Environment, _: &Managers) {
        for (name, value) in project.operations.iter().flat_map(|it| &it.variables) {
            environment.set(name, value);
        }
        for name in ["PIXI_FROZEN", "PIXI_LOCKED", "PIXI_PROJECT_MANIFEST"] {
            environment.remove(name);
        }
    }
}

fn environment_name<'a>(project: &'a Project) -> &'a str {
    project.site.prefix.rsplit('/').next().unwrap_or_default()
}

/// Each locked package, and whether it is conda's.
fn list(
    project: &Project,
    folder: &Path,
    managers: &Managers,
) -> Result<Vec<(String, bool, Download)>, Error> {
    let words = [
        "list",
        "--json",
        "--frozen",
        "--no-install",
        "--environment",
        environment_name(project),
    ];
    let answer = project.run(&words, folder, managers)?;
    let listed: Vec<Listed> =
        serde_json::from_slice(&answer.stdout).map_err(|_| unreadable("pixi"))?;
    let package = |Listed {
                       name,
                       version,
                       build,
                       size_bytes,
                   }| {
        Some(match build {
            Some(build) => (
                name,
                true,
                Download {
                    version: format!("{} {build}", version?),
                    bytes: size_bytes,
                },
            ),
            None => (
                normalise(&name),
                false,
                Download {
                    version: version?,
                    bytes: size::of_wheel(&normalise(&name)),
                },
            ),
        })
    };
    Ok(listed.into_iter().filter_map(package).collect())
}
