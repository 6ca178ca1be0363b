//! One installed package, read from its `.dist-info` or `.egg-info` folder.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use crate::base::files::open;
use crate::base::time;
use crate::model::packages::{Versions, table};
use crate::model::snapshot::python::Package;

pub(super) const COMPILER_FILES: [&str; 2] = ["ptxas", "libdevice.10.bc"];

pub(super) struct Distribution {
    pub package: Package,
    /// The folder that it is installed in.
    pub site: PathBuf,
    /// The libraries and compiler parts that `RECORD` lists, for GPU packages only.
    pub files: Vec<RecordedFile>,
}

pub(super) struct RecordedFile {
    pub path: PathBuf,
    pub hash: String,
    pub size: Option<u64>,
}

impl RecordedFile {
    pub fn name(&self) -> &str {
        self.path
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or_default()
    }
}

impl Distribution {
    /// Sorted by name. Of two with one name, Python imports the one earlier on the path.
    pub fn find_all(search_path: &[String]) -> Vec<Self> {
        Self::find_named(search_path, |_| true)
    }

    /// Opens only those whose folder has a wanted name, which is far quicker than reading all.
    pub fn find_named(
        search_path: &[impl AsRef<Path>],
        is_wanted: impl Fn(&str) -> bool,
    ) -> Vec<Self> {
        let has_wanted_name = |folder: &PathBuf| {
            let stem = folder.file_stem().unwrap_or_default().to_string_lossy();
            let is_metadata = folder
                .extension()
                .is_some_and(|it| it == "dist-info" || it == "egg-info");
            // An interrupted pip leaves what it was removing under a name such as `~orch`.
            is_metadata
                && !stem.starts_with('~')
                && is_wanted(&normalise(stem.split('-').next().unwrap_or_default()))
        };
        let mut found = BTreeMap::new();
        for site in search_path
            .iter()
            .map(AsRef::as_ref)
            .filter(|site| site.is_absolute())
        {
            let entries = fs::read_dir(site).into_iter().flatten().flatten();
            let mut folders: Vec<PathBuf> = entries
                .map(|entry| entry.path())
                .filter(has_wanted_name)
                .collect();
            // Of two in one folder, the later has overwritten the files of the earlier.
            folders.sort_by_cached_key(|it| {
                (it.metadata().and_then(|it| it.modified()).ok(), it.clone())
            });
            for distribution in folders
                .iter()
                .rev()
                .filter_map(|folder| Self::read(site, folder))
            {
                found
                    .entry(distribution.package.name.clone())
                    .or_insert(distribution);
            }
        }
        found.into_values().collect()
    }

    fn read(site: &Path, folder: &Path) -> Option<Self> {
        let metadata = match folder.extension()?.to_str()? {
            "dist-info" => folder.join("METADATA"),
            _ if folder.is_dir() => folder.join("PKG-INFO"),
            _ => folder.to_owned(),
        };
        let mut package = read_metadata(open(&metadata)?)?;
        if !table::has_gpu_code(&package.name) {
            package.requires.clear();
            return Some(Self {
                package,
                site: site.to_owned(),
                files: Vec::new(),
            });
        }
        let installer = open(&folder.join("INSTALLER")).and_then(|file| file.lines().next()?.ok());
        package.installer = installer.unwrap_or_default().trim().to_lowercase();
        let written = folder
            .join("RECORD")
            .metadata()
            .and_then(|it| it.modified());
        package.installed_at = written.ok().and_then(time::of);
        let files = open(&folder.join("RECORD")).map(|record| read_record(site, record));
        Some(Self {
            package,
            site: site.to_owned(),
            files: files.unwrap_or_default(),
        })
    }
}

/// Reads the headers, such as `Requires-Dist: nvidia-cudnn-cu12>=9.1; extra == "with-cuda"`.
fn read_metadata(file: impl BufRead) -> Option<Package> {
    let mut package = Package::default();
    for line in file.split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        let line = line.trim_start_matches('\u{feff}').trim_end_matches('\r');
        if line.is_empty() && !package.name.is_empty() {
            break;
        }
        let Some((header, value)) = line.split_once(':') else {
            continue;
        };
        match header.to_ascii_lowercase().as_str() {
            "name" => package.name = normalise(value.trim()),
            "version" => package.version = value.trim().to_owned(),
            "requires-dist" => package.requires.push(value.trim().to_owned()),
            _ => {}
        }
    }
    Some(package).filter(|package| !package.name.is_empty())
}

/// The packages of one folder, such as `site-packages`.
pub(crate) fn versions_in(folder: &Path) -> Versions {
    let found = Distribution::find_named(&[folder], |_| true).into_iter();
    found
        .map(|it| (it.package.name, it.package.version))
        .collect()
}

pub(crate) fn normalise(name: &str) -> String {
    let words = name.split(['-', '_', '.']).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

/// Reads rows such as `nvidia/cudnn/lib/libcudnn.so.9,sha256=47DEQpj8,125136`.
fn read_record(site: &Path, record: impl Read) -> Vec<RecordedFile> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .from_reader(record);
    // PyTorch lists over 10,000 files, and a check waits for this before its tests can start.
    let is_wanted = |path: &&str| {
        path.contains(".so") || COMPILER_FILES.iter().any(|name| path.ends_with(name))
    };
    let file = |row: csv::StringRecord| {
        let size = row.get(2).and_then(|size| size.parse().ok());
        Some(RecordedFile {
            path: site.join(row.get(0).filter(is_wanted)?),
            hash: row.get(1).unwrap_or_default().to_owned(),
            size,
        })
    };
    reader.into_records().flatten().filter_map(file).collect()
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    #[test]
    fn headers_are_read_whatever_their_case_and_line_ends_and_the_description_is_not() {
        let text = "\u{feff}NAME: Jax_CUDA12.plugin\r\nLicense: a\r\n  \r\n  Version: 2\r\n\
                    version: 0.5.3\r\nRequires-Dist: numpy\r\n\r\nRequires-Dist: prose\r\n";
        let package = read_metadata(text.as_bytes()).unwrap();
        assert_eq!(
            (&*package.name, &*package.version),
            ("jax-cuda12-plugin", "0.5.3")
        );
        assert_eq!(package.requires, ["numpy"]);
    }

    #[test]
    fn what_an_earlier_installation_left_behind_does_not_count() {
        let site = tempfile::tempdir().unwrap();
        for (name, version, day) in [
            ("torch", "2.9.0", 1),
            ("torch", "2.10.0", 2),
            ("~orch", "2.8.0", 3),
        ] {
            let folder = site.path().join(format!("{name}-{version}.dist-info"));
            fs::create_dir(&folder).unwrap();
            fs::write(
                folder.join("METADATA"),
                format!("Name: torch\nVersion: {version}\n"),
            )
            .unwrap();
            let time = UNIX_EPOCH + Duration::from_secs(day * 86_400);
            fs::File::open(folder).unwrap().set_modified(time).unwrap();
        }
        let found = Distribution::find_named(&[site.path()], |_| true);
        assert_eq!(
            found
                .iter()
                .map(|it| &it.package.version)
                .collect::<Vec<_>>(),
            ["2.10.0"]
        );
    }
}
