//! Poetry's projects.

use std::path::Path;

use super::{Edit, Keeper, Project, declares, table_with, words};
use crate::base::Error;
use crate::change::packages::dry_run::with_sizes;
use crate::change::packages::installed;
use crate::change::packages::managers::Managers;
use crate::machine::process::Environment;
use crate::machine::system::python::normalise;
use crate::model::packages::{Action, Download, Outcome, TORCH_INDEXES, Tool, name_of};

pub(super) struct Poetry;

impl Keeper for Poetry {
    fn name(&self) -> &'static str {
        "poetry"
    }

    fn files(&self, _: &Path) -> [&'static str; 2] {
        ["pyproject.toml", "poetry.lock"]
    }

    fn edits(&self, project: &Project) -> Vec<Edit> {
        let mut edits = Vec::new();
        let declared = project
            .names(Action::Remove)
            .into_iter()
            .filter(|name| place(project, name).is_some());
        let declared: Vec<&str> = declared.collect();
        if !declared.is_empty() {
            edits.push(words(&[&["remove", "--lock"], &declared[..]].concat()));
        }
        for operation in project.with_action(Action::Install) {
            let mut options = words(&["add", "--lock"]);
            if let Some(tag) = operation.torch_backend() {
                let (source, address) = (format!("pytorch-{tag}"), format!("{TORCH_INDEXES}{tag}"));
                edits.push(words(&[
                    "source",
                    "add",
                    "--priority=explicit",
                    &source,
                    &address,
                ]));
                options.extend(["--source".to_owned(), source]);
            }
            match operation
                .names()
                .chain(declared.iter().copied())
                .find_map(|name| place(project, name))
            {
                Some(group) => options.extend(group),
                // Others may share the project, and NVIDIA's packages are not for every system.
                None => options.extend(words(&["--platform", "linux"])),
            }
            // For a bare name Poetry would insist on the newest release.
            let open = |it: &String| {
                if name_of(it) == it {
                    format!("{it}@*")
                } else {
                    it.clone()
                }
            };
            edits.push(
                options
                    .into_iter()
                    .chain(operation.requirements.iter().map(open))
                    .collect(),
            );
        }
        edits.into_iter().map(Edit::Command).collect()
    }

    fn outcome(
        &self,
        project: &Project,
        folder: &Path,
        managers: &mut Managers,
    ) -> Result<Outcome, Error> {
        let mut outcome = project.start_dry_run(folder, managers)?;
        let answer = project.run(&["install", "--no-root", "--dry-run"], folder, managers)?;
        let installs = answer.stdout_text().lines().filter_map(install).collect();
        let backend = project.operations.iter().find_map(|it| it.torch_backend());
        outcome.add(
            with_sizes(installs, managers, backend),
            &installed(project.site, Tool::Pip),
        );
        Ok(outcome)
    }

    fn sync(&self, project: &Project, managers: &mut Managers) -> Result<(), Error> {
        project.start_sync(managers)?;
        (managers.announce)("Downloading and installing the packages".to_owned());
        project
            .run(&["install", "--no-root"], &project.folder, managers)
            .map(drop)
    }

    fn sync_command(&self) -> &'static str {
        "poetry install"
    }

    /// Poetry works in the environment that is active, unless conda's base is.
    fn prepare(&self, _: &Project, environment: &mut Environment, managers: &Managers) {
        environment.set(
            "VIRTUAL_ENV",
            Path::new(&managers.interpreter)
                .ancestors()
                .nth(2)
                .unwrap_or(Path::new(&managers.prefix)),
        );
        environment.set("POETRY_NO_INTERACTION", "1");
        for name in ["CONDA_DEFAULT_ENV", "CONDA_PREFIX", "PYTHONPATH"] {
            environment.remove(name);
        }
    }
}

/// The options that name the group in which the manifest has the package.
fn place(project: &Project, name: &str) -> Option<Vec<String>> {
    if ["project.dependencies", "tool.poetry.dependencies"]
        .iter()
        .any(|path| declares(project.setting(path), name))
    {
        return Some(Vec::new());
    }
    let mut groups = ["dependency-groups", "tool.poetry.group"].into_iter();
    Some(words(&[
        "--group",
        groups.find_map(|path| table_with(project.setting(path), name))?,
    ]))
}

/// Reads `  - Installing jax (0.5.3)` and `  - Downgrading numpy (2.5.2 -> 2.4.0)`, but not a line
/// that goes on with `: Skipped for the following reason`.
fn install(line: &str) -> Option<(String, Download)> {
    let (action, versions) = line.trim().strip_suffix(')')?.split_once(" (")?;
    let [_, "Installing" | "Updating" | "Downgrading", name] =
        action.split(' ').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    Some((
        normalise(name),
        Download::of(versions.rsplit(" -> ").next()?.split(' ').next()?),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::packages::projects::testing::{edits, operation};

    #[test]
    fn add_ons_move_with_pytorch_in_its_group() {
        let plan = [
            operation(Action::Remove, &["torch", "torchvision", "nvidia-cublas"]),
            operation(Action::Install, &["torch>=2.8,<2.11", "torchvision"]),
        ];
        let manifest = "[tool.poetry.group.ml.dependencies]\ntorch = '^2'\ntorchvision = '*'";
        assert_eq!(
            edits(&Poetry, manifest, &[], &plan),
            [
                "poetry remove --lock torch torchvision",
                "poetry add --lock --group ml 'torch>=2.8,<2.11' 'torchvision@*'"
            ]
        );
    }
}
