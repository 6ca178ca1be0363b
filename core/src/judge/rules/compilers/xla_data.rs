//! The folder from which XLA, under JAX and TensorFlow, takes ptxas and libdevice.

use crate::judge::rules::packages::{Installer, package_fix};
use crate::judge::rules::{Cured, Experiment, Failure};
use crate::model::diagnosis::Fix;
use crate::model::snapshot::{Change, List};

const VARIABLE: &str = "XLA_FLAGS";
const FLAG: &str = "--xla_gpu_cuda_data_dir=";

pub(super) fn may_use_xla(failure: &Failure) -> bool {
    failure.may_use("jax") || failure.may_use("tensorflow")
}

/// The wheel folders that have a file such as `/bin/ptxas`, then the toolkits.
pub(super) fn roots_with<'a>(failure: &Failure<'a>, file: &str) -> Vec<&'a str> {
    let in_wheels = failure
        .python()
        .into_iter()
        .flat_map(|python| &python.compiler_files);
    let toolkits = failure.snapshot.toolkit.folders.iter().map(String::as_str);
    in_wheels
        .filter_map(|path| path.strip_suffix(file))
        .chain(toolkits)
        .collect()
}

/// One experiment for each folder, which keeps the user's other flags.
pub(super) fn experiments(failure: &Failure, file: &str) -> Vec<Experiment> {
    let flags = failure.entries(VARIABLE, List::Flags);
    let present = flags.iter().rfind(|flag| flag.starts_with(FLAG));
    let change = |root: &str| {
        let quote = if root.contains(char::is_whitespace) {
            "'"
        } else {
            ""
        };
        let (name, list, flag) = (
            VARIABLE.to_owned(),
            List::Flags,
            format!("{FLAG}{quote}{root}{quote}"),
        );
        match present {
            Some(entry) if *entry == flag => Vec::new(),
            Some(entry) => {
                vec![Change::Replace {
                    name,
                    list,
                    entry: (*entry).to_owned(),
                    with: flag,
                }]
            }
            None => vec![Change::Add {
                name,
                list,
                entry: flag,
            }],
        }
    };
    roots_with(failure, file)
        .into_iter()
        .filter(|_| may_use_xla(failure))
        .map(change)
        .collect()
}

/// Whether the cure edits that flag.
pub(super) fn is_redirected(cured: &Cured) -> bool {
    cured.changes.iter().any(|change| match change {
        Change::Add { entry, .. } | Change::Replace { entry, .. } | Change::Drop { entry, .. } => {
            entry.starts_with(FLAG)
        }
        _ => false,
    })
}

/// Installs the newest wheels with ptxas and libdevice for the framework's CUDA.
pub(super) fn install_compiler(failure: &Failure) -> Option<Fix> {
    let python = failure
        .python()
        .filter(|_| failure.target().runs_in_python())?;
    let installer = Installer::of(python, failure.target().id());
    let text = "Download NVIDIA's compiler into this environment.";
    let wheels: &[&str] = match failure.run.fact("cuda_build")?.split('.').next()? {
        "11" => &["--upgrade", "nvidia-cuda-nvcc-cu11"],
        "12" => &["--upgrade", "nvidia-cuda-nvcc-cu12"],
        _ => &["--upgrade", "nvidia-cuda-nvcc", "nvidia-nvvm"],
    };
    let step = if installer.is_conda() {
        installer.conda_install(text, &["conda-forge::cuda-nvcc".to_owned()])
    } else {
        installer.install(
            text,
            &wheels
                .iter()
                .map(|word| (*word).to_owned())
                .collect::<Vec<_>>(),
        )
    };
    Some(package_fix(
        installer,
        "Install NVIDIA's compiler.",
        vec![step],
    ))
}
