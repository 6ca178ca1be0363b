//! Where to post a report.

use gpu_ready_core::{Diagnosis, Severity};

type Forum = (&'static str, &'static str);

/// By an app's kind, or by a test's target.
const OF_SOFTWARE: [(&str, Forum); 8] = [
    (
        "comfyui",
        (
            "ComfyUI's bug tracker",
            "https://github.com/comfyanonymous/ComfyUI/issues",
        ),
    ),
    (
        "ollama",
        (
            "Ollama's bug tracker",
            "https://github.com/ollama/ollama/issues",
        ),
    ),
    (
        "llama-cpp",
        (
            "llama.cpp's bug tracker",
            "https://github.com/ggml-org/llama.cpp/issues",
        ),
    ),
    (
        "vllm",
        (
            "vLLM's bug tracker",
            "https://github.com/vllm-project/vllm/issues",
        ),
    ),
    ("torch", ("PyTorch's forum", "https://discuss.pytorch.org/")),
    (
        "jax",
        ("JAX's bug tracker", "https://github.com/jax-ml/jax/issues"),
    ),
    (
        "tensorflow",
        (
            "TensorFlow's bug tracker",
            "https://github.com/tensorflow/tensorflow/issues",
        ),
    ),
    (
        "cupy",
        ("CuPy's bug tracker", "https://github.com/cupy/cupy/issues"),
    ),
];
const NVIDIA: Forum = ("NVIDIA's forum", "https://forums.developer.nvidia.com/");
const WSL: Forum = (
    "WSL's bug tracker",
    "https://github.com/microsoft/WSL/issues",
);

/// Those of what fails, and then the general ones.
pub fn suited_to(diagnosis: Option<&Diagnosis>, is_wsl: bool) -> Vec<Forum> {
    let fails = |name: &str| {
        diagnosis.is_some_and(|diagnosis| {
            let mut problems = diagnosis
                .findings
                .iter()
                .filter(|it| it.severity != Severity::Note);
            let mut apps = diagnosis.apps.iter().filter(|app| !app.findings.is_empty());
            problems.any(|it| it.targets.iter().any(|target| target == name))
                || apps.any(|app| app.kind.as_deref() == Some(name))
        })
    };
    let specific = OF_SOFTWARE
        .into_iter()
        .filter(|(name, _)| fails(name))
        .map(|(_, forum)| forum);
    specific
        .take(2)
        .chain([NVIDIA])
        .chain(is_wsl.then_some(WSL))
        .collect()
}
