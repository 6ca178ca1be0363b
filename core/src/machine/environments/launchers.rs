//! The Python behind `uv run` and `poetry run`, from files, since asking either may install things.

use std::path::{Path, PathBuf};

use super::installation::interpreter_of;
use super::project::{PROJECT_FILE, own_python};
use super::{choice, poetry};
use crate::base::files::read_small_file;
use crate::machine::process::Environment;

/// The options of `uv run` and `poetry run` that take the next word as their value.
const TAKE_A_VALUE: &str = "-C -P -f -i -p -w --allow-insecure-host --cache-dir --color \
    --config-file --config-setting --default-index --directory --env-file --exclude-newer --extra \
    --extra-index-url --find-links --group --index --index-strategy --index-url --link-mode \
    --no-extra --no-group --only-group --package --prerelease --project --python \
    --reinstall-package --resolution --upgrade-package --with --with-editable --with-requirements";
/// Starts the list of packages in a script for which uv makes an environment of its own.
const INLINE_METADATA: &str = "# /// script";

/// `None` for any other command, and where the environment is yet to be made or is a passing one.
pub(crate) fn python_behind(
    program: &Path,
    arguments: &[String],
    folder: &Path,
    environment: &Environment,
) -> Option<PathBuf> {
    let run = Run::parse(arguments)?;
    match program.file_name()?.to_str()? {
        "uv" => of_uv(&run, folder, environment),
        "poetry" => of_poetry(&run, folder, environment),
        _ => None,
    }
}

/// `[OPTIONS] run [OPTIONS] COMMAND`
struct Run<'a> {
    options: Vec<(&'a str, &'a str)>,
    command: &'a str,
}

impl<'a> Run<'a> {
    fn parse(arguments: &'a [String]) -> Option<Self> {
        let mut words = arguments.iter().map(String::as_str);
        let (mut options, mut is_run) = (Vec::new(), false);
        loop {
            match words.next()? {
                name if TAKE_A_VALUE.split(' ').any(|it| it == name) => {
                    options.push((name, words.next()?))
                }
                word if word.starts_with('-') => {
                    options.push(word.split_once('=').unwrap_or((word, "")))
                }
                command if is_run => return Some(Self { options, command }),
                "run" => is_run = true,
                _ => return None,
            }
        }
    }

    fn option(&self, names: &[&str]) -> Option<&'a str> {
        let found = self.options.iter().rfind(|(name, _)| names.contains(name));
        found.map(|(_, value)| *value)
    }
}

fn project_around(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    let mut folders = folder.ancestors();
    folders
        .find(|it| it.join(PROJECT_FILE).is_file())
        .map(Path::to_owned)
}

/// <https://docs.astral.sh/uv/concepts/projects/config/#project-environment-path>
fn of_uv(run: &Run, folder: &Path, environment: &Environment) -> Option<PathBuf> {
    let folder = folder.join(run.option(&["--directory"]).unwrap_or_default());
    let script =
        Some(folder.join(run.command)).filter(|it| run.command.ends_with(".py") && it.is_file());
    let code = script
        .as_deref()
        .and_then(read_small_file)
        .unwrap_or_default();
    if run.option(&["--isolated"]).is_some() || code.lines().any(|line| line == INLINE_METADATA) {
        return None;
    }
    let active = choice::activated_prefix(environment);
    let start = match run.option(&["--project"]).or(environment.get("UV_PROJECT")) {
        Some(project) => folder.join(project),
        None => script
            .as_deref()
            .and_then(Path::parent)
            .unwrap_or(&folder)
            .to_owned(),
    };
    let project = project_around(&start).filter(|_| run.option(&["--no-project"]).is_none());
    let prefix = match project {
        Some(_) if run.option(&["--active"]).is_some() && active.is_some() => active?,
        Some(project) => {
            let name = environment
                .get("UV_PROJECT_ENVIRONMENT")
                .filter(|it| !it.is_empty());
            workspace_of(&project).join(name.unwrap_or(".venv"))
        }
        // Outside a project, `--python` may be any request, which only uv can answer.
        None if run.option(&["-p", "--python"]).is_some() => return None,
        None => active.or_else(|| {
            folder
                .ancestors()
                .map(|it| it.join(".venv"))
                .find(|it| it.is_dir())
        })?,
    };
    interpreter_of(&prefix)
}

/// The members of a workspace share the lock file and the environment of its root.
fn workspace_of(project: &Path) -> &Path {
    let is_root = |folder: &&Path| {
        let settings = read_small_file(&folder.join(PROJECT_FILE)).unwrap_or_default();
        settings.contains("[tool.uv.workspace]")
    };
    let root = project.ancestors().find(is_root);
    root.filter(|_| !project.join("uv.lock").exists())
        .unwrap_or(project)
}

fn of_poetry(run: &Run, folder: &Path, environment: &Environment) -> Option<PathBuf> {
    let folder = folder.join(run.option(&["-C", "--directory"]).unwrap_or_default());
    let project =
        project_around(&folder.join(run.option(&["-P", "--project"]).unwrap_or_default()))?;
    match choice::activated_prefix(environment) {
        Some(active) if !poetry::has_selection(&project, environment) => interpreter_of(&active),
        _ => own_python(&project, environment),
    }
}
