//! Packages that have overwritten each other's libraries.

use std::collections::BTreeMap;
use std::path::Path;

use super::distribution::{Distribution, RecordedFile};
use crate::model::snapshot::python::Overlap;

/// One entry for each set of packages. NVIDIA's wheels all share an empty `__init__.py`, so only
/// libraries count, and only where the packages disagree on their contents.
pub(super) fn find(distributions: &[Distribution]) -> Vec<Overlap> {
    let mut claims: BTreeMap<&Path, Vec<(&str, &RecordedFile)>> = BTreeMap::new();
    for distribution in distributions {
        let is_library =
            |file: &&RecordedFile| file.name().ends_with(".so") || file.name().contains(".so.");
        for file in distribution.files.iter().filter(is_library) {
            claims
                .entry(&file.path)
                .or_default()
                .push((&distribution.package.name, file));
        }
    }
    let mut overlaps: BTreeMap<Vec<String>, Overlap> = BTreeMap::new();
    for (path, claims) in claims {
        let (_, first) = claims[0];
        if claims
            .iter()
            .all(|(_, file)| (&file.hash, file.size) == (&first.hash, first.size))
        {
            continue;
        }
        let size = path.metadata().ok().map(|metadata| metadata.len());
        let fitting: Vec<_> = claims
            .iter()
            .filter(|(_, file)| file.size == size)
            .collect();
        let winner = (fitting.len() == 1).then(|| fitting[0].0.to_owned());
        let packages: Vec<String> = claims.iter().map(|(name, _)| (*name).to_owned()).collect();
        if overlaps
            .get(&packages)
            .is_none_or(|known| known.winner.is_none())
        {
            let path = path.to_string_lossy().into_owned();
            overlaps.insert(
                packages.clone(),
                Overlap {
                    packages,
                    path,
                    winner,
                },
            );
        }
    }
    overlaps.into_values().collect()
}
