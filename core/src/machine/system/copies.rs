//! Searches the machine for other copies of a library: toolkits, wheels, conda and Ollama.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::exposure::open_to_others;
use super::{elf, toolkit};
use crate::base::files::{entries, real_path, text};
use crate::machine::process::Environment;
use crate::model::snapshot::{LOADER_PATH, LibraryCopy, PythonEnvironment, loader_folders};

const SYSTEM_FOLDERS: &[&str] = &[
    "/usr/lib/wsl/lib",
    "/usr/local/nvidia/lib64",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
    "/usr/local/lib",
];
const OLLAMA_FOLDERS: &[&str] = &["/usr/local/lib/ollama", "/usr/lib/ollama"];

/// Deep enough for `~/miniconda3/envs/NAME/lib`.
const HOME_DEPTH: usize = 4;
const MOST_HOME_ENTRIES: usize = 20_000;
const SKIPPED_IN_HOME: &[&str] = &[
    ".cache",
    ".git",
    ".cargo",
    ".rustup",
    ".npm",
    "node_modules",
    "pkgs",
    "stubs",
];

/// Every version of each of these libraries, such as `libcudart`, the preferred copy first.
pub(crate) fn find(
    stems: &BTreeSet<String>,
    environment: &Environment,
    python: Option<&PythonEnvironment>,
) -> Vec<LibraryCopy> {
    let mut seen = BTreeSet::new();
    let mut copies = Vec::new();
    let mut folders = folders(environment, python);
    folders.retain(|folder| {
        folder.is_absolute() && !folder.ends_with("stubs") && seen.insert(real_path(folder))
    });
    for folder in folders {
        let files = entries(&folder, "lib");
        for path in &files {
            let name = path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            let is_wanted = soname_stem(&name).is_some_and(|stem| stems.contains(stem));
            // A trial runs the copy's code, so no other user may control it.
            if is_wanted
                && open_to_others(path).is_none()
                && elf::damage(path).is_none()
                && seen.insert(format!("{name} {}", real_path(path)))
            {
                copies.push(LibraryCopy {
                    companions: companions(path, &name, &files),
                    real_path: real_path(path),
                    path: text(path),
                    name,
                });
            }
        }
    }
    copies
}

/// `libcudart` of `libcudart.so.13` or `libcudart.so.11.0`, but not of a full version.
fn soname_stem(name: &str) -> Option<&str> {
    let (stem, version) = name.split_once(".so.")?;
    (version.split('.').count() <= 2).then_some(stem)
}

/// Its own parts, such as `libcudnn_graph`, and the GPU libraries beside it that it needs. A library
/// looks for these next to the link through which it was loaded.
fn companions(path: &Path, name: &str, siblings: &[PathBuf]) -> Vec<String> {
    let part_prefixes = soname_stem(name)
        .map(|stem| [format!("{stem}_"), format!("{stem}-builtins")])
        .unwrap_or_default();
    let needed = elf::needed(path);
    let is_companion = |sibling: &&PathBuf| {
        let other = sibling.file_name().unwrap_or_default().to_string_lossy();
        let is_part = soname_stem(&other).is_some()
            && part_prefixes.iter().any(|prefix| other.starts_with(prefix));
        is_part
            || (crate::model::libraries::is_gpu_library(&other)
                && !other.starts_with("libcuda.")
                && needed.iter().any(|name| *name == other))
    };
    siblings
        .iter()
        .filter(is_companion)
        .map(|sibling| text(sibling))
        .collect()
}

