//! Writes a repair's choice where the environment's next install will see it.
//!
//! conda reads `conda-meta/pinned`, and pip the constraints that the environment's `pip.conf`
//! names. `uv pip` has no such place.

use std::fs;
use std::path::{Path, PathBuf};

use url::Url;

use super::index::IndexSettings;
use crate::base::files::read_small_file;
use crate::base::{Error, Replacement};
use crate::model::packages::{Operation, Outcome, Site, Tool, name_of};
use crate::model::wording;

pub(super) const CONSTRAINTS: &str = "etc/gpu-ready-constraints.txt";
pub(super) const PIP_SETTINGS: &str = "pip.conf";
const CONDA_PINS: &str = "conda-meta/pinned";

#[derive(Default)]
pub(super) struct Holds {
    /// The new contents of each file, the list of held packages first.
    files: Vec<(PathBuf, String)>,
    lines: Vec<String>,
}

impl Holds {
    pub fn of(
        site: &Site,
        operations: &[Operation],
        outcome: &Outcome,
        index: &IndexSettings,
    ) -> Self {
        let prefix = Path::new(&site.prefix);
        let holds = operations.iter().flat_map(|it| &it.holds);
        if operations
            .iter()
            .any(|it| it.tool == Tool::Conda && !it.holds.is_empty())
        {
            let lines: Vec<String> = holds.cloned().collect();
            let file = rewritten(
                prefix.join(CONDA_PINS),
                |line| lines.iter().any(|it| it == line),
                &lines,
            );
            return Self {
                files: vec![file],
                lines,
            };
        }
        let installed = super::installed(site, Tool::Pip);
        let version = |name: &String| {
            outcome
                .installs
                .get(name)
                .map(|it| &it.version)
                .or(installed.get(name))
        };
        let lines: Vec<String> = holds
            .filter_map(|name| Some(format!("{name}=={}", version(name)?)))
            .collect();
        // What an earlier repair held, and this one replaces, is held no more.
        let is_stale = |line: &str| {
            outcome.removals.contains_key(name_of(line))
                || lines.iter().any(|it| name_of(it) == name_of(line))
        };
        let list = rewritten(prefix.join(CONSTRAINTS), is_stale, &lines);
        if index.has_only_our_constraint() {
            return Self {
                files: vec![list],
                lines,
            };
        }
        let is_of_use =
            !lines.is_empty() && installed.contains_key("pip") && !index.has_users_constraint();
        match pip_settings(prefix).filter(|_| is_of_use) {
            Some(settings) => Self {
                files: vec![list, settings],
                lines,
            },
            None => Self::default(),
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().map(|(path, _)| path.clone())
    }

    pub fn note(&self) -> Option<String> {
        let (path, _) = self.files.first().filter(|_| !self.lines.is_empty())?;
        Some(format!(
            "So that an update does not bring the fault back, later installs keep to {}. To lift that, empty {}.",
            wording::list(&self.lines),
            path.display()
        ))
    }

    pub fn write(&self) -> Result<(), Error> {
        for (path, contents) in &self.files {
            let folder = path.parent().unwrap_or(path);
            fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
            Replacement::prepare(path, contents.as_bytes(), 0o666)
                .and_then(Replacement::commit)
                .map_err(Error::file("write", path))?;
        }
        Ok(())
    }
}

fn rewritten(path: PathBuf, is_stale: impl Fn(&str) -> bool, new: &[String]) -> (PathBuf, String) {
    let old = read_small_file(&path).unwrap_or_default();
    let lines = old
        .lines()
        .filter(|line| !is_stale(line))
        .chain(new.iter().map(String::as_str));
    (path, lines.map(|line| format!("{line}\n")).collect())
}

/// `None` where the file has the section already, which pip would refuse a second time, or is
/// a link, which others may share.
fn pip_settings(prefix: &Path) -> Option<(PathBuf, String)> {
    let path = prefix.join(PIP_SETTINGS);
    // pip splits a path at its spaces, and an address has none.
    let address = Url::from_file_path(prefix.join(CONSTRAINTS)).ok()?;
    let is_free = !path.is_symlink()
        && !read_small_file(&path)
            .unwrap_or_default()
            .contains("[install]");
    is_free.then(|| {
        rewritten(
            path,
            |_| false,
            &["[install]".to_owned(), format!("constraint = {address}")],
        )
    })
}
