//! Which installed frameworks have GPU code, judged by their files.

use std::path::Path;

use super::distribution::Distribution;
use crate::base::files::{entries, read_small_file};
use crate::model::packages::table::{Framework, framework};
use crate::model::snapshot::python::BuiltFor;

/// False where the files do not tell.
pub(super) fn is_cpu_only(module: &str, distributions: &[Distribution]) -> bool {
    let named = |name: &str| distributions.iter().find(|it| it.package.name == name);
    let any_starts = |start: &str| {
        distributions
            .iter()
            .any(|it| it.package.name.starts_with(start))
    };
    let has_file = |distribution: &Distribution, start: &str| {
        distribution
            .files
            .iter()
            .any(|file| file.name().starts_with(start))
    };
    match module {
        "torch" => named("torch").is_some_and(torch_is_cpu_only),
        "jax" => {
            named("jaxlib").is_some_and(|jaxlib| !jaxlib.package.version.contains("cuda"))
                && !["jax-cuda", "jax-rocm"].into_iter().any(any_starts)
        }
        "tensorflow" => named("tensorflow").map_or(named("tensorflow-cpu").is_some(), |it| {
            let lacks = |maker| tensorflow_build(it, maker).is_some_and(|value| value == "False");
            // Where both are installed, the files may be the other package's.
            named("tensorflow-cpu").is_none() && lacks("is_cuda_build") && lacks("is_rocm_build")
        }),
        "onnxruntime" => {
            named("onnxruntime").is_some_and(|it| !has_file(it, "libonnxruntime_providers_cuda"))
                && named("onnxruntime-gpu").is_none()
        }
        "llama_cpp" => named("llama-cpp-python").is_some_and(|it| {
            // conda keeps ggml in a package of its own, in the environment's `lib`.
            let has = |name: &str| {
                has_file(it, name)
                    || (it.package.installer == "conda"
                        && !entries(it.site.join("../.."), name).is_empty())
            };
            has("libggml-cpu")
                && !["libggml-cuda", "libggml-vulkan", "libggml-hip"]
                    .into_iter()
                    .any(has)
        }),
        _ => false,
    }
}

fn torch_is_cpu_only(torch: &Distribution) -> bool {
    let makers = ["cuda", "hip", "xpu"].map(|maker| torch_build(torch, maker));
    makers.iter().any(Option::is_some) && makers.iter().flatten().all(|value| value == "None")
}

fn torch_build(torch: &Distribution, maker: &str) -> Option<String> {
    assigned_value(&torch.site.join("torch/version.py"), maker)
}

/// Reads `build_info = OrderedDict([('cuda_version', '12.5.1'), ('is_cuda_build', True)])`, which
/// some releases write with braces and colons.
fn tensorflow_build(tensorflow: &Distribution, key: &str) -> Option<String> {
    let text = read_small_file(
        &tensorflow
            .site
            .join("tensorflow/python/platform/build_info.py"),
    )?;
    let (_, rest) = text.split_once(&format!("'{key}'"))?;
    let mut words = rest.split(|c: char| !c.is_alphanumeric() && c != '.');
    words.find(|word| !word.is_empty()).map(str::to_owned)
}

/// Reads lines such as `cuda: Optional[str] = '12.8'` and `hip = None`.
fn assigned_value(file: &Path, name: &str) -> Option<String> {
    read_small_file(file)?.lines().find_map(|line| {
        let (target, value) = line.split_once('=')?;
        let is_wanted = target.split(':').next()?.trim() == name;
        is_wanted.then(|| value.trim().trim_matches(['\'', '"']).to_owned())
    })
}

pub(super) fn built_for(module: &str, distributions: &[Distribution]) -> Option<BuiltFor> {
    let named = |name: &str| distributions.iter().find(|it| it.package.name == name);
    let has = |start: &str| {
        distributions
            .iter()
            .any(|it| it.package.name.starts_with(start))
    };
    let torch_has = |maker| {
        let value = named("torch").and_then(|torch| torch_build(torch, maker));
        value.is_some_and(|value| value != "None")
    };
    match module {
        "torch" if torch_has("hip") => Some(BuiltFor::Rocm),
        "torch" if torch_has("xpu") => Some(BuiltFor::Xpu),
        "jax" if has("jax-rocm") && !has("jax-cuda") => Some(BuiltFor::Rocm),
        _ => cuda_version(framework(module)?, distributions).map(BuiltFor::Cuda),
    }
}

/// The CUDA that a framework was built for, where its files tell.
pub(super) fn cuda_version(
    framework: &Framework,
    distributions: &[Distribution],
) -> Option<String> {
    let mut own = distributions
        .iter()
        .filter(|it| framework.owns(&it.package.name));
    let version = own.find_map(|it| match framework.module {
        "torch" => torch_build(it, "cuda"),
        "onnxruntime" => assigned_value(
            &it.site.join("onnxruntime/capi/build_and_package_info.py"),
            "cuda_version",
        ),
        "tensorflow" => tensorflow_build(it, "cuda_version").or_else(|| {
            let mut requires = it.package.requires.iter();
            Some(
                requires
                    .find_map(|line| line.strip_prefix("nvidia-cudnn-cu")?.get(..2))?
                    .to_owned(),
            )
        }),
        // jax-cuda12-plugin, cupy-cuda13x
        _ => Some(it.package.name.split_once("-cuda")?.1.get(..2)?.to_owned()),
    });
    version.filter(|version| version.starts_with(|c: char| c.is_ascii_digit()))
}

/// Leaves out what only came along with other packages, so that it raises no alarm.
pub(super) fn worth_testing(
    installed: &[&str],
    cpu_only: &[&str],
    distributions: &[Distribution],
) -> Vec<String> {
    // Numba is above all a compiler for the CPU, and is in most scientific environments.
    let numba_has_cuda = distributions
        .iter()
        .any(|it| it.package.name == "numba-cuda");
    let is_incidental = |module: &&str| {
        cpu_only.contains(module) && framework(module).is_some_and(|it| it.is_often_incidental)
    };
    let mut modules = installed.to_vec();
    modules.retain(|module| *module != "numba" || numba_has_cuda);
    if !modules.iter().all(is_incidental) {
        modules.retain(|module| !is_incidental(module));
    }
    modules.into_iter().map(str::to_owned).collect()
}