fn folders(environment: &Environment, python: Option<&PythonEnvironment>) -> Vec<PathBuf> {
    let loader_path = environment.get(LOADER_PATH).unwrap_or_default();
    let mut folders: Vec<PathBuf> = loader_folders(loader_path).map(PathBuf::from).collect();
    folders.extend(
        toolkit::places(environment)
            .iter()
            .map(|toolkit| toolkit.join("lib64")),
    );
    if let Some(python) = python {
        folders.extend(
            python
                .search_path
                .iter()
                .flat_map(|site| in_site_packages(Path::new(site))),
        );
        folders.push(Path::new(&python.prefix).join("lib"));
    }
    folders.extend(SYSTEM_FOLDERS.iter().map(PathBuf::from));
    let beside_ollama = environment.which("ollama").and_then(|program| {
        Some(
            fs::canonicalize(program)
                .ok()?
                .parent()?
                .parent()?
                .join("lib/ollama"),
        )
    });
    folders.extend(
        OLLAMA_FOLDERS
            .iter()
            .map(PathBuf::from)
            .chain(beside_ollama)
            .flat_map(in_ollama),
    );
    let conda = [PathBuf::from("/opt/conda")]
        .into_iter()
        .chain(entries("/opt/conda/envs", ""))
        .map(|prefix| prefix.join("lib"));
    let in_home = environment
        .get("HOME")
        .map(library_folders_in_home)
        .unwrap_or_default();
    for folder in conda.chain(in_home) {
        folders.extend(
            entries(&folder, "python3")
                .iter()
                .flat_map(|python| in_site_packages(&python.join("site-packages"))),
        );
        folders.extend(in_ollama(folder.join("ollama")));
        folders.push(folder);
    }
    folders
}

fn in_site_packages(site: &Path) -> Vec<PathBuf> {
    entries(site.join("nvidia"), "")
        .into_iter()
        .chain([site.join("torch")])
        .map(|package| package.join("lib"))
        .collect()
}

fn in_ollama(folder: PathBuf) -> Vec<PathBuf> {
    entries(&folder, "cuda")
        .into_iter()
        .chain([folder])
        .collect()
}

/// Folders named `lib` or `lib64`: those of environments, toolkits and unpacked programs.
fn library_folders_in_home(home: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut walk = WalkDir::new(home)
        .max_depth(HOME_DEPTH)
        .same_file_system(true)
        .into_iter();
    for _ in 0..MOST_HOME_ENTRIES {
        let Some(entry) = walk.next() else { break };
        let Some(entry) = entry.ok().filter(|entry| entry.file_type().is_dir()) else {
            continue;
        };
        let name = entry.file_name().to_string_lossy();
        if name == "lib" || name == "lib64" {
            found.push(entry.path().to_owned());
            walk.skip_current_dir();
        } else if SKIPPED_IN_HOME.contains(&name.as_ref()) {
            walk.skip_current_dir();
        }
    }
    found.sort();
    found
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn wheels_conda_and_ollama_are_searched_but_no_stub_or_open_folder() {
        let home = tempfile::tempdir().unwrap();
        let wanted = [
            "app/.venv/lib/python3.12/site-packages/nvidia/x/lib",
            "miniconda3/envs/a/lib",
            "ollama/lib/ollama/cuda_v13",
        ];
        for folder in wanted.iter().chain(&["cuda/lib64/stubs", "open/lib"]) {
            let folder = home.path().join(folder);
            fs::create_dir_all(&folder).unwrap();
            for name in ["libsample.so.9", "libsample_part.so.9", "libunrelated.so.1"] {
                fs::copy("/bin/sh", folder.join(name)).unwrap();
            }
        }
        fs::set_permissions(
            home.path().join("open/lib"),
            fs::Permissions::from_mode(0o777),
        )
        .unwrap();
        let mut environment = Environment::default();
        environment.set("HOME", home.path());

        let copies = find(
            &BTreeSet::from(["libsample".to_owned()]),
            &environment,
            None,
        );

        let path = |folder, name| text(&home.path().join(folder).join(name));
        assert_eq!(
            copies
                .iter()
                .map(|copy| copy.path.clone())
                .collect::<Vec<_>>(),
            wanted.map(|folder| path(folder, "libsample.so.9"))
        );
        assert_eq!(
            copies[0].companions,
            [path(wanted[0], "libsample_part.so.9")]
        );
    }
}
