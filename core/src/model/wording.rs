//! Plain words for targets, stages and lists.

use crate::model::diagnosis::Area;
use crate::model::packages::frameworks;
use crate::model::snapshot::health::Phase;
use crate::model::snapshot::{Platform, PlatformKind, Run, Stage, Target};

impl Area {
    pub(crate) fn of(target: &Target) -> Self {
        match target {
            Target::Driver => Self::Driver,
            Target::Library(_) => Self::Cuda,
            Target::Python | Target::Framework(_) => Self::Python,
            Target::Program => Self::Program,
        }
    }
}

pub(crate) fn target_name(target: &Target) -> String {
    match target {
        Target::Driver => "the NVIDIA driver",
        Target::Library(name) if name.starts_with("libcublas") => "CUDA's maths library",
        Target::Library(name) if name.starts_with("libcudnn") => "CUDA's neural network library",
        Target::Library(_) => "the CUDA runtime",
        Target::Python => "Python",
        Target::Framework(module) => {
            let framework = frameworks::FRAMEWORKS
                .iter()
                .find(|framework| framework.module == module);
            framework.map_or(module.as_str(), |framework| framework.name)
        }
        Target::Program => "your program",
    }
    .to_owned()
}

/// A phrase that follows "while", such as "multiplying matrices".
pub(crate) fn activity(target: &Target, stage: &Stage) -> String {
    match (target, stage.name.as_str()) {
        (Target::Program, "start") => "starting",
        (Target::Program, "start-cuda") => "looking for the graphics card",
        (Target::Program, _) => "running",
        (_, name) => describe_stage(name),
    }
    .to_owned()
}

/// The failing stage with its own message, for "Details".
pub(crate) fn symptom(run: &Run, stage: &Stage) -> String {
    let device = stage
        .device
        .map(|device| format!(" on GPU {device}"))
        .unwrap_or_default();
    format!(
        "{}, stage {}{device}: {}",
        run.target.id(),
        stage.name,
        stage.detail
    )
}

/// "a", "a and b", "a, b and c".
pub(crate) fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut distinct: Vec<String> = Vec::new();
    for item in items {
        if !distinct.iter().any(|seen| seen == item.as_ref()) {
            distinct.push(item.as_ref().to_owned());
        }
    }
    match distinct.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}

/// Leaves names such as `libcuda.so` and `cuDNN` as they are.
pub(crate) fn capitalised(text: &str) -> String {
    let first_word = text.split(' ').next().unwrap_or_default();
    if !first_word.is_empty() && first_word.chars().all(|c| c.is_ascii_lowercase()) {
        format!("{}{}", text[..1].to_ascii_uppercase(), &text[1..])
    } else {
        text.to_owned()
    }
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `libcudart` of `/usr/lib/libcudart.so.13.0.96`.
pub(crate) fn library_stem(path: &str) -> &str {
    let name = file_name(path);
    name.split_once(".so").map_or(name, |(stem, _)| stem)
}

pub(crate) fn memory_size(bytes: u64) -> String {
    match bytes >> 20 {
        mebibytes @ ..1024 => format!("{mebibytes} MB"),
        mebibytes => format!("{} GB", (mebibytes + 512) >> 10),
    }
}

/// A plain phrase that follows "while".
fn describe_stage(stage: &str) -> &str {
    match stage {
        "load" => "loading its library",
        "load-unversioned" => "loading the driver by its short name",
        "init" | "start" => "starting up",
        "import" => "loading",
        "devices" | "device" => "looking for the graphics card",
        "context" => "connecting to the graphics card",
        "allocate" => "reserving graphics memory",
        "allocate-pool" => "reserving graphics memory from a pool",
        "allocate-virtual" => "reserving virtual graphics memory",
        "allocate-virtual-rdma" => "reserving virtual graphics memory that other devices can reach",
        "copy" => "copying data to and from the graphics card",
        "compile" => "compiling a small program for the graphics card",
        "kernel" => "running a small program on the graphics card",
        "elementwise" => "doing simple arithmetic",
        "matmul-small" => "multiplying small matrices",
        "matmul" => "multiplying matrices",
        "matmul-half" => "multiplying matrices in half precision",
        "convolution" => "filtering an image (a convolution)",
        "solver" => "solving equations",
        "flax-layer" => "running a Flax layer",
        "triton" => "compiling a Triton kernel",
        "torch-compile" => "compiling a function with torch.compile",
        "extensions" => "loading its add-on packages",
        "bitsandbytes" => "compressing numbers with bitsandbytes",
        other => other,
    }
}

pub(crate) fn platform_name(platform: &Platform) -> String {
    let kind = match platform.kind {
        PlatformKind::Linux => "Linux",
        PlatformKind::Wsl1 => "WSL1",
        PlatformKind::Wsl2 => "WSL2",
    };
    if platform.in_container {
        format!("a container on {kind}")
    } else {
        kind.to_owned()
    }
}

pub(crate) fn health_step(phase: Phase) -> &'static str {
    match phase {
        Phase::Start => "Looking for the graphics card",
        Phase::Watch => "Making sure that nothing else is using the card",
        Phase::Prepare => "Preparing the card",
        Phase::Memory => "Measuring the card's memory",
        Phase::Transfers => "Sending data to the card and back",
        Phase::Matrices => "Multiplying large matrices",
        Phase::Load => "Working the card hard and checking its answers",
    }
}
