//! Real packages, repaired by the real pip, uv, Poetry, conda, mamba and pixi for a user who is
//! not root. Each repair is followed by that tool's next install, and by undo.
//!
//! No real CUDA build can run on the fake driver, so most of these have it fail. A repair is then
//! judged by its files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use walkdir::WalkDir;

use super::{FIX, assert_says};
use crate::support::{Fault, Machine, Outcome, kept, succeed};

/// These trust their own certificates alone, unless they are told otherwise.
const SYSTEM_CERTIFICATES: &str = "export PIXI_TLS_ROOT_CERTS=system \
    {CONDA_SSL_VERIFY,MAMBA_SSL_VERIFY,REQUESTS_CA_BUNDLE}=/etc/ssl/certs/ca-certificates.crt";

fn tools() -> PathBuf {
    let (folder, lock) = (
        kept("package-tools"),
        File::create(kept("package-tools.lock")).unwrap(),
    );
    lock.lock().unwrap();
    if !folder.join("bin/uv").exists() {
        let create = [
            "create",
            "--yes",
            "--channel",
            "conda-forge",
            "conda",
            "mamba",
            "pixi",
            "poetry",
            "uv",
            "--prefix",
        ];
        succeed(
            Command::new("micromamba")
                .env("HOME", kept("package-tools-home"))
                .args(create)
                .arg(&folder),
        );
    }
    folder.join("bin")
}

struct Home {
    machine: Machine,
}

impl Home {
    /// `commands` make ~/work. `bin` is the folder in it that terminals then have on their path.
    fn with(commands: &str, bin: &str, prepare: impl FnOnce(&Machine)) -> Self {
        let mut machine = Machine::new();
        let path = format!(
            "export PATH=\"$HOME/work/{bin}:$PATH:{}\"",
            tools().display()
        );
        machine.bashrc(&format!("{SYSTEM_CERTIFICATES}\n{path}"));
        machine.write(
            ".condarc",
            "channels: [conda-forge]\npkgs_dirs: [~/.cache/conda]\n",
        );
        machine.write("work/README", "");
        prepare(&machine);
        machine.leave_root();
        let home = Self { machine };
        home.terminal(commands);
        home
    }

    #[track_caller]
    fn terminal(&self, commands: &str) -> Outcome {
        self.machine
            .terminal(&format!(
                "cd work && export UV_SYSTEM_CERTS=1 && {commands}"
            ))
            .expect_code(0)
    }

    /// The size of each file of ~/work, and the text of the manifests and locks.
    fn files(&self) -> BTreeMap<PathBuf, (u64, Vec<u8>)> {
        // Each tool notes its own runs in these.
        let is_compared = |entry: &walkdir::DirEntry| {
            let ends = [
                "__pycache__",
                "conda-meta/history",
                "conda-meta/pixi",
                "conda-meta/.pixi-environment-fingerprint",
            ];
            !ends.iter().any(|it| entry.path().ends_with(it))
        };
        let entries = WalkDir::new(self.machine.home().join("work"))
            .into_iter()
            .filter_entry(is_compared);
        let file = |entry: walkdir::DirEntry| {
            let text = (entry.depth() == 1).then(|| fs::read(entry.path()).unwrap());
            (
                entry.path().to_owned(),
                (entry.metadata().unwrap().len(), text.unwrap_or_default()),
            )
        };
        entries
            .flatten()
            .filter(|it| !it.file_type().is_dir())
            .map(file)
            .collect()
    }

    /// `next` is the tool's next install, after which the check must not find `cause` again. It may
    /// add the package `six`, which undo must leave.
    #[track_caller]
    fn repair(&self, cause: &str, said: &[&str], next: &str) {
        let before = self.files();
        let outcome = self.machine.run(FIX);
        println!("{outcome}");
        for text in [&format!("[{cause}]"), "To take it back"]
            .iter()
            .chain(said)
        {
            assert_says(&outcome, text);
        }
        self.terminal(next);
        let check = self.machine.check(&[]);
        assert!(!check.alarm_ids().contains(&cause.to_owned()), "{check}");
        self.machine.run(&["undo", "--all", "--yes"]).expect_code(0);
        let after = self.files();
        let is_different = |path: &&PathBuf| before.get(*path) != after.get(*path);
        let changed = before.keys().chain(after.keys()).filter(is_different);
        let (six, others): (Vec<_>, Vec<_>) =
            changed.partition(|path| path.to_string_lossy().contains("/six"));
        assert!(
            others.is_empty(),
            "{} changed: {:?}",
            others.len(),
            &others[..others.len().min(20)]
        );
        assert_eq!(six.is_empty(), !next.contains("six"));
        assert!(
            self.machine
                .check(&[])
                .alarm_ids()
                .contains(&cause.to_owned())
        );
    }
}

fn failing_driver(machine: &Machine) {
    machine.driver().steer("cuInit", Fault::Returns(999), &[]);
}

/// They take the place of the libraries that a package brings.
fn with_fake_cuda(machine: &Machine) {
    let libraries = machine.libraries("cuda");
    let names = ["libcudart.so.13", "libcublasLt.so.13", "libcublas.so.13"];
    let paths = names.map(|name| libraries.add(name).path.join(name).display().to_string());
    machine.bashrc(&format!("export LD_PRELOAD={}", paths.join(":")));
}

fn failing_cuda_12_driver(machine: &Machine) {
    failing_driver(machine);
    machine
        .driver()
        .set("cuda_version", 12020)
        .set("driver_version", "535.261.03");
}

