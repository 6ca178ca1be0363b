//! "Check my notebook": a cell that tests the kernel it runs in, and hands the result to the window.

use crate::machine::environments::kernel_process::started_with;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::files::text;
use crate::base::{Error, Folders, write_atomically};
use crate::flow::check::Check;
use crate::machine::environments::kernels::Kernel;
use crate::machine::environments::{identity, kernels};
use crate::machine::options::{EnvironmentChoice, Options};
use crate::machine::process::{Cancel, Environment, own_binary};
use crate::machine::shell;
use crate::model::diagnosis::{Diagnosis, Evidence, Finding, Fix, Progress, Remedy, Step};
use crate::model::snapshot::Change;

const CELL: &str = include_str!("../../../resources/probes/notebook_cell.py");
const CELL_PLACEHOLDER: &str = r#"["PROGRAM", "RESULT"]"#;
const FILE: &str = "notebook.json";
const FORMAT: u32 = 1;

/// What the cell found. Its fixes cannot be applied from here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NotebookResult {
    pub interpreter: PathBuf,
    pub diagnosis: Diagnosis,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    format: u32,
    result: NotebookResult,
}

/// The cell to paste into a notebook. It forgets any result that was never taken.
pub fn notebook_cell() -> Result<String, Error> {
    let folders = Folders::locate()?;
    folders.create(&folders.state)?;
    take_notebook_result();
    // The cell names the file, because the kernel's variables may point to another state folder.
    let paths = [own_binary(), folders.state.join(FILE)];
    // A JSON list of strings is also a Python one.
    let list = serde_json::to_string(&paths)
        .map_err(|error| Error::Refused(format!("the cell could not be written: {error}")))?;
    Ok(CELL.replace(CELL_PLACEHOLDER, &list))
}

/// The result of the cell, once. Cheap enough to ask every second.
pub fn take_notebook_result() -> Option<NotebookResult> {
    let path = Folders::locate().ok()?.state.join(FILE);
    let json = fs::read(&path).ok()?;
    fs::remove_file(&path).ok()?;
    let saved: Saved = serde_json::from_slice(&json).ok()?;
    (saved.format == FORMAT).then_some(saved.result)
}

/// What the cell runs, as a child of the kernel. The result also goes to the file `result`.
pub fn check_notebook(
    interpreter: &Path,
    result: &Path,
    cancel: &Cancel,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Diagnosis, Error> {
    if result.file_name() != Some(OsStr::new(FILE)) {
        return Err(Error::Input(
            "this cell was changed; copy it from GPU Ready again".to_owned(),
        ));
    }
    let options = Options {
        python: Some(interpreter.to_owned()),
        environment: EnvironmentChoice::Current,
        in_notebook: true,
        ..Options::default()
    };
    let check = Check::run(&options, cancel, progress)?;
    let mut diagnosis = check.diagnosis().clone();
    diagnosis
        .coverage
        .push_str(" These are the notebook's own Python and settings.");
    if diagnosis
        .findings
        .iter()
        .any(|finding| finding.automatic_fix().is_some())
    {
        let (terminal, _) = shell::capture(&shell::Capture::default(), cancel);
        // Where no shell started Jupyter, that terminal inherits the notebook's own variables.
        let outside = Vec::from_iter([terminal].into_iter().chain(started_with(2)));
        let mut kernels = kernels::find(check.environment());
        kernels.retain(|kernel| identity(&kernel.interpreter) == identity(interpreter));
        for finding in &mut diagnosis.findings {
            point_at_notebook(finding, check.environment(), &outside, &kernels);
        }
    }
    let found = NotebookResult {
        interpreter: interpreter.to_owned(),
        diagnosis,
    };
    let saved = Saved {
        format: FORMAT,
        result: found,
    };
    let json =
        serde_json::to_vec(&saved).map_err(|error| Error::file("write", result)(error.into()));
    // The notebook still gets its answer.
    if let Err(error) = json.and_then(|json| write_atomically(result, json)) {
        tracing::warn!(%error, "the notebook's result did not reach the window");
    }
    Ok(saved.result.diagnosis)
}

/// A check from the window would not see a value that only the notebook has, and so not fix it.
fn point_at_notebook(
    finding: &mut Finding,
    notebook: &Environment,
    outside: &[Environment],
    kernels: &[Kernel],
) {
    let Some(Remedy::Settings { changes, .. }) =
        finding.automatic_fix().and_then(|fix| fix.remedy.as_ref())
    else {
        return;
    };
    let is_the_notebooks = |change: &&Change| {
        change
            .variable()
            .filter(|name| notebook.contains(name))
            .is_some_and(|name| {
                let mut values = outside.iter().map(|environment| environment.get(name));
                values.any(|value| change.edit(value).as_deref() == value)
            })
    };
    let Some(change) = changes.iter().find(is_the_notebooks) else {
        return;
    };
    let name = change.setting();
    let action = match change.edit(notebook.get(&name)) {
        Some(value) if crate::model::snapshot::is_recorded(&name) => {
            format!("Change {name} to {value}")
        }
        _ => format!("Remove the line that sets {name}"),
    };
    let kernel = kernels
        .iter()
        .find(|kernel| kernel.variables.contains(&name));
    let place = kernel.map_or(
        "in the notebook's cells (look for os.environ or %env), in a .env file beside it, or \
         where you start Jupyter"
            .to_owned(),
        |kernel| format!("in {}", kernel.file.display()),
    );
    finding.evidence.push(Evidence {
        text: format!("This value of {name} is set for the notebook alone"),
        file: kernel.map(|kernel| text(&kernel.file)),
        line: None,
    });
    let steps = vec![
        Step::linux(format!("{action} {place}.")),
        Step::linux("Restart the notebook's kernel, and run the cell again."),
    ];
    finding.fixes = vec![Fix::manual("Correct the notebook's own setting.", steps)];
}
