//! An environment's name, and what a verdict says about the others. Pure.

use std::path::Path;

use crate::base::quoting::quote;
use crate::model::snapshot::python::OtherEnvironments;
use crate::model::snapshot::settings::FolderEnvironment;
use crate::model::snapshot::{SettingsSource, Snapshot};
use crate::model::wording;

const SYSTEM_NAME: &str = "System Python";
const CONDA_ROOT_NAMES: &[&str] = &[
    "anaconda",
    "conda",
    "mambaforge",
    "micromamba",
    "miniconda",
    "miniforge",
];
/// Folder names that say nothing, so that the project's name is used.
const GENERIC_NAMES: &[&str] = &[
    "app",
    "default",
    "env",
    "envs",
    "installer_files",
    "pixi",
    "venv",
    "virtualenv",
];

pub(crate) fn name(prefix: &Path) -> String {
    let mut parts = prefix.iter().rev().map(|part| part.to_string_lossy());
    let own = parts.next().unwrap_or_default();
    let parent = parts.clone().next().unwrap_or_default();
    let is_generic = |name: &str| GENERIC_NAMES.contains(&name.trim_start_matches('.'));
    if prefix == Path::new("/usr") || prefix == Path::new("/usr/local") {
        SYSTEM_NAME.to_owned()
    } else if parent != "envs" && CONDA_ROOT_NAMES.contains(&own.trim_end_matches(['2', '3'])) {
        "conda base".to_owned()
    } else if parent == "versions" && own.starts_with("3.") {
        format!("Python {own}")
    } else if is_generic(&own) {
        // Directly in a home folder there is no project, only the user's name.
        let projects = prefix
            .ancestors()
            .skip(1)
            .take_while(|folder| !is_home_or_top(folder));
        let mut names = projects.filter_map(|folder| folder.file_name()?.to_str());
        names
            .find(|name| !is_generic(name))
            .unwrap_or(&own)
            .to_owned()
    } else {
        without_hash(&own).to_owned()
    }
}

fn is_home_or_top(folder: &Path) -> bool {
    folder
        .parent()
        .is_none_or(|parent| parent == Path::new("/") || parent == Path::new("/home"))
}

/// Poetry names an environment `project-Xy3_aB9z-py3.12`.
fn without_hash(name: &str) -> &str {
    let project = || {
        let (start, _) = name.rsplit_once("-py3.")?;
        start.get(..start.len().checked_sub(8)?)?.strip_suffix('-')
    };
    project().unwrap_or(name)
}

/// "the system's Python", or "the Python environment “thesis”".
fn tested_name(snapshot: &Snapshot) -> Option<String> {
    Some(
        match name(Path::new(&snapshot.python.value()?.prefix)).as_str() {
            SYSTEM_NAME => "the system's Python".to_owned(),
            name => format!("the Python environment “{name}”"),
        },
    )
}

pub(crate) fn asks(snapshot: &Snapshot) -> bool {
    let is_open =
        |others: OtherEnvironments| !others.is_users_choice && others.untested + others.failing > 0;
    snapshot.program.value().is_none() && snapshot.other_environments.is_some_and(is_open)
}

/// A good result proves little for someone who works in another environment.
pub(crate) fn with_question(snapshot: &Snapshot, headline: String) -> String {
    if asks(snapshot) {
        format!("{headline}. Which Python environment do you work in?")
    } else {
        headline
    }
}

/// Where the tests ran, and what that leaves out.
pub(crate) fn coverage(snapshot: &Snapshot) -> Vec<String> {
    let mut sentences = tested_and_others(snapshot);
    sentences.extend(snapshot.settings.folder_environment.as_ref().map(of_folder));
    sentences.extend(worse_terminal(snapshot).map(str::to_owned));
    sentences
}

fn of_folder(found: &FolderEnvironment) -> String {
    let state = match &found.broken {
        Some(reason) => format!("It is broken. {reason}"),
        None if found.cpu_only.is_empty() => {
            format!("It has {}.", wording::list(found.frameworks.clone()))
        }
        None => format!(
            "Its {} can't use a graphics card, being built for the processor only.",
            wording::list(found.cpu_only.clone())
        ),
    };
    format!(
        "This folder has its own Python environment, “{}”, which was not run. {state} \
         To test it, add --python {}.",
        name(Path::new(&found.prefix)),
        quote(&found.prefix)
    )
}

fn worse_terminal(snapshot: &Snapshot) -> Option<&'static str> {
    match snapshot.settings.source {
        _ if !snapshot.settings.is_worse_terminal => None,
        SettingsSource::Terminal {
            is_login: Some(true),
            ..
        } => Some(
            "This is the result for a login shell, as ssh and tmux start. Other terminals did better.",
        ),
        _ => Some(
            "This is the result for a terminal that is not a login shell, as most terminal \
             windows and editors are. A login shell did better.",
        ),
    }
}

/// Which environment was tested and which were not, where there is more than one to speak of.
fn tested_and_others(snapshot: &Snapshot) -> Vec<String> {
    let Some(others) = snapshot.other_environments else {
        let has_tools = snapshot
            .python
            .value()
            .is_some_and(|it| !it.frameworks.is_empty());
        return Vec::from_iter(
            has_tools.then(|| "Other Python environments were not tested.".to_owned()),
        );
    };
    let sentence = |count, one: &str, several: &str| match count {
        0 => None,
        1 => Some(format!("One other environment with GPU tools {one}.")),
        _ => Some(format!(
            "{count} other environments with GPU tools {several}."
        )),
    };
    let of_others: Vec<String> = [
        sentence(
            others.untested,
            "has not been tested",
            "have not been tested",
        ),
        sentence(others.failing, "is not working", "are not working"),
        sentence(
            others.passed_earlier,
            "passed an earlier test",
            "passed an earlier test",
        ),
    ]
    .into_iter()
    .flatten()
    .collect();
    let has_tools = snapshot
        .python
        .value()
        .is_some_and(|it| !it.frameworks.is_empty());
    let tested = tested_name(snapshot).filter(|_| has_tools || !of_others.is_empty());
    tested
        .map(|name| format!("The check used {name}."))
        .into_iter()
        .chain(of_others)
        .collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn an_environment_is_named_as_its_user_would() {
        for (prefix, expected) in [
            ("/usr", "System Python"),
            ("/opt/conda", "conda base"),
            ("/home/pat/miniconda3/envs/conda", "conda"),
            ("/home/pat/.venv", ".venv"),
            ("/home/pat/webui/installer_files/env", "webui"),
            ("/srv/été-py3.12", "été-py3.12"),
        ] {
            assert_eq!(super::name(Path::new(prefix)), expected);
        }
    }
}