#[test]
#[ignore = "downloads two builds of PyTorch"]
fn pip_goes_back_to_a_pytorch_for_cuda_12() {
    let home = Home::with(
        "python3 -m venv env && env/bin/pip install --no-compile --no-cache-dir torch",
        "env/bin",
        failing_cuda_12_driver,
    );
    home.repair(
        "driver-too-old",
        &["nvidia-cublas-cu12", "Or update the NVIDIA driver"],
        "pip install --upgrade torch six",
    );
}

#[test]
#[ignore = "downloads CTranslate2 and cuBLAS"]
fn ctranslate2_gets_its_cuda_12_wheels_and_finds_them() {
    let home = Home::with(
        "uv venv env && uv pip install --python env ctranslate2",
        "env/bin",
        // uv then has no certificate of pip's, and needs those of the system.
        |machine| machine.bashrc("export PIP_CONFIG_FILE=/dev/null"),
    );
    // It then computes on the processor, and still opens its libraries as it does for the card.
    let on_cpu = "get_cuda_device_count = lambda: 1\ndel Device\nreal = models.Whisper\n\
                  models.Whisper = lambda path, device, **options: real(path, \"cpu\", **options)";
    home.terminal(&format!("f=$(echo env/lib/*/site-packages/ctranslate2/__init__.py); (cat $f; echo '{on_cpu}') >new; mv new $f"));
    let next = "uv pip install --python env six && python -c 'import ctypes; ctypes.CDLL(\"libcublas.so.12\")'";
    home.repair(
        "cuda-wheels-missing",
        &["Install: nvidia-cublas-cu12", "Fixed, and retested"],
        next,
    );
}

fn pytorch_for_the_cpu(conda: &str) {
    let create =
        format!("{conda} create --yes --prefix ./env python=3.13 pytorch-cpu=2.10.0 torchvision");
    let home = Home::with(&create, "env/bin", failing_driver);
    let next = format!("{conda} install --yes --prefix ./env six");
    home.repair(
        "cpu-only-build",
        &[
            "Remove: pytorch-cpu 2.10.0",
            "Install: pytorch 2.10.0 cuda",
            "torchvision",
        ],
        &next,
    );
}

#[test]
#[ignore = "downloads two builds of PyTorch"]
fn conda_replaces_pytorch_for_the_cpu() {
    pytorch_for_the_cpu("conda");
}

#[test]
#[ignore = "downloads two builds of PyTorch"]
fn mamba_replaces_pytorch_for_the_cpu() {
    pytorch_for_the_cpu("mamba");
}

#[test]
#[ignore = "downloads llama.cpp"]
fn conda_is_asked_for_the_cuda_build_of_llama_cpp_itself() {
    let home = Home::with(
        "mamba create --yes --prefix ./env llama-cpp-python 'llama.cpp=*=cpu*'",
        "env/bin",
        |_| {},
    );
    let fix = home.machine.check(&[]).finding("cpu-only-build")["fixes"][0].clone();
    assert!(
        fix["preview"]
            .to_string()
            .contains("conda-forge::llama.cpp="),
        "{fix}"
    );
    let preview = home.machine.run(&["fix", "--dry-run", "--packages"]);
    println!("{preview}");
    assert!(
        !preview.stdout.contains("Remove: llama-cpp-python"),
        "{preview}"
    );
}

#[test]
#[ignore = "downloads two builds of Ollama"]
fn conda_replaces_ollama_for_the_cpu() {
    let home = Home::with(
        "mamba create --yes --prefix ./env 'ollama=0.13.0=cpu*'",
        "env/bin",
        with_fake_cuda,
    );
    home.repair(
        "ollama-libraries-broken",
        &["Install: ollama 0.13.0 cuda"],
        "mamba install --yes --prefix ./env ollama",
    );
}

#[test]
#[ignore = "downloads ONNX Runtime and CUDA"]
fn uv_keeps_one_onnx_runtime_under_fastembed() {
    let home = Home::with(
        "uv init --bare && uv add fastembed",
        ".venv/bin",
        failing_driver,
    );
    let next = "uv sync --locked && test $(uv pip list | grep -c onnxruntime) = 1";
    home.repair(
        "cpu-only-build",
        &[
            "Remove: onnxruntime ",
            "Install: onnxruntime-gpu",
            "override-dependencies",
        ],
        next,
    );
}

#[test]
#[ignore = "downloads JAX and CUDA"]
fn poetry_adds_the_cuda_plugin_of_jax() {
    let make = "python3 -m venv .venv && . .venv/bin/activate && poetry init --no-interaction --python '>=3.11,<3.14' && poetry add 'jax<0.10' && poetry sync --no-root";
    let home = Home::with(make, ".venv/bin", failing_driver);
    home.repair(
        "cpu-only-build",
        &["Install: jax-cuda13-plugin", "poetry add"],
        ". .venv/bin/activate && poetry sync --no-root",
    );
}

#[test]
#[ignore = "downloads JAX and CUDA"]
fn pixi_solves_for_the_cuda_build_of_jax() {
    let home = Home::with(
        "pixi init && pixi add python=3.12 jax=0.9.0",
        ".pixi/envs/default/bin",
        failing_driver,
    );
    home.repair(
        "cpu-only-build",
        &["system-requirements add cuda", "Install: jaxlib 0.9.0 cuda"],
        "CONDA_OVERRIDE_CUDA=13.0 pixi install --locked",
    );
}
