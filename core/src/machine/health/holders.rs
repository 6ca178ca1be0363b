//! Names the programs that have a card open. Their arguments may hold secrets, and are not kept.

use std::path::{Path, PathBuf};

use procfs::process::{FDTarget, Process, all_processes};

use crate::machine::vendors::nvidia::nvml::program_name;
use crate::model::live::Holder;
use crate::model::wording::file_name;

/// `title` is NVML's name for the process. `None` for GPU Ready itself, and for one with no name.
pub(super) fn of_process(id: u32, title: Option<&str>) -> Option<Holder> {
    let name = title
        .and_then(program_name)
        .filter(|name| !name.is_empty())?;
    // In a container NVML's ids are the host's, and may be those of other processes here.
    let is_same = |process: &Process| {
        let first = process.cmdline().unwrap_or_default().into_iter().next();
        let file = process.exe().ok().map(|it| it.display().to_string());
        (first.iter().chain(&file)).any(|it| program_name(it).as_ref() == Some(&name))
    };
    match Process::new(id.cast_signed()).ok().filter(is_same) {
        Some(process) => describe(&process),
        None => Some(Holder {
            name,
            ..Holder::default()
        }),
    }
}

/// The user's own programs that have this file open.
pub(super) fn of_device(device: &Path) -> Vec<Holder> {
    let has_open = |process: &Process| {
        let mut files = process.fd().into_iter().flatten().flatten();
        files.any(|file| matches!(file.target, FDTarget::Path(path) if path == device))
    };
    let processes = all_processes().into_iter().flatten().flatten();
    processes
        .filter(has_open)
        .filter_map(|it| describe(&it))
        .collect()
}

fn describe(process: &Process) -> Option<Holder> {
    let file = process.exe().ok();
    if file.is_some() && file == std::env::current_exe().ok() {
        return None;
    }
    let (words, folder) = (process.cmdline().ok()?, process.cwd().ok());
    let script = python_work(&words).filter(|it| it.contains(['/', '.']));
    let in_folder = |word: &str| folder.clone().unwrap_or_default().join(word);
    let started = words
        .first()
        .filter(|it| it.contains('/'))
        .map(|it| in_folder(it));
    let paths = [script.map(in_folder), started, file];
    // A path that is not text could not be sent to the window.
    let paths = paths
        .into_iter()
        .flatten()
        .filter(|it: &PathBuf| it.to_str().is_some());
    Some(Holder {
        name: name(&words)?,
        paths: paths.collect(),
        ..Holder::default()
    })
}

fn name(words: &[String]) -> Option<String> {
    match python_work(words) {
        Some("ipykernel_launcher" | "ipykernel") => Some("A notebook".to_owned()),
        Some(work) => Some(format!("{} (Python)", file_name(work))),
        None => program_name(words.first()?),
    }
}

/// The script or module that a Python runs.
fn python_work(words: &[String]) -> Option<&str> {
    let (program, arguments) = words.split_first()?;
    let mut arguments = arguments.iter().map(String::as_str);
    if !file_name(program).starts_with("python") {
        return None;
    }
    loop {
        match arguments.next()? {
            "-m" => return arguments.next(),
            "-X" | "-W" => drop(arguments.next()),
            // Code, alone or after other letters as in `-uc`, which may hold anything.
            option if option == "-" || (option.starts_with('-') && option.contains('c')) => {
                return None;
            }
            option if option.starts_with('-') => {}
            script => return Some(script),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::process::Command;

    use super::*;

    #[test]
    fn a_python_is_named_after_its_work_and_no_argument_is_shown() {
        for (line, expected) in [
            (
                "/srv/venv/bin/python3 -u -X utf8 /srv/train.py --key secret",
                "train.py (Python)",
            ),
            (
                "python -Xfrozen_modules=off -m ipykernel_launcher -f k.json",
                "A notebook",
            ),
            ("python3.12 -uc print('secret')", "python3.12"),
            ("/usr/bin/game --token secret", "game"),
        ] {
            let words: Vec<String> = line.split(' ').map(String::from).collect();
            assert_eq!(name(&words).as_deref(), Some(expected));
        }
    }

    #[test]
    fn a_program_is_found_by_its_open_file_and_a_hosts_id_is_not_taken_for_it() {
        let device = tempfile::NamedTempFile::new().unwrap();
        let open = File::open(device.path()).unwrap();
        let mut child = Command::new("sleep").arg("60").stdin(open).spawn().unwrap();
        // Its arguments appear a moment after it has been started.
        let found = (0..5000)
            .map(|_| of_device(device.path()))
            .find(|it| !it.is_empty());
        let (same, other) = (
            of_process(child.id(), Some("/usr/bin/sleep")),
            of_process(child.id(), Some("/opt/trainer")),
        );
        child.kill().and_then(|()| child.wait()).unwrap();
        let names: Vec<String> = found.unwrap().into_iter().map(|it| it.name).collect();
        assert_eq!(names, ["sleep"]);
        assert!(!same.unwrap().paths.is_empty());
        assert_eq!(
            other.map(|it| (it.name, it.paths)),
            Some(("trainer".into(), vec![]))
        );
    }
}
