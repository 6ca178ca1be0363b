//! uv's projects. What a repair adds is for Linux alone, since others may share the project.

use std::path::Path;

use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use super::{Edit, Keeper, Project, declares, table_with, words};
use crate::base::files::{read_small_file, text};
use crate::base::{Error, write_atomically};
use crate::change::packages::dry_run::{of_uv, unreadable};
use crate::change::packages::managers::Managers;
use crate::change::packages::{installed, pylock};
use crate::machine::process::{Environment, Finished};
use crate::model::packages::{Action, Outcome, TORCH_INDEXES, Tool, name_of, size, table};

const ON_LINUX: &str = "sys_platform == 'linux'";

pub(super) struct Uv;

impl Keeper for Uv {
    fn name(&self) -> &'static str {
        "uv"
    }

    fn files(&self, _: &Path) -> [&'static str; 2] {
        ["pyproject.toml", "uv.lock"]
    }

    fn edits(&self, project: &Project) -> Vec<Edit> {
        let (removed, added) = (
            project.names(Action::Remove),
            project.names(Action::Install),
        );
        let mut edits = Vec::new();
        let append = |list: &[&str], value: String| Edit::Append {
            list: words(&[&["tool", "uv"], list].concat()),
            value,
        };
        let change = |verb: &str, name: &str, requirement: &str| {
            let place = place(project, name)
                .or_else(|| frameworks_place(project))
                .unwrap_or_default();
            Edit::Command([words(&[verb, "--frozen"]), place, words(&[requirement])].concat())
        };
        for name in removed
            .iter()
            .filter(|name| project.locked.contains(**name))
        {
            let is_declared = place(project, name).is_some();
            if added.contains(name) {
                // Its source goes with it, which may be an index of builds for the processor.
                edits.extend(is_declared.then(|| change("remove", name, name)));
            } else if is_declared || table::is_part_of_framework(name) {
                // Only an override also reaches what other packages ask for.
                edits.push(append(
                    &["override-dependencies"],
                    format!("\"{name}; sys_platform != 'linux'\""),
                ));
            }
        }
        for operation in project.with_action(Action::Install) {
            for requirement in &operation.requirements {
                let name = name_of(requirement);
                let (is_declared, range) = (
                    place(project, name).is_some(),
                    requirement.rsplit(']').next().unwrap_or_default(),
                );
                let has_extras = requirement.contains('[');
                if is_declared {
                    edits.push(change(
                        "add",
                        name,
                        &if has_extras {
                            format!("{name}{range}")
                        } else {
                            requirement.clone()
                        },
                    ));
                }
                if has_extras || !is_declared {
                    edits.push(change("add", name, &format!("{requirement}; {ON_LINUX}")));
                }
            }
            if let Some(tag) = operation.torch_backend() {
                let index = format!("pytorch-{tag}");
                let indexes = project
                    .setting("tool.uv.index")
                    .and_then(toml::Value::as_array);
                if !indexes
                    .into_iter()
                    .flatten()
                    .any(|it| it.get("name") == Some(&index.as_str().into()))
                {
                    edits.push(append(&["index"], format!(r#"{{ name = "{index}", url = "{TORCH_INDEXES}{tag}", explicit = true }}"#)));
                }
                let source = format!(r#"{{ index = "{index}", marker = "{ON_LINUX}" }}"#);
                edits.extend(
                    operation
                        .names()
                        .map(|name| append(&["sources", name], source.clone())),
                );
            }
        }
        edits.extend((!edits.is_empty()).then(|| Edit::Command(words(&["lock"]))));
        edits
    }

    fn outcome(
        &self,
        project: &Project,
        folder: &Path,
        managers: &mut Managers,
    ) -> Result<Outcome, Error> {
        let mut outcome = project.start_dry_run(folder, managers)?;
        let (locked, answer) = install(project, folder, managers, &["--dry-run"])?;
        let locked = pylock::downloads(&locked).ok_or_else(|| unreadable("uv"))?;
        let mut installs = of_uv(&answer.stderr_text());
        for (name, download) in &mut installs {
            download.bytes = locked
                .get(name)
                .and_then(|it| it.bytes)
                .or_else(|| size::of_wheel(name));
        }
        outcome.add(installs, &installed(project.site, Tool::Uv));
        Ok(outcome)
    }

    fn sync(&self, project: &Project, managers: &mut Managers) -> Result<(), Error> {
        project.start_sync(managers)?;
        // A damaged file may be a link to a damaged cache.
        let refreshed = project
            .names(Action::Reinstall)
            .into_iter()
            .flat_map(|name| ["--refresh-package", name]);
        install(
            project,
            &project.folder,
            managers,
            &refreshed.collect::<Vec<_>>(),
        )
        .map(drop)
    }

    fn sync_command(&self) -> &'static str {
        "uv sync --inexact"
    }

    /// pip's index stays out of it, as it would be written into the lock.
    fn prepare(&self, _: &Project, environment: &mut Environment, managers: &Managers) {
        managers.index.pass_network_to_uv(environment);
        environment.set("UV_PYTHON_DOWNLOADS", "never");
        environment.set("UV_PYTHON", &managers.interpreter);
        for name in ["UV_FROZEN", "UV_LOCKED", "UV_PROJECT", "UV_WORKING_DIR"] {
            environment.remove(name);
        }
    }
}

/// Gives the exported lock too. `uv sync` is not used, as it may delete the environment, with the
/// backup in it, and make a new one.
fn install(
    project: &Project,
    folder: &Path,
    managers: &Managers,
    options: &[&str],
) -> Result<(String, Finished), Error> {
    let names = project
        .operations
        .iter()
        .flat_map(|it| it.requirements.iter().chain(&it.pins));
    let places = names.filter_map(|it| place(project, name_of(it))).flatten();
    let places = places.map(|word| {
        if word == "--optional" {
            "--extra".to_owned()
        } else {
            word
        }
    });
    let export = words(&[
        "export",
        "--frozen",
        "--no-emit-local",
        "--format",
        "pylock.toml",
    ]);
    let locked = project
        .run(&[export, places.collect()].concat(), folder, managers)?
        .stdout_text();
    let file = managers.scratch.join("pylock.toml");
    write_atomically(&file, &locked)?;
    let start = [
        "pip",
        "install",
        "--python",
        &managers.interpreter,
        "--requirements",
        &text(&file),
    ];
    Ok((
        locked,
        project.run(&[&start, options].concat(), folder, managers)?,
    ))
}

/// The options that name the list in which the manifest has the package.
fn place(project: &Project, name: &str) -> Option<Vec<String>> {
    if declares(project.setting("project.dependencies"), name) {
        return Some(Vec::new());
    }
    let lists = [
        ("--optional", "project.optional-dependencies"),
        ("--group", "dependency-groups"),
    ];
    lists
        .iter()
        .find_map(|(option, path)| Some(words(&[option, table_with(project.setting(path), name)?])))
}

/// What is new goes beside what it is for.
fn frameworks_place(project: &Project) -> Option<Vec<String>> {
    let pinned = project
        .operations
        .iter()
        .flat_map(|it| &it.pins)
        .map(|it| name_of(it));
    pinned
        .chain(project.names(Action::Remove))
        .find_map(|name| place(project, name))
}

/// Leaves the rest of the file as its author wrote it.
pub(super) fn append(manifest: &Path, list: &[String], value: &str) -> Result<(), Error> {
    let appended = with_appended(&read_small_file(manifest).unwrap_or_default(), list, value);
    let unusual = || {
        Error::Refused(format!(
            "{} in {} is not a list",
            list.join("."),
            manifest.display()
        ))
    };
    write_atomically(manifest, appended.ok_or_else(unusual)?)
}

fn with_appended(manifest: &str, list: &[String], value: &str) -> Option<String> {
    let (mut document, value): (DocumentMut, Value) = (manifest.parse().ok()?, value.parse().ok()?);
    let (key, parents) = list.split_last()?;
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for parent in parents {
        let mut empty = Table::new();
        empty.set_implicit(true);
        table = table
            .entry(parent)
            .or_insert(Item::Table(empty))
            .as_table_like_mut()?;
    }
    match table
        .entry(key)
        .or_insert(toml_edit::value(toml_edit::Array::new()))
    {
        Item::ArrayOfTables(tables) => tables.push(value.as_inline_table()?.clone().into_table()),
        other => other.as_array_mut()?.push(value),
    }
    Some(document.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::packages::projects::testing::{edits, operation};

    #[test]
    fn a_build_from_pytorchs_index_replaces_the_declared_one_in_its_own_group() {
        let plan = [
            operation(Action::Remove, &["torch", "nvidia-cublas"]),
            operation(Action::Install, &["torch==2.14.1"]).with_torch_backend("cu126"),
        ];
        let edits = edits(
            &Uv,
            "[dependency-groups]\nml = ['Torch >= 2']",
            &["torch", "nvidia-cublas"],
            &plan,
        );
        assert_eq!(
            edits[..2],
            [
                "uv remove --frozen --group ml torch",
                "uv add --frozen --group ml 'torch==2.14.1'"
            ]
        );
        assert!(
            edits[2].contains("tool.uv.index: ") && edits[2].contains("cu126\", explicit = true")
        );
        assert!(edits[3].contains("tool.uv.sources.torch: { index = \"pytorch-cu126\""));
        assert_eq!(edits[4..], ["uv lock"]);
    }

    #[test]
    fn a_value_joins_a_list_in_either_spelling_and_comments_stay() {
        for old in [
            "# mine\n",
            "# mine\r\n[tool.uv]\r\nindex = [{ url = 'a' }]\r\n",
            "# mine\n[[tool.uv.index]]\nurl = 'a'\n",
        ] {
            let new =
                with_appended(old, &words(&["tool", "uv", "index"]), "{ url = 'b' }").unwrap();
            let parsed: toml::Value = toml::from_str(&new).unwrap();
            let indexes = parsed["tool"]["uv"]["index"].as_array().unwrap();
            assert_eq!(indexes.len(), 1 + usize::from(old.contains("url")));
            assert!(
                indexes.last().unwrap()["url"] == "b".into() && new.contains("# mine"),
                "{new}"
            );
        }
    }
}
