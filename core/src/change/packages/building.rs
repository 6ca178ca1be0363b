//! What a package needs from this machine to be compiled.

use std::env::consts::ARCH;
use std::num::NonZero;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io, thread};

use procfs::Current;

use crate::base::files::entries;
use crate::machine::process::Environment;
use crate::model::packages::{Operation, Site};

/// One of flash-attn's files takes nvcc about this much.
const BYTES_PER_JOB: u64 = 5 << 30;

/// Adds the variables that only the moment and the installed files can give.
pub(super) fn equip(
    build: &Operation,
    site: &Site,
    environment: &Environment,
    scratch: &Path,
) -> io::Result<Operation> {
    let mut build = build.clone();
    let memory = procfs::Meminfo::current()
        .ok()
        .and_then(|it| it.mem_available);
    let jobs = jobs(
        memory.unwrap_or(0),
        thread::available_parallelism().map_or(1, NonZero::get),
    );
    for name in ["MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL"] {
        if !environment.contains(name) {
            build = build.with_variable(name, jobs.to_string());
        }
    }
    let home = build.variables.iter().find(|(name, _)| name == "CUDA_HOME");
    let Some(home) = home.map(|(_, folder)| PathBuf::from(folder)) else {
        return Ok(build);
    };
    // conda's toolkit keeps its files under `targets`, and PyTorch's wheels have the other headers.
    let mut roots = entries(
        home.join("targets"),
        if ARCH == "x86_64" { ARCH } else { "" },
    );
    roots.push(home.clone());
    roots.extend(entries(Path::new(&site.site_packages).join("nvidia"), ""));
    let inside = |name| {
        roots
            .iter()
            .map(move |root| root.join(name))
            .filter(|it| it.is_dir())
    };
    let links = scratch.join("libraries");
    link_short_names(inside("lib"), &links)?;
    for (name, first) in [
        // Without ninja on the path, PyTorch ignores the job count.
        (
            "PATH",
            vec![home.join("bin"), Path::new(&site.prefix).join("bin")],
        ),
        ("CPATH", inside("include").collect()),
        ("LIBRARY_PATH", vec![links]),
    ] {
        let joined = env::join_paths(first.into_iter().chain(environment.folders(name)))
            .map_err(io::Error::other)?;
        build = build.with_variable(name, joined.to_string_lossy());
    }
    Ok(build)
}

fn jobs(free_bytes: u64, cores: usize) -> u64 {
    (free_bytes / BYTES_PER_JOB).clamp(1, cores as u64)
}

/// The linker asks for `libcudart.so`, and a wheel has only `libcudart.so.13`.
fn link_short_names(folders: impl Iterator<Item = PathBuf>, links: &Path) -> io::Result<()> {
    fs::create_dir_all(links)?;
    for library in folders.flat_map(|folder| entries(folder, "lib")) {
        let name = library.file_name().unwrap_or_default().to_string_lossy();
        let link = name
            .split_once(".so")
            .map(|(stem, _)| links.join(format!("{stem}.so")));
        if let Some(link) = link.filter(|it| !it.is_symlink()) {
            symlink(&library, link)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::base::files::text;
    use crate::change::packages::managers::Managers;
    use crate::machine::process::Cancel;
    use crate::model::packages::{Action, Tool, builds};

    const SETUP: &str = "from setuptools import setup\nfrom torch.utils import cpp_extension as it\n\
        setup(name='own', ext_modules=[it.CUDAExtension('own', ['own.cu'])], cmdclass={'build_ext': it.BuildExtension})";
    const KERNEL: &str = "#include <ATen/cuda/CUDAContext.h>\n__global__ void fill(int *at) { *at = 7; }\n\
        void run(int *at) { fill<<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>(at); }\n";

    #[test]
    #[ignore = "downloads PyTorch and nvcc"]
    fn an_extension_of_pytorch_compiles_with_the_toolkit_from_wheels() {
        let root = tempfile::tempdir().unwrap();
        let (prefix, source) = (root.path().join("env"), root.path().join("own"));
        assert!(
            Command::new("/usr/bin/python3")
                .args(["-m", "venv"])
                .arg(&prefix)
                .status()
                .unwrap()
                .success()
        );
        fs::create_dir(&source).unwrap();
        fs::write(source.join("setup.py"), SETUP).unwrap();
        fs::write(source.join("own.cu"), KERNEL).unwrap();
        let packages = entries(prefix.join("lib"), "python")[0].join("site-packages");
        let site = Site {
            prefix: text(&prefix),
            interpreter: text(&prefix.join("bin/python")),
            site_packages: text(&packages),
            lock: None,
        };
        let mut environment = Environment::default();
        environment.set("HOME", root.path());
        environment.set("PATH", "/usr/bin:/bin");
        let cancel = Cancel::default();
        let mut managers = Managers::new(
            (&site.interpreter, &site.prefix),
            &environment,
            root.path(),
            &cancel,
            &drop,
        );
        let others = ["torch==2.11.0", "--no-compile", "--no-cache-dir"]
            .into_iter()
            .chain(builds::BUILD_TOOLS)
            .map(String::from);
        let wanted: Vec<String> = others.chain(builds::compiler_wheels(13, 0)).collect();
        managers
            .perform(&Operation::new(Tool::Pip, Action::Install, "", &wanted))
            .unwrap();

        let build = Operation::new(
            Tool::Pip,
            Action::Build,
            "",
            &[text(&source), "--no-build-isolation".into()],
        )
        .with_variable("TORCH_CUDA_ARCH_LIST", "8.9")
        .with_variable("CUDA_HOME", text(&packages.join("nvidia/cu13")));
        managers
            .perform(&equip(&build, &site, &environment, root.path()).unwrap())
            .unwrap();
        let library = fs::read(&entries(&packages, "own.cpython")[0]).unwrap();
        assert!(library.windows(10).any(|it| it == b".nv_fatbin"));
    }

    #[test]
    fn the_jobs_fit_in_memory() {
        let jobs = [(3, 16), (16, 16), (256, 4)]
            .map(|(gigabytes, cores)| super::jobs(gigabytes << 30, cores));
        assert_eq!(jobs, [1, 3, 4]);
    }
}
