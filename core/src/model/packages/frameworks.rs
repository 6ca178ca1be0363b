//! The table of Python frameworks.

pub(crate) struct Framework {
    /// The name that Python imports.
    pub module: &'static str,
    /// The name that people know.
    pub name: &'static str,
    /// The packages that provide it or its CUDA part. A final `*` matches any ending.
    pub packages: &'static [&'static str],
    /// The extras of those packages that bring NVIDIA's libraries.
    pub cuda_extras: &'static [&'static str],
    pub source: &'static str,
}

macro_rules! row {
    ($module:literal, $name:literal, $packages:expr, $cuda_extras:expr) => {
        Framework {
            module: $module,
            name: $name,
            packages: &$packages,
            cuda_extras: &$cuda_extras,
            source: include_str!(concat!(
                "../../../../resources/probes/probe_",
                $module,
                ".py"
            )),
        }
    };
}

pub(crate) const FRAMEWORKS: &[Framework] = &[
    row!("jax", "JAX", ["jax", "jaxlib", "jax-cuda*"], ["with-cuda"]),
    row!("torch", "PyTorch", ["torch"], []),
    row!("cupy", "CuPy", ["cupy", "cupy-cuda*"], ["ctk"]),
    row!(
        "tensorflow",
        "TensorFlow",
        ["tensorflow", "tensorflow-cpu", "tf-nightly"],
        ["and-cuda"]
    ),
    row!("numba", "Numba", ["numba", "numba-cuda"], ["cu12", "cu13"]),
    row!(
        "onnxruntime",
        "ONNX Runtime",
        ["onnxruntime", "onnxruntime-gpu"],
        ["cuda", "cudnn"]
    ),
    row!("ctranslate2", "CTranslate2", ["ctranslate2"], []),
    row!("llama_cpp", "llama-cpp-python", ["llama-cpp-python"], []),
];

impl Framework {
    pub fn owns(&self, package: &str) -> bool {
        self.packages
            .iter()
            .any(|pattern| match pattern.strip_suffix('*') {
                Some(start) => package.starts_with(start),
                None => package == *pattern,
            })
    }

    /// Its CPU build often comes along with other packages, and nobody expects it on the GPU.
    pub fn is_often_incidental(&self) -> bool {
        matches!(
            self.module,
            "onnxruntime" | "llama_cpp" | "tensorflow" | "ctranslate2"
        )
    }
}

pub(crate) fn framework(module: &str) -> Option<&'static Framework> {
    FRAMEWORKS
        .iter()
        .find(|framework| framework.module == module)
}
