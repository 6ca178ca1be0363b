//! The GPU libraries that packages installed, with the damage that shows without reading them.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::Path;

use super::distribution::{Distribution, RecordedFile};
use crate::model::libraries::is_gpu_library;
use crate::model::snapshot::python::WheelLibrary;

pub(super) fn list(distributions: &[Distribution]) -> Vec<WheelLibrary> {
    let mut owners: HashMap<&Path, usize> = HashMap::new();
    for file in distributions.iter().flat_map(gpu_libraries) {
        *owners.entry(&file.path).or_default() += 1;
    }
    let mut libraries = Vec::new();
    for distribution in distributions {
        // Conda and Linux distributions patch libraries after `RECORD` is written.
        let is_unpatched = !["conda", "debian", "rpm"].contains(&&*distribution.package.installer);
        for file in gpu_libraries(distribution) {
            let size = file
                .size
                .filter(|_| is_unpatched && owners[&*file.path] == 1);
            let real_path = file
                .path
                .canonicalize()
                .unwrap_or_else(|_| file.path.clone());
            libraries.push(WheelLibrary {
                package: distribution.package.name.clone(),
                path: file.path.to_string_lossy().into_owned(),
                real_path: real_path.to_string_lossy().into_owned(),
                damage: damage(&file.path, size),
            });
        }
    }
    libraries
}

fn gpu_libraries(distribution: &Distribution) -> impl Iterator<Item = &RecordedFile> {
    distribution
        .files
        .iter()
        .filter(|file| is_gpu_library(file.name()))
}

fn damage(path: &Path, recorded_size: Option<u64>) -> Option<String> {
    match path.metadata().map(|metadata| metadata.len()) {
        Ok(0) => Some("it is empty".to_owned()),
        Ok(size) => recorded_size
            .filter(|recorded| *recorded != size)
            .map(|recorded| format!("it has {size} bytes, and its package installed {recorded}")),
        Err(_) if path.is_symlink() => Some("it is a link to a file that is gone".to_owned()),
        Err(error) if error.kind() == ErrorKind::NotFound => Some("it is missing".to_owned()),
        Err(_) => None,
    }
}
