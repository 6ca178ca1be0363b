//! What an add-on of PyTorch needs to be compiled here, with no help from root.

use super::Installer;
use super::conda_builds::from_conda_forge;
use super::installation::Installation;
use crate::base::version;
use crate::model::packages::builds::{BUILD_TOOLS, compiler_wheels};
use crate::model::packages::{Action, Operation, table, toolkit_folder};
use crate::model::snapshot::compiling::{CudaTool, TORCH_ARCHITECTURES};
use crate::model::snapshot::python::BuiltFor;

const COMPILER_FROM_CONDA: [&str; 2] = ["cuda-cudart-dev", "cuda-nvcc-impl"];

pub(super) fn operations(
    torch: Installation,
    installer: Installer,
    names: &[&str],
) -> Vec<Operation> {
    let (major, minor) = torch.hardware().gpu;
    let (toolkit, home) = toolkit(torch, installer).unzip();
    let tools = installer.install(
        "Download the tools that build it.",
        &BUILD_TOOLS.map(Into::into),
    );
    let build = |name: &&str| {
        let mut build = installer
            .build("Build it again for this PyTorch. This takes a while.", name)
            .with_variable("FORCE_CUDA", "1")
            .with_variable(TORCH_ARCHITECTURES, format!("{major}.{minor}"));
        // The build has to see this PyTorch.
        build.options.push("--no-build-isolation".to_owned());
        let own = table::add_ons().find(|(known, _)| known == name);
        if let Some(variable) = own.and_then(|(_, add_on)| add_on.family_variable.as_ref()) {
            build = build.with_variable(variable, format!("{major}0"));
        }
        build
            .variables
            .extend(home.clone().map(|home| ("CUDA_HOME".to_owned(), home)));
        build
    };
    let preparations = toolkit.flatten().into_iter().chain([tools]);
    preparations.chain(names.iter().map(build)).collect()
}

/// What brings a toolkit of PyTorch's own CUDA, unless the machine has one, and its folder.
fn toolkit(torch: Installation, installer: Installer) -> Option<(Option<Operation>, String)> {
    let Some(BuiltFor::Cuda(cuda)) = torch.python.builds.get("torch") else {
        return None;
    };
    let ((major, minor), gpu) = (version::major_minor(cuda)?, torch.hardware().gpu);
    let fits = |nvcc: &&CudaTool| {
        version::major(&nvcc.version) == Some(major)
            && nvcc.architectures.contains(&format!("{}{}", gpu.0, gpu.1))
    };
    let compiling = &torch.snapshot.compiling;
    let text = "Download NVIDIA's compiler into this environment.";
    Some(
        match compiling
            .nvcc
            .iter()
            .chain(&compiling.other_nvccs)
            .find(fits)
        {
            Some(nvcc) => (None, nvcc.folder().to_owned()),
            None if major >= 13 && !torch.installer().is_conda() => {
                let wheels = compiler_wheels(major, minor);
                let folder = format!("{}/nvidia/cu{major}", torch.python.site_packages);
                (
                    Some(installer.install(text, &wheels).keeping(torch.pin())),
                    folder,
                )
            }
            None => {
                // conda's PyTorch comes without the libraries' headers, which the wheels have.
                let headers = torch.installer().is_conda().then_some("cuda-libraries-dev");
                let packages = COMPILER_FROM_CONDA
                    .into_iter()
                    .chain(headers)
                    .map(Into::into);
                let packages = packages.chain([format!("cuda-version={major}.{minor}")]);
                let create = from_conda_forge(torch.snapshot, Action::AddToolkit, text, packages);
                (Some(create), toolkit_folder(&torch.python.prefix))
            }
        },
    )
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::packages::testing::add_on_failure;
    use crate::model::snapshot::Snapshot;
    use crate::model::snapshot::compiling::CudaTool;
    use crate::model::snapshot::python::BuiltFor;

    fn commands(torch_cuda: &str, installed_nvcc: &str) -> String {
        let detail = "/env/flash_attn_2_cuda.so: undefined symbol: _ZN3c104goneEv";
        let mut snapshot = Snapshot::of(vec![add_on_failure("flash-attn", "extensions", detail)])
            .with_package("torch", "2.10.0", &[])
            .with_package("flash-attn", "2.8.3+cu12torch2.8", &[])
            .with_gpu_of_capability(8, 9)
            .with_python(|python| {
                python.site_packages = "/env/site".to_owned();
                python
                    .builds
                    .insert("torch".into(), BuiltFor::Cuda(torch_cuda.into()));
            });
        snapshot.compiling.other_nvccs.push(CudaTool {
            path: "/opt/cuda/bin/nvcc".to_owned(),
            version: installed_nvcc.to_owned(),
            architectures: vec!["89".to_owned()],
            chosen_by: None,
        });
        snapshot
            .finding("torch-extension-abi")
            .unwrap()
            .fixes
            .remove(0)
            .preview
    }

    #[test]
    fn the_toolkit_is_of_pytorchs_cuda_and_the_code_is_for_this_card() {
        for (torch, nvcc, source, home) in [
            ("12.8", "12.4", "", "/opt/cuda"),
            (
                "13.0",
                "12.4",
                "'nvidia-cuda-nvcc==13.0.*'",
                "/env/site/nvidia/cu13",
            ),
            (
                "12.8",
                "13.0",
                "cuda-nvcc-impl 'cuda-version=12.8'",
                "/env/share/gpu-ready-cuda",
            ),
        ] {
            let commands = commands(torch, nvcc);
            let variables =
                format!("TORCH_CUDA_ARCH_LIST=8.9 FLASH_ATTN_CUDA_ARCHS=80 CUDA_HOME={home} ");
            for part in [
                source,
                &variables,
                "--no-build-isolation 'flash-attn==2.8.3'",
            ] {
                assert!(commands.contains(part), "no {part} in {commands}");
            }
            assert_eq!(commands.contains("nvcc"), !source.is_empty());
        }
    }
}
