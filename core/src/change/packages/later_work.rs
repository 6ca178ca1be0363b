//! What someone else has done in an environment since GPU Ready changed it.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use serde::Deserialize;

use super::tree::Listing;
use crate::base::files::{entries, open};
use crate::machine::system::python::conda;
use crate::model::packages::name_of;

pub(super) const CONDA_HISTORY: &str = "conda-meta/history";

pub(crate) struct LaterWork<'a> {
    root: &'a Path,
    since: SystemTime,
    /// The packages that were installed.
    pub packages: BTreeSet<String>,
    /// Each of conda's among them, with each package that it depends on.
    pub needs: Vec<(String, String)>,
    files: BTreeSet<PathBuf>,
}

/// A file of `conda-meta`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct CondaRecord {
    name: String,
    files: Vec<PathBuf>,
    depends: Vec<String>,
}

/// The package that a path such as `lib/python3.12/site-packages/jax-0.5.3.dist-info/RECORD` is of.
pub(crate) fn recorded_package(path: &Path) -> Option<String> {
    if let Some(package) = conda::recorded_in(path) {
        return Some(package.name);
    }
    let folder = path
        .parent()
        .filter(|_| path.ends_with("RECORD"))?
        .file_name()?
        .to_str()?;
    let (name, _) = folder.strip_suffix(".dist-info")?.rsplit_once('-')?;
    Some(name.to_lowercase().replace(['_', '.'], "-"))
}

impl<'a> LaterWork<'a> {
    /// `kept` are the files that were set aside, which lie under `kept_root`.
    pub fn find(root: &'a Path, since: SystemTime, kept_root: &Path, kept: &Listing) -> Self {
        let mut later_work = Self {
            root,
            since,
            packages: BTreeSet::new(),
            needs: Vec::new(),
            files: BTreeSet::new(),
        };
        // An installer writes RECORD afresh, while the other files can be older links to a cache.
        for record in records(root) {
            if later_work.is_newer(&record) {
                later_work.packages.extend(recorded_package(&record));
                later_work.files.extend(recorded_files(root, &record));
            }
        }
        for path in entries(root.join("conda-meta"), "") {
            let file = open(&path)
                .filter(|_| conda::recorded_in(&path).is_some() && later_work.is_newer(&path));
            if let Some(record) =
                file.and_then(|it| serde_json::from_reader::<_, CondaRecord>(it).ok())
            {
                later_work.needs.extend(
                    record
                        .depends
                        .iter()
                        .map(|it| (record.name.clone(), name_of(it).to_owned())),
                );
                later_work.files.extend(record.files);
                later_work.packages.insert(record.name);
            }
        }
        for path in kept.keys().filter(|path| path.ends_with("RECORD")) {
            if recorded_package(path).is_some_and(|name| later_work.packages.contains(&name)) {
                later_work.files.extend(recorded_files(kept_root, path));
            }
        }
        later_work
    }

    /// Whether the file is now someone else's work, or part of what they replaced.
    pub fn owns(&self, path: &Path) -> bool {
        self.files.contains(path) || self.is_newer(path)
    }

    pub fn has_conda_run(&self) -> bool {
        self.is_newer(Path::new(CONDA_HISTORY))
    }

    fn is_newer(&self, path: &Path) -> bool {
        self.root
            .join(path)
            .symlink_metadata()
            .is_ok_and(|file| !file.is_dir() && file.modified().is_ok_and(|time| time > self.since))
    }
}

fn records(root: &Path) -> Vec<PathBuf> {
    let inside = |folder: PathBuf| {
        let entries = root
            .join(&folder)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        entries.map(move |entry| folder.join(entry.file_name()))
    };
    (["lib", "lib64"].into_iter().map(PathBuf::from))
        .filter(|folder| !root.join(folder).is_symlink())
        .flat_map(inside)
        .filter(|folder| !root.join(folder).is_symlink())
        .flat_map(|python| inside(python.join("site-packages")))
        .map(|folder| folder.join("RECORD"))
        .filter(|record| recorded_package(record).is_some())
        .collect()
}

/// Reads rows such as `../../../bin/ptxas,sha256=47DEQpj8,125136`.
fn recorded_files(root: &Path, record: &Path) -> Vec<PathBuf> {
    let site = record.ancestors().nth(2).unwrap_or(record);
    let rows = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .from_path(root.join(record));
    let resolve = |row: csv::StringRecord| {
        let mut path = site.to_owned();
        for part in Path::new(row.get(0)?).components() {
            match part {
                Component::ParentDir => drop(path.pop()),
                part => path.push(part),
            }
        }
        Some(path)
    };
    rows.into_iter()
        .flat_map(|rows| rows.into_records().flatten())
        .filter_map(resolve)
        .collect()
}
