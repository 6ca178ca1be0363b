//! The packages that conda has installed in an environment.

use std::path::Path;

use crate::base::files::entries;
use crate::model::snapshot::python::CondaPackage;

pub(crate) fn packages(prefix: &Path) -> Vec<CondaPackage> {
    let records = entries(prefix.join("conda-meta"), "");
    records.iter().filter_map(|it| recorded_in(it)).collect()
}

/// Reads a name such as `conda-meta/pytorch-cpu-2.10.0-cpu_mkl_hd61e0f4_103.json`.
pub(crate) fn recorded_in(record: &Path) -> Option<CondaPackage> {
    record.parent().filter(|it| it.ends_with("conda-meta"))?;
    let stem = record.file_name()?.to_str()?.strip_suffix(".json")?;
    let mut parts = stem.rsplitn(3, '-').map(str::to_owned);
    Some(CondaPackage {
        build: parts.next()?,
        version: parts.next()?,
        name: parts.next()?,
    })
}
